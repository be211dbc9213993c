package cli

// Loading a command's input.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"mirstep/fixtures"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/compilation"
	"mirstep/pipeline/loader"
)

// compileCommandArg is the argument that stands for a compile command.
const compileCommandArg = "--"

// inputSpec returns the source of the nth FILE argument.
func (v *invocation) inputSpec(n int) compilation.InputSpec {
	if n < len(v.flags.Commands) {
		return compilation.InputSpec{Command: append([]string{}, v.flags.Commands[n]...), Sandbox: v.sandbox}
	}
	return compilation.InputSpec{Path: v.flags.Arguments[n], Recording: lookupFixture(v.flags.Arguments[n]).Recording(), Sandbox: v.sandbox}
}

// lookupFixture returns the fixture called word, or the zero value if there is none or a file has that name.
func lookupFixture(word string) (f fixtures.Fixture) {
	if _, err := os.Stat(word); err != nil {
		f, _ = fixtures.Lookup(word)
	}
	return f
}

// findFixture returns the text of the result of lookupFixture, or nil.
func findFixture(word string) *source.Buffer { return lookupFixture(word).Source }

func (v *invocation) readSource(word string) (*source.Buffer, error) {
	if source := findFixture(word); source != nil {
		return source, nil
	}
	src, err := loader.ReadSource(word, v.In)
	if err == nil && strings.HasPrefix(src.Text, archive.Signature) {
		return nil, fmt.Errorf("%s is a recording, and %s takes MIR: `mirstep export` writes a state of it as MIR", src.Name, v.command)
	}
	return src, err
}

func (v *invocation) load() (*loader.Input, *compilation.Compilation, error) {
	origin := v.inputSpec(0)
	if source := findFixture(origin.Path); source != nil && origin.Recording == nil {
		in, err := loader.Open(source, v.flags.Options, v.targets)
		return in, nil, cmp.Or(v.flags.UnknownFlagError(), err)
	}
	switch compilers := v.flags.Compilers; {
	case len(compilers) > 1:
		return nil, nil, usageError("only `mirstep compare` takes two -llc")
	case len(compilers) == 1:
		origin.Compiler = compilers[0]
	}
	return compilation.Load(origin, v.In, v.flags.Options, v.targets)
}

// errStepInto is returned by a command's onPasses to have onRewrites run on a replayed pass instead.
var errStepInto = errors.New("the command needs the steps within a pass")

func (v *invocation) runOnInput(c command) error {
	in, compilation, err := v.load()
	if noFunction, found := errors.AsType[loader.NoFunctionError](err); found && noFunction.IsOnlyPrinted && c.name == "run" {
		return v.printModule(noFunction.File)
	}
	if err != nil {
		return err
	}
	switch isTraced := len(v.flags.Into) > 0; {
	case isTraced && compilation == nil:
		return usageError("-into traces a real compiler: give a compile command after --, or add -llc=llc")
	case isTraced:
		return v.runTraced(c, compilation)
	case compilation == nil:
		return c.onRewrites(v, in)
	}
	var prepare func(context.Context)
	if (c.name == "trace" || c.name == "diff") && !v.flags.JSON && !v.flags.HasPasses() && len(v.flags.Breakpoints) == 0 && v.flags.Step == nil {
		prepare = func(ctx context.Context) { v.prepareSteps(ctx, compilation, c.name == "diff") }
	}
	return v.withTimelines(compilation, prepare, func(timelines []*pipeline.Timeline) error {
		if v.flags.VerifyBehaviour {
			v.verifyCompilation(timelines)
			if v.isVerifyOnly(c) {
				return nil
			}
		}
		if c.onPasses != nil && !v.flags.HasPasses() {
			if err := c.onPasses(v, timelines); err != errStepInto {
				return err
			}
		}
		in, err := compilation.StepInto(timelines)
		if err != nil {
			return err
		}
		return c.onRewrites(v, in)
	})
}
