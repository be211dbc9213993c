package symbols

import (
	"encoding/json/v2"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestFormatMangledName(t *testing.T) {
	for mangled, expected := range map[string]string{
		"_ZN12_GLOBAL__N_117PeepholeOptimizer16optimizeExtInstrERN4llvm12MachineInstrE": "PeepholeOptimizer::optimizeExtInstr",
		"_ZNK4llvm11SIInstrInfo10moveToVALUEv.part.0.isra.0":                            "SIInstrInfo::moveToVALU",
		"_ZL4foldi.llvm.123":                             "fold",
		"_ZN4llvm6AMDGPU3runB5cxx11Ev.cold":              "AMDGPU::run",
		"_ZN4llvm8WorklistIiE4pushIlEEvT_":               "Worklist::push",
		"_ZN4llvm8WorklistIiEC2Ev":                       "Worklist::Worklist",
		"_ZN4llvm8WorklistIiED0Ev":                       "Worklist::~Worklist",
		"_ZN4llvmlsIiEEvRT_":                             "operator<<",
		"_ZNK4llvm3FoocvNS_8RegisterEEv":                 "Foo::operator Register",
		"_ZZN4llvm3Foo3runEiENKUliE_clEi":                "Foo::run",
		"_ZZNK4llvm3Foo3runEiENK3$_0clEi":                "Foo::run",
		"_ZZZN4llvm3Foo3runEiENK3$_0clEiENKUlvE_clEv":    "Foo::run",
		"_ZZN4llvm3Foo3runEvEN7Visitor5visitEv":          "Foo::run::Visitor::visit",
		"_ZThn8_N4llvm3Foo3runEv":                        "non-virtual thunk to Foo::run",
		"_ZN5clang4llvm3runEv":                           "clang::llvm::run",
		"_ZNSt6vectorIiSaIiEE5clearEv":                   "std::vector::clear",
		"_ZN4core3fmt5write17h0123456789abcdefE":         "core::fmt::write",
		"_ZN4core3fmt5write17h0123456789abcdefE.llvm.42": "core::fmt::write",
		"abort.cold": "abort",
		"_Zinvalid":  "_Zinvalid",
	} {
		actual := formatMangledName(mangled)
		if actual != expected {
			t.Errorf("name of %s is %q, expected %q", mangled, actual, expected)
		}
	}
}

func TestTrimTemplateArguments(t *testing.T) {
	for name, expected := range map[string]string{
		"run": "run", "fold<Pair<int, int> >": "fold", "operator<< <int>": "operator<<", "operator><int>": "operator>",
		"operator->": "operator->", "operator>>": "operator>>", "operator<=>": "operator<=>",
	} {
		actual := trimTemplateArguments(name)
		if actual != expected {
			t.Errorf("%q is trimmed to %q, expected %q", name, actual, expected)
		}
	}
}

// listProgramPCs returns each address of the functions of testdata/program.cpp.
func listProgramPCs(t *testing.T, path string) (pcs []uint64) {
	for _, symbol := range filterSymbols(listSymbols(t, path, "Tt"), "_Z", "main") {
		for offset := range symbol.Size {
			pcs = append(pcs, symbol.Address+offset)
		}
	}
	return pcs
}

// runSymbolizer returns llvm-symbolizer's frames, with unqualified names.
func runSymbolizer(t *testing.T, path string, pcs []uint64) (stacks [][]Frame) {
	var input strings.Builder
	for _, pc := range pcs {
		fmt.Fprintf(&input, "%#x\n", pc)
	}
	for line := range strings.Lines(runTool(t, input.String(), "llvm-symbolizer-22", "--output-style=JSON", "--functions=short", "--obj="+path)) {
		var result struct {
			Symbol []struct {
				FunctionName, FileName string
				Line                   int
			}
		}
		requireNoError(t, json.Unmarshal([]byte(line), &result))
		var frames []Frame
		for i, frame := range result.Symbol {
			frames = append(frames, Frame{frame.FunctionName, frame.FileName, frame.Line, i < len(result.Symbol)-1})
		}
		stacks = append(stacks, frames)
	}
	return stacks
}

// expectSymbolizerFrames compares the frames of image with those that llvm-symbolizer finds in referencePath.
func expectSymbolizerFrames(t *testing.T, image *Image, referencePath string) {
	t.Helper()
	qualifiedNames := map[string]string{
		"push": "Worklist::push", "pushTwice": "Worklist::pushTwice", "fold": "Optimizer::fold", "run": "Optimizer::run",
		"operator()": "Optimizer::run", "fillArray": "fillArray", "returnEarly": "returnEarly", "main": "main",
	}
	templateArguments := regexp.MustCompile(`<.*`)
	pcs, maxDepth := listProgramPCs(t, referencePath), 0
	stacks := image.Symbolize(pcs)
	for i, expected := range runSymbolizer(t, referencePath, pcs) {
		for depth, frame := range expected {
			expected[depth].Function = qualifiedNames[templateArguments.ReplaceAllString(frame.Function, "")]
		}
		if !slices.Equal(stacks[i], expected) {
			t.Fatalf("frames of %#x are\n%+v, expected\n%+v", pcs[i], stacks[i], expected)
		}
		maxDepth = max(maxDepth, len(expected))
	}
	if maxDepth != 4 || image.DescribeMissingNames() != "" {
		t.Errorf("the deepest stack has %d frames, expected 4; missing names: %q", maxDepth, image.DescribeMissingNames())
	}
}

func TestFramesAgreeWithSymbolizer(t *testing.T) {
	for _, command := range []string{"g++ -gdwarf-4", "g++ -gdwarf-5 -gz", "g++ -g -flto", "clang++-22 -gdwarf-4 -gz", "clang++-22 -gdwarf-5 -fuse-ld=lld"} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			words := strings.Fields(command)
			path := buildProgram(t, words[0], words[1:]...)
			expectSymbolizerFrames(t, openUnshared(t, path), path)
		})
	}
}

