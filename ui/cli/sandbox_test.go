//go:build linux

package cli

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	landlock "github.com/landlock-lsm/go-landlock/landlock/syscall"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/passtest"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/options"
)

// enterProject makes a new directory with some files the working directory.
func enterProject(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, text := range files {
		writeInProject(t, name, text)
	}
}

func writeInProject(t *testing.T, name, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

func readProject(t *testing.T) map[string]string {
	files := map[string]string{}
	if err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = readFile(t, path)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return files
}

const twiceSource = "int twice(int x) { return x + x; }\n"

func TestCommandsWithOutputFlagsSucceedAndWriteNothing(t *testing.T) {
	llvmtest.FindTool(t, "clang-22")
	files := map[string]string{"f.c": twiceSource, "k.ll": readFile(t, scaleIR), "f.d": "kept",
		"cfg/build.cfg": "# dependencies\n-MD \\\n  -MF f.d @more.cfg\n", "cfg/more.cfg": "-MJ <CFGDIR>/db.json -O2\n"}
	enterProject(t, files)
	for _, command := range []string{
		"clang-22 -c f.c -Wp,-dependency-file,f.d,-MT,f.o,-DKEPT",
		"clang-22 -c f.c -Xpreprocessor -dependency-file -Xpreprocessor f.d -Xpreprocessor -MT -Xpreprocessor f.o",
		"clang-22 -c f.c -Xclang=-dependency-file -Xclang f.d -Xclang=-MT -Xclang=f.o",
		"clang-22 -c f.c --config cfg/build.cfg",
		"clang-22 -c f.c --config=build.cfg --config-user-dir=cfg",
		"clang-22 -c f.c -Xclang -dependency-dot -Xclang f.dot -Xclang -header-include-file -Xclang f.txt",
		"clang-22 -c f.c -fno-integrated-as -Wa,-adhln=f.lst,--MD,f.d -Xassembler -al=g.lst",
		"clang-22 -c f.c -fmodules -fmodules-cache-path=cache",
		"clang-22 --driver-mode=cl /c /MD /MT f.c /FA /Faf.s /Fof.obj /clang:-MD /clang:-MF /clang:f.d",
		"opt-22 -passes=dot-cfg,dot-dom,instcombine k.ll -disable-output",
		"opt-22 -passes=lowertypetests,function(instcombine) -lowertypetests-summary-action=export -lowertypetests-write-summary=f.d k.ll",
	} {
		assertInOrder(t, mustRun(t, append([]string{"trace", "--"}, strings.Fields(command)...)...), "@", " pass")
		if actual := readProject(t); !maps.Equal(actual, files) {
			t.Fatalf("%s changes the project to %q", command, actual)
		}
	}
}

// writeWrapper writes a script that runs some shell code and then a compiler.
func writeWrapper(t *testing.T, compiler, code string) string {
	path := filepath.Join(t.TempDir(), "wrapped-"+compiler)
	writeInProject(t, path, fmt.Sprintf("#!/bin/sh\n%s\nexec %s \"$@\"\n", code, llvmtest.FindTool(t, compiler)))
	return path
}

func TestLandlockDeniesWritesThatNoFlagShows(t *testing.T) {
	if _, err := landlock.LandlockGetABIVersion(); err != nil {
		t.Skip("the kernel has no Landlock:", err)
	}
	files := map[string]string{"k.ll": readFile(t, scaleIR), "kept": "kept"}
	enterProject(t, files)
	wrapper := writeWrapper(t, "llc-22", `exec 3>&2 2>/dev/null; echo x >>kept; echo x >new; truncate -s 0 kept; mv kept moved; rm -f k.ll; echo x >"$TMPDIR/own" || exit 9; exec 2>&3`)
	assertInOrder(t, mustRun(t, "trace", "--", wrapper, "-mcpu=gfx1100", "k.ll"), "amdgpu-isel")
	if actual := readProject(t); !maps.Equal(actual, files) {
		t.Errorf("the project is %q", actual)
	}
}

func TestOutputNeverReplacesAnInput(t *testing.T) {
	llvmtest.FindTool(t, "clang-22")
	files := map[string]string{"a.mir": readFile(t, examplePath("1-scale")), "tests/b.mir": readFile(t, examplePath("1-scale")), "l.log": readFile(t, scaleLog),
		"f.c": "#include \"f.h\"\n", "f.h": twiceSource, "r.rsp": "-c f.c", "read-only": "kept",
		"tests/c.mir": "# RUN: FileCheck %S/checks --input-file=%s\n", "tests/checks": "CHECK: RUN\n"}
	enterProject(t, files)
	if err := os.Chmod("read-only", 0o444); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"run a.mir -o a.mir", "run a.mir -o tests/../a.mir", "trace - -o l.log", "replay tests -o tests/b.mir", "replay tests/c.mir -o tests/checks",
		"trace -o f.c -- clang-22 @r.rsp", "trace -o r.rsp -- clang-22 @r.rsp", "trace -o f.h -- clang-22 @r.rsp", "equiv tests/b.mir a.mir -o a.mir", "run a.mir -o read-only"} {
		stdin, err := os.Open("l.log")
		if err != nil {
			t.Fatal(err)
		}
		var diagnostics strings.Builder
		status := Main(strings.Fields(command), passtest.Targets, Streams{stdin, &diagnostics, &diagnostics})
		_ = stdin.Close()
		if actual := readProject(t); status == statusOK || !maps.Equal(actual, files) || !strings.Contains(diagnostics.String(), "input file") && !strings.Contains(diagnostics.String(), "is read-only") {
			t.Fatalf("%s: status %d: %s", command, status, &diagnostics)
		}
	}
}

