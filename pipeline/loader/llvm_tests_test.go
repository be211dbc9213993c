package loader_test

import (
	"errors"
	"flag"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"mirstep/fixtures/passtest"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/options"
)

var llvmTests = flag.String("llvm-tests", "", "a directory of LLVM's tests, such as llvm/test/CodeGen, whose .mir files must open")

// isErrorTest reports whether src has llc commands, and expects each to fail.
func isErrorTest(src *source.Buffer) bool {
	lines, _ := options.ParseRunLines(src, func(string) (bool, error) { return true, nil }) // Open ignores the error too
	failingCount := 0
	for _, line := range lines {
		for _, command := range line.Commands {
			index := slices.IndexFunc(command.Words, func(word source.LocatedString) bool { return word.Value == "llc" })
			if index == 0 {
				return false
			} else if index > 0 && command.Words[0].Value == "not" {
				failingCount++
			}
		}
	}
	return failingCount > 0
}

// prepareFunctions opens src with flags and parses each function. hasPasses reports whether any has a built-in pass to run.
func prepareFunctions(src *source.Buffer, flags ...string) (hasPasses bool, err error) {
	opts, err := options.ParseCommandLine(flags, passtest.Targets)
	if err != nil {
		return false, err
	}
	in, err := loader.Open(src, opts, passtest.Targets)
	if err != nil {
		return false, err
	}
	for _, function := range in.Functions {
		unit, err := in.PrepareUnit(function, in.Config)
		if err != nil {
			return true, err
		}
		if _, isNewerCPU := errors.AsType[pipeline.NewerCPUError](unit.NoPassErr); isNewerCPU && len(in.Passes()) > 0 {
			return true, unit.NoPassErr
		}
		hasPasses = hasPasses || len(in.Passes()) > 0
		unit.Release()
	}
	return hasPasses, nil
}

func TestLLVMTestsOpen(t *testing.T) {
	if *llvmTests == "" {
		t.Skip("requires -llvm-tests DIRECTORY")
	}
	var fileCount, errorTestCount, openedCount, irCount, passLineCount, acceptedCount int
	err := filepath.WalkDir(*llvmTests, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".mir" {
			return err
		}
		stream, err := loader.OpenStream(path, nil)
		if err != nil {
			return err
		}
		format := stream.DetectFormat()
		src, err := stream.ReadSource()
		if err != nil {
			return err
		}
		fileCount++
		if isErrorTest(src) {
			errorTestCount++
			return nil
		}
		_, err = prepareFunctions(src)
		if _, hasNoFunction := errors.AsType[loader.NoFunctionError](err); hasNoFunction || format == loader.FormatIR {
			irCount++
			return nil
		} else if err != nil || format != loader.FormatMIR {
			t.Errorf("%s has format %d: %v", path, format, err)
			return nil
		}
		openedCount++
		for n := range options.FindLLCCommands(src) {
			hasPasses, err := prepareFunctions(src, "-run-line="+strconv.Itoa(n+1))
			if hasPasses {
				passLineCount++
			}
			if _, isNewerCPU := errors.AsType[pipeline.NewerCPUError](err); err != nil && !isNewerCPU {
				t.Errorf("RUN line %d: %v", n+1, err)
			} else if hasPasses && err == nil {
				acceptedCount++
			}
		}
		return nil
	})
	if err != nil || fileCount == 0 {
		t.Fatal("no .mir file was read: ", err)
	}
	t.Logf("%d files: %d are error tests, %d open as MIR, %d have no machine function", fileCount, errorTestCount, openedCount, irCount)
	t.Logf("%d RUN lines have built-in passes, which accept the input of %d", passLineCount, acceptedCount)
}
