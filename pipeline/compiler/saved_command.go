package compiler

// What a recording keeps of a compile command.

import (
	"path/filepath"
	"slices"
	"strings"
)

// codeGenerationPrefixes start the flags of clang that select a target or affect its code. Macros and search paths are not among them.
var codeGenerationPrefixes = []string{"-O", "-m", "-f", "-g", "--target=", "--offload-arch="}

// ListPortableArgs returns the arguments that affect code generation, without the paths of this host.
func (c *Command) ListPortableArgs() (args []string) {
	for n, arg := range c.args {
		isForLLVM := c.tool != clang || n > 0 && c.args[n-1] == "-mllvm"
		switch hasPath := strings.ContainsAny(arg, `/\`); {
		case arg == "-mllvm":
		case hasPath && isForLLVM && !strings.HasPrefix(arg, "-"):
			args = append(args, filepath.Base(arg))
		case hasPath:
		case c.tool == clang && isForLLVM:
			args = append(args, "-mllvm", arg)
		case isForLLVM || slices.ContainsFunc(codeGenerationPrefixes, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
			args = append(args, arg)
		}
	}
	return args
}

// RestoreCommand returns a command with args, the result of ListPortableArgs. It names no program, so it cannot be run.
func RestoreCommand(isLLC bool, args []string) *Command {
	if isLLC {
		return &Command{tool: llc, args: args}
	}
	return &Command{tool: otherTool, args: args}
}
