package regbank

// This file has the load analysis and the load lowerings that regbankselect and amdgpu-regbanklegalize share.

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/target"
)

// memOperandsOf returns the memory operands of i. The result is cached, and the caller must not modify it.
func (b *builder) memOperandsOf(i mir.InstrID) []mir.MemOperand {
	text := b.Text(b.Attrs(i).MemOperands)
	operands, found := b.memOperandCache[text]
	if !found {
		operands = b.MemOperands(i, b.st)
		b.memOperandCache[text] = operands
	}
	return operands
}

// firstMemOperand returns the first memory operand of i, and aborts if it has none.
func (b *builder) firstMemOperand(i mir.InstrID) *mir.MemOperand {
	operands := b.memOperandsOf(i)
	if len(operands) == 0 {
		b.AbortUnsupported(i, "%s has no memory operand", b.Desc(i).Name)
	}
	return &operands[0]
}

// checkScalarMemOperand returns the reason why a scalar load cannot access m, or "" if it can. The reason completes "no
// scalar load is legal: …". The caller checks the alignment.
//
// The conditions are the predicates isAtomicMMO, isVolatileMMO, isInvMMO, isNoClobberMMO and isUniMMO of LLVM's rules.
func (b *builder) checkScalarMemOperand(m *mir.MemOperand) string {
	isConstant := m.AddressSpace == isa.ConstantAddrSpace || m.AddressSpace == isa.Constant32BitAddrSpace
	switch {
	case m.IsAtomic():
		return "it is atomic"
	case !isConstant && m.HasFlag("volatile"):
		return "it is volatile"
	case !isConstant && !m.HasFlag("invariant") && !m.HasFlag(`"amdgpu-noclobber"`):
		return "it is not constant, invariant or amdgpu-noclobber"
	case !b.isUniformMMO(m):
		return "its IR pointer is not known to be uniform"
	}
	return ""
}

const failureMisaligned = "it is underaligned"

// isUniformMMO reports whether the IR pointer of m is known to be uniform, like AMDGPU::isUniformMMO.
func (b *builder) isUniformMMO(m *mir.MemOperand) bool {
	switch {
	case slices.Contains([]string{"constant-pool", "stack", "got", "jump-table"}, m.Pointer):
		return true
	case strings.HasPrefix(m.Pointer, "@") || strings.HasPrefix(m.Pointer, "`"):
		return true
	case !strings.HasPrefix(m.Pointer, "%ir."):
		return false
	case m.AddressSpace == isa.Constant32BitAddrSpace:
		return true
	}
	value, _ := b.IRDefinition().Value(m.Pointer)
	if !value.IsArgument {
		return value.HasAttribute("!amdgpu.uniform")
	}
	return strings.HasSuffix(isa.CallingConvKeyword(b.IRDefinition().CallingConv), "_kernel") || value.HasAttribute("inreg") ||
		b.st.IsGraphics && value.HasAttribute("byval")
}

// buildLoad builds a G_LOAD with the memory operand m.
func (b *builder) buildLoad(d dstOp, pointer target.Reg, m mir.MemOperand) target.Reg {
	result, attrs := b.materializeDst(d), b.attrs
	attrs.MemOperands = b.Intern(m.String())
	b.Insert(b.insertPoint, attrs, target.G_LOAD, mir.Def(result), mir.Use(pointer))
	return result
}

// buildLoadAsType builds a load of the type of d from the address of the load i.
func (b *builder) buildLoadAsType(d dstOp, i mir.InstrID) target.Reg {
	return b.buildLoad(d, b.operandReg(i, 1), b.firstMemOperand(i).WithOffsetAndType(0, b.typeOfDst(d)))
}

// widenMMOToS32 replaces the 8-bit or 16-bit load i by a 32-bit load and any extension that i performs.
//
//	%1:sgpr(s32) = G_SEXTLOAD %0 :: (load (s8), align 4)
//
// becomes
//
//	%2:sgpr(s32) = G_LOAD %0 :: (load (s32))
//	%1:sgpr(s32) = G_SEXT_INREG %2, 8
func (b *builder) widenMMOToS32(i mir.InstrID) {
	result, bits := dstReg(b.Result(i)), 8*b.firstMemOperand(i).SizeInBytes()
	switch b.Opcode(i) {
	case target.G_LOAD:
		b.buildLoadAsType(result, i)
	case target.G_SEXTLOAD:
		b.buildSExtInReg(result, b.buildLoadAsType(sgpr32, i), bits)
	default:
		word := b.buildLoadAsType(sgpr32, i)
		b.buildInstr(result, target.G_AND, word, b.buildConstant(sgpr32, 1<<bits-1))
	}
	b.eraseInstr(i)
}

// widenLoad replaces the 96-bit load i by a 128-bit load (widen96To128). A scalar result is truncated; a vector is
// unmerged into pieces of pieceType, of which the last are dropped.
func (b *builder) widenLoad(i mir.InstrID, pieceType mir.LLT) {
	result := b.Result(i)
	t, bank := b.typeOf(result), b.bankOf(result)
	wide := b.buildLoadAsType(dstInBank(bank, t.NarrowTo(128)), i)
	if t.NumElements == 0 {
		b.buildInstr(dstReg(result), target.G_TRUNC, wide)
	} else {
		b.buildMerge(dstReg(result), b.buildUnmerge(dstInBank(bank, pieceType), wide)[:96/pieceType.SizeInBits()]...)
	}
	b.eraseInstr(i)
}

// objectPtrOffsetFlags are the flags of a G_PTR_ADD whose result is within the same object.
var objectPtrOffsetFlags = mir.InstrFlagsByName("nuw", "inbounds")

// splitLoad replaces the load i by loads of at most partBits bits each. Parts of unequal size (splitUnequalType) are
// unmerged into pieces of pieceType before they are merged. buildAddress builds base + offset.
func (b *builder) splitLoad(i mir.InstrID, partBits int, pieceType mir.LLT, buildAddress func(base target.Reg, offset int64) target.Reg) {
	result, m := b.Result(i), b.firstMemOperand(i)
	t, bank := b.typeOf(result), b.bankOf(result)
	var parts, pieces []target.Reg
	for bitOffset := 0; bitOffset < t.SizeInBits(); bitOffset += partBits {
		part, pointer := t.NarrowTo(min(partBits, t.SizeInBits()-bitOffset)), b.operandReg(i, 1)
		if bitOffset > 0 {
			pointer = buildAddress(pointer, int64(bitOffset/8))
		}
		parts = append(parts, b.buildLoad(dstInBank(bank, part), pointer, m.WithOffsetAndType(int64(bitOffset/8), part)))
	}
	for _, part := range parts {
		if t.SizeInBits()%partBits == 0 || b.typeOf(part).Matches(pieceType) {
			pieces = append(pieces, part)
		} else {
			pieces = append(pieces, b.buildUnmerge(dstInBank(bank, pieceType), part)...)
		}
	}
	b.buildMerge(dstReg(result), pieces...)
	b.eraseInstr(i)
}
