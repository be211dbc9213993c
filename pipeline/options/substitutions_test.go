package options_test

import (
	"strings"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir/source"
	"mirstep/pipeline/options"
)

const definingTest = "# DEFINE: %{cpu} = gfx900\n# DEFINE: %{llc} = llc -mtriple=amdgcn \\\n# DEFINE:   -mcpu=%{cpu}\n# RUN: %{llc} %s\n" +
	"# REDEFINE: %{cpu} = gfx1100\n# RUN: %if asserts %{ %{llc} -run-pass=none %s %}\n"

func TestDefinedFlagsAreDefaultsAndKeepTheirLocation(t *testing.T) {
	commands, err := options.ParseLLCCommands(&source.Buffer{Name: "in.mir", Text: definingTest}, options.AllFlags(passtest.Targets))
	if err != nil || len(commands) != 2 {
		t.Fatal(commands, err)
	}
	for n, expected := range []string{"-mtriple=amdgcn -mcpu=gfx900", "-mtriple=amdgcn -mcpu=gfx1100 -run-pass=none"} {
		if actual := commands[n].FormatSummary(); actual != expected {
			t.Errorf("got %q, expected %q", actual, expected)
		}
	}
	if message := commands[1].Triple.Errorf("here").Error(); !strings.HasPrefix(message, "in.mir:2:33: here") {
		t.Error(message)
	}
}

func FuzzRunLines(f *testing.F) {
	f.Add(definingTest)
	f.Add("; RUN: a %if b %{ %if c %{ %% %} %else %{ 'd %} %} 2>&1 | e \\\n;--- part\n//--- other\n")
	f.Fuzz(func(t *testing.T, text string) {
		src := &source.Buffer{Text: text}
		lines, _ := options.ParseRunLines(src, func(condition string) (bool, error) { return len(condition)%2 == 0, nil })
		for _, line := range lines {
			for _, command := range line.Commands {
				for _, word := range command.Words {
					if word.Offset > len(text) {
						t.Errorf("%q is at offset %d of %d", word.Value, word.Offset, len(text))
					}
				}
			}
		}
		parts, _ := options.SplitFile(src)
		for _, part := range parts {
			if !strings.HasSuffix(strings.TrimSuffix(text[:part.Start], "\n"), "--- "+part.Name.Value) || part.End < part.Start {
				t.Errorf("the part %q has the range [%d, %d)", part.Name.Value, part.Start, part.End)
			}
		}
	})
}
