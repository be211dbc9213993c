package logs

import (
	"slices"
	"strings"
)

// A Failure describes a compilation that did not succeed.
type Failure struct {
	Kind FailureKind
	// Pass and Function locate the failure. Each is "" if unknown.
	Pass, Function string
	// Message holds the lines of the compiler's diagnostic.
	Message []string
	// Instruction is the instruction that the machine verifier rejects, without its slot index.
	Instruction string
}

// A FailureKind classifies a Failure. Its value is the predicate of the sentence "the compiler …".
type FailureKind string

// The kinds of failure.
const (
	ReportedError  FailureKind = "reported an error"
	Crashed        FailureKind = "crashed"
	FailedVerifier FailureKind = "failed its verifier"
	Stopped        FailureKind = "was stopped"
	Killed         FailureKind = "was killed"
	Truncated      FailureKind = "left a truncated log"
)

// IsPartial reports whether the recording ended for a reason outside the compiler, so that the result of the compilation is
// unknown. It is false for nil.
func (f *Failure) IsPartial() bool {
	return f != nil && (f.Kind == Stopped || f.Kind == Killed || f.Kind == Truncated)
}

// Summary returns the kind of the failure and the pass in which it occurred.
func (f *Failure) Summary() string {
	switch {
	case f.Pass == "":
		return string(f.Kind)
	case f.Kind == FailedVerifier || f.Kind == Truncated:
		return string(f.Kind) + " after " + f.Pass
	}
	return string(f.Kind) + " in " + f.Pass
}

func (f *Failure) Error() string {
	headline := "the compiler " + f.Summary()
	if f.Function != "" {
		headline += ", on @" + f.Function
	}
	return strings.Join(slices.Concat([]string{headline}, f.Message), "\n")
}
