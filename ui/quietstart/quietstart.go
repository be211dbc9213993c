// Package quietstart prevents bubbletea from querying the terminal during package initialization. The query delays every
// command, by five seconds if the terminal does not answer.
//
// The package imports only os, so Go initializes it before bubbletea. It sets TERM=dumb, which disables the query.
package quietstart

import "os"

var originalTerm, isTermSet = os.LookupEnv("TERM")

func init() { _ = os.Setenv("TERM", "dumb") }

// RestoreTerm restores the original value of TERM. main must call it before anything else.
func RestoreTerm() {
	if isTermSet {
		_ = os.Setenv("TERM", originalTerm)
	} else {
		_ = os.Unsetenv("TERM")
	}
}
