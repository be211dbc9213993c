package loader

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline"
)

// selectTarget selects the target by the triple. Without one, it selects the only target that has the CPU or else the first pass.
func (in *Input) selectTarget(targets []*pipeline.Target) {
	o := in.options
	in.triple = cmp.Or(o.Triple.Value, in.File.Module.Triple.Value)
	architecture, _, _ := strings.Cut(in.triple, "-")
	cpu := cmp.Or(o.CPU.Value, in.File.Module.Definition(in.Functions[0].Name).CPU.Value)
	for _, matches := range []func(*pipeline.Target) bool{
		func(t *pipeline.Target) bool {
			return slices.Contains(t.Architectures, architecture) || hasNewerTriple(t, in.triple)
		},
		func(t *pipeline.Target) bool { return in.triple == "" && slices.Contains(t.CPUs(), cpu) },
		func(t *pipeline.Target) bool {
			return in.triple == "" && len(o.Passes) > 0 && pipeline.FindPass(t.Passes, o.Passes[0]) != nil
		},
	} {
		if matching := slices.DeleteFunc(slices.Clone(targets), func(t *pipeline.Target) bool { return t.Architectures == nil || !matches(t) }); len(matching) == 1 {
			in.target, in.triple = matching[0], cmp.Or(in.triple, matching[0].Architectures[0])
			return
		}
	}
}

// hasNewerTriple reports whether triple is one of t that a release after pipeline.LLVMVersion added. t may be nil.
func hasNewerTriple(t *pipeline.Target, triple string) bool {
	architecture, _, _ := strings.Cut(triple, "-")
	return t != nil && t.IsNewerArchitecture != nil && t.IsNewerArchitecture(architecture)
}

// isNewerCPUError reports whether err leaves the input readable, without a description of its target.
func isNewerCPUError(err error) bool {
	_, found := errors.AsType[pipeline.NewerCPUError](err)
	return found
}

// resolveSubtarget combines flags and attributes as codegen::setFunctionAttributes does: a function's own CPU takes precedence,
// and -mattr is appended to its features.
func (in *Input) resolveSubtarget(definition mir.IRDefinition) (pipeline.Subtarget, error) {
	if in.target == nil {
		if cpu := in.options.CPU; cpu.Value != "" && in.triple == "" && !in.isTraced {
			return nil, cpu.Errorf("unknown CPU '%s'", cpu.Value).
				WithHint("for a target that has it, pass -mtriple")
		}
		return nil, nil
	}
	machine := pipeline.TargetMachine{Triple: in.triple, CPU: definition.CPU, CallingConv: definition.CallingConv, ABI: in.options.ABI, PIC: in.options.RelocationModel.Value == "pic",
		Features: append(definition.Features.Split(), in.options.Features...)}
	for _, attribute := range in.target.Attributes {
		if definition.HasAttribute(attribute[0]) {
			machine.Features = append(machine.Features, source.LocatedString{Value: attribute[1]})
		}
	}
	if machine.CPU.Value == "" {
		machine.CPU = in.options.CPU
	}
	return in.target.ResolveSubtarget(machine)
}
