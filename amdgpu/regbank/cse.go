package regbank

// This file implements the constant folding and the block-local common subexpression elimination (CSE) of the builder that
// amdgpu-regbanklegalize uses. See CSEMIRBuilder.cpp and CSEInfo.cpp.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// cseMap corresponds to GISelCSEInfo. It indexes each instruction by the hash that it had when it was inserted. LLVM's map
// is not notified of changed operands or split blocks, and rehashes only when its capacity doubles. The stale entries
// determine which instructions are reused, so cseMap tracks the size and the capacity of LLVM's map.
type cseMap struct {
	f        *mir.Function
	optimize bool
	byHash   hashTables
	// members holds the IDs of the instructions in the map.
	members  adt.BitSet
	count    int
	capacity int
}

// newCSEMap indexes the existing instructions of f, like GISelCSEInfo::analyze.
func newCSEMap(f *mir.Function, optimize bool) *cseMap {
	cm := &cseMap{f: f, optimize: optimize, byHash: hashTables{f.AllocScratch[hashTable](f.BlockLimit(), 0),
		f.Arena[hashEntry]()}, capacity: 128}
	var candidates []mir.InstrID
	for _, b := range f.Layout() {
		candidates = candidates[:0]
		for i := range f.Instrs(b) {
			if cm.shouldCSE(f.Opcode(i)) {
				candidates = append(candidates, i)
			}
		}
		cm.byHash.reserve(b, len(candidates)*3/2)
		for _, i := range candidates {
			if hash := cm.hashInstr(i); cm.byHash.lookup(b, hash) == mir.NoInstr {
				cm.byHash.store(b, hash, i)
				cm.count++
				cm.members.Add(int(i))
			}
		}
	}
	for cm.capacity < cm.count {
		cm.capacity *= 2
	}
	return cm
}

// shouldCSE reports whether instructions with opcode are reused. Without optimization, only constants and undefined values
// are.
func (cm *cseMap) shouldCSE(opcode target.Opcode) bool {
	switch opcode {
	case target.G_CONSTANT, target.G_FCONSTANT, target.G_IMPLICIT_DEF:
		return true
	case target.G_ADD, target.G_SUB, target.G_MUL, target.G_UDIV, target.G_SDIV, target.G_UREM, target.G_SREM, target.G_PTR_ADD,
		target.G_AND, target.G_OR, target.G_XOR, target.G_SHL, target.G_LSHR, target.G_ASHR, target.G_SELECT,
		target.G_ZEXT, target.G_SEXT, target.G_ANYEXT, target.G_TRUNC, target.G_SEXT_INREG,
		target.G_UNMERGE_VALUES, target.G_EXTRACT, target.G_BUILD_VECTOR, target.G_BUILD_VECTOR_TRUNC,
		target.G_FADD, target.G_FSUB, target.G_FMUL, target.G_FDIV, target.G_FABS, target.G_FMAXNUM, target.G_FMINNUM,
		target.G_FMAXNUM_IEEE, target.G_FMINNUM_IEEE:
		return cm.optimize
	}
	return false
}

