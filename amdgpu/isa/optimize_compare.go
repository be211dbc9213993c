package isa

// The peephole-opt hook that erases a scalar comparison whose result is already in SCC.

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/passes/peephole"
)

var (
	ruleNonZero = &pipeline.Rule{Name: "non-zero", Kind: "compare", SummaryTemplate: "was erased", Description: "The marked instruction already sets SCC if its result is not zero."}
	ruleOneBit  = &pipeline.Rule{Name: "one-bit", Kind: "compare", SummaryTemplate: "was erased", Description: "The marked AND has a single-bit mask, so it sets SCC to the result of this comparison."}
	ruleBitTest = &pipeline.Rule{Name: "bit-test", Kind: "compare", SummaryTemplate: "and its AND became {opcode}", Description: "The AND has a single-bit mask, and its result has no other use."}
)

// A bitTestInfo describes an S_CMP opcode as a test that a single masked bit is set.
type bitTestInfo struct {
	// comparesWithMask is true if the test compares with the mask, and false if it compares with zero.
	comparesWithMask bool
	// isReversible is true if comparing with the other of these two values tests that the bit is clear.
	isReversible, isSigned bool
}

var bitTestsByOpcode = map[target.Opcode]bitTestInfo{
	op.S_CMP_EQ_U32: {true, true, false}, op.S_CMP_EQ_I32: {true, true, false}, op.S_CMPK_EQ_U32: {true, true, false}, op.S_CMPK_EQ_I32: {true, true, false},
	op.S_CMP_LG_U32: {false, true, false}, op.S_CMP_LG_I32: {false, true, false}, op.S_CMPK_LG_U32: {false, true, false}, op.S_CMPK_LG_I32: {false, true, false},
	op.S_CMP_EQ_U64: {true, true, false}, op.S_CMP_LG_U64: {false, true, false},
	op.S_CMP_GE_U32: {true, false, false}, op.S_CMPK_GE_U32: {true, false, false}, op.S_CMP_GE_I32: {true, false, true}, op.S_CMPK_GE_I32: {true, false, true},
	op.S_CMP_GT_U32: {false, false, false}, op.S_CMPK_GT_U32: {false, false, false}, op.S_CMP_GT_I32: {false, false, true}, op.S_CMPK_GT_I32: {false, false, true},
}

