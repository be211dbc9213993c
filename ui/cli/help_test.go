package cli

import (
	"strings"
	"testing"
	"unicode/utf8"

	"mirstep/fixtures/passtest"
	"mirstep/pipeline"
)

func TestHelpFitsTwoScreensOf80x24(t *testing.T) {
	lines := strings.Split(strings.TrimSuffix(mustRun(t, "-help"), "\n"), "\n")
	if len(lines) > 48 {
		t.Errorf("-help has %d lines", len(lines))
	}
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 80 {
			t.Errorf("this line exceeds 80 columns: %s", line)
		}
	}
}

func TestHelpTopicsListEveryPassOptionAndBug(t *testing.T) {
	passHelp, bugHelp := mustRun(t, "-help", "passes"), mustRun(t, "help", "bugs")
	for _, pass := range pipeline.AllPasses(passtest.Targets) {
		assertInOrder(t, passHelp, "\n"+pass.Name+" (")
		for _, option := range pass.Options {
			assertInOrder(t, passHelp, pass.Name, "-"+option.Name)
		}
		for _, bug := range pass.Bugs {
			assertInOrder(t, bugHelp, pass.Name, bug.Name)
		}
	}
}
