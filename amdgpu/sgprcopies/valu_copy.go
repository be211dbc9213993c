package sgprcopies

// The moveToVALU rewrites of copy-like instructions, which keep their opcode.

import (
	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// copyLikeOpcodes only forward values. The class of the result determines whether they execute on the SALU or the VALU.
var copyLikeOpcodes = []target.Opcode{target.COPY, target.PHI, target.REG_SEQUENCE, target.INSERT_SUBREG, op.WQM, op.SOFT_WQM, op.STRICT_WQM, op.STRICT_WWM}

// moveCopyLikeToVALU gives a copy-like instruction a vector result, whose class is that of LLVM's getDestEquivalentVGPRClass.
func (p *pass) moveCopyLikeToVALU(i mir.InstrID) {
	oldResult, source := p.Result(i), p.Operand(i, 1)
	if oldResult.IsPhysical() {
		p.lowerQueuedCopyToPhysSGPR(i)
		return
	}
	if p.regFiles(oldResult).HasVectorRegisters() {
		p.SetRule(ruleUnchanged)
		return
	}
	class := p.equivalentClass(oldResult, isa.VGPR)
	switch opcode := p.Opcode(i); {
	case opcode == target.COPY && source.Reg().IsVirtual():
		if p.tryFoldCopy(i, class) || p.tryResizeTrue16Copy(i, class) {
			return
		}
	case (opcode == target.PHI || opcode == target.REG_SEQUENCE || opcode == target.INSERT_SUBREG) && p.regFiles(source.Reg()) == isa.AGPR:
		class = p.equivalentClass(oldResult, isa.AGPR)
	}
	result := p.NewReg(class)
	p.ReplaceRegWith(oldResult, result)
	p.legalizeOperands(i)
	p.addUsersToMoveToVALUWorklist(result, reasonReadsVGPR)
}

// tryFoldCopy erases the copy i if its source can be constrained to class, the new class of its result. It reports whether it
// did.
//
//	%1:sreg_32 = COPY %0:vgpr_32  =>  uses of %1 read %0
func (p *pass) tryFoldCopy(i mir.InstrID, class target.RegClass) bool {
	oldResult, source := p.Result(i), p.Operand(i, 1).Reg()
	common := p.st.CommonSubClass(class, p.RegClass(source))
	if common == target.NoRegClass {
		return false
	}
	p.SetRule(ruleFoldCopy)
	p.addUsersToMoveToVALUWorklist(oldResult, reasonReadsVGPR)
	p.Erase(i)
	p.ReplaceRegWith(oldResult, source)
	p.ClearKillFlags(source)
	p.ConstrainRegClass(source, common)
	if p.st.UseRealTrue16Insts {
		for use := range p.Uses(source) {
			p.legalizeOperandsVALUt16(use.Instr)
		}
	}
	return true
}

// tryResizeTrue16Copy rewrites a copy whose source and new result differ in size, and reports whether it did. That occurs because
// a 16-bit value takes a 16-bit VGPR, but a 32-bit SGPR.
func (p *pass) tryResizeTrue16Copy(i mir.InstrID, class target.RegClass) bool {
	source := p.Operand(i, 1)
	if !p.st.UseRealTrue16Insts || !p.isVGPR(source) {
		return false
	}
	switch srcClass := p.RegClass(source.Reg()); {
	case p.hasLo16SubClass(class, srcClass):
		p.SetRule(ruleExpand)
		p.replaceInstr(i, p.builderBefore(i).emitAnyExt16(class, mir.Use(source.Reg())))
	case p.hasLo16SubClass(srcClass, class):
		p.SetOperand(operandRef(i, 1), source.WithSubReg(isa.Lo16))
		result := p.NewReg(class)
		p.ReplaceRegWith(p.Result(i), result)
		p.addUsersToMoveToVALUWorklist(result, reasonReadsVGPR)
	default:
		return false
	}
	return true
}

// lowerQueuedCopyToPhysSGPR reads the first active lane for a copy to a physical SGPR whose source has become a VGPR. LLVM 23
// does this in handleCopyToPhysHelper and createReadFirstLaneFromCopyToPhysReg.
func (p *pass) lowerQueuedCopyToPhysSGPR(i mir.InstrID) {
	b, dst, source := p.builderBefore(i), p.Result(i), p.Operand(i, 1)
	// If the source is still an SGPR, the copy is queued again when that changes.
	if p.Opcode(i) != target.COPY || !p.regFiles(source.Reg()).HasVectorRegisters() {
		p.SetRule(ruleUnchanged)
		return
	}
	p.SetRule(rulePhysicalResult)
	if p.ReproduceBug(bugPhysicalCopyDropped) {
		p.ReplaceRegWith(dst, source.Reg())
		p.SetReg(operandRef(i, 0), dst)
		p.SetOpcode(i, target.IMPLICIT_DEF)
		p.RemoveOperand(operandRef(i, 1))
		return
	}
	var sgpr mir.Operand
	switch bits := p.sizeInBits(p.st.SubRegClass(p.RegClass(source.Reg()), source.SubReg())); {
	case bits == 32 || p.ReproduceBug(bugWidePhysicalCopy):
		sgpr = b.emitReadFirstLane(source)
	case bits == 16:
		sgpr = b.emitReadFirstLane(mir.Use(b.emitAnyExt16(isa.VGPR_32, source)))
	default:
		sgpr = mir.Use(b.readlaneVGPRToSGPR(source.Reg(), target.NoRegClass)).WithSubReg(source.SubReg())
	}
	b.emitDef(dst, target.COPY, sgpr)
	p.Erase(i)
}
