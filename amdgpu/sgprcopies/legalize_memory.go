package sgprcopies

// The part of legalizeOperands for memory accesses and calls, whose base addresses and descriptors must be in SGPRs.

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	remarkVectorAddress = &pipeline.Remark{Name: "vector-address", Format: "The base %s is now a VGPR and the offset was zero, so the form without saddr is used."}
	remarkAddr64        = &pipeline.Remark{Name: "addr64", Format: "The pointer in the descriptor %s moves to the 64-bit vector address, which avoids a waterfall loop."}
)

// legalizeOperandsSMRD reads the first active lane of the address. That is correct because instruction selection emits scalar
// loads only for uniform addresses.
func (p *pass) legalizeOperandsSMRD(i mir.InstrID) {
	for _, ref := range p.findVectorOperands(i, isa.SBase, isa.SOffset) {
		p.legalizeUniformOperand(ref, target.NoRegClass)
	}
}

// findVectorOperands locates those of the named operands of i that are virtual vector registers.
func (p *pass) findVectorOperands(i mir.InstrID, names ...target.OperandName) []mir.OperandRef {
	var found []mir.OperandRef
	for _, name := range names {
		if ref, exists := p.namedOperand(i, name); exists && p.OperandAt(ref).Reg().IsVirtual() && !p.isSGPR(p.OperandAt(ref)) {
			found = append(found, ref)
		}
	}
	return found
}

// legalizeOperandsFLAT legalizes a saddr operand that has become a VGPR.
func (p *pass) legalizeOperandsFLAT(i mir.InstrID) {
	if !isa.HasFlag(p.Desc(i), isa.FlatGlobal|isa.FlatScratch) && !p.st.HasFlatGVSMode {
		return
	}
	for _, base := range p.findVectorOperands(i, isa.SAddr) {
		if !p.moveFlatAddrToVGPR(base) {
			p.legalizeUniformOperand(base, p.Desc(i).Operands[base.Index].Class)
		}
	}
}

// moveFlatAddrToVGPR makes the saddr operand base the vector address if that is absent or zero, and reports whether it did.
//
//	%2 = GLOBAL_LOAD_DWORD_SADDR %0:vreg_64, %zero, 0, 0  =>  %2 = GLOBAL_LOAD_DWORD %0, 0, 0
func (p *pass) moveFlatAddrToVGPR(base mir.OperandRef) bool {
	i, address := base.Instr, p.OperandAt(base)
	opcode, exists := isa.VAddrOpcode(p.Opcode(i))
	vaddrIndex := p.st.InstrDesc(opcode).NamedOperandIndex(isa.VAddr)
	if !exists || vaddrIndex < 0 {
		return false
	}
	offset, hasOffset := p.namedOperand(i, isa.VAddr)
	zeroDef := mir.NoInstr
	if hasOffset {
		zeroDef = p.VRegDef(p.OperandAt(offset).Reg())
		if zeroDef == mir.NoInstr || !p.Desc(zeroDef).Is(target.MoveImm) || p.Operand(zeroDef, 1) != immZero {
			return false
		}
	}
	p.AddNote(remarkVectorAddress, address)
	p.SetOpcode(i, opcode)
	if !hasOffset {
		return true
	}
	if offset.Index == vaddrIndex {
		p.SetOperand(offset, address)
		p.RemoveOperand(base)
	} else {
		p.RemoveOperand(offset)
	}
	if p.CountUses(p.Result(zeroDef), mir.WithoutDebug, 1) == 0 {
		p.Erase(zeroDef)
	}
	return true
}

// legalizeDescriptors wraps an image access, or a buffer access in a shader, in one waterfall loop per vector descriptor.
func (p *pass) legalizeDescriptors(i mir.InstrID) {
	for _, descriptor := range p.findVectorOperands(i, isa.SRsrc, isa.Rsrc, isa.SSamp, isa.Samp) {
		p.generateWaterfallLoop(i, i, descriptor)
	}
}

// legalizeBuffer legalizes the resource descriptor through the ADDR64 form if there is one, and wraps the access in a waterfall
// loop for the operands that are still vector registers.
func (p *pass) legalizeBuffer(i mir.InstrID) {
	if resource := p.findVectorOperands(i, isa.SRsrc); len(resource) > 0 {
		switch addr64, exists := isa.Addr64Opcode(p.Opcode(i)); {
		case exists && addr64 == p.Opcode(i):
			p.addRsrcPtrToVAddr(resource[0])
		case exists && !p.Desc(i).HasNamedOperand(isa.VAddr) && p.st.Generation < isa.VolcanicIslands:
			i = p.convertToAddr64(resource[0], addr64)
		}
	}
	if operands := p.findVectorOperands(i, isa.SRsrc, isa.SOffset); len(operands) > 0 {
		p.generateWaterfallLoop(i, i, operands...)
	}
}

