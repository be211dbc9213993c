package interpreter

// This file implements the addressing modes of memory instructions.

import (
	"math"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// addressingMode computes space + hash(selectors) + sum(bases) + sum(offsets). The sum of the offsets wraps at 32 bits.
type addressingMode struct {
	space uint64
	// selectors holds the operands whose effect on the address is not modelled, such as a buffer's descriptor and index.
	selectors, bases, offsets []operand
	// isPrivate is true if each lane has separate memory.
	isPrivate bool
	// ignoresLowBits is true for a scalar load of dwords, which ignores the low two bits of its address.
	ignoresLowBits bool
	// extent is the number of bytes from the address to the end of the last byte accessed.
	extent int
}

// computeAddresses returns the address of each active lane for the instruction i.
func (a *addressingMode) computeAddresses(w *wave, i mir.InstrID) *laneValues {
	addresses, offsets := &w.temporary, &w.sources[1]
	addresses.broadcast(value{bits: a.space})
	for n := range a.selectors {
		w.hashOperand(addresses, &a.selectors[n])
	}
	if len(a.selectors) > 0 {
		w.mapLanes(addresses, func(x value) value { return x.and(^uint64(7)) })
	}
	for n := range a.bases {
		w.combineLanes(addresses, w.read(&a.bases[n], &w.sources[0]), addValues)
	}
	offsets.broadcast(value{})
	for n := range a.offsets {
		w.combineLanes(offsets, w.read(&a.offsets[n], &w.sources[0]), addValues)
	}
	// LLVM may assume that no access wraps around its address space, and that a scalar load of dwords is aligned.
	isChanged := allOnesIf(w.trace.Changed.Has(int(i)))
	wrapping, misaligned := w.unknownMaskFor(equiv.InvalidInput)&isChanged, w.unknownMaskFor(equiv.Misaligned)&isChanged
	w.combineLanes(addresses, offsets, func(address, offset value) value {
		offset = offset.and(math.MaxUint32)
		address = addValues(address, offset)
		address.unknown |= wrapping & allOnesIf(offset.bits+uint64(a.extent) > 1<<32)
		if a.ignoresLowBits {
			address = value{address.bits &^ 3, address.unknown | misaligned&allOnesIf(address.bits&3 != 0)}
		}
		return address
	})
	if common, isUniform := findUniformValue(addresses, w.exec); isUniform {
		addresses.broadcast(common)
	}
	return addresses
}

// The operand names that package isa does not declare.
const (
	addrOperand   target.OperandName = "addr"
	offsetOperand target.OperandName = "offset"
	swzOperand    target.OperandName = "swz"
)

// decodeAddressing decodes a DS, SMEM, FLAT or MUBUF instruction. It ignores the cache policy bits, which affect no value.
func (c *compiler) decodeAddressing(i mir.InstrID, addressSpace int) (a addressingMode) {
	switch info := c.f.Desc(i); {
	case isa.HasFlag(info, isa.DS):
		a.space, a.offsets = ldsSpace, c.namedOperands(addrOperand, offsetOperand)
		if info.HasNamedOperand(offsetOperand) {
			a.offsets[len(a.offsets)-1].constant &= math.MaxUint16 // MIR sign-extends the offset
		}
		if c.isGDS(i) {
			a.space = gdsSpace
		}
		// Before GFX9, m0 bounds the address.
		if c.st.Generation < isa.GFX9 && c.f.FindUseOperand(i, isa.M0) >= 0 {
			a.selectors = []operand{c.compileRegister(isa.M0, false)}
		}
	case isa.HasFlag(info, isa.SMRD):
		return c.decodeScalarAddressing(info)
	case isa.HasFlag(info, isa.FlatScratch):
		a.isPrivate, a.offsets = true, c.namedOperands(isa.VAddr, isa.SAddr, offsetOperand)
	case isa.HasFlag(info, isa.FLAT):
		a.bases = c.namedOperands(isa.VAddr, isa.SAddr, offsetOperand)
	default:
		return c.decodeBufferAddressing(i, addressSpace)
	}
	return a
}

// isGDS returns the gds bit, which is the last immediate of a DS instruction and has no operand name.
func (c *compiler) isGDS(i mir.InstrID) bool {
	for n := c.f.NumExplicitOperands(i) - 1; n >= 0; n-- {
		if o := c.f.Operand(i, n); o.IsImm() {
			return o.Imm() != 0 && operandNameOf(c.f, i, n) == ""
		}
	}
	return false
}

// decodeScalarAddressing decodes an SMEM instruction. Before GFX8, its immediate offset is in dwords.
func (c *compiler) decodeScalarAddressing(info *target.InstrDesc) (a addressingMode) {
	immediates := c.namedOperands(offsetOperand)
	if len(immediates) > 0 && c.st.Generation < isa.VolcanicIslands {
		immediates[0].constant *= 4
	}
	a.ignoresLowBits, a.offsets = strings.Contains(info.Name, "_DWORD"), c.namedOperands(isa.SOffset)
	if strings.HasPrefix(info.Name, "S_BUFFER") {
		a.selectors, a.offsets = c.namedOperands(isa.SBase), append(a.offsets, immediates...)
	} else {
		a.bases = append(c.namedOperands(isa.SBase), immediates...)
	}
	return a
}

// decodeBufferAddressing decodes a MUBUF instruction.
func (c *compiler) decodeBufferAddressing(i mir.InstrID, addressSpace int) (a addressingMode) {
	info, descriptor, vaddr := c.f.Desc(i), c.namedOperands(isa.SRsrc), c.namedOperands(isa.VAddr)
	a.offsets = c.namedOperands(isa.SOffset, offsetOperand)
	_, hasAddr64 := isa.Addr64Opcode(c.f.Opcode(i))
	switch {
	case addressSpace == isa.PrivateAddrSpace:
		a.isPrivate, a.offsets = true, append(a.offsets, vaddr...)
		return a
	case hasAddr64 && c.st.Generation < isa.VolcanicIslands:
		// SIInstrInfo::legalizeOperands can move the descriptor's base pointer into the 64-bit address.
		a.space, a.bases = c.hashDescriptorFormat(c.f.Operand(i, info.NamedOperandIndex(isa.SRsrc)),
			len(vaddr) > 0)&^7, append(vaddr, descriptor...)
	case strings.Contains(info.Name, "_BOTHEN"):
		a.selectors, a.offsets = append(descriptor, vaddr[0].slice(0, 1)), append(a.offsets, vaddr[0].slice(1, 1))
	case strings.Contains(info.Name, "_IDXEN"):
		a.selectors = append(descriptor, vaddr...)
	default:
		a.selectors, a.offsets = descriptor, append(a.offsets, vaddr...)
	}
	// Consecutive offsets of a swizzled buffer are not adjacent in memory, so accesses of different widths cannot be
	// merged.
	if swz := c.namedOperands(swzOperand); len(swz) > 0 && swz[0].constant != 0 {
		a.selectors = append(a.selectors, c.namedOperands(offsetOperand)...)
	}
	return a
}

// hashDescriptorFormat hashes the size and format dwords of a buffer descriptor. The hash is 0 for a descriptor of all
// memory, which a pass substitutes when it moves the base pointer, so only constant dwords can distinguish descriptors. If
// hasAddress is true, the access has a 64-bit address and the size is ignored.
func (c *compiler) hashDescriptorFormat(descriptor mir.Operand, hasAddress bool) (key uint64) {
	if size, isConstant := c.findConstantDword(descriptor, 2); isConstant && !hasAddress {
		key = equiv.HashCombine(0, uint64(^size))
	}
	if format, isConstant := c.findConstantDword(descriptor, 3); isConstant {
		key += equiv.HashCombine(0, uint64(format)^c.st.DefaultRsrcDataFormat()>>32) << 1
	}
	return key
}

// findConstantDword returns the dword of o at dwordIndex if it is a constant. It looks through COPY and REG_SEQUENCE.
func (c *compiler) findConstantDword(o mir.Operand, dwordIndex int) (value uint32, isConstant bool) {
	const maxDepth = 16
	for range maxDepth {
		def := c.f.VRegDef(o.Reg())
		if def != mir.NoInstr && (!o.Reg().IsVirtual() || c.f.Operand(def, 0).SubReg() != target.NoSubReg) {
			break
		}
		if o.SubReg() != target.NoSubReg {
			dwordIndex += c.st.SubRegInfo(o.SubReg()).Offset / 32
		}
		if constant, found := c.st.ConstValDefinedInReg(c.f, def); found || def == mir.NoInstr {
			return uint32(constant >> (32 * dwordIndex)), found
		}
		operands := c.f.Operands(def)
		o = mir.Operand{}
		if c.f.Opcode(def) == target.COPY {
			o = operands[1]
		}
		for n := 1; c.f.Opcode(def) == target.REG_SEQUENCE && n+1 < len(operands) && !o.IsReg(); n += 2 {
			if part := c.st.SubRegInfo(operands[n+1].SubReg()); part.Offset <= 32*dwordIndex && 32*dwordIndex < part.Offset+part.Bits {
				o, dwordIndex = operands[n], dwordIndex-part.Offset/32
			}
		}
	}
	return 0, false
}
