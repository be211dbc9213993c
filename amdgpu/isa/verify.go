package isa

// The AMDGPU-specific checks of the machine verifier.

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/verify"
)

// VerifyInstruction corresponds to SIInstrInfo::verifyInstruction. It checks immediates, the constant bus, register alignment and inline
// assembly operands.
func (st *Subtarget) VerifyInstruction(f *mir.Function, i mir.InstrID, report verify.Report) {
	info := f.Desc(i)
	if f.Opcode(i).IsInlineAsm() {
		st.verifyInlineAsmOperands(f, i, report)
	}
	if f.Opcode(i).IsGeneric() || info.Is(target.PreISelOpcode) {
		return
	}
	for n, operandInfo := range info.Operands {
		o := f.Operand(i, n)
		if class := f.RegClass(o.Reg()); st.NeedsAlignedVGPRs && o.Reg().IsVirtual() && o.SubReg() == target.NoSubReg && operandInfo.Class != target.NoRegClass && !st.isProperlyAlignedClass(class) {
			report("alignment", "%s is of class %s, but this CPU needs aligned vector registers", f.RegName(o.Reg()), st.RegClassInfo(class).Name)
		}
		if isSrcOperand(operandInfo.Type) && o.IsImm() && operandInfo.Class != target.NoRegClass && !CanUseLiteral(operandInfo.Type) && !st.IsInlineConstant(o, operandInfo.Type) {
			report("literal", "operand %d accepts only inline constants, but is %d", n, o.Imm())
		}
	}
	if HasFlag(info, VALU|SALU) {
		st.verifySrcOperands(f, i, report)
	}
}

// isProperlyAlignedClass corresponds to SIRegisterInfo::isProperlyAlignedRC, on a subtarget that needs aligned VGPRs.
func (st *Subtarget) isProperlyAlignedClass(c target.RegClass) bool {
	files := st.ClassRegFiles(c)
	return st.RegClassInfo(c).Bits <= 32 || files&SGPR != 0 || strings.Contains(st.RegClassInfo(c).Name, "align2") || !files.HasVectorRegisters()
}

// verifySrcOperands checks the literal and constant bus limits.
func (st *Subtarget) verifySrcOperands(f *mir.Function, i mir.InstrID, report verify.Report) {
	info, opcode := f.Desc(i), f.Opcode(i)
	scalars, literals := make([]target.Reg, 0, 4), make([]mir.Operand, 0, 4)
	for n, operandInfo := range info.Operands {
		switch o := f.Operand(i, n); {
		case !slices.Contains(SrcOperandNames[:], operandInfo.Name):
		case o.IsReg():
			if st.usesConstantBus(f, o) && !slices.Contains(scalars, o.Reg()) && (opcode != op.V_WRITELANE_B32 || o.Reg() != M0) {
				scalars = append(scalars, o.Reg())
			}
		case !st.IsInlineConstant(o, operandInfo.Type) && !f.IsFrameIndex(o) && !slices.Contains(literals, o):
			literals = append(literals, o)
		}
	}
	if len(literals) > st.LiteralLimit(info) && opcode != op.V_CNDMASK_B64_PSEUDO {
		report("literal", "%s has more literals than its encoding allows", info.Name)
	}
	if !HasFlag(info, VALU) {
		return
	}
	implicit := FindImplicitSGPRRead(f, i)
	if implicit != target.NoReg && !slices.ContainsFunc(scalars, func(r target.Reg) bool { return st.RegsOverlap(r, implicit) }) {
		scalars = append(scalars, implicit)
	}
	if reads, limit := len(scalars)+len(literals), st.ConstantBusLimit(opcode); reads > limit && (opcode != op.V_WRITELANE_B32 || len(scalars) > limit) {
		report("constant-bus", "%s reads %d scalar values, but the constant bus limit is %d", info.Name, reads, limit)
	}
}

// verifyInlineAsmOperands reports vector registers in SGPR operands. llc's verifier accepts them, but its assembler does not.
func (st *Subtarget) verifyInlineAsmOperands(f *mir.Function, i mir.InstrID, report verify.Report) {
	operands := f.Operands(i)
	for flagIndex, group := range mir.InlineAsmFlags(f, i) {
		if int(group.RegClass()) >= classTable.IDLimit() || st.ClassRegFiles(group.RegClass()) != SGPR {
			continue
		}
		for _, o := range operands[flagIndex+1 : min(flagIndex+1+group.NumOperands(), len(operands))] {
			if st.RegFiles(f, o.Reg()).HasVectorRegisters() {
				report(verify.MissedByLLVM, "%s is a VGPR, in an SGPR operand of inline assembly", f.RegName(o.Reg()))
			}
		}
	}
}

// RequiresDefinition reports whether the verifier tracks the liveness of r. That holds for the condition registers and the low argument
// registers, which no function reserves before register allocation.
func (st *Subtarget) RequiresDefinition(r target.Reg) bool {
	if r == SCC || r == VCC || r == VCC_LO {
		return true
	}
	first, _, _ := strings.Cut(st.PhysReg(r).Name, "_")
	number, err := strconv.Atoi(strings.TrimLeft(first, "svgpr"))
	return err == nil && number < 24 && (first[0] == 'v' || number >= 4)
}

// IsPlaceholder reports whether finalize-isel replaces r.
func (st *Subtarget) IsPlaceholder(r target.Reg) bool {
	return strings.HasSuffix(st.PhysReg(r).Name, "_reg")
}
