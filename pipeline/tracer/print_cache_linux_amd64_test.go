package tracer_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/fixtures/synthetic"
	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/pipeline/tracer"
)

var extraCommands = flag.String("commands", "", "more compile commands for the tests of the print cache, separated by semicolons")

// runPrinting runs a command with LLVM's flags added, and returns its standard error and its standard output.
func runPrinting(t *testing.T, usesCache bool, words []string, llvmFlags ...string) (log, output string) {
	directory := t.TempDir()
	args := slices.Concat(words[1:], []string{"-o", filepath.Join(directory, "output")})
	for _, flag := range llvmFlags {
		if strings.Contains(words[0], "clang") {
			args = append(args, "-mllvm")
		}
		args = append(args, flag)
	}
	stderr, err := os.Create(filepath.Join(directory, "stderr"))
	if err != nil {
		t.Fatal(err)
	}
	defer stderr.Close()
	command := exec.Command(llvmtest.FindTool(t, words[0]), args...)
	command.Stderr, command.SysProcAttr = stderr, &syscall.SysProcAttr{Setpgid: true}
	var running sync.WaitGroup
	running.Go(func() {
		runtime.LockOSThread()
		if usesCache {
			err = tracer.RunWithPrintCache(t.Context(), command)
		} else {
			err = command.Run()
		}
	})
	running.Wait()
	logBytes, _ := os.ReadFile(stderr.Name()) // a missing file fails the comparison
	outputBytes, _ := os.ReadFile(filepath.Join(directory, "output"))
	if err != nil {
		t.Fatalf("%v\n%s", err, logBytes[max(len(logBytes)-2000, 0):])
	}
	return string(logBytes), string(outputBytes)
}

func writeModule(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "module.ll")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

var (
	// LLVM prints the address of a metadata node that the module does not use.
	addressPattern  = regexp.MustCompile(`<0x[0-9a-f]+>`)
	metadataPattern = regexp.MustCompile(`[!#]\d+`)
)

// expectSameLog checks that the print cache changes neither the compiler's output nor, but for matches of ignored, its log.
func expectSameLog(t *testing.T, command string, ignored *regexp.Regexp, flags ...string) {
	t.Run(filepath.Base(command[:strings.IndexByte(command, ' ')])+command[strings.IndexByte(command, ' '):], func(t *testing.T) {
		t.Parallel()
		flags = append([]string{"-print-changed", "-print-before=pre-isel-intrinsic-lowering", "-print-after=codegenprepare,loop-reduce,early-cse,atomic-expand"}, flags...)
		if strings.Contains(command, "-22 ") {
			flags = append(flags, "-print-loop-func-scope")
		}
		expectedLog, expectedOutput := runPrinting(t, false, strings.Fields(command), flags...)
		log, output := runPrinting(t, true, strings.Fields(command), flags...)
		if !strings.Contains(log, dump.IdentitiesPrefix) {
			t.Error("the log has no identities")
		}
		normalize := func(text string) string {
			return ignored.ReplaceAllString(addressPattern.ReplaceAllString(text, ""), "")
		}
		llvmtest.ExpectSameText(t, "the output", output, expectedOutput)
		llvmtest.ExpectSameText(t, "the log", normalize(dump.RemoveIdentities(log)), normalize(expectedLog))
	})
}

func TestPrintCacheGivesTheCompilersOwnLog(t *testing.T) {
	for _, flags := range []string{"x86_64 -g", "i686", "aarch64 -g -fglobal-isel -w", "thumbv7m-eabi", "riscv64", "mips -fPIC"} {
		expectSameLog(t, "clang-22 -O2 -S testdata/constructs.c --target="+flags, addressPattern)
	}
	module := writeModule(t, synthetic.GenerateIR(7, 2, 14, true))
	for _, llc := range []string{"llc-16", "llc-19", "llc-22", "llc-22 -global-isel -global-isel-abort=0", "llc-22 -enable-new-pm", "llc-22 -O0"} {
		expectSameLog(t, llc+" -mtriple=amdgcn -mcpu=gfx1030 "+module, addressPattern)
	}
	for _, llc := range []string{"llc-16", "llc-22"} {
		expectSameLog(t, llc+" -mtriple=amdgcn -mcpu=gfx900 "+module, addressPattern, "-print-after-all")
	}
	for command := range strings.FieldsFuncSeq(*extraCommands, func(r rune) bool { return r == ';' }) {
		expectSameLog(t, command, metadataPattern)
	}
}

