package symbols

import (
	"debug/elf"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

func TestFindSymbolsAgreesWithNM(t *testing.T) {
	program, library := buildProgram(t, "g++", "-rdynamic"), findLibLLVM(t)
	for _, test := range []struct {
		path     string
		symbols  []Symbol
		prefixes []string
	}{
		// -rdynamic puts the global symbols in both tables.
		{program, listSymbols(t, program, "TtWDB"), []string{"_ZN4llvm", "_ZN4llvm9fill", "sink", "main", "absent"}},
		{library, listSymbols(t, library, "TWVDBR", "--dynamic"), []string{"_ZN4llvm14MachineOperand", "_ZN4llvm14MachineOperand6setReg", "_ZTVN4llvm7Machine", "_ZNK4llvm12MachineInstr5print", "malloc"}},
	} {
		actual, expected := openUnshared(t, test.path).FindSymbols(test.prefixes...), filterSymbols(test.symbols, test.prefixes...)
		if len(expected) < 5 || !slices.Equal(actual, expected) {
			t.Errorf("%s: symbols are %v, expected %v", test.path, actual, expected)
		}
	}
}

func TestOpenSharesAnImageUntilTheFileChanges(t *testing.T) {
	path := buildProgram(t, "g++")
	first, err := Open(path)
	requireNoError(t, err)
	second, err := Open(path)
	requireNoError(t, err)
	if first != second || first.Path() != path {
		t.Errorf("images are %p and %p with path %q, expected one with path %q", first, second, first.Path(), path)
	}
	requireNoError(t, os.Rename(buildProgram(t, "g++", "-Dcounter=renamed"), path))
	rebuilt, err := Open(path)
	requireNoError(t, err)
	if len(rebuilt.FindSymbols("_ZN4llvm7renamed")) != 1 || len(first.FindSymbols("_ZN4llvm7counter")) != 1 {
		t.Error("each image must have the symbols of its own version of the file")
	}
}

func TestOpenReportsTheCause(t *testing.T) {
	directory := t.TempDir()
	formatHeader := func(machine elf.Machine, fileType elf.Type) []byte {
		header := elf.Header64{Type: uint16(fileType), Machine: uint16(machine), Version: 1}
		copy(header.Ident[:], elf.ELFMAG+"\x02\x01\x01")
		data, err := binary.Append(nil, binary.LittleEndian, header)
		requireNoError(t, err)
		return data
	}
	for i, test := range []struct {
		content  []byte
		expected string
	}{
		{nil, "empty"},
		{[]byte("#!/bin/sh\nexec llc \"$@\"\n"), "not a valid ELF file"},
		{formatHeader(elf.EM_AARCH64, elf.ET_DYN), "EM_AARCH64"},
		{formatHeader(elf.EM_X86_64, elf.ET_REL), "ET_REL"},
	} {
		path := filepath.Join(directory, fmt.Sprint(i))
		writeFile(t, path, test.content)
		_, err := Open(path)
		if err == nil || !strings.Contains(err.Error(), test.expected) || !strings.Contains(err.Error(), path) {
			t.Errorf("error is %v, expected %q and the path", err, test.expected)
		}
	}
}

func TestTruncatedMappingGivesNoNames(t *testing.T) {
	path := buildProgram(t, "g++", "-g")
	image := openUnshared(t, path)
	pc := image.FindSymbols("main")[0].Address
	requireNoError(t, os.Truncate(path, 0))
	_, hasRule := image.FindUnwindRule(pc)
	_, hasStart := image.FunctionStart(pc)
	if hasRule || hasStart || len(image.FindSymbols("main")) > 0 {
		t.Error("a truncated file has results")
	}
	expectName(t, image, pc, "")
}

func TestLoadBiasAgreesWithTheKernel(t *testing.T) {
	for _, flags := range []string{"-pie", "-no-pie", "-Wl,-Ttext-segment=0x200000"} {
		path := filepath.Join(t.TempDir(), "program")
		const source = `#include <stdio.h>
			int main() { printf("%p\n", main); FILE *maps = fopen("/proc/self/maps", "r"); for (int c; (c = getc(maps)) != EOF;) putchar(c); }`
		runTool(t, source, "g++", flags, "-xc", "-", "-o", path)
		address, maps, _ := strings.Cut(runTool(t, "", path), "\n")
		image, mappingCount := openUnshared(t, path), 0
		expected := parseHex(t, address) - image.FindSymbols("main")[0].Address
		for line := range strings.Lines(maps) {
			fields := strings.Fields(line)
			// The first mapping and the executable one.
			if strings.HasSuffix(line, "/program\n") && (mappingCount == 0 || fields[1] == "r-xp") {
				start, _, _ := strings.Cut(fields[0], "-")
				actual := image.LoadBias(parseHex(t, start), parseHex(t, fields[2]))
				if actual != expected {
					t.Errorf("%s: bias is %#x, expected %#x for %s", flags, actual, expected, line)
				}
				mappingCount++
			}
		}
		if mappingCount == 0 {
			t.Errorf("%s: no mapping of the program in\n%s", flags, maps)
		}
	}
}

func TestConcurrentQueriesAgree(t *testing.T) {
	path := buildProgram(t, "g++", "-g")
	pc := filterSymbols(listSymbols(t, path, "T"), "main")[0].Address
	query := func(image *Image) string {
		rule, _ := image.FindUnwindRule(pc)
		return fmt.Sprint(rule, image.Symbolize([]uint64{pc}), image.FindHiddenFunctions("", "main"), image.DescribeMissingNames())
	}
	expected, image := query(openUnshared(t, path)), openUnshared(t, path)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			actual := query(image)
			if actual != expected {
				t.Errorf("result is %s, expected %s", actual, expected)
			}
		})
	}
	group.Wait()
}

// FuzzImage calls this package's own parsers without the guard, which would hide their panics.
func FuzzImage(f *testing.F) {
	f.Add(readFile(f, buildProgram(f, "g++", "-g", "-Wl,-z,noseparate-code")), uint64(0x600))
	f.Fuzz(func(t *testing.T, data []byte, pc uint64) {
		path := filepath.Join(t.TempDir(), "program")
		writeFile(t, path, data)
		image, err := newImage(path, filepath.Dir(path))
		if err != nil {
			return
		}
		functions, table := readFunctionTable(image.file), image.file.readSymbolTable(elf.SHT_SYMTAB)
		pcs := []uint64{pc}
		for position := range min(functions.count(), 16) {
			pcs = append(pcs, functions.start(position)+functions.size(position)/2)
			address, _ := functions.findFDE(position)
			readFrameRecord(image.file, address)
		}
		for index := range table.count() {
			table.name(table.entry(index))
		}
		findDebugFile(image.file, path, filepath.Dir(path))
		image.LoadBias(pc, pc)
		for i, frames := range image.Symbolize(pcs) {
			image.FindUnwindRule(pcs[i])
			if len(frames) == 0 {
				t.Errorf("%#x has no frame", pcs[i])
			}
		}
	})
}

func BenchmarkFindSymbols(b *testing.B) {
	image := openUnshared(b, findLibLLVM(b))
	var prefixes []string
	for length := range 60 {
		prefixes = append(prefixes, fmt.Sprintf("_ZN4llvm%dMachine", length))
	}
	for b.Loop() {
		image.FindSymbols(prefixes...)
	}
}
