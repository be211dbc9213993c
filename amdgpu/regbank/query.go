package regbank

// This file has the read-only queries on registers and their definitions. Most correspond to GlobalISel/Utils.cpp.

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// typeOf returns the type of r, or the zero LLT if r is physical or has no type.
func (b *builder) typeOf(r target.Reg) mir.LLT {
	if !r.IsVirtual() {
		return mir.LLT{}
	} else if typeID := int(b.RegTypeID(r)); typeID < len(b.typeCache) && b.typeCache[typeID].ScalarBits != 0 {
		return b.typeCache[typeID]
	}
	return b.cacheType(r)
}

// cacheType parses the type of r and stores it in typeCache.
func (b *builder) cacheType(r target.Reg) mir.LLT {
	typeID := int(b.RegTypeID(r))
	b.typeCache = adt.Extend(b.typeCache, typeID+1)
	if typeID != 0 {
		b.typeCache[typeID] = b.RegType(r).WithPointerSize(b.st)
	}
	return b.typeCache[typeID]
}

// sizeInBits returns the size of the type of r, or 0 if it has no type.
func (b *builder) sizeInBits(r target.Reg) int { return b.typeOf(r).SizeInBits() }

// operandReg returns the register in operand n of i.
func (b *builder) operandReg(i mir.InstrID, n int) target.Reg { return b.Operand(i, n).Reg() }

// setOperandReg replaces the register in operand n of i by r.
func (b *builder) setOperandReg(i mir.InstrID, n int, r target.Reg) {
	b.SetReg(mir.OperandRef{Instr: i, Index: n}, r)
}

// numExplicitDefs counts the explicit definitions of i. The descriptor of a variadic opcode does not have that count.
func (b *builder) numExplicitDefs(i mir.InstrID) (count int) {
	for _, o := range b.Operands(i) {
		if !o.IsDef() || o.Is(mir.Implicit) {
			break
		}
		count++
	}
	return count
}

// constantValue returns the value of r if a G_CONSTANT defines it, like getIConstantVRegSExtVal.
func (b *builder) constantValue(r target.Reg) (value int64, isConstant bool) {
	if def := b.VRegDef(r); def != mir.NoInstr && b.Opcode(def) == target.G_CONSTANT {
		return b.ConstantValue(b.Operand(def, 1))
	}
	return 0, false
}

// constantValueWithLookThrough is constantValue, but looks through copies, extensions and truncations. It is used where
// LLVM calls getIConstantVRegValWithLookThrough.
func (b *builder) constantValueWithLookThrough(r target.Reg) (value int64, isConstant bool) {
	for range maxCopyChainLength {
		switch def := b.VRegDef(r); {
		case def == mir.NoInstr:
			return 0, false
		case b.Opcode(def) == target.COPY || b.Opcode(def) == target.G_SEXT || b.Opcode(def) == target.G_ZEXT ||
			b.Opcode(def) == target.G_TRUNC:
			r = b.operandReg(def, 1)
		default:
			return b.constantValue(r)
		}
	}
	return 0, false
}

// maxCopyChainLength bounds a walk along copies, which can form a cycle in unreachable code.
const maxCopyChainLength = 1000

// srcRegIgnoringCopies returns the register at the start of a chain of copies and optimization hints that ends in r, like
// getSrcRegIgnoringCopies.
func (b *builder) srcRegIgnoringCopies(r target.Reg) target.Reg {
	for range maxCopyChainLength {
		def := b.VRegDef(r)
		if def == mir.NoInstr || b.Opcode(def) != target.COPY && !isOptimizationHint(b.Opcode(def)) ||
			b.sizeInBits(b.operandReg(def, 1)) == 0 {
			break
		}
		r = b.operandReg(def, 1)
	}
	return r
}

// defWithOpcode returns the definition of r if it has one of opcodes, and otherwise NoInstr.
func (b *builder) defWithOpcode(r target.Reg, opcodes ...target.Opcode) mir.InstrID {
	def := b.VRegDef(r)
	for _, opcode := range opcodes {
		if def != mir.NoInstr && b.Opcode(def) == opcode {
			return def
		}
	}
	return mir.NoInstr
}

// isOptimizationHint corresponds to isPreISelGenericOptimizationHint.
func isOptimizationHint(opcode target.Opcode) bool {
	return opcode == target.G_ASSERT_ZEXT || opcode == target.G_ASSERT_SEXT || opcode == target.G_ASSERT_ALIGN
}

// baseWithConstantOffset decomposes r into base + offset, like AMDGPU::getBaseWithConstantOffset. base is NoReg if r is a
// constant.
func (b *builder) baseWithConstantOffset(r target.Reg) (base target.Reg, offset uint32) {
	origin := b.srcRegIgnoringCopies(r)
	if value, isConstant := b.constantValue(origin); isConstant {
		return target.NoReg, uint32(value)
	}
	if add := b.defWithOpcode(origin, target.G_ADD); add != mir.NoInstr {
		addend := b.operandReg(add, 2)
		if copyInstr := b.defWithOpcode(addend, target.COPY); copyInstr != mir.NoInstr {
			addend = b.operandReg(copyInstr, 1)
		}
		if value, isConstant := b.constantValue(addend); isConstant {
			return b.operandReg(add, 1), uint32(value)
		}
	}
	if cast := b.defWithOpcode(origin, target.G_PTRTOINT); cast != mir.NoInstr {
		if add := b.defWithOpcode(b.operandReg(cast, 1), target.G_PTR_ADD); add != mir.NoInstr {
			if value, isConstant := b.constantValue(b.operandReg(add, 2)); isConstant {
				base = b.operandReg(add, 1)
				if b.defWithOpcode(base, target.G_INTTOPTR) != mir.NoInstr {
					base = b.operandReg(b.VRegDef(base), 1)
				}
				return base, uint32(value)
			}
		}
	}
	return r, 0
}

// halfSizedType returns the type of each half of the 64-bit type t, like getHalfSizedType.
func halfSizedType(t mir.LLT) mir.LLT {
	if t.NumElements > 0 {
		return t.NarrowTo(32)
	}
	return s32
}