func TestLargeModuleDiffersOnlyInNumbersOfMetadata(t *testing.T) {
	var source strings.Builder
	source.WriteString("int get(int);\n")
	for n := range 45 {
		fmt.Fprintf(&source, "int f%d(int *p, int x) { while (x > %d) x = get(x); return p[%d] / 7; }\n", n, n, n)
	}
	path := filepath.Join(t.TempDir(), "large.c")
	if err := os.WriteFile(path, []byte(source.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	expectSameLog(t, "clang-22 -O1 -g -S --target=riscv64 "+path, metadataPattern)
}

// An address is reused after a deletion, so two instructions with one address may be different. The converse does not hold.
func TestIdentitiesAgreeWithAddresses(t *testing.T) {
	commands := append([]string{"clang-22 -O2 -g -S testdata/constructs.c --target=aarch64"}, strings.FieldsFunc(*extraCommands, func(r rune) bool { return r == ';' })...)
	for _, command := range commands {
		log, _ := runPrinting(t, true, strings.Fields(command), "-print-changed", "-print-mi-addrs")
		previous := map[string]string{}
		var counts struct{ changed, wrongByText, reused, added, withOrigin int }
		for _, text := range strings.Split(log, dump.MachineHeaderPrefix)[1:] {
			text, _, _ = strings.Cut(dump.MachineHeaderPrefix+text, tracer.FunctionFooterPrefix)
			name, _, _ := strings.Cut(text, ":")
			earlier := previous[name]
			previous[name] = text
			if earlier == "" {
				continue
			}
			match := dump.Compare(dump.Parse(earlier), dump.Parse(text), dump.SameCompilation)
			byText := map[dump.LineID]dump.LineID{}
			for _, row := range dump.Compare(dump.Parse(dump.RemoveIdentities(earlier)), dump.Parse(dump.RemoveIdentities(text)), dump.SameCompilation).Rows {
				byText[row.After] = row.Before
			}
			before, after := listAddresses(match.Before, earlier), listAddresses(match.After, text)
			isOld := map[string]bool{}
			for _, address := range before {
				isOld[address] = true
			}
			for _, row := range match.Rows {
				if row.Kind != mir.InstrLine || row.After == dump.NoLine || row.Change == diff.MovedOut {
					continue
				}
				_, hasOrigin := match.FindOrigin(row.After)
				switch {
				case !match.IsNew(row.After) && before[row.Before] != after[row.After]:
					t.Fatalf("%s has one identity at two addresses", match.After.Text(row.After))
				case match.IsNew(row.After):
					counts.added++
					incrementIf(&counts.reused, isOld[after[row.After]])
					incrementIf(&counts.withOrigin, hasOrigin)
				case row.Change != diff.Unchanged:
					counts.changed++
					incrementIf(&counts.wrongByText, byText[row.After] != row.Before)
				}
			}
		}
		t.Logf("%s: %+v", command, counts)
		if counts.changed == 0 || counts.reused == 0 || counts.withOrigin == 0 {
			t.Errorf("%s: %+v", command, counts)
		}
	}
}

func incrementIf(count *int, condition bool) {
	if condition {
		*count++
	}
}

var instrAddressPattern = regexp.MustCompile(` ; (0x[0-9a-f]+)(?: \{)?\n`)

// listAddresses returns the address that -print-mi-addrs gives each instruction of listing, which was parsed from text.
func listAddresses(listing *dump.Listing, text string) map[dump.LineID]string {
	matches, addresses := instrAddressPattern.FindAllStringSubmatch(text, -1), map[dump.LineID]string{}
	for id, line := range listing.Lines {
		if line.Kind == mir.InstrLine {
			addresses[dump.LineID(id)] = matches[len(addresses)][1]
		}
	}
	return addresses
}
