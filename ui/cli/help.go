package cli

import (
	"cmp"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"text/tabwriter"

	"mirstep/pipeline"
	"mirstep/ui/cmdline"
)

// helpTopics holds the pages of `mirstep -help TOPIC`. Their tabs separate aligned columns.
var helpTopics = map[string]func(io.Writer, []*pipeline.Target){"passes": writePassHelp, "bugs": writeBugHelp, "examples": writeExamples}

// printHelp prints the page of the topic that is the only one of args, or else the overview.
func (v *invocation) printHelp(args []string) error {
	write := writeOverview
	if len(args) == 1 && helpTopics[args[0]] != nil {
		write = helpTopics[args[0]]
	}
	out := tabwriter.NewWriter(v.Out, 0, 0, 2, ' ', 0)
	write(out, v.targets)
	return out.Flush()
}

// writeOverview writes the commands and the general flags. They fit two screens of 80x24.
func writeOverview(out io.Writer, _ []*pipeline.Target) {
	fmt.Fprint(out, "mirstep is a time-travel debugger for LLVM's back end.\n")
	for _, c := range listCommands() {
		fmt.Fprintf(out, "mirstep %s\t%s\n", strings.TrimSpace(c.name+" "+c.usage), c.help)
	}
	fmt.Fprint(out, "\nFILE is MIR, LLVM IR, a -print-after-all log, a .mirstep recording, - or a\nfixture, or a compile command at the end: mirstep diff -- clang -O2 -c f.c\n\n")
	for _, flag := range cmdline.ListAll(nil) { // without targets, there are no options of passes
		if flag.Help != "" {
			writeFlagHelp(out, flag.Name, flag.ValueName, flag.Help)
		}
	}
	fmt.Fprint(out, "Topics: -help passes, -help bugs, -help examples\n")
}

func writeFlagHelp(out io.Writer, name, valueName, help string) {
	fmt.Fprintf(out, "  %s\t%s\n", strings.TrimSuffix("-"+name+"="+valueName, "="), help)
}

func writePassHelp(out io.Writer, targets []*pipeline.Target) {
	fmt.Fprint(out, "Built-in passes for -run-pass, with their targets and options.\nThey follow LLVM 22. For any other pass, give a compile command.\n\n")
	for _, pass := range pipeline.AllPasses(targets) {
		var architectures []string
		for _, target := range targets {
			if slices.Contains(target.Passes, pass) {
				architectures = append(architectures, target.Architectures[:min(1, len(target.Architectures))]...)
			}
		}
		fmt.Fprintf(out, "%s (%s)\n", pass.Name, cmp.Or(strings.Join(architectures, ", "), "LLVM IR"))
		for _, option := range pass.Options {
			writeFlagHelp(out, option.Name, option.ValueName, cmp.Or(option.Help, "as in llc"))
		}
	}
}

func writeBugHelp(out io.Writer, targets []*pipeline.Target) {
	fmt.Fprint(out, "LLVM bugs that the built-in passes can reproduce, for -bug and -no-bug.\n-as-llc enables those of llc 22. `mirstep NAME` opens the fixture of one.\n")
	for _, pass := range pipeline.AllPasses(targets) {
		if len(pass.Bugs) > 0 {
			fmt.Fprintf(out, "\n%s\n", pass.Name)
		}
		for _, bug := range pass.Bugs {
			fmt.Fprintf(out, "  %s\t%s\n", bug.Name, bug.Describe())
		}
	}
}

func writeExamples(out io.Writer, _ []*pipeline.Target) {
	_, _ = io.WriteString(out, `mirstep scale	step through a fixture
mirstep why scale %9	why that register became a VGPR
mirstep -- clang -O2 -c f.c	every pass of a real compilation
mirstep kernel.ll -mcpu=gfx1100	the same through llc
mirstep diff after-all.log -func f	the changes in a saved log
mirstep compare k.ll -llc llc-19 -llc llc-22	the first pass that differs
mirstep record k.ll -into all -o k.mirstep	save it for a host without LLVM
mirstep run -as-llc k.mir -o out.mir	what llc -run-pass prints
mirstep equiv k.mir out.mir	whether both compute the same
mirstep replay llvm/test/CodeGen/AMDGPU	run LLVM's own tests
`) // the tabwriter reports errors on Flush
}

// printVersion prints the module version in the build information.
func (v *invocation) printVersion() error {
	version := "(unknown)"
	if build, found := debug.ReadBuildInfo(); found {
		version = build.Main.Version
	}
	_, err := fmt.Fprintf(v.Out, "mirstep %s %s/%s, with the passes of LLVM 22.1\n", version, runtime.GOOS, runtime.GOARCH)
	return err
}
