package mir

import "iter"

// PHIs yields the PHIs at the start of b (MachineBasicBlock::phis). The loop may erase the current one.
func (f *Function) PHIs(b BlockID) iter.Seq[InstrID] {
	return func(yield func(InstrID) bool) {
		for i, next := f.FirstInstr(b), NoInstr; i != NoInstr && f.Opcode(i).IsPHI(); i = next {
			next = f.NextInstr(i)
			if !yield(i) {
				return
			}
		}
	}
}

// HasPHIs reports whether b starts with a PHI.
func (f *Function) HasPHIs(b BlockID) bool {
	return f.FirstInstr(b) != NoInstr && f.Opcode(f.FirstInstr(b)).IsPHI()
}

// FindPHIInput returns the operand index of phi's first incoming value from pred, or -1.
func (f *Function) FindPHIInput(phi InstrID, pred BlockID) int {
	operands := f.Operands(phi)
	for n := 2; n < len(operands); n += 2 {
		if operands[n].Block() == pred && operands[n].Kind == KindBlock {
			return n - 1
		}
	}
	return -1
}

// UseBlock returns the block in which use reads its register. For a PHI, that is the incoming block.
func (f *Function) UseBlock(use OperandRef) BlockID {
	if operands := f.Operands(use.Instr); f.Opcode(use.Instr).IsPHI() && use.Index+1 < len(operands) && operands[use.Index+1].Kind == KindBlock {
		return operands[use.Index+1].Block()
	}
	return f.BlockOf(use.Instr)
}

// RemovePHIInputs removes the incoming values of phi whose block satisfies from, and reports whether there were any.
func (e *Editor) RemovePHIInputs(phi InstrID, from func(BlockID) bool) (removed bool) {
	for n := e.NumExplicitOperands(phi) - 1; n > 1; n -= 2 {
		if from(e.Operand(phi, n).Block()) {
			e.RemoveOperand(OperandRef{phi, n})
			e.RemoveOperand(OperandRef{phi, n - 1})
			removed = true
		}
	}
	return removed
}
