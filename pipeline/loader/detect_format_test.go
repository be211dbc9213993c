package loader_test

import (
	"io"
	"strings"
	"testing"

	"mirstep/pipeline/loader"
)

// A stalledReader fails the test if it is read.
type stalledReader struct{ t *testing.T }

func (r stalledReader) Read([]byte) (int, error) {
	r.t.Error("this read would block")
	return 0, io.EOF
}

func TestDetectFormatDoesNotWaitForMoreOfAPipe(t *testing.T) {
	for _, log := range []string{"*** IR Dump After A (a) ***\n", "# *** IR Dump After A (a) ***:\n# Machine code for function f: IsSSA\n\nbb.0:\n"} {
		stream, err := loader.OpenStream("-", io.MultiReader(strings.NewReader(log), stalledReader{t}))
		if err != nil || stream.DetectFormat() != loader.FormatLog {
			t.Errorf("%q is not read as a log: %v", log, err)
		}
	}
}

// FuzzFormats checks that any text is classified, and then parses or gets an error.
func FuzzFormats(f *testing.F) {
	f.Add("> ---\n>  name: ''\n>  body: |\n>    bb.0:\n>      %0:_(f32) = G_CTLZ_ZERO_POISON $x /* vl */,\n>\n")
	f.Add("Function Live Ins: $sgpr0\n0B\tbb.0.a:\n\t; predecessors: %bb.0\n\t  successors: %bb.0(0x80000000); %bb.0(100.00%)\n16B\t  INLINEASM &a [attdialect], $0:[regdef:VGPR_32], def $vgpr0\n")
	f.Add("# RUN: split-file %s %t\n;--- a.mir\n# RUN: llc -mtriple=amdgpu9.42 %t/a.mir\n%1:sreg_64 = SUBREG_TO_REG $m0, %subreg.sub0\nINLINEASM &a, attdialect, reguse tiedto:$0, %1\n")
	f.Fuzz(func(t *testing.T, text string) {
		stream, err := loader.OpenStream("-", strings.NewReader(text))
		if err != nil {
			return
		}
		if format := stream.DetectFormat(); (stream.CheckFormat(format) == nil) != (format <= loader.FormatLog) {
			t.Errorf("CheckFormat disagrees with the format %d", format)
		}
		if src, err := stream.ReadSource(); err == nil {
			_, _ = prepareFunctions(src) // an error is a valid result
		}
	})
}
