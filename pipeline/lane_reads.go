package pipeline

// Lane reads that a pass inserts are correct only for a uniform value, or in the header of a waterfall loop.
// A lane read of a divergent value anywhere else is lossy: it discards the values of the other lanes.

import (
	"fmt"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// A LaneReadSite is an instruction that broadcasts one lane's value of Source to the whole wave.
type LaneReadSite struct {
	Instr  mir.InstrID
	Source target.Reg
	// InWaterfallLoop is set in the header of a waterfall loop, which repeats the read until all lanes are done.
	// IsRequested is set for a call of the target's lane-read intrinsic, and for a read of an operand that an intrinsic defines
	// to be uniform.
	InWaterfallLoop, IsRequested bool
}

// ListLaneReads returns the lane reads of f in layout order, or nil unless subtarget is a SIMTSubtarget.
func ListLaneReads(subtarget Subtarget, f *mir.Function) []LaneReadSite {
	if simt, isSIMT := subtarget.(SIMTSubtarget); isSIMT {
		return simt.ListLaneReads(f)
	}
	return nil
}

// FilterReadsAssumingUniform returns the reads that satisfy isInserted and assume a uniform source.
func FilterReadsAssumingUniform(reads []LaneReadSite, isInserted func(LaneReadSite) bool) (selected []LaneReadSite) {
	for _, read := range reads {
		if !read.InWaterfallLoop && !read.IsRequested && isInserted(read) {
			selected = append(selected, read)
		}
	}
	return selected
}

// A transparentPolicy treats some lane reads as copies. The analysis then computes the uniformity of the program's values, not
// that of the miscompiled ones.
type transparentPolicy struct {
	uniformity.Policy
	reads adt.BitSet
}

func (p transparentPolicy) ClassifyInstr(i mir.InstrID) uniformity.InstrUniformity {
	if p.reads.Has(int(i)) {
		return uniformity.InstrUniformity{}
	}
	return p.Policy.ClassifyInstr(i)
}

// FindLossyReads returns, for each instruction whose divergence passes through one of reads, the first such read on its path.
func FindLossyReads(result *uniformity.Result, reads []LaneReadSite) map[mir.InstrID]mir.InstrID {
	first := map[mir.InstrID]mir.InstrID{}
	for _, read := range reads {
		if result != nil && result.Reason(read.Instr).Kind != uniformity.Uniform {
			first[read.Instr] = read.Instr
		}
	}
	if len(first) > 0 {
		for _, i := range result.Order {
			if earlier, found := first[result.Reason(i).From]; found {
				first[i] = earlier
			}
		}
	}
	return first
}

// DescribeLossyRead formats the warning about a lane read of a divergent value in f.
func DescribeLossyRead(f *mir.Function, result *uniformity.Result, read LaneReadSite) string {
	scope := ""
	if result.Reason(read.Instr).Kind == uniformity.OutsideCycle {
		scope = " outside its loop"
	}
	return fmt.Sprintf("%s = %s reads %s, which is divergent%s, from %s: all lanes get the first lane's value, which is a miscompile",
		f.RegName(f.Result(read.Instr)), f.OpcodeName(f.Opcode(read.Instr)), f.RegName(read.Source), scope, result.DescribeSource(read.Instr))
}

// listInsertedReads returns the reads that the passes inserted on the assumption of a uniform source.
func (u *UniformityInfo) listInsertedReads() []LaneReadSite {
	// A traced pass can end with incomplete instructions.
	if u.timeline.Last() == 0 || u.timeline.Unit.IsTraced() && u.timeline.FinalState.CheckInstrs() != nil {
		return nil
	}
	return FilterReadsAssumingUniform(ListLaneReads(u.timeline.Unit.Subtarget, u.timeline.FinalState), func(read LaneReadSite) bool { return read.Instr >= u.timeline.Step(0).instrsEnd })
}

// FindLossyReadWarnings returns a warning for each step that inserts a lane read of a divergent value.
// A read that is divergent only through another such read gets none.
func FindLossyReadWarnings(t *Timeline) (warnings []Warning) {
	var warned adt.BitSet
	for _, read := range t.Uniformity.insertedReads() {
		if id := t.FindCreatingStep(read.Instr); t.Uniformity.lossyReads()[read.Instr] == read.Instr && !warned.Has(int(id)) {
			warned.Add(int(id))
			warnings = append(warnings, Warning{Step: id, Reg: t.FinalState.Result(read.Instr), AppendMessage: func(buf []byte, t *Timeline, _ *Warning) []byte {
				return append(buf, DescribeLossyRead(t.FinalState, t.Uniformity.ofResult(), read)...)
			}})
		}
	}
	return warnings
}

// FindReadSource returns the source register of the lane read i in the final state, and its uniformity there.
// It returns NoReg for any other instruction.
func (u *UniformityInfo) FindReadSource(i mir.InstrID) (target.Reg, RegUniformity) {
	if i == mir.NoInstr || u.timeline.Unit.CostOf(u.timeline.FinalState.Opcode(i)) != LaneRead || !u.timeline.FinalState.HasInstr(i) || len(u.timeline.FinalState.Operands(i)) < 2 {
		return target.NoReg, RegUniformity{}
	}
	source := u.timeline.FinalState.Operand(i, 1).Reg()
	return source, u.LookupInBlock(source, u.timeline.FinalState.BlockOf(i))
}

// DescribeFirstLane explains r if it holds the first active lane of a divergent value, and returns "" otherwise.
func (u *UniformityInfo) DescribeFirstLane(r target.Reg) string {
	if source, value := u.FindReadSource(u.timeline.FinalState.VRegDef(r)); value.IsDivergent {
		return u.timeline.FinalState.RegName(r) + " holds only the first active lane of " + u.timeline.FinalState.RegName(source) + value.DescribePath() + ": " + value.Describe()
	}
	return ""
}

// FindUpstreamWarning returns the step that inserted a lossy read on which r depends, or 0.
func (u *UniformityInfo) FindUpstreamWarning(r target.Reg) StepID {
	if len(u.insertedReads()) == 0 || !r.IsVirtual() {
		return 0
	}
	if read, found := u.lossyReads()[u.timeline.FinalState.VRegDef(r)]; found {
		return u.timeline.FindCreatingStep(read)
	}
	return 0
}
