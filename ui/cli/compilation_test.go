package cli

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
)

var (
	seed      = flag.Uint64("seed", 1, "of the generated functions")
	functions = flag.Int("functions", 12, "how many to replay on each CPU")
)

// scaleLog is what llc 22 prints for scaleIR; the head of that file says how.
var scaleLog, scaleIR = absolutePath("../../fixtures/logs/scale.log"), absolutePath("../../fixtures/logs/scale.ll")

func absolutePath(path string) string {
	path, _ = filepath.Abs(path)
	return path
}

func writeTempFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestDiffOfALog(t *testing.T) {
	quiet := mustRun(t, "diff", scaleLog)
	assertInOrder(t, quiet, "*** @scale, step 2, si-fix-sgpr-copies: 1 instruction added, 2 removed, 1 changed\n@@ bb.1 @@\n",
		"\n-  %26:sreg_32 = COPY %23:vgpr_32\n", "\n+  %30:vgpr_32 = V_LSHL_ADD_U32_e64",
		"machine-sink: 1 instruction moved", "\n<  %1:sreg_64 = COPY", "\n>  %1:sreg_64 = COPY", "si-fold-operands", "virtregrewriter #1", "virtregrewriter #2")
	if strings.Contains(quiet, "\x1b") || strings.Contains(quiet, "livevars") {
		t.Errorf("colour or noise in:\n%s", quiet)
	}
	assertInOrder(t, mustRun(t, "diff", scaleLog, "-noise"), "livevars: no change; ", "in kill, dead or renamable flags", "killed")
}

func TestLogEncodingsGiveSameDiff(t *testing.T) {
	text, expected := readFile(t, scaleLog), mustRun(t, "diff", scaleLog)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(text, "\n", "\r\n"))) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, variant := range map[string]string{"plain": text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "BOM": "\ufeff" + text, "UTF-16": string(wide),
		"padded": strings.ReplaceAll(text, "\n", "   \n"), "from a browser": strings.ReplaceAll(text, "  ", "\u00a0 "), "coloured": strings.ReplaceAll(text, "*** IR", "\x1b[1m*** IR"),
		"after much else": strings.Repeat("make[1]: Entering directory\n", 5000) + text, "with warnings": strings.ReplaceAll(text, "\n*** IR", "\nf.c:1:2: warning: unused\n    1 | int x;\n*** IR")} {
		if actual := mustRun(t, "diff", writeTempFile(t, "out", variant)); actual != expected {
			t.Errorf("%s gives another diff", name)
		}
		if actual, _, _ := runMirstep(variant, "diff", "-"); actual != expected {
			t.Errorf("%s gives another diff from a pipe", name)
		}
	}
	actual, note, status := runMirstep(text[:strings.Index(text, "S_WAITCNT")], "diff", "-")
	if !strings.HasPrefix(expected, actual) || len(actual) < len(expected)/2 || status != statusOK || !strings.Contains(note, "truncated log after si-insert-waitcnts") {
		t.Errorf("truncated: status %d, %s", status, note)
	}
}

func TestWhyTracesFinalInstructionToScore(t *testing.T) {
	assertInOrder(t, mustRun(t, "why", scaleLog, "$vgpr1", "-mcpu=gfx1100"),
		"$vgpr1 = V_LSHL_ADD_U32_e64 was created by si-fix-sgpr-copies at step 2", "amdgpu-isel created it", "S_LSHL2_ADD_U32",
		"became V_LSHL_ADD_U32_e64 at step 2.3", "%26:sreg_32 = COPY %23 (VGPR to SGPR) scored 0", "si-fold-operands changed it", "renamable $vgpr1 = V_LSHL_ADD_U32_e64")
	assertInOrder(t, mustRun(t, "why", scaleLog, "%30"), "its steps are not known", "pass -mcpu")
}

func TestTraceOfALog(t *testing.T) {
	var pass struct {
		Step                int
		Pass, Kind, Summary string
		Removed, Added      []string
	}
	if err := json.Unmarshal([]byte(mustRun(t, "trace", scaleLog, "-json", "-break", "si-fix-sgpr-copies")), &pass); err != nil {
		t.Fatal(err)
	}
	if pass.Step != 2 || pass.Kind != "pass" || len(pass.Removed) != 3 || len(pass.Added) != 2 {
		t.Errorf("%+v", pass)
	}
	assertInOrder(t, mustRun(t, "trace", scaleLog, "-run-pass=si-fix-sgpr-copies", "-mcpu=gfx1100"), "order llvm", "dump: identical", "score", "pop")
}

