package loader_test

import (
	"fmt"
	"strings"
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/passtest"
	"mirstep/mir"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

const singleCopy = "---\nname: f\nbody: |\n  bb.0:\n    %0:vgpr_32 = COPY $vgpr0\n    %1:sreg_32 = COPY %0\n...\n"

func withIR(attributes string) string {
	return "--- |\n  target triple = \"amdgcn-amd-amdhsa\"\n  define void @f() #1 { ret void }\n  attributes #1 = { " + attributes + " }\n...\n" + singleCopy
}

// describeUnit returns the subtarget, passes and configuration that text and flags select, or the error.
func describeUnit(text, flags string) string {
	in, err := passtest.OpenInput(text, strings.Fields(flags)...)
	if err != nil {
		return err.Error()
	}
	u, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		return err.Error()
	} else if u.NoPassErr != nil {
		return u.NoPassErr.Error()
	}
	return fmt.Sprintf("%s, %d passes, %s, %d bugs, renumber %v", u.MachineName(), len(u.Passes), u.Config.Order, len(u.Config.Bugs), u.Config.Numbering == mir.AsLLC)
}

func TestUnsetOptionsComeFromFile(t *testing.T) {
	llcBugs := len(pipeline.NewLLCConfig(pipeline.AllPasses(passtest.Targets)).Bugs)
	const run = "# RUN: llc -mtriple amdgcn \\\n# RUN:  -mcpu=gfx1010 -unknown-flag -run-pass si-fix-sgpr-copies %s -o - | FileCheck -mcpu=x %s\n"
	for _, c := range []struct{ text, flags, expected string }{
		{singleCopy, "-mcpu=gfx900", "gfx900, 1 passes, rpo, 0 bugs, renumber false"},
		{singleCopy, "--mtriple amdgcn --run-pass=none", "generic, 0 passes"},
		{singleCopy, "", "names no target: pass -mtriple and -mcpu"},
		{singleCopy, "-mtriple=x86_64", "mirstep has no pass for x86_64"},
		{singleCopy, "-mtriple=x86_64 -run-pass=si-fix-sgpr-copies", "is not a pass of the target x86_64"},
		{run + singleCopy, "", "gfx1010 wave32, 1 passes"},
		{run + singleCopy, "-mattr=+wavefrontsize64", "gfx1010 wave64"},
		{run + singleCopy, "-mcpu=fiji", "fiji, 1 passes"},
		{"# RUN: llc -mcpu=gfx900 -run-pass=machine-cse %s\n" + run + singleCopy, "", "gfx1010"},
		{"# RUN: llc -mcpu=gfx900 -run-pass=machine-cse %s\n" + singleCopy, "", "in.mir:1:35: mirstep has no pass 'machine-cse'"},
		{withIR(`"target-cpu"="gfx1100" "target-features"="+wavefrontsize64,+gone-since"`), "-mcpu=gfx900", "gfx1100 wave64, 1 passes"},
		{withIR(`"target-cpu"="gfx9000"`), "", "in.mir:4:35: unknown AMDGPU CPU 'gfx9000'"},
		{singleCopy, "-mtriple=amdgcn -mcpu=gfx9000", "command line:1:23: unknown AMDGPU CPU"},
		{singleCopy, "-mcpu=gfx900 -mattr=+xnack,+wave", "command line:1:28: unknown AMDGPU feature '+wave'"},
		{singleCopy, "-mcpu=gfx900 -func g", "has no function named g; it has f"},
		{run + singleCopy, "-order=lifo -as-llc -renumber=false", fmt.Sprintf("lifo, %d bugs, renumber false", llcBugs)},
	} {
		if got := describeUnit(c.text, c.flags); !strings.Contains(got, c.expected) {
			t.Errorf("%q: got %q, expected %q", c.flags, got, c.expected)
		}
	}
}

// FuzzPass runs mutated RUN lines and functions through their passes. An input may be rejected, but must not panic or hang.
func FuzzPass(f *testing.F) {
	for _, example := range fixtures.All() {
		f.Add(example.Source.Text)
	}
	f.Add(withIR(`"target-cpu"="gfx1100"`))
	f.Fuzz(func(t *testing.T, text string) {
		in, err := passtest.OpenInput(text)
		if err != nil {
			return
		}
		u, err := in.PrepareUnit(in.Functions[0], in.Config)
		if err != nil {
			return
		}
		timeline := u.Record()
		states := timeline.NewComparer()
		for id := range timeline.Last() {
			states.Diff(id, id+1).AppendRows(nil)
			if why := explain.Step(timeline, id+1); why.Describe(0).Sentence == "" {
				t.Errorf("step %d has no explanation", id+1)
			}
		}
	})
}
