package cli

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
)

// expandTabs does what expand(1) does.
func expandTabs(text string, width int) string {
	var out strings.Builder
	column := 0
	for _, c := range text {
		switch c {
		case '\t':
			out.WriteString(strings.Repeat(" ", width-column%width))
			column += width - column%width
		case '\n':
			out.WriteRune(c)
			column = 0
		default:
			out.WriteRune(c)
			column++
		}
	}
	return out.String()
}

func prefixLines(text string, getPrefix func(lineIndex int) string) string {
	var out strings.Builder
	for n, line := range slices.Collect(strings.Lines(text)) {
		out.WriteString(getPrefix(n) + line)
	}
	return out.String()
}

func recordScale(t *testing.T) string {
	return llvmtest.CaptureStderr(t, readFile(t, scaleIR), "llc-22", "-mcpu=gfx1100", "-print-after-all")
}

func TestReformattedLogGivesTheCleanResult(t *testing.T) {
	text := recordScale(t)
	expected := mustRun(t, "diff", "-noise", writeTempFile(t, "clean.log", text))
	prefixed := func(prefix string) string { return prefixLines(text, func(int) string { return prefix }) }
	for name, variant := range map[string]string{
		"tabs of 8": expandTabs(text, 8), "tabs of 4": expandTabs(text, 4), "tab as one space": strings.ReplaceAll(text, "\t", " "),
		"indented": prefixed("  "), "indented by a tab": prefixed("\t"), "ctest": prefixed("1: "), "quoted": prefixed("> "),
		"lit, trimmed":   strings.ReplaceAll(prefixed("# | "), " \n", "\n"),
		"docker":         expandTabs(prefixLines(text, func(n int) string { return fmt.Sprintf("#12 %.3f ", float64(n)/97) }), 8),
		"padded seconds": prefixLines(text, func(n int) string { return fmt.Sprintf("[%5d.00] ", n) }),
		"timestamps, late": strings.Repeat("configuring\n", 20000) +
			prefixLines(text, func(n int) string { return fmt.Sprintf("2026-01-02T03:04:%02d.%07dZ ", n/200%60, n) }),
		"ninja": prefixLines(text, func(n int) string { return map[bool]string{true: "[3/40] Building CXX object a.o\n"}[n%37 == 5] }),
	} {
		if mustRun(t, "diff", "-noise", writeTempFile(t, "variant.log", variant)) != expected {
			t.Errorf("%s gives another diff", name)
		}
		if actual, _, _ := runMirstep(variant, "diff", "-noise", "-"); actual != expected {
			t.Errorf("%s gives another diff from a pipe", name)
		}
	}
}

// Another program's line can land after any write of the compiler's, which is at a word's boundary.
func TestForeignOutputNeverInventsAChange(t *testing.T) {
	text := readFile(t, scaleLog)
	expected := mustRun(t, "diff", scaleLog)
	boundaries, random := regexp.MustCompile(`\b|\n|(?m)^`).FindAllStringIndex(text, -1), rand.New(rand.NewPCG(*seed, 0))
	foreign := []string{"[3/40] Building CXX object a.o\n", "a.c:1:2: warning: unused variable\n", "   Compiling libc v0.2.0\n", "  CC      init/main.o\n", "done\n"}
	located := regexp.MustCompile(`<stdin>:\d+:\d+: `)
	for range 1500 {
		offset, line := boundaries[random.IntN(len(boundaries))][0], foreign[random.IntN(len(foreign))]
		actual, diagnostics, status := runMirstep(text[:offset]+line+text[offset:], "diff", "-")
		// A splice into the log's last line cuts it off.
		isComplete := actual == expected || strings.Contains(diagnostics, "truncated") && strings.HasPrefix(expected, actual)
		if status == statusOK && !isComplete || status != statusOK && !located.MatchString(diagnostics) {
			t.Errorf("%q after %q: status %d: %s", line, text[max(offset-40, 0):offset], status, diagnostics)
		}
	}
}

func TestInterleavedLogsAreRefused(t *testing.T) {
	first := readFile(t, scaleLog)
	for _, second := range []string{first, strings.ReplaceAll(first, "scale", "other")} {
		for _, maxChunk := range []int{10, 300, 5000} {
			random, sides := rand.New(rand.NewPCG(*seed, uint64(maxChunk))), [2]string{first, second}
			var mixed strings.Builder
			for side := 0; sides[0]+sides[1] != ""; side = 1 - side {
				size := min(1+random.IntN(maxChunk), len(sides[side]))
				if maxChunk > 10 {
					size += strings.IndexByte(sides[side][size:], '\n') + 1 // line-buffered
				}
				mixed.WriteString(sides[side][:size])
				sides[side] = sides[side][size:]
			}
			if _, diagnostics, status := runMirstep(mixed.String(), "trace", "-"); status != statusFailed {
				t.Errorf("chunks of %d: status %d: %s", maxChunk, status, diagnostics)
			}
		}
	}
}

