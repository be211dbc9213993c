// Package compiler runs an installed llc, opt or clang in a sandbox and records its dumps.
//
// Where the tracer's print cache is available, a [Recorder] gets the dumps of all functions from a single run. Elsewhere printing is
// slow, so it runs the compiler several times. The discovery run prints no dumps, and finds the functions, the passes and the exit
// status. One recording run then prints the dumps of each function that is requested. The discovery run also locates a failure of
// the single run. Every run reads the same version of the sources, and writes only to a scratch directory.
//
// A [Sandbox] also runs the commands of untrusted tests.
package compiler

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A toolKind is a kind of program that can be recorded.
type toolKind uint8

const (
	otherTool toolKind = iota
	llc
	opt
	clang
)

func classifyTool(program string) toolKind {
	switch base := filepath.Base(program); {
	case strings.Contains(base, "clang") || strings.HasPrefix(base, "hipcc"):
		return clang
	case base == "opt" || strings.HasPrefix(base, "opt-") || strings.HasPrefix(base, "opt."):
		return opt
	case strings.Contains(base, "llc"):
		return llc
	}
	return otherTool
}

// CanRecord reports whether program is the name or path of llc, opt, clang or hipcc.
func CanRecord(program string) bool { return classifyTool(program) != otherTool }

// A Command is a compile command without the flags that write files or print dumps.
type Command struct {
	// Name is the program as the user spelled it.
	Name string
	// FilteredFunction is the first function in the command's own -filter-print-funcs, or "".
	FilteredFunction string
	// RunsInScratch makes the scratch directory the working directory, so that relative output paths stay inside it.
	RunsInScratch bool

	path string
	tool toolKind
	args []string
	// redirectedOptions lists the LLVM options whose value is replaced by a path in the scratch directory.
	redirectedOptions []string
	// inputs lists the arguments that name files. argumentFiles lists the response and configuration files that were expanded.
	inputs, argumentFiles []string
}

// ParseCommand parses the words of a compile command. If program is not empty, it is run instead of words[0].
func ParseCommand(words []string, program string) (*Command, error) {
	c := &Command{Name: words[0], tool: classifyTool(words[0])}
	if c.tool == otherTool {
		return nil, fmt.Errorf("mirstep records llc, clang and opt, not %s: for another compiler, save its -print-after-all output and open that log", c.Name)
	}
	if program != "" {
		c.Name = program
	}
	var err error
	c.path, err = resolveProgram(c.Name)
	if err != nil {
		return nil, err
	}
	args, err := c.expandResponseFiles(words[1:], "", 0)
	if err == nil && c.tool == clang {
		args, err = c.expandConfigFiles(args)
	}
	if err != nil {
		return nil, err
	}
	if c.tool == clang {
		c.args = c.removeClangOutputs(args)
	} else {
		c.args = c.removeLLVMOutputs(args)
	}
	// Most graph printers have no option for their output directory.
	c.RunsInScratch = c.tool != clang && slices.ContainsFunc(c.args, isGraphPrinter)
	for n, arg := range c.args {
		if info, err := os.Stat(arg); err != nil || info.IsDir() {
			continue
		}
		if absolute, err := filepath.Abs(arg); err == nil && c.RunsInScratch {
			c.args[n] = absolute
		}
		c.inputs = append(c.inputs, c.args[n])
	}
	return c, nil
}

// FlagName returns the name of the LLVM flag in word, without dashes and value. It returns "" if word is not a flag.
func FlagName(word string) string {
	name, _, _ := strings.Cut(word, "=")
	if !strings.HasPrefix(name, "-") {
		return ""
	}
	return strings.TrimLeft(name, "-")
}

func prefixEach(prefix string, flags []string) (args []string) {
	for _, flag := range flags {
		args = append(args, prefix, flag)
	}
	return args
}

// forwardToLLVM returns the arguments that pass flags to LLVM's option parser.
func (c *Command) forwardToLLVM(flags ...string) []string {
	if c.tool == clang {
		return prefixEach("-mllvm", flags)
	}
	return flags
}

// forwardToFrontend returns the arguments that pass flags to clang -cc1.
func (c *Command) forwardToFrontend(flags ...string) []string {
	if c.isDriver() {
		return prefixEach("-Xclang", flags)
	}
	return flags
}

// isDriver reports whether the program is clang's driver, which runs jobs as subprocesses or in-process.
func (c *Command) isDriver() bool { return c.tool == clang && !slices.Contains(c.args, "-cc1") }

// buildArgs returns the arguments of one run: c.args and flags, with every output redirected into scratch.
func (c *Command) buildArgs(scratch string, flags []string) []string {
	flags = append(slices.Clip(flags), "-o", filepath.Join(scratch, "out"))
	for _, name := range c.redirectedOptions {
		flags = append(flags, c.forwardToLLVM("-"+name+"="+filepath.Join(scratch, name))...)
	}
	if c.isDriver() {
		flags = append(flags, "-fno-crash-diagnostics", "-fno-color-diagnostics", "-Qunused-arguments")
		// The host symbols of HIP and CUDA have a hash of the command line, which differs between runs.
		if !c.hasAnyFlag("cuid", "fuse-cuid") && !slices.Contains(c.args, "--driver-mode=cl") && !strings.Contains(c.Name, "clang-cl") {
			flags = append(flags, "-cuid=mirstep")
		}
	}
	return insertFlags(c.args, flags)
}

// insertFlags returns args with flags after the last option, which is before any "--".
func insertFlags(args, flags []string) []string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Concat(args[:end], flags, args[end:])
}

// Args returns the arguments that remain after the output flags are removed.
func (c *Command) Args() []string { return c.args }

// IsLLC reports whether the program is llc.
func (c *Command) IsLLC() bool { return c.tool == llc }

func (c *Command) hasAnyFlag(flags ...string) bool {
	return slices.ContainsFunc(c.args, func(arg string) bool { return slices.Contains(flags, FlagName(arg)) })
}

// Inputs returns the arguments that named files when the command was parsed.
func (c *Command) Inputs() []string { return c.inputs }

// ReadsStdin reports whether the input is standard input.
func (c *Command) ReadsStdin() bool {
	return slices.Contains(c.args, "-") || c.tool != clang && len(c.inputs) == 0 && !slices.ContainsFunc(c.args, func(arg string) bool {
		return slices.Contains([]string{".ll", ".bc", ".mir"}, filepath.Ext(arg))
	})
}
