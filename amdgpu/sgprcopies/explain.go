package sgprcopies

import (
	"fmt"
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// explainUnchangedReg explains a register that no step changed: where its value is defined, or which scalar copies it depends on.
func explainUnchangedReg(t *pipeline.Timeline, input *mir.Function, r target.Reg) (string, []pipeline.Cause) {
	st, def := t.Unit.Subtarget.(*isa.Subtarget), input.VRegDef(r)
	if def == mir.NoInstr {
		return input.RegName(r) + " has no definition in the input", nil
	}
	if st.RegFiles(input, r) != isa.SGPR {
		return findValueOrigin(input, r).describe(input) + ", not because of this pass", nil
	}
	if st.CostKind(input.Opcode(def)) == pipeline.VectorInstr {
		return input.RegName(r) + " = " + input.Desc(def).Name + " is on the VALU from instruction selection, not because of this pass", nil
	}
	scalarCopySteps := map[target.Reg]pipeline.StepID{}
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		if s := t.Step(id); s.Rule.Kind == pipeline.KindScore && !s.Facts.(*scoreFacts).isRetired && input.HasReg(s.Reg) {
			scalarCopySteps[s.Reg] = id
		}
	}
	var causes []pipeline.Cause
	var seen adt.BitSet
	for regs := []target.Reg{r}; len(regs) > 0; regs = regs[1:] {
		if id, found := scalarCopySteps[regs[0]]; found {
			causes = append(causes, pipeline.Cause{Step: id, Reason: reasonDependsOnScalarCopy})
			continue
		}
		if def := input.VRegDef(regs[0]); def != mir.NoInstr {
			for _, o := range input.Operands(def) {
				if source := o.Reg(); o.IsUse() && source.IsVirtual() && st.RegFiles(input, source) == isa.SGPR && !seen.Has(source.Index()) {
					seen.Add(source.Index())
					regs = append(regs, source)
				}
			}
		}
	}
	subject := input.RegName(r) + " = " + input.Desc(def).Name
	if len(causes) == 0 {
		return subject + " stays scalar: none of its inputs moved to the VALU", nil
	}
	return subject + " stays scalar", causes
}

// describeUniformity states whether the value of r is uniform, or returns "" if there is nothing to report.
func describeUniformity(t *pipeline.Timeline, r target.Reg) string {
	if text := t.Uniformity.DescribeSelection(r); text != "" {
		return "the value of " + t.FinalState.RegName(r) + text
	}
	return ""
}

// findWarnings returns the readfirstlanes of divergent values. If a flip caused one, the warning is attached to the flip instead.
func findWarnings(t *pipeline.Timeline) []pipeline.Warning {
	flips := findDivergentFlips(t)
	return append(flips, slices.DeleteFunc(pipeline.FindLossyReadWarnings(t), func(read pipeline.Warning) bool {
		return slices.ContainsFunc(flips, func(flip pipeline.Warning) bool { return flip.Reg == t.Step(read.Step).Reg })
	})...)
}

// findDivergentFlips returns a warning for each copy of a divergent value that a flip keeps scalar.
func findDivergentFlips(t *pipeline.Timeline) (warnings []pipeline.Warning) {
	for id := pipeline.StepID(1); id <= t.Last() && len(t.Unit.Config.FlippedRegs) > 0; id++ {
		if f, isScore := t.Step(id).Facts.(*scoreFacts); isScore && f.isFlipped && !f.isRetired && t.Uniformity.Lookup(f.source).IsDivergent {
			warnings = append(warnings, pipeline.Warning{Step: id, Reg: f.result, AppendMessage: func(buf []byte, _ *pipeline.Timeline, _ *pipeline.Warning) []byte {
				return fmt.Appendf(buf, "%s is %s, so with the flip all lanes get the first active lane's value",
					t.FinalState.RegName(f.source), t.Uniformity.Lookup(f.source).Describe())
			}})
		}
	}
	return warnings
}

// A valueOrigin is the instruction that defines a vector register in the input of the pass.
type valueOrigin struct {
	reg    target.Reg
	opcode target.Opcode
	// physSource is the physical register that the value is copied from, or NoReg.
	physSource target.Reg
	hasDef     bool
}

func findValueOrigin(f *mir.Function, r target.Reg) valueOrigin {
	def := f.VRegDef(r)
	o := valueOrigin{reg: r, opcode: f.Opcode(def), hasDef: def != mir.NoInstr}
	if o.hasDef && o.opcode == target.COPY && f.Operand(def, 1).Reg().IsPhysical() {
		o.physSource = f.Operand(def, 1).Reg()
	}
	return o
}

func (o valueOrigin) describe(names *mir.Function) string {
	subject := names.RegName(o.reg) + " is a VGPR"
	if names.RegBank(o.reg) == "agpr" {
		subject = names.RegName(o.reg) + " is an AGPR"
	}
	switch {
	case !o.hasDef:
		return subject + " without a definition"
	case o.physSource != target.NoReg:
		return subject + " because it is copied from " + names.RegName(o.physSource)
	}
	return subject + " from instruction selection (" + names.OpcodeName(o.opcode) + ")"
}
