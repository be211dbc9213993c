package options_test

import (
	"slices"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir/source"
	"mirstep/pipeline/options"
)

func TestParseLLCCommandsJoinsContinuationsAndIgnoresOtherTools(t *testing.T) {
	const text = "# RUN: llc -mtriple amdgcn \\\n# RUN:  -mcpu=gfx1010 -unknown-flag -run-pass si-fix-sgpr-copies %s -o - | FileCheck -mcpu=x %s\n" +
		"# RUN: not --crash /usr/bin/llc-16 '-mcpu=gfx900' %s 2>&1\n# END.\n# RUN: llc -mcpu=fiji %s\n"
	commands, err := options.ParseLLCCommands(&source.Buffer{Name: "in.mir", Text: text}, options.AllFlags(passtest.Targets))
	var actual []string
	for _, command := range commands {
		actual = append(actual, command.FormatSummary())
	}
	if expected := []string{"-mtriple=amdgcn -mcpu=gfx1010 -run-pass=si-fix-sgpr-copies", "-mcpu=gfx900"}; err != nil || !slices.Equal(actual, expected) {
		t.Errorf("got %q and %v, expected %q", actual, err, expected)
	}
}

func TestExtractLLCFlags(t *testing.T) {
	program, flags, err := options.ExtractLLCFlags(&source.Buffer{Name: "k.ll", Text: "; RUN: llc-19 -mcpu gfx900 -O0 -o %t < %s\n"})
	if expected := []string{"-mcpu=gfx900", "-O0"}; err != nil || program != "llc-19" || !slices.Equal(flags, expected) {
		t.Errorf("got %s %q and %v, expected llc-19 %q", program, flags, err, expected)
	}
	if _, _, err := options.ExtractLLCFlags(&source.Buffer{Name: "k.ll", Text: "; RUN: llc -load=./plugin.so %s\n"}); err == nil {
		t.Error("a RUN line that loads a plugin is accepted")
	}
}
