package cli

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"mirstep/fixtures/llvmtest"
)

const scaleLogPath = "../../fixtures/logs/scale.log"

// runOnFile runs a command on a new file with the given name and text. It returns all output, with FILE for the file's path.
func runOnFile(t *testing.T, name, text, command string, flags ...string) (output string, status int) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	stdout, stderr, status := runMirstep("", append([]string{command, path}, flags...)...)
	return strings.ReplaceAll(stdout+stderr, path, "FILE"), status
}

// addPrefix starts each line with prefix. Like an editor, it leaves no trailing space on an empty line.
func addPrefix(prefix, text string) string {
	return strings.ReplaceAll(prefixLines(text, func(int) string { return prefix }), prefix+"\n", strings.TrimRight(prefix, " ")+"\n")
}

func compressText(t *testing.T, extension, text string) string {
	var out bytes.Buffer
	var writer io.WriteCloser = gzip.NewWriter(&out)
	if extension == ".zst" {
		writer, _ = zstd.NewWriter(&out) // only an option can be invalid
	}
	if _, err := io.WriteString(writer, text); err != nil || writer.Close() != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestLogFormsGiveTheCleanResult(t *testing.T) {
	log := readFile(t, scaleLogPath)
	expected := mustRun(t, "diff", scaleLogPath)
	docker := prefixLines(log, func(index int) string { return fmt.Sprintf("#12 %d.%03d ", index/300, index%1000) })
	for name, text := range map[string]string{
		"gzip.log.gz": compressText(t, ".gz", log), "zstd.log.zst": compressText(t, ".zst", log), "unnamed": compressText(t, ".zst", docker), "docker.txt": docker,
		"appended.gz": compressText(t, ".gz", log[:len(log)/2]) + compressText(t, ".gz", log[len(log)/2:]),
		"ctest":       "test 1\n" + addPrefix("1: ", log), "lit": "# RUN: at line 1\n# .---command stderr---\n" + addPrefix("# | ", log), "quoted.txt": addPrefix("> ", log),
		"actions.txt": prefixLines(log, func(index int) string {
			return fmt.Sprintf("2027-01-10T11:%02d:%02d.%07dZ ", index/60%60, index%60, index)
		}),
		"after assembly": "\t.text\n" + strings.Repeat("\tnop\n", 1<<15) + log,
		"cr.log":         strings.ReplaceAll(log, "\n", "\r"), "named.mir": log, "named.s": log,
	} {
		actual, _ := runOnFile(t, name, text, "diff")
		llvmtest.ExpectSameText(t, name, actual, expected)
	}
	for _, extension := range []string{".gz", ".zst"} {
		text := compressText(t, extension, log)
		actual, diagnostics, _ := runMirstep(text, "diff", "-")
		llvmtest.ExpectSameText(t, "a pipe of "+extension, actual+diagnostics, expected)
		if output, status := runOnFile(t, "log"+extension, text[:len(text)-20], "trace"); status != statusFailed || !strings.Contains(output, "data is truncated") {
			t.Errorf("a truncated %s file: status %d, %s", extension, status, output)
		}
	}
}

func TestDumpDirectoryGivesTheResultOfTheLog(t *testing.T) {
	const module = "define internal i32 @g(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n" +
		"define i32 @f(i32 %n) {\nentry:\n  br label %loop\nloop:\n  %i = phi i32 [0, %entry], [%j, %loop]\n  %k = call i32 @g(i32 %n)\n  %j = add i32 %i, 1\n" +
		"  %c = icmp slt i32 %j, %k\n  br i1 %c, label %loop, label %exit\nexit:\n  ret i32 %j\n}\n"
	// The passes for coroutines run other passes.
	const coroutine = "declare void @llvm.coro.resume(ptr)\ndefine void @f(ptr %p) {\n  call void @llvm.coro.resume(ptr %p)\n  ret void\n}\n"
	for _, c := range []struct{ program, flags, input, changingPass string }{
		{"opt-22", "-passes=default<O1> -print-after-all", module, "InlinerPass"},
		{"opt-22", "-passes=default<O1> -print-before-all -print-after-all", module, "InlinerPass"},
		{"opt-19", "-passes=default<O1> -print-before-all -print-after-all", module, "InlinerPass"},
		{"opt-22", "-passes=default<O0> -print-after-all", coroutine, "CoroEarlyPass"},
	} {
		directory, flags := t.TempDir(), strings.Fields(c.flags+" -disable-output")
		llvmtest.CaptureStderr(t, c.input, c.program, append(flags, "-ir-dump-directory="+directory)...)
		logPath := filepath.Join(t.TempDir(), "all.log")
		if err := os.WriteFile(logPath, []byte(llvmtest.CaptureStderr(t, c.input, c.program, flags...)), 0o666); err != nil {
			t.Fatal(err)
		}
		assertInOrder(t, mustRun(t, "diff", logPath), "@f", c.changingPass)
		for _, command := range []string{"trace", "diff"} {
			llvmtest.ExpectSameText(t, c.program+" "+c.flags, mustRun(t, command, directory), mustRun(t, command, logPath))
		}
	}
}

func TestDirectoryWithoutOneRunIsExplained(t *testing.T) {
	directory := t.TempDir()
	_, diagnostics, _ := runMirstep("", "trace", directory)
	assertInOrder(t, diagnostics, "is a directory without files from -ir-dump-directory", "mirstep replay")
	for _, name := range []string{"0-ab-module-APass-after.ll", "0-ab-module-BPass-after.ll"} {
		if err := os.WriteFile(filepath.Join(directory, name), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
	_, diagnostics, _ = runMirstep("", "trace", directory)
	assertInOrder(t, diagnostics, "has the dumps of several runs")
}

func TestMIRFormsGiveTheCleanResult(t *testing.T) {
	text := readFile(t, examplePath("2-loop"))
	expected := mustRun(t, "run", examplePath("2-loop"))
	const banner, header = "*** IR Dump After Greedy Register Allocator (greedy) ***", "# Machine code for function f: IsSSA"
	for name, variant := range map[string]string{
		"indented.mir": addPrefix("    ", text), "tab.txt": addPrefix("\t", text), "quoted.txt": addPrefix("> ", text), "twice": addPrefix("> > ", text),
		"selected.mir": addPrefix("> ", text)[len("> "):], "selected.txt": addPrefix("    ", text)[4:], "fence.md": addPrefix("> ", "```yaml\n"+text+"```\n"),
		"crlf.txt": strings.ReplaceAll(addPrefix("> ", text), "\n", "\r\n"), "a.mir.gz": compressText(t, ".gz", text),
		"browser.txt": strings.NewReplacer("  ", "\u00a0 ", "COPY", "\u200bCOPY").Replace(addPrefix("  ", text)), "colours.txt": addPrefix("\x1b[1;32m", text) + "\x1b[m",
		"check.mir": "# CHECK: " + banner + "\n" + text, "mention.txt": "# after " + banner + "\n" + text, "banner": "# " + banner + ":\n" + header + "\n# bb.0:\n" + text,
		"between.mir": strings.Replace(text, "\nbody:", "\n"+header+"\nbody:", 1), "in-body.mir": strings.Replace(text, "  bb.0:\n", "  bb.0:\n    ; "+banner+"\n", 1),
	} {
		actual, _ := runOnFile(t, name, variant, "run")
		llvmtest.ExpectSameText(t, name, actual, expected)
	}
}

func TestIRFormsGiveTheCleanResult(t *testing.T) {
	llvmtest.FindLLC(t)
	const text = "; RUN: llc -mtriple=mips -O0 < %s\ndefine void @f() {\n  ret void\n}\n"
	expected, _ := runOnFile(t, "k.ll", text, "trace")
	assertInOrder(t, expected, "@f", "mips-isel")
	for name, variant := range map[string]string{"quoted.ll": addPrefix("> ", text), "k.ll.zst": compressText(t, ".zst", text), "misnamed.mir": text,
		"check.ll": text + "; CHECK: *** IR Dump After A ***\n; *** IR Dump After A ***\n"} {
		actual, _ := runOnFile(t, name, variant, "trace")
		llvmtest.ExpectSameText(t, name, actual, expected)
	}
}

func TestDumpWithoutItsHeaderGivesTheSameBody(t *testing.T) {
	const ir = "define amdgpu_kernel void @k(i32 %n, ptr addrspace(1) %p) {\nentry:\n  br label %loop\nloop:\n  %i = phi i32 [0, %entry], [%j, %loop]\n" +
		"  %v = call i32 asm sideeffect \"v_mov_b32 $0, $1\", \"=v,s\"(i32 %i)\n  store i32 %v, ptr addrspace(1) %p\n  %j = add i32 %i, 1\n" +
		"  %c = icmp ult i32 %j, %n\n  br i1 %c, label %loop, label %exit\nexit:\n  ret void\n}\n"
	log, flags := llvmtest.CaptureStderr(t, ir, "llc-22", "-mtriple=amdgcn", "-mcpu=gfx942", "-print-after=register-coalescer"), []string{"-mcpu=gfx942", "-run-pass=none"}
	output, _ := runOnFile(t, "dump.log", log, "run", flags...)
	expected := llvmtest.ExtractBodies(output)["k"]
	assertInOrder(t, expected, "bb.1.loop:", "INLINEASM")
	withFooter := log[strings.Index(log, "0B\tbb.0"):]
	blocks, _, _ := strings.Cut(withFooter, "# End machine code")
	for name, fragment := range map[string]string{"blocks.mir": blocks, "footer.txt": withFooter, "spaces.log": strings.ReplaceAll(blocks, "\t", "    "),
		"quoted": addPrefix("> ", blocks), "fence.md": "```\n" + blocks + "```\n", "live-ins.txt": log[strings.Index(log, "Function Live Ins"):],
		"no-indexes.txt": regexp.MustCompile(`(?m)^(\d+B)?\t`).ReplaceAllString(blocks, "")} {
		output, _ := runOnFile(t, name, fragment, "run", flags...)
		llvmtest.ExpectSameText(t, name, llvmtest.ExtractBodies(output)["pasted"], expected)
	}
}

func TestInstructionsInATextFile(t *testing.T) {
	const instrs = "%0:vgpr_32 = V_MOV_B32_e32 1, implicit $exec\nS_ENDPGM 0, implicit %0\n"
	expected := "  bb.0:\n" + addPrefix("    ", instrs)
	for name, text := range map[string]string{"a.txt": instrs, "a.log": "bb.0:\n" + instrs, "indexes.txt": prefixLines(instrs, func(index int) string { return fmt.Sprint(16*index+16, "B\t  ") }),
		"comment.txt": "; from *** IR Dump After A ***\n" + instrs} {
		output, _ := runOnFile(t, name, text, "run", "-mcpu=gfx900", "-run-pass=none")
		llvmtest.ExpectSameText(t, name, llvmtest.ExtractBodies(output)["pasted"], expected)
	}
}

func TestUnusualMIRGivesTheResultOfLLC(t *testing.T) {
	for name, text := range map[string]string{
		"indented keys":  "---\n name: f\n liveins:\n - { reg: '$vgpr0' }\n body: |\n   bb.0:\n     S_ENDPGM 0\n...\n",
		"trailing comma": formatMIRFunction("", "liveins: $vgpr0\n%0:vgpr_32 = COPY $vgpr0,\n%1:vgpr_32 = DS_READ_B32_gfx9 %0, 0, 0, implicit $exec, :: (load (s32), addrspace 3)"),
		"YAML comment":   "---\nname: f\nconstants:\n-\n id: 0\n value: i32 1\nbody: |\n  bb.0:\n    S_ENDPGM 0\n # comment\n...\n",
	} {
		flags := []string{"-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=none"}
		output, _ := runOnFile(t, "a.mir", text, "run", flags...)
		expected := llvmtest.ExtractBodies(llvmtest.MustRunLLC(t, text, flags...))["f"]
		llvmtest.ExpectSameText(t, name, llvmtest.ExtractBodies(output)["f"], expected)
		llvmtest.ExpectSameText(t, name+", read again", llvmtest.ExtractBodies(llvmtest.MustRunLLC(t, output, flags...))["f"], expected)
	}
}

func TestMIRWithoutNamesOrFunctions(t *testing.T) {
	const module = "--- |\n  @0 = global i32 0\n  define void @1() {\n    ret void\n  }\n...\n"
	output, _ := runOnFile(t, "a.mir", module+"---\nname: ''\n...\n", "run", "-run-pass=none", "-func=1")
	assertInOrder(t, output, "define void @1", "name:            ''")
	if output, status := runOnFile(t, "a.mir", module, "run", "-run-pass=none"); output != module || status != statusOK {
		t.Errorf("status %d: %s", status, output)
	}
	output, _ = runOnFile(t, "a.mir", "\n", "run", "-run-pass=none")
	assertInOrder(t, output, "FILE:1:1: no machine function found")
	llvmtest.FindLLC(t)
	output, _ = runOnFile(t, "a.mir", "# RUN: llc -mtriple=mips -start-after=codegenprepare %s -o -\n"+strings.ReplaceAll(module, "@1", "@f"), "trace")
	assertInOrder(t, output, "@f", "mips-isel")
}

func TestSplitFileOpensThePartOfTheRunLine(t *testing.T) {
	text := "# RUN: split-file %s %t\n"
	for _, cpu := range []string{"gfx900", "gfx1100"} {
		text += ";--- " + cpu + ".mir\n# RUN: llc -mtriple=amdgcn -mcpu=" + cpu + " -run-pass=none %t/" + cpu + ".mir\n" + formatMIRFunction("", "S_NOP "+cpu[len("gfx"):])
	}
	for runLine, expected := range map[string]string{"1": "S_NOP 900", "2": "S_NOP 1100"} {
		output, _ := runOnFile(t, "a.mir", text, "run", "-run-line="+runLine)
		assertInOrder(t, output, expected)
	}
}

func TestOtherFormatsAreNamed(t *testing.T) {
	const assembly = "\t.text\n\t.globl\tf\nf:\n# %bb.0:\n\tretq\n"
	for _, c := range []struct{ name, text, expected string }{
		{"f.s", "nop\n", "FILE is assembly"}, {"out.txt", assembly, "FILE is assembly"},
		{"compile_commands.json", "[\n{\"directory\": \"/\", \"file\": \"f.c\"}]\n", "FILE is a JSON compilation database"},
		{"steps", mustRun(t, "trace", "-json", examplePath("1-scale")), "FILE is JSON from `mirstep trace -json`"}, {"a.json.gz", compressText(t, ".gz", "1"), "FILE is JSON"},
		{"f.o", "\x7fELF\x02\x01\x01\x00", "an ELF object"}, {"a.log.xz", "\xfd7zXZ\x00\x00", "xzcat FILE"},
	} {
		if output, status := runOnFile(t, c.name, c.text, "trace"); status != statusFailed || !strings.Contains(output, c.expected) {
			t.Errorf("%s: status %d and %q, expected %q", c.name, status, output, c.expected)
		}
	}
}
