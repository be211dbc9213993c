package options_test

import (
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

func TestParseCommandLineErrors(t *testing.T) {
	for args, expected := range map[string]string{
		"-mcpu":                "command line:1:1: -mcpu needs a value",
		"in.mir -frobnicate":   "command line:1:8: unknown flag -frobnicate",
		"-order=dfs":           "command line:1:8: unknown order 'dfs'",
		"-bug skipped-copy,no": "command line:1:19: unknown bug 'no'",
		"-run-line=-1":         "command line:1:11: -run-line",
	} {
		if _, err := options.ParseCommandLine(strings.Fields(args), passtest.Targets); err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%s: got %v, expected %q", args, err, expected)
		}
	}
}

func mustParse(t *testing.T, args string) *options.Options {
	t.Helper()
	o, err := options.ParseCommandLine(strings.Fields(args), passtest.Targets)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func TestExplicitFlagsOverrideAsLLC(t *testing.T) {
	passes := pipeline.AllPasses(passtest.Targets)
	llcBugCount := len(pipeline.NewLLCConfig(passes).Bugs)
	for _, c := range []struct {
		args      string
		order     pipeline.WorklistOrder
		bugCount  int
		numbering mir.Numbering
	}{
		{"", pipeline.ReversePostOrder, 0, mir.AsWritten},
		{"-order=lifo -as-llc -renumber=false", pipeline.LastInFirstOut, llcBugCount, mir.AsWritten},
		{"-as-llc -no-bug skipped-copy", pipeline.FirstInFirstOut, llcBugCount - 1, mir.AsLLC},
		{"-bug skipped-copy,xnor64-vector-not", pipeline.ReversePostOrder, 2, mir.AsWritten},
	} {
		if config := mustParse(t, c.args).NewPassConfig(passes); config.Order != c.order || len(config.Bugs) != c.bugCount || config.Numbering != c.numbering {
			t.Errorf("%q: got %+v", c.args, config)
		}
	}
}

func TestUnknownFlagsAreForwardedForIR(t *testing.T) {
	o := mustParse(t, "k.ll --mcpu gfx900 -func f -frobnicate -O2")
	if expected := []string{"--mcpu=gfx900", "-frobnicate", "-O2"}; !slices.Equal(o.LLCArgs, expected) || o.UnknownFlagError() == nil {
		t.Errorf("got %q and %v, expected %q and an error", o.LLCArgs, o.UnknownFlagError(), expected)
	}
}

func TestDerivedOptionsLeaveOriginalUnchanged(t *testing.T) {
	o := mustParse(t, "-run-pass=tailduplication -tail-dup-size=3 -func f")
	summary := o.FormatSummary()
	if actual := o.WithoutPasses().FormatSummary(); actual != "-run-pass=none" {
		t.Errorf("WithoutPasses: got %q", actual)
	}
	clear(o.ForReplay().Settings)
	if o.FormatSummary() != summary || o.AsLLC || o.Function != "f" {
		t.Errorf("the original has changed to %+v", o)
	}
}