func TestCompareGivesNoVerdictOnATruncatedLog(t *testing.T) {
	text := readFile(t, scaleLog)
	out, diagnostics, status := runMirstep("", "compare", scaleLog, writeTempFile(t, "cut.log", text[:strings.Index(text, "S_WAITCNT")]))
	assertInOrder(t, diagnostics, "nothing is compared", "truncated")
	if out != "" || status != statusFailed {
		t.Errorf("status %d: %s", status, out)
	}
}

func listHeadings(trace string) (headings []string) {
	for _, match := range regexp.MustCompile(`(?m)^@(.*)  \d+ pass`).FindAllStringSubmatch(trace, -1) {
		headings = append(headings, match[1])
	}
	return headings
}

func TestEachTargetOfAHIPBuildIsListed(t *testing.T) {
	llvmtest.FindTool(t, "clang-offload-bundler-22")
	command := strings.Fields("clang-22 --target=x86_64-linux-gnu -x hip -nogpulib -nogpuinc -O2 --offload-arch=gfx1100 --offload-arch=gfx90a -c " + absolutePath("testdata/hip-two-architectures.hip"))
	expected := []string{"_Z4bothi [gfx1100]", "_Z4bothi (2) [gfx90a]", "_Z4bothi (3) [x86_64-unknown-linux-gnu]"}
	log := writeTempFile(t, "hip.log", llvmtest.CaptureStderr(t, "", command[0], append(command[1:], "-mllvm", "-print-after-all")...))
	for _, input := range [][]string{append([]string{"--"}, command...), {log}} {
		all := listHeadings(mustRun(t, append([]string{"trace"}, input...)...))
		if !slices.Contains(all, "_Z4kernPii [gfx1100]") || !slices.Contains(all, "_Z4kernPii (2) [gfx90a]") {
			t.Errorf("%s lists %q", input[0], all)
		}
		if actual := listHeadings(mustRun(t, append([]string{"trace", "-func", "_Z4bothi"}, input...)...)); !slices.Equal(actual, expected) {
			t.Errorf("%s lists %q", input[0], actual)
		}
		// gfx90a has no S_CLAUSE.
		for function, isGFX11 := range map[string]bool{"_Z4kernPii": true, "_Z4kernPii (2)": false} {
			if state := mustRun(t, append([]string{"export", "-func", function}, input...)...); strings.Contains(state, "S_CLAUSE") != isGFX11 {
				t.Errorf("%s of %s:\n%s", function, input[0], state)
			}
		}
	}
}

func TestUnnamedFunctionsHaveTheHistoriesOfNamedOnes(t *testing.T) {
	const module = `define i32 @F0(i32 %x) noinline { %a = call i32 @F2(i32 %x)  %b = add i32 %a, 1  ret i32 %b }
define i32 @F1(i32 %x) noinline { %a = mul i32 %x, 7  ret i32 %a }
define i32 @F2(i32 %x) noinline { %a = mul i32 %x, 7  ret i32 %a }
define i32 @F3(i32 %x) noinline { %a = mul i32 %x, 9  ret i32 %a }
`
	// A recording of named functions lists more passes that change nothing, so only the changes are compared.
	changes := func(args ...string) string {
		return regexp.MustCompile(`(?m)^ *\d+ | +\d+ passes| #\d+| {2,}|F`).ReplaceAllString(mustRun(t, args...), "")
	}
	for _, triple := range []string{"x86_64", "amdgcn", "aarch64"} {
		named, unnamed := module, strings.ReplaceAll(module, "@F", "@")
		flags := []string{"-mtriple=" + triple, "-print-after-all"}
		expected := changes("trace", writeTempFile(t, "named.log", llvmtest.CaptureStderr(t, named, "llc-22", flags...)))
		llvmtest.ExpectSameText(t, triple+"'s log", changes("trace", writeTempFile(t, "unnamed.log", llvmtest.CaptureStderr(t, unnamed, "llc-22", flags...))), expected)
		if actual := listHeadings(mustRun(t, "trace", writeTempFile(t, "k.ll", unnamed), flags[0])); !slices.Equal(actual, []string{"0", "1", "2", "3"}) {
			t.Errorf("%s lists %q", triple, actual)
		}
	}
}

func TestRemovingAnUnnamedFunctionChangesNoOther(t *testing.T) {
	llvmtest.FindTool(t, "opt-22")
	path := writeTempFile(t, "k.ll", "define internal i32 @0(i32 %x) { %a = add i32 %x, 1  ret i32 %a }\ndefine i32 @1(i32 %x) { %a = mul i32 %x, 8  ret i32 %a }\n")
	diff := mustRun(t, "diff", "--", "opt-22", "-passes=globaldce,function(instcombine)", path)
	assertInOrder(t, diff, "@1", "InstCombinePass", "-  %a = mul", "+  %a = shl")
	if strings.Contains(diff, "*** @0") {
		t.Error(diff)
	}
}
