package interpreter

// This file implements branches, and the pseudo instructions of structured control flow with the semantics of their
// expansion in SILowerControlFlow.

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// branchConditions reports for each branch whether it is taken, given the mask of its condition and exec.
var branchConditions = map[target.Opcode]func(condition, exec uint64) bool{
	op.S_BRANCH:          func(_, _ uint64) bool { return true },
	op.S_CBRANCH_SCC1:    func(condition, exec uint64) bool { return condition&exec != 0 },
	op.SI_BR_UNDEF:       func(condition, exec uint64) bool { return condition&exec != 0 },
	op.S_CBRANCH_SCC0:    func(condition, exec uint64) bool { return condition&exec == 0 },
	op.S_CBRANCH_VCCNZ:   func(condition, _ uint64) bool { return condition != 0 },
	op.S_CBRANCH_VCCZ:    func(condition, _ uint64) bool { return condition == 0 },
	op.S_CBRANCH_EXECNZ:  func(_, exec uint64) bool { return exec != 0 },
	op.S_CBRANCH_EXECZ:   func(_, exec uint64) bool { return exec == 0 },
	op.SI_WATERFALL_LOOP: func(_, exec uint64) bool { return exec != 0 },
}

// compileTerminator compiles the instruction i, which is at or after the first terminator of b.
func (c *compiler) compileTerminator(b mir.BlockID, i mir.InstrID) (in compiledInstr, err error) {
	f, opcode := c.f, c.f.Opcode(i)
	var destination *block
	var sources []operand
	for n, o := range f.Operands(i) {
		if o.Kind == mir.KindBlock {
			destination = &c.blocks[o.Block()]
		} else if o.IsUse() && o.Reg() != isa.EXEC && o.Reg() != isa.EXEC_LO || o.IsImm() || !o.Is(mir.Implicit) && o.IsUse() {
			sources = append(sources, c.compileOperand(n))
		}
	}
	source := append(sources, operand{})[0]
	if opcode == op.SI_BR_UNDEF {
		// finalize-isel expands it to S_CBRANCH_SCC1 with an undefined scc.
		source = c.compileRegister(isa.SCC, false).asUndefined()
	}
	branchIf := func(w *wave, taken bool) {
		if taken {
			w.next = destination
		}
	}
	in.id = i
	switch name, condition := f.OpcodeName(opcode), branchConditions[opcode]; {
	case condition != nil && destination != nil:
		in.run = func(w *wave) { branchIf(w, condition(w.readBranchCondition(&source), w.exec)) }
	case opcode == op.SI_IF && destination != nil:
		savedMask := c.compileOperand(0)
		in.run = func(w *wave) {
			thenLanes := w.requireKnown(w.readMask(&source), w.exec) & w.exec
			w.writeScalar(&savedMask, value{bits: w.exec &^ thenLanes})
			w.setExec(thenLanes)
			branchIf(w, thenLanes == 0)
		}
	case opcode == op.SI_ELSE && destination != nil:
		savedMask := c.compileOperand(0)
		c.blocks[b].elseMask = &source
		in.run = func(w *wave) {
			w.writeScalar(&savedMask, value{bits: w.exec & w.execBeforeElse})
			w.setExec(w.exec &^ w.execBeforeElse)
			branchIf(w, w.exec == 0)
		}
	case opcode == op.SI_LOOP && destination != nil:
		in.run = func(w *wave) {
			w.setExec(w.exec &^ w.requireKnown(w.readMask(&source), w.exec))
			branchIf(w, w.exec != 0)
		}
	case f.Desc(i).Is(target.Return) || len(f.Block(b).Succs) == 0 && f.Desc(i).Is(target.Barrier):
		// The end of a kernel is observable only through its register operands, not through exec.
		in.run = func(*wave) {}
		if !strings.HasPrefix(name, "S_ENDPGM") || slices.ContainsFunc(sources, func(o operand) bool { return o.cells != nil }) {
			in = c.compileSideEffect(i)
		}
		observe := in.run
		in.run = func(w *wave) {
			observe(w)
			w.trace.Ended = !w.trace.Aborted
		}
	case opcode == op.S_SETPC_B64:
		// Blocks have no addresses, so a hash of the value selects the successor.
		var targets []*block
		for _, edge := range f.Block(b).Succs {
			targets = append(targets, &c.blocks[edge.To])
		}
		in.run = func(w *wave) {
			address := w.requireKnown(w.read(&source, &w.result).at(firstLane(w.exec)), math.MaxUint64)
			w.next = targets[w.input.Bits(equiv.HashCombine(4, address))%uint64(len(targets))]
		}
	case strings.HasSuffix(name, "_term") || strings.HasPrefix(name, "SI_KILL") || opcode == op.SI_DEMOTE_I1 ||
		!f.Desc(i).Is(target.Terminator):
		return c.compileInstr(i), nil
	default:
		return in, fmt.Errorf("the interpreter does not support the terminator %s", name)
	}
	return in, nil
}

// readBranchCondition returns the mask that a branch compares with 0. It aborts the run if the outcome depends on unknown
// bits.
func (w *wave) readBranchCondition(o *operand) uint64 {
	mask := w.readMask(o).and(w.fullMask)
	if o.isBoolean() {
		mask = mask.and(w.exec)
	}
	if mask.bits&^mask.unknown == 0 {
		w.requireKnown(mask, w.fullMask)
	}
	return mask.bits
}