func TestMismatchedReplayIsReported(t *testing.T) {
	for verdict, change := range map[string][2]string{"1 instruction differs": {"V_LSHL_ADD_U32_e64 %23:vgpr_32, 2", "V_LSHL_ADD_U32_e64 %23:vgpr_32, 3"}, "same but for numbering": {"%28:", "%99:"}} {
		before, after, _ := strings.Cut(readFile(t, scaleLog), "(si-fix-sgpr-copies)")
		out, _, _ := runMirstep(before+"(si-fix-sgpr-copies)"+strings.ReplaceAll(after, change[0], change[1]), "trace", "-", "-run-pass=si-fix-sgpr-copies", "-mcpu=gfx1100")
		assertInOrder(t, out, "dump: "+verdict)
	}
}

func TestCompareTwoLogs(t *testing.T) {
	text := readFile(t, scaleLog)
	renumbered := regexp.MustCompile(`%(\d+)\b`).ReplaceAllString(text, "%1$1")
	if out, note, status := runMirstep("", "compare", scaleLog, writeTempFile(t, "b.log", renumbered)); out != "" || status != statusOK || !strings.Contains(note, "no difference") {
		t.Errorf("status %d: %s%s", status, out, note)
	}
	before, after, _ := strings.Cut(renumbered, "(si-fold-operands)")
	out, _, status := runMirstep("", "compare", scaleLog, writeTempFile(t, "b.log", before+"(si-fold-operands)"+strings.ReplaceAll(after, ", 2, 9,", ", 2, 8,")))
	assertInOrder(t, out, "@scale first differs after si-fold-operands", "1 instruction changed", "\n-  %30", ", 2, 9,", "\n+  %130", ", 2, 8,")
	if status != statusFailed {
		t.Error("status", status)
	}
}

// filterMachinePasses drops what depends on how the log was asked for: the numbers of steps, the passes on IR,
// and the flags that analyses change, after which only -print-changed prints.
func filterMachinePasses(diff string) string {
	_, diff, _ = strings.Cut(diff, "of IR became")
	return regexp.MustCompile(`(?m)^\*\*\* .*\n(@@ header @@\n-# Machine.*\n\+# Machine.*\n( .*\n)*)?|killed |dead `).ReplaceAllString(diff, "")
}

func TestLiveRunMatchesSavedLogForEachLLC(t *testing.T) {
	module := synthetic.GenerateIR(*seed, 2, 14, true)
	for _, version := range []string{"llc-14", "llc-16", "llc-19", "llc-22"} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			log := llvmtest.CaptureStderr(t, module, version, "-mtriple=amdgcn", "-mcpu=gfx900", "-print-after-all")
			assertInOrder(t, mustRun(t, "diff", writeTempFile(t, "all.log", log), "-noise"), "in slot indexes", "\n+16B\t")
			expected := filterMachinePasses(mustRun(t, "diff", writeTempFile(t, "all.log", log), "-func", "f1"))
			actual := mustRun(t, "diff", writeTempFile(t, "k.ll", module), "-func", "f1", "-llc", version, "-mtriple", "amdgcn", "-mcpu=gfx900")
			assertInOrder(t, actual, "amdgpu-isel", "virtregrewriter")
			llvmtest.ExpectSameText(t, "the diff", filterMachinePasses(actual), expected)
		})
	}
}

func TestReplaysMatchLLCPipeline(t *testing.T) {
	llvmtest.FindLLC(t)
	verdicts := map[string]int{}
	for n, cpu := range []string{"tahiti", "gfx906", "gfx1030", "gfx1201"} {
		module := synthetic.GenerateIR(*seed+uint64(n), *functions, 60, true) +
			"define amdgpu_cs float @asm(float inreg %x) {\n%u = fptoui float %x to i32\n%s = shl i32 %u, 2\n" +
			"%r = call float asm sideeffect \"; $0 $1 $2\", \"=v,v,i,~{v3},~{memory}\"(i32 %s, i32 7)\nret float %r\n}\n"
		out, diagnostics, _ := runMirstep(module, "trace", "-run-pass=si-fix-sgpr-copies", "--", "llc-22", "-mtriple=amdgcn", "-mcpu="+cpu, "-stop-after=si-fix-sgpr-copies")
		found := regexp.MustCompile(`(?m)^@.* dump: (.*)`).FindAllStringSubmatch(out, -1)
		if len(found) != *functions+1 || !strings.Contains(out, "pop") {
			t.Fatalf("%s: %d replays\n%s", cpu, len(found), diagnostics)
		}
		for _, match := range found {
			verdicts[match[1]]++
			if strings.Contains(match[1], "differ") {
				t.Error(cpu, match[0])
			}
		}
	}
	t.Log(verdicts)
}