// nonZeroSCCPattern matches the opcodes that set SCC if their result is not zero.
var nonZeroSCCPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^S_(ABS|ABSDIFF|AND|ANDN2|ASHR|BCNT[01]_I32|BFE|LSHL|LSHR|NAND|NOR|NOT|OR|ORN2|QUADMASK|WQM|XNOR|XOR)_[BIU](32|64)$`)
})

// foldableImm returns the value of o if it is an immediate or the result of a MOV of one, like getFoldableImm in SIInstrInfo.cpp.
func (st *Subtarget) foldableImm(f *mir.Function, o mir.Operand) (value int64, found bool) {
	if !o.Reg().IsVirtual() {
		return o.Imm(), o.IsImm()
	}
	def := f.VRegDef(o.Reg())
	value, found = st.ConstValDefinedInReg(f, def)
	return value, found && strings.Contains(f.Desc(def).Name, "_MOV_")
}

// OptimizeCompareInstr corresponds to SIInstrInfo::analyzeCompare and optimizeCompareInstr. It erases a comparison that tests a single
// masked bit, or that tests a result for being non-zero, and reports whether it did.
func (st *Subtarget) OptimizeCompareInstr(r *pipeline.PassContext, compare mir.InstrID) bool {
	test, found := bitTestsByOpcode[r.Opcode(compare)]
	if !found {
		return false
	}
	left, right := r.Operand(compare, 0), r.Operand(compare, 1)
	compareValue, isConstant := st.foldableImm(r.Function, right)
	def := r.VRegDef(left.Reg())
	if !isConstant || def == mir.NoInstr || left.SubReg() != target.NoSubReg || right.SubReg() != target.NoSubReg || !isSCCPreserved(r.Function, def, compare) {
		return false
	}
	if st.optimizeCmpAnd(r, compare, test, compareValue) {
		return true
	}
	if test.comparesWithMask || !test.isReversible || compareValue != 0 || !isFoldableSelect(r.Function, def) && !nonZeroSCCPattern().MatchString(r.Desc(def).Name) {
		return false
	}
	r.BeginStep(ruleNonZero, compare)
	optimizeSCC(r, def, compare)
	// A 64-bit value is tested through an S_OR_B32 of its halves, which can be redundant too.
	if r.Opcode(def) == op.S_OR_B32 && r.CountUses(left.Reg(), mir.WithoutDebug, 1) == 0 {
		low, high := copySource(r.Function, r.Operand(def, 1)), copySource(r.Function, r.Operand(def, 2))
		if wideDef := r.VRegDef(low.Reg()); low.SubReg() == Sub0 && high.SubReg() == Sub1 && low.Reg() == high.Reg() && isFoldableSelect(r.Function, wideDef) && isSCCPreserved(r.Function, wideDef, def) {
			optimizeSCC(r, wideDef, def)
		}
	}
	return true
}

// optimizeCmpAnd erases a comparison of a single-bit S_AND with compareValue. If the AND has no other use, it becomes an
// S_BITCMP.
//
//	%1 = S_AND_B32 %0, 4, implicit-def dead $scc  =>  S_BITCMP1_B32 %0, 2, implicit-def $scc
//	S_CMP_LG_U32 %1, 0, implicit-def $scc
func (st *Subtarget) optimizeCmpAnd(r *pipeline.PassContext, compare mir.InstrID, test bitTestInfo, compareValue int64) bool {
	masked := r.Operand(compare, 0).Reg()
	and, width := r.VRegDef(masked), 32
	if strings.HasSuffix(r.Desc(compare).Name, "64") {
		width = 64
	}
	if r.Opcode(and) != op.S_AND_B32 && r.Opcode(and) != op.S_AND_B64 {
		return false
	}
	var mask uint64
	n := slices.IndexFunc(r.Operands(and)[1:3], func(o mir.Operand) bool {
		value, isConstant := st.foldableImm(r.Function, o)
		mask = uint64(value) << (64 - width) >> (64 - width)
		return isConstant && bits.OnesCount64(mask) == 1
	})
	bit, valueIfSet := bits.TrailingZeros64(mask), uint64(0)
	if test.comparesWithMask {
		valueIfSet = mask
	}
	isReversed, isOnlyUse := uint64(compareValue) != valueIfSet, r.CountUses(masked, mir.WithoutDebug, 2) == 1
	if n < 0 || test.isSigned && bit == width-1 || isReversed && (!test.isReversible || uint64(compareValue) != valueIfSet^mask || !isOnlyUse) {
		return false
	}
	r.BeginStep(ruleOneBit, compare)
	optimizeSCC(r, and, compare)
	if isOnlyUse {
		opcodes := [2]target.Opcode{op.S_BITCMP1_B32, op.S_BITCMP1_B64}
		if isReversed {
			opcodes = [2]target.Opcode{op.S_BITCMP0_B32, op.S_BITCMP0_B64}
		}
		r.SetRule(ruleBitTest)
		r.Insert(r.InsertPointBefore(and), mir.Attrs{DebugLoc: r.Attrs(and).DebugLoc}, opcodes[width/64], r.Operand(and, 2-n), mir.Imm(int64(bit)))
		r.Erase(and)
	}
	return true
}

// copySource returns the source operand of the COPY that defines o, or the zero Operand.
func copySource(f *mir.Function, o mir.Operand) mir.Operand {
	if def := f.VRegDef(o.Reg()); def != mir.NoInstr && f.Opcode(def) == target.COPY {
		return f.Operand(def, 1)
	}
	return mir.Operand{}
}

// isFoldableSelect reports whether i is an S_CSELECT whose result is non-zero exactly if SCC is set, like foldableSelect in
// SIInstrInfo.cpp.
func isFoldableSelect(f *mir.Function, i mir.InstrID) bool {
	return (f.Opcode(i) == op.S_CSELECT_B32 || f.Opcode(i) == op.S_CSELECT_B64) && f.Operand(i, 1).IsImm() && f.Operand(i, 1).Imm() != 0 && f.Operand(i, 2) == mir.Imm(0)
}

// isSCCPreserved reports whether from precedes to in the same block, and no instruction between them clobbers SCC.
func isSCCPreserved(f *mir.Function, from, to mir.InstrID) bool {
	for i := range f.InstrsBefore(to) {
		if i == from || f.FindDefOperand(i, SCC) >= 0 || f.Desc(i).Is(target.Call) {
			return i == from
		}
	}
	return false
}

// optimizeSCC erases redundant, which recomputes the value that SCC has after from, and clears the dead and killed flags of SCC
// in between. It corresponds to SIInstrInfo::optimizeSCC.
func optimizeSCC(r *pipeline.PassContext, from, redundant mir.InstrID) {
	r.AddRelatedInstrs(from)
	for i := from; i != redundant; i = r.NextInstr(i) {
		for n, o := range r.Operands(i) {
			// LLVM does not clear the killed flag on the S_CSELECT itself.
			if o.Reg() == SCC && (i != from || o.IsDef() || o.Is(mir.Killed) && !r.ReproduceBug(peephole.BugKilledFlag)) {
				r.SetOperand(mir.OperandRef{Instr: i, Index: n}, o.Without(mir.Dead|mir.Killed))
			}
		}
	}
	r.Erase(redundant)
}