func TestSeparateDebugFile(t *testing.T) {
	for _, buildID := range []string{"0x1234567890abcdef", "none"} {
		original, other := buildProgram(t, "g++", "-g", "-Wl,--build-id="+buildID), buildProgram(t, "g++", "-g", "-Dcounter=renamed")
		directory := t.TempDir()
		stripped, debugPath := filepath.Join(directory, "program"), filepath.Join(directory, "program.debug")
		runTool(t, "", "llvm-objcopy-22", "--only-keep-debug", "--compress-debug-sections=zstd", original, debugPath)
		runTool(t, "", "llvm-objcopy-22", "--strip-all-gnu", "--add-gnu-debuglink="+debugPath, original, stripped)
		image := openUnshared(t, stripped)
		expectSymbolizerFrames(t, image, original)
		actual, expected := image.FindSymbols("_ZN4llvm"), filterSymbols(listSymbols(t, original, "TtD"), "_ZN4llvm")
		if !slices.Equal(actual, expected) {
			t.Errorf("symbols are %v, expected %v", actual, expected)
		}

		// The debug file of another build is ignored.
		debugData := readFile(t, debugPath)
		writeFile(t, debugPath, readFile(t, other))
		image = openUnshared(t, stripped)
		expectName(t, image, listProgramPCs(t, original)[0], "")
		if !strings.Contains(image.DescribeMissingNames(), "dbgsym") {
			t.Errorf("description is %q, expected it to suggest a dbgsym package", image.DescribeMissingNames())
		}

		if buildID != "none" {
			writeFile(t, filepath.Join(directory, ".build-id", "12", "34567890abcdef.debug"), debugData)
			image, err := newImage(stripped, directory)
			requireNoError(t, err)
			expectSymbolizerFrames(t, image, original)
		}
	}
}
