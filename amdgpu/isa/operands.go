package isa

import (
	"slices"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// RegFiles returns the register files of the class of r.
func (st *Subtarget) RegFiles(f *mir.Function, r target.Reg) RegFileSet {
	return st.ClassRegFiles(f.RegClass(r))
}

// OpRegClass returns the class that the opcode requires of the operand at ref, or else the class of its register. It corresponds
// to SIInstrInfo::getOpRegClass.
func OpRegClass(f *mir.Function, ref mir.OperandRef) target.RegClass {
	if info := f.Desc(ref.Instr); !info.Is(target.Variadic) && ref.Index < len(info.Operands) && info.Operands[ref.Index].Class != target.NoRegClass {
		return info.Operands[ref.Index].Class
	}
	return f.RegClass(f.OperandAt(ref).Reg())
}

// IsLegalRegOperand reports whether o is a register that is in class or can be constrained to it. It corresponds to
// SIInstrInfo::isLegalRegOperand.
func (st *Subtarget) IsLegalRegOperand(f *mir.Function, o mir.Operand, class target.RegClass) bool {
	switch r := o.Reg(); {
	case !r.IsVirtual():
		return st.RegClassContains(class, r)
	case o.SubReg() != target.NoSubReg:
		return st.MatchingSuperRegClass(st.RegClassInfo(f.RegClass(r)).LargestLegalSuperClass, o.SubReg(), class) != target.NoRegClass
	default:
		return st.CommonSubClass(class, f.RegClass(r)) != target.NoRegClass
	}
}

// usesConstantBus reports whether a VALU instruction reads the register operand o over the constant bus. It corresponds to
// SIInstrInfo::usesConstantBus.
func (st *Subtarget) usesConstantBus(f *mir.Function, o mir.Operand) bool {
	switch r := o.Reg(); {
	case !o.IsUse() || r == SGPR_NULL || r == SGPR_NULL64:
		return false
	case r.IsVirtual():
		return st.RegFiles(f, r) == SGPR
	case o.Is(mir.Implicit):
		return r == M0 || r == VCC || r == VCC_LO
	default:
		return st.RegClassContains(SReg_32, r) || st.RegClassContains(SReg_64, r)
	}
}

// FindImplicitSGPRRead returns the SGPR other than exec that i reads implicitly, or NoReg, like findImplicitSGPRRead in
// SIInstrInfo.cpp.
func FindImplicitSGPRRead(f *mir.Function, i mir.InstrID) target.Reg {
	for _, o := range f.Operands(i) {
		if r := o.Reg(); o.Is(mir.Implicit) && o.IsUse() && (r == VCC || r == VCC_LO || r == VCC_HI || r == M0 || r == FLAT_SCR) {
			return r
		}
	}
	return target.NoReg
}

// IsOperandLegal reports whether the instruction would be legal with the SGPR operand scalar in place of the explicit operand at
// ref. It corresponds to SIInstrInfo::isOperandLegal, for SGPRs only.
func (st *Subtarget) IsOperandLegal(f *mir.Function, ref mir.OperandRef, scalar mir.Operand) bool {
	info := f.Desc(ref.Instr)
	if st.ExceedsConstantBus(f, ref, scalar) {
		return false
	}
	operandInfo := info.Operands[ref.Index]
	if operandInfo.Class == target.NoRegClass {
		return operandInfo.Type == target.UnknownOperand
	}
	if source := slices.Index(SrcOperandNames[:], operandInfo.Name); source >= 0 && st.ReadsPackedFP32HighHalf(f, ref.Instr, source) {
		return false
	}
	return st.IsLegalRegOperand(f, scalar, operandInfo.Class) && (f.Opcode(ref.Instr) != op.V_ACCVGPR_WRITE_B32_e64 || st.HasGFX90AInsts)
}

// ExceedsConstantBus reports whether the instruction would exceed its constant bus or literal limit with scalar in place of the
// operand at ref.
func (st *Subtarget) ExceedsConstantBus(f *mir.Function, ref mir.OperandRef, scalar mir.Operand) bool {
	info := f.Desc(ref.Instr)
	if !HasFlag(info, VALU) {
		return false
	}
	reads := append(make([]mir.Operand, 0, 4), mir.Use(scalar.Reg()).WithSubReg(scalar.SubReg()))
	literals := 0
	for n, o := range f.Operands(ref.Instr) {
		switch {
		case n == ref.Index:
		case o.IsReg():
			if read := mir.Use(o.Reg()).WithSubReg(o.SubReg()); st.usesConstantBus(f, o) && !slices.Contains(reads, read) {
				reads = append(reads, read)
			}
		case n < len(info.Operands) && isSrcOperand(info.Operands[n].Type) && !st.IsInlineConstant(o, info.Operands[n].Type) && !slices.Contains(reads, o):
			reads = append(reads, o)
			literals++
		}
	}
	return len(reads) > st.ConstantBusLimit(f.Opcode(ref.Instr)) || literals > st.LiteralLimit(info)
}

// LiteralLimit returns the number of distinct literals that a VALU instruction can encode.
func (st *Subtarget) LiteralLimit(info *target.InstrDesc) int {
	if HasFlag(info, VOP3) && !st.hasVOP3Literal {
		return 0
	}
	return 1
}

// ReadsPackedFP32HighHalf reports whether i is a packed FP32 instruction that reads the high half of source srcIndex, which on
// GFX12 and later cannot be an SGPR. LLVM tests this in isLegalGFX12PlusPackedMathFP32or64BitOperand.
func (st *Subtarget) ReadsPackedFP32HighHalf(f *mir.Function, i mir.InstrID, srcIndex int) bool {
	const selectsUpperHalf = 1<<2 | 1<<3 // op_sel and op_sel_hi
	if st.Generation < GFX12 || !isPackedFP32(f.Opcode(i)) {
		return false
	}
	mods := f.Desc(i).NamedOperandIndex(srcModifierNames[srcIndex])
	return mods >= 0 && f.Operand(i, mods).Imm()&selectsUpperHalf != 0
}

// FindCommutedOpIndices returns the indices of src0 and src1, like SIInstrInfo::findCommutedOpIndices.
func (*Subtarget) FindCommutedOpIndices(f *mir.Function, i mir.InstrID) (a, b int, commutes bool) {
	info := f.Desc(i)
	return info.NamedOperandIndex(Src0), info.NamedOperandIndex(Src1), info.Is(target.Commutable) && info.HasNamedOperand(Src0) && info.HasNamedOperand(Src1)
}

// TryCommuteVOP2 swaps the sources of a VOP2 or VOPC instruction if that makes src1 legal, and reports whether it did. It is the
// commuting part of SIInstrInfo::legalizeOperandsVOP2.
func (st *Subtarget) TryCommuteVOP2(e *mir.Editor, i mir.InstrID) bool {
	a, b, commutes := st.FindCommutedOpIndices(e.Function, i)
	commuted, exists := st.CommuteOpcode(e.Opcode(i))
	if !commutes || !exists || FindImplicitSGPRRead(e.Function, i) != target.NoReg {
		return false
	}
	x, y := e.Operand(i, a), e.Operand(i, b)
	if !y.IsImm() && !y.IsReg() || !st.IsLegalRegOperand(e.Function, x, e.Desc(i).Operands[b].Class) {
		return false
	}
	e.SetOpcode(i, commuted)
	e.SetOperand(mir.OperandRef{Instr: i, Index: a}, y.Without(^mir.Killed))
	e.SetOperand(mir.OperandRef{Instr: i, Index: b}, x.Without(^mir.Killed))
	st.FixImplicitOperands(e, i)
	return true
}

// LegalizeOpWithMove moves the operand at ref into a new VGPR, and reads that instead. It corresponds to
// SIInstrInfo::legalizeOpWithMove.
func (st *Subtarget) LegalizeOpWithMove(e *mir.Editor, ref mir.OperandRef) {
	source, class := e.OperandAt(ref), e.Desc(ref.Instr).Operands[ref.Index].Class
	move := op.V_MOV_B32_e32
	switch bits := st.RegClassInfo(class).Bits; {
	case source.IsReg():
		move = target.COPY
	case bits == 64:
		move = op.V_MOV_B64_PSEUDO
	case bits == 16:
		move = op.V_MOV_B16_t16_e64
	}
	vgpr := e.NewReg(st.EquivalentClass(class, VGPR))
	e.Insert(e.InsertPointBefore(ref.Instr), mir.Attrs{DebugLoc: e.Attrs(ref.Instr).DebugLoc}, move, mir.Def(vgpr), source)
	e.SetOperand(ref, mir.Use(vgpr))
}