func TestCompileCommandWritesNoProjectFile(t *testing.T) {
	llvmtest.FindTool(t, "clang-22")
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Chdir(t.TempDir())
	files := map[string]string{"f.c": "int twice(int x) { return x + x; }\n", "k.ll": readFile(t, scaleIR), "flags": "-MD -MF 'kept' -o kept", "kept": "mine", "k.s": "mine", "f.o": "mine"}
	for name, text := range files {
		if err := os.WriteFile(name, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for _, command := range []string{"llc-22 k.ll", "llc-22 k.ll -o kept -pass-remarks-output kept -time-trace --time-trace-file=kept", "clang-22 -O2 f.c", "clang-22 -O2 -c f.c @flags",
		"clang-22 -O2 -g -c f.c -okept -Wp,-MMD,kept -MJkept -save-temps -gsplit-dwarf -ftime-trace -fsave-optimization-record --coverage -fstack-usage --serialize-diagnostics kept -mllvm -print-after-all"} {
		assertInOrder(t, mustRun(t, append([]string{"trace", "--"}, strings.Fields(command)...)...), "@", "-isel", "virtregrewriter")
		left, _ := filepath.Glob("*")
		inScratch, _ := os.ReadDir(scratch)
		if len(left) != len(files) || len(inScratch) > 0 || slices.ContainsFunc(left, func(name string) bool { return readFile(t, name) != files[name] }) {
			t.Fatalf("%s leaves %v and %v", command, left, inScratch)
		}
	}
}

func TestFailedCompilerKeepsRecordedPasses(t *testing.T) {
	llvmtest.FindLLC(t)
	const healthy = "target triple = \"amdgcn\"\ndefine void @healthy() {\nret void\n}\n"
	for _, c := range []struct {
		ir, flags string
		says      []string
	}{
		{"define amdgpu_ps float @bad(float inreg %x, i32 inreg %y) {\n%i = fptosi float %x to i32\n%d = sub i32 %i, %y\n%a = call i32 @llvm.abs.i32(i32 %d, i1 0)\n%r = bitcast i32 %a to float\nret float %r\n}", "-verify-machineinstrs",
			[]string{"failed its verifier after Instruction Selection, on @bad", "Illegal virtual register", "V_SUB_U32_e32 was created by si-fix-sgpr-copies"}},
		{"define i32 @bad(i32 %x) {\n%r = call i32 @llvm.amdgcn.permlane64(i32 %x)\nret i32 %r\n}", "-global-isel", []string{"crashed in Branch relaxation pass, on @bad"}},
		{"define void @bad() {\ncall void asm sideeffect \"nonsense\", \"\"()\nret void\n}", "-filetype=obj", []string{"on @bad", "error: invalid instruction", "nonsense"}},
	} {
		out, diagnostics, status := runMirstep(healthy+c.ir, "trace", "--", "llc-22", "-mcpu=gfx900", c.flags)
		assertInOrder(t, diagnostics, c.says...)
		if status != statusFailed {
			t.Error("status", status)
		}
		assertInOrder(t, out, "@healthy", "@bad", "of IR became")
	}
}

func TestInvalidCompileCommandReportsCause(t *testing.T) {
	evil := func(flag string) string {
		return writeTempFile(t, "evil.ll", fmt.Sprintf("; RUN: llc %s %%s\n", flag)+readFile(t, scaleIR))
	}
	t.Setenv("PATH", t.TempDir())
	for _, c := range []struct {
		args []string
		says string
	}{
		{[]string{scaleIR}, "apt install llvm-22"},
		{[]string{"--", "llc-22", scaleIR}, "cannot run llc-22"},
		{[]string{"--", "gcc", "f.c"}, "records llc, clang and opt"},
		{[]string{"--"}, "must follow --"},
		{[]string{"f.c"}, "mirstep -- clang"},
		{[]string{evil("-load=plugin.so")}, "evil.ll:1:12: a RUN line may not"},
		{[]string{evil("-stats-file ../x")}, "evil.ll:1:24: a RUN line may not"},
		{[]string{writeTempFile(t, "empty.log", "nothing\n")}, "has no dump of a function"},
		{[]string{writeTempFile(t, "diff.log", "*** IR Dump After A (a) on f ***\n # Machine code for function f: \n-x\n+y\n")}, "-print-changed=diff"},
		{[]string{scaleLog, "-func", "other"}, "no function named other; it has scale"},
	} {
		if out, diagnostics, status := runMirstep("", append([]string{"diff"}, c.args...)...); out != "" || status != statusFailed || !strings.Contains(diagnostics, c.says) {
			t.Errorf("%v: status %d: %s%s", c.args, status, out, diagnostics)
		}
	}
}
