package longbranch

// The insertion of nops for pipeline hazards.

import (
	"slices"

	"mirstep/mips/isa"
	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// The target flags of an opcode (MipsII in LLVM's MipsBaseInfo.h).
const (
	flagIsCTI            = 1 << 4
	flagHasForbiddenSlot = 1 << 5
)

// A slotHazard describes instructions that restrict which instruction may follow them.
type slotHazard struct {
	rule           *pipeline.Rule
	appliesTo      func(*isa.Subtarget) bool
	hasSlot        func(f *mir.Function, i mir.InstrID) bool
	isUnsafeInSlot func(f *mir.Function, first, next mir.InstrID) bool
}

func matchOpcodes(opcodes ...target.Opcode) func(*mir.Function, mir.InstrID) bool {
	return func(f *mir.Function, i mir.InstrID) bool { return slices.Contains(opcodes, f.Opcode(i)) }
}

var (
	hasFPUDelaySlot = matchOpcodes(op.MTC1, op.MFC1, op.MTC1_D64, op.MFC1_D64, op.DMTC1, op.DMFC1, op.FCMP_S32, op.FCMP_D32, op.FCMP_D64)
	isFPUBranch     = matchOpcodes(op.BC1F, op.BC1FL, op.BC1T, op.BC1TL)
	readsHiLo       = matchOpcodes(op.MFLO, op.MFLO64, op.MFHI, op.MFHI64)
	writesHiLo      = matchOpcodes(op.SDIV, op.UDIV, op.DSDIV, op.DUDIV, op.MULT, op.DMULT,
		op.PseudoSDIV, op.PseudoUDIV, op.PseudoDSDIV, op.PseudoDUDIV, op.PseudoMULT, op.PseudoDMULT)
)

var (
	// forbiddenSlot corresponds to handleForbiddenSlot: no control transfer may follow a compact branch.
	forbiddenSlot = slotHazard{ruleForbiddenSlot, func(st *isa.Subtarget) bool { return st.HasMips32r6 && !st.InMicroMipsMode },
		func(f *mir.Function, i mir.InstrID) bool { return f.Desc(i).TSFlags&flagHasForbiddenSlot != 0 },
		func(f *mir.Function, _, next mir.InstrID) bool { return f.Desc(next).TSFlags&flagIsCTI != 0 }}
	// fpuDelaySlot corresponds to handleFPUDelaySlot: the result of an FPU move or comparison is not yet available.
	fpuDelaySlot = slotHazard{ruleFPUDelay, func(st *isa.Subtarget) bool { return st.HasFPUDelay }, hasFPUDelaySlot,
		func(f *mir.Function, first, next mir.InstrID) bool {
			return hasFPUDelaySlot(f, next) || isFPUBranch(f, next) || hasOperandForResult(f, first, next, func(o mir.Operand) bool { return o.IsDef() || !o.Is(mir.Undef) })
		}}
	// loadDelaySlot corresponds to handleLoadDelaySlot: the result of a load is not yet available.
	loadDelaySlot = slotHazard{ruleLoadDelay, func(st *isa.Subtarget) bool { return st.HasLoadDelay }, matchOpcodes(op.LB, op.LBu, op.LH, op.LHu, op.LW, op.LWL, op.LWR),
		func(f *mir.Function, first, next mir.InstrID) bool {
			return hasOperandForResult(f, first, next, mir.Operand.IsUse) &&
				!hasOperandForResult(f, first, next, func(o mir.Operand) bool { return o.IsUse() && o.Is(mir.Implicit) })
		}}
)

// hasOperandForResult reports whether next has an operand that satisfies matches and is the result register of first. Like LLVM,
// it ignores overlapping registers.
func hasOperandForResult(f *mir.Function, first, next mir.InstrID, matches func(mir.Operand) bool) bool {
	result := f.Result(first)
	return result != target.NoReg && slices.ContainsFunc(f.Operands(next), func(o mir.Operand) bool { return o.Reg() == result && matches(o) })
}

// nextMachineInstr returns the non-transient instruction that executes after the bundle at head if no branch is taken, or
// NoInstr. It corresponds to getNextMachineInstr and getNextMachineInstrInBB.
func (p *pass) nextMachineInstr(head mir.InstrID) mir.InstrID {
	for b, i := p.BlockOf(head), p.NextBundle(head); ; i = p.NextBundle(i) {
		for i == mir.NoInstr {
			next := p.NextBlock(b)
			if next == mir.NoBlock || !p.HasEdge(b, next) {
				return mir.NoInstr
			}
			b, i = next, p.FirstInstr(next)
		}
		if !p.Desc(i).Is(target.Meta) && p.Opcode(i) != target.COPY {
			return i
		}
	}
}

// forEachBundle calls visit with the first instruction of each bundle, in layout order.
func (p *pass) forEachBundle(visit func(mir.InstrID)) {
	for _, b := range p.Layout() {
		for i := p.FirstInstr(b); i != mir.NoInstr; i = p.NextBundle(i) {
			visit(i)
		}
	}
}

// handleSlot inserts a nop after each instruction with the slot h whose next instruction is unsafe or unknown. It reports whether
// it inserted any.
func (p *pass) handleSlot(h slotHazard) (changed bool) {
	if !h.appliesTo(p.st) {
		return false
	}
	p.RunPhase(h.rule.Name, func() {
		p.forEachBundle(func(i mir.InstrID) {
			if !h.hasSlot(p.Function, i) || p.NextInstr(i) != mir.NoInstr && p.Opcode(p.NextInstr(i)) == op.NOP {
				return
			}
			if next := p.nextMachineInstr(i); next == mir.NoInstr || p.Opcode(next).IsInlineAsm() || h.isUnsafeInSlot(p.Function, i, next) {
				p.insertNops(h.rule, i, next, 1)
				changed = true
			}
		})
	})
	return changed
}

// handleMFLO corresponds to LLVM's handleMFLO and handleMFLOSlot. Before MIPS32, at least two instructions must separate a read
// of hi or lo from a following multiplication or division.
func (p *pass) handleMFLO() {
	if !p.st.HasHiLoDelay {
		return
	}
	isReadPending := false
	p.RunPhase(ruleHiLo.Name, func() {
		p.forEachBundle(func(i mir.InstrID) {
			isHiLoRead := readsHiLo(p.Function, i)
			if !isHiLoRead && !isReadPending {
				return
			}
			switch next := p.nextMachineInstr(i); {
			case next == mir.NoInstr:
			case !writesHiLo(p.Function, next):
				isReadPending = !isReadPending
			case isHiLoRead:
				p.insertNops(ruleHiLo, i, next, 2)
				isReadPending = false
			default:
				p.insertNops(ruleHiLo, i, next, 1)
				isReadPending = false
			}
		})
	})
}

// insertNops appends nopCount nops to the bundle of i, in one step. next is the instruction that makes them necessary, or
// NoInstr.
func (p *pass) insertNops(rule *pipeline.Rule, i, next mir.InstrID, nopCount int) {
	step := p.BeginStep(rule, i)
	p.describeNops(i, next, nopCount)
	for range nopCount {
		builder{p, mir.InsertPoint{Block: p.BlockOf(i), Before: p.NextBundle(i)}, p.Attrs(i).DebugLoc}.emitBundledNop()
	}
	p.blockInfos.invalidate(p.BlockOf(i))
	p.recordInsertion(insertion{step, p.BlockOf(i), wordSize * int64(nopCount)})
}
