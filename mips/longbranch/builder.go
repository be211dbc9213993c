package longbranch

import (
	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
)

// A builder inserts instructions in order at one insertion point, with one debug location.
type builder struct {
	*pass
	insertPoint mir.InsertPoint
	debugLoc    mir.StringID
}

func (b builder) emit(opcode target.Opcode, operands ...mir.Operand) mir.InstrID {
	return b.Insert(b.insertPoint, mir.Attrs{DebugLoc: b.debugLoc}, opcode, operands...)
}

// emitBundledNop emits a nop (a shift of $zero) bundled with the preceding instruction, like MipsInstrInfo::insertNop.
func (b builder) emitBundledNop() {
	shift := b.st.SelectOpcode(op.SLL, op.SLL_MM)
	if b.st.HasMips32r6 {
		shift = b.st.SelectOpcode(op.SLL, op.SLL_MMR6)
	}
	b.BundleWithPred(b.emit(shift, mir.Def(op.ZERO), mir.Use(op.ZERO), mir.Imm(0)))
}