// extractRsrcPtr returns the base pointer of descriptor, and a new scalar descriptor with a base of 0 and the default format.
func (b builder) extractRsrcPtr(descriptor mir.Operand) (pointer mir.Operand, newDescriptor target.Reg) {
	b.AddNote(remarkAddr64, descriptor)
	pointer = b.extractSubRegOrImm(descriptor, isa.Sub0_sub1, isa.VReg_64)
	format := b.st.DefaultRsrcDataFormat()
	base := b.emitValue(isa.SReg_64, op.S_MOV_B64, immZero)
	low := b.emitValue(isa.SGPR_32, op.S_MOV_B32, mir.Imm(int64(uint32(format))))
	high := b.emitValue(isa.SGPR_32, op.S_MOV_B32, mir.Imm(int64(format>>32)))
	return pointer, b.emitValue(isa.SGPR_128, target.REG_SEQUENCE,
		base, mir.SubRegIndexOperand(isa.Sub0_sub1), low, mir.SubRegIndexOperand(isa.Sub2), high, mir.SubRegIndexOperand(isa.Sub3)).Reg()
}

// addRsrcPtrToVAddr adds the base pointer of the descriptor to the vector address of an ADDR64 access.
func (p *pass) addRsrcPtrToVAddr(resource mir.OperandRef) {
	b := p.builderBefore(resource.Instr)
	ref, _ := p.namedOperand(resource.Instr, isa.VAddr)
	low, high, sum := p.NewReg(isa.VGPR_32), p.NewReg(isa.VGPR_32), p.NewReg(isa.VReg_64)
	carry, overflow := p.NewReg(p.st.Wave.MaskClass), p.NewReg(p.st.Wave.MaskClass)
	pointer, newDescriptor := b.extractRsrcPtr(p.OperandAt(resource))
	address := mir.Use(p.OperandAt(ref).Reg())
	b.emitDef(low, op.V_ADD_CO_U32_e64, mir.Def(carry), pointer.WithSubReg(isa.Sub0), address.WithSubReg(isa.Sub0), immZero)
	b.emitDef(high, op.V_ADDC_U32_e64, mir.Def(overflow).With(mir.Dead), pointer.WithSubReg(isa.Sub1), address.WithSubReg(isa.Sub1), mir.Use(carry).With(mir.Killed), immZero)
	b.emitRegSequence(sum, mir.Use(low), mir.Use(high))
	p.SetReg(ref, sum)
	p.SetReg(resource, newDescriptor)
}

// convertToAddr64 replaces an access without a vector address by its ADDR64 form, whose address is the base pointer of the
// descriptor. It returns the new instruction.
func (p *pass) convertToAddr64(resource mir.OperandRef, addr64 target.Opcode) mir.InstrID {
	i := resource.Instr
	b := p.builderBefore(i)
	pointer, newDescriptor := b.extractRsrcPtr(p.OperandAt(resource))
	address := p.NewReg(isa.VReg_64)
	b.emitRegSequence(address, pointer.WithSubReg(isa.Sub0), pointer.WithSubReg(isa.Sub1))
	operands := slices.Replace(slices.Clone(p.Operands(i)[:p.NumExplicitOperands(i)]), resource.Index, resource.Index+1, mir.Use(address), mir.Use(newDescriptor))
	b.attrs.MemOperands = p.Attrs(i).MemOperands
	replacement := b.emit(addr64, operands...)
	p.Erase(i)
	return replacement
}

// legalizeCall wraps an indirect call with a vector callee in a waterfall loop, which contains the whole call sequence and the
// copies of the return values. LLVM 23 does this in createWaterFallForSiCall.
func (p *pass) legalizeCall(call mir.InstrID) {
	if callee := p.Operand(call, 0); !callee.Reg().IsVirtual() || p.isSGPR(callee) {
		return
	}
	first, last := call, call
	for first != mir.NoInstr && p.Opcode(first) != op.ADJCALLSTACKUP {
		first = p.PrevInstr(first)
	}
	for last != mir.NoInstr && p.Opcode(last) != op.ADJCALLSTACKDOWN {
		last = p.NextInstr(last)
	}
	if first == mir.NoInstr || last == mir.NoInstr {
		p.AbortUnsupported(call, "this call is not between ADJCALLSTACKUP and ADJCALLSTACKDOWN")
	}
	for next := range p.InstrsAfter(last) {
		if p.Opcode(next) != target.COPY || !slices.ContainsFunc(p.Operands(call), func(o mir.Operand) bool {
			return o.IsDef() && o.Reg() == p.Operand(next, 1).Reg()
		}) {
			break
		}
		last = next
	}
	p.generateWaterfallLoop(first, last, operandRef(call, 0))
}