func TestOutputToAnOpenDescriptorKeepsWhatOthersWrite(t *testing.T) {
	expected := "A\n" + mustRun(t, "trace", "scale") + "B\n"
	for _, byDescriptor := range []bool{true, false} {
		log, err := os.Create(filepath.Join(t.TempDir(), "ci.log"))
		if err != nil {
			t.Fatal(err)
		}
		path, streams := log.Name(), Streams{Out: log, Err: t.Output()}
		if byDescriptor {
			path, streams.Out = fmt.Sprint("/dev/fd/", log.Fd()), t.Output()
		}
		fmt.Fprintln(log, "A")
		status := Main([]string{"trace", "scale", "-o", path}, passtest.Targets, streams)
		fmt.Fprintln(log, "B")
		_ = log.Close()
		if actual := readFile(t, log.Name()); status != statusOK || actual != expected {
			t.Errorf("-o %s: status %d:\n%s", path, status, actual)
		}
	}
}

func TestKilledCompilerGivesNoCompleteResult(t *testing.T) {
	llc := llvmtest.FindLLC(t)
	enterProject(t, map[string]string{"k.ll": readFile(t, scaleIR), "out": "kept"})
	// The recording ends between two dumps, where the log itself shows no damage.
	for name, code := range map[string]string{
		"recording":                `case "$*" in *-print-*) ` + llc + ` "$@" -stop-after=machine-sink; kill -KILL $$;; esac`,
		"recording, by exit code":  `case "$*" in *-print-*) ` + llc + ` "$@" -stop-after=machine-sink; exit 3;; esac`,
		"recording, before a dump": `case "$*" in *-print-*) kill -TERM $$;; esac`,
		"discovery":                `case "$*" in *=Arguments*) exit 1;; *=Executions*) ` + llc + ` "$@"; kill -KILL $$;; esac`,
	} {
		wrapper := writeWrapper(t, "llc-22", code)
		for _, command := range []string{"trace k.ll -o out", "why k.ll %30 -func scale -o out", "compare k.ll -llc llc-22"} {
			out, diagnostics, status := runMirstep("", append(strings.Fields(command), "-mcpu=gfx1100", "-llc", wrapper)...)
			if status != statusFailed || out != "" || readFile(t, "out") != "kept" || strings.Contains(diagnostics, "no difference") ||
				!strings.Contains(diagnostics, "was killed") && !strings.Contains(diagnostics, "exit status 3") {
				t.Errorf("%s, %s: status %d: %s%s", name, command, status, out, diagnostics)
			}
		}
	}
}

func TestOpenCompilationKeepsItsVersionOfTheSource(t *testing.T) {
	llvmtest.FindTool(t, "clang-22")
	const module = "define i32 @first() {\nret i32 1\n}\ndefine i32 @second() {\nret i32 %s\n}\n"
	for _, c := range []struct{ command, edited, format string }{
		{"llc-22 -mtriple=x86_64 k.ll", "k.ll", module},
		{"clang-22 --target=x86_64 -O1 -c f.c", "f.c", "int first(void) { return 1; }\nint second(void) { return %s; }\n"},
		{"clang-22 --target=x86_64 -O1 -Iinclude -c g.c", "include/g.h", "#define VALUE %s\n"},
	} {
		enterProject(t, map[string]string{c.edited: fmt.Sprintf(c.format, "1234"), "g.c": "#include <g.h>\nint first(void) { return 1; }\nint second(void) { return VALUE; }\n"})
		options, err := options.ParseCommandLine([]string{"-func", "first"}, passtest.Targets)
		if err != nil {
			t.Fatal(err)
		}
		_, comp, err := compilation.Load(compilation.InputSpec{Command: strings.Fields(c.command)}, nil, options, passtest.Targets)
		if err != nil {
			t.Fatal(err)
		}
		defer comp.Close()
		if _, err := comp.WaitForTimelines(t.Context()); err != nil {
			t.Fatal(err)
		}
		writeInProject(t, c.edited, fmt.Sprintf(c.format, "56789"))
		options.Function = "second"
		timelines, err := comp.WaitForTimelines(t.Context())
		if err != nil {
			t.Fatal(c.command, err)
		}
		if text, _ := compilation.DumpsOf(timelines[0]).Steps[timelines[0].Last()].After.Read(); !strings.Contains(text, "MOV32ri 1234") {
			t.Errorf("%s compiles the edited %s:\n%s", c.command, c.edited, text)
		}
	}
}