// hash hashes the properties that CSEMIRBuilder::profileEverything profiles. It skips the definitions in sources.
func (cm *cseMap) hash(block mir.BlockID, opcode target.Opcode, flags mir.InstrFlags, result mir.RegInfo, sources []mir.Operand) uint64 {
	sum := uint64(0)
	mix := func(value uint64) {
		sum = (sum ^ value) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	mix(uint64(block)<<32 | uint64(opcode))
	mix(uint64(flags)<<32 | uint64(result.Class))
	mix(uint64(result.Bank)<<32 | uint64(result.Type))
	for _, o := range sources {
		if !o.IsDef() {
			mix(cm.hashOperand(opcode, o))
		}
	}
	return sum
}

// hashOperand hashes an integer constant by value, because `i8 255` and `i8 -1` are equal.
func (cm *cseMap) hashOperand(opcode target.Opcode, o mir.Operand) uint64 {
	if opcode == target.G_CONSTANT {
		if value, fits := cm.f.ConstantValue(o); fits {
			return uint64(value)
		}
	}
	return o.Hash()
}

// hashInstr returns the current hash of i.
func (cm *cseMap) hashInstr(i mir.InstrID) uint64 {
	var result mir.RegInfo
	if r := cm.f.Result(i); r.IsVirtual() {
		result = cm.f.RegInfo(r)
	}
	return cm.hash(cm.f.BlockOf(i), cm.f.Opcode(i), cm.f.Attrs(i).Flags, result, cm.f.Operands(i))
}

// insertInstr adds i to the map if its opcode is eligible. If that exceeds the capacity, all members are rehashed.
func (cm *cseMap) insertInstr(i mir.InstrID) {
	if !cm.shouldCSE(cm.f.Opcode(i)) {
		return
	}
	cm.count++
	if cm.count > cm.capacity {
		cm.capacity *= 2
		cm.byHash.clear()
		for member := range cm.members.All() {
			cm.storeHash(mir.InstrID(member))
		}
	}
	cm.storeHash(i)
	cm.members.Add(int(i))
}

// storeHash stores i under its current hash.
func (cm *cseMap) storeHash(i mir.InstrID) { cm.byHash.store(cm.f.BlockOf(i), cm.hashInstr(i), i) }

// removeInstr removes i from the members. Its table entry remains, and lookups ignore it.
func (cm *cseMap) removeInstr(i mir.InstrID) {
	if cm.members.Has(int(i)) {
		cm.members.Remove(int(i))
		cm.count--
	}
}

// tryFoldOrReuse returns the result of the described instruction without building it, if it folds to a constant or the
// block has an identical instruction. One that follows the insertion point is moved there, as in
// CSEMIRBuilder::getDominatingInstrForID.
func (b *builder) tryFoldOrReuse(d dstOp, flags mir.InstrFlags, opcode target.Opcode, sources []mir.Operand) (result target.Reg, ok bool) {
	if value, ok := b.constantFold(opcode, sources); ok {
		return b.buildConstant(d, value), true
	}
	cm := b.cse
	if !cm.shouldCSE(opcode) {
		return target.NoReg, false
	}
	hash := cm.hash(b.insertPoint.Block, opcode, flags, b.regInfoOfDst(d), sources)
	i := cm.byHash.lookup(b.insertPoint.Block, hash)
	if !cm.members.Has(int(i)) || cm.hashInstr(i) != hash ||
		!slices.EqualFunc(b.Operands(i)[1:], sources,
			func(a, b mir.Operand) bool { return cm.hashOperand(opcode, a) == cm.hashOperand(opcode, b) }) {
		return target.NoReg, false
	}
	needsMove := b.insertPoint.Before != mir.NoInstr && b.ComesBefore(b.insertPoint.Before, i)
	if attrs := b.Attrs(i); needsMove || d.reg == target.NoReg && b.attrs.DebugLoc != 0 {
		attrs.DebugLoc = b.MergeDebugLocs(attrs.DebugLoc, b.attrs.DebugLoc)
		b.SetAttrs(i, attrs)
	}
	if needsMove {
		b.Move(i, b.insertPoint)
	} else if b.insertPoint.Before == i {
		b.insertPoint = b.InsertPointAfter(i)
	}
	if d.reg != target.NoReg {
		return b.buildInstr(d, target.COPY, b.Result(i)), true
	}
	return b.Result(i), true
}

// constantFold evaluates the operations that the lowerings can build with constant operands, like ConstantFoldBinOp and
// ConstantFoldExtOp.
func (b *builder) constantFold(opcode target.Opcode, sources []mir.Operand) (value int64, ok bool) {
	if len(sources) != 2 {
		return 0, false
	}
	left, isConstant := b.constantValue(sources[0].Reg())
	if !isConstant {
		return 0, false
	}
	if opcode == target.G_SEXT_INREG {
		return mir.SignExtend(left, int(sources[1].Imm())), true
	}
	right, ok := b.constantValue(sources[1].Reg())
	unsigned := uint64(left) << (64 - b.sizeInBits(sources[0].Reg())) >> (64 - b.sizeInBits(sources[0].Reg()))
	switch opcode {
	case target.G_ADD, target.G_PTR_ADD:
		return left + right, ok
	case target.G_SUB:
		return left - right, ok
	case target.G_AND:
		return left & right, ok
	case target.G_OR:
		return left | right, ok
	case target.G_SHL:
		return left << uint64(right), ok
	case target.G_LSHR:
		return int64(unsigned >> uint64(right)), ok
	case target.G_ASHR:
		return left >> uint64(right), ok
	}
	return 0, false
}
