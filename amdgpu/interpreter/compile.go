package interpreter

// This file selects the implementation of each non-terminator instruction, and compiles the instructions that only move
// values.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// encodingSuffixes are the suffixes of an opcode's name that do not affect the operation, in the order of their removal.
var encodingSuffixes = []string{"_term", "_dpp", "_sdwa", "_e32", "_e64", "_fake16", "_t16", "_pseudo", "_opsel", "_gfx9",
	"_gfx11", "_mode"}

// mnemonicAliases maps the opcodes that finalize-isel or si-fold-operands replace to their replacements.
var mnemonicAliases = map[string]string{"SI_CALL_ISEL": "SI_CALL", "S_SETREG_IMM32_B32": "S_SETREG_B32",
	"V_MOV_B64_DPP_PSEUDO": "V_MOV_B64",
	"SI_KILL_I1_PSEUDO":    "SI_KILL_I1_TERMINATOR", "SI_KILL_F32_COND_IMM_PSEUDO": "SI_KILL_F32_COND_IMM_TERMINATOR"}

// mnemonicOf returns the name that all encodings of the opcode with this name share.
func mnemonicOf(name string) string {
	for _, suffix := range encodingSuffixes {
		name = strings.TrimSuffix(name, suffix)
	}
	if alias, found := mnemonicAliases[name]; found {
		return alias
	}
	return name
}

// nopPattern matches the instructions that affect only timing, scheduling or liveness.
var nopPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(ADJCALLSTACK(UP|DOWN)|KILL|LIFETIME_(START|END)|CFI_INSTRUCTION|SI_MASKED_UNREACHABLE|SCHED_(GROUP_)?BARRIER|IGLP_OPT|` +
		`[SV]_NOP|S_WAITCNT.*|S_WAIT_.*CNT.*|S_CLAUSE|S_DELAY_ALU|S_INST_PREFETCH)$`)
})

// compileInstr compiles i, and adds the effects that are independent of its opcode.
func (c *compiler) compileInstr(i mir.InstrID) compiledInstr {
	in := c.selectImplementation(i)
	if run := in.run; c.isFrameCode(i) {
		in.run = func(w *wave) {
			if w.trace.Tracked&equiv.FrameLowering != 0 && w.trace.Changed.Has(int(i)) {
				w.trace.AddOrigin(equiv.FrameLowering, i)
				w.trace.Abort()
			} else {
				run(w)
			}
		}
	}
	// `undef %0.sub0 = …` makes the other subregisters undefined.
	for n, o := range c.f.Operands(i) {
		if o.IsDef() && o.Is(mir.Undef) && o.SubReg() != target.NoSubReg {
			remaining, written, run := c.compileRegister(o.Reg(), false), c.compileOperand(n), in.run
			remaining.cells = slices.DeleteFunc(slices.Clone(remaining.cells),
				func(cell int32) bool { return slices.Contains(written.cells, cell) })
			undefined := remaining.asUndefined()
			in.run = func(w *wave) {
				run(w)
				w.copy(&remaining, &undefined, w.exec)
			}
		}
	}
	return in
}

// isFrameCode reports whether i can belong to a prologue or a spill. Those exist only after SSA form, and are not
// modelled.
func (c *compiler) isFrameCode(i mir.InstrID) bool {
	if c.isSSA {
		return false
	}
	return c.f.Attrs(i).Flags&mir.InstrFlagsByName("frame-setup") != 0 || c.f.AccessesAddressSpace(i, c.st, isa.PrivateAddrSpace) ||
		slices.ContainsFunc(c.f.Operands(i), func(o mir.Operand) bool { return o.IsDef() && c.f.RegName(o.Reg()) == "$"+stackPointer })
}

// selectImplementation compiles i as the first of these that applies: a move, a cross-lane operation, an ALU operation, a
// memory access, a no-op, a side effect, or an opaque function.
func (c *compiler) selectImplementation(i mir.InstrID) compiledInstr {
	f, info, name := c.f, c.f.Desc(i), mnemonicOf(c.f.Desc(i).Name)
	if info.Is(target.Call) || isa.HasFlag(info, isa.FLAT) && strings.HasPrefix(name, "FLAT_") {
		c.frameEscapes = true
	}
	moves, isMove := c.decodeMoves(i)
	if isMove {
		return c.compileMoves(moves)
	}
	if run := laneOperations[name]; run != nil {
		operands := make([]operand, f.NumExplicitOperands(i))
		for n := range operands {
			operands[n] = c.compileOperand(n)
		}
		return compiledInstr{id: i, displayed: operands[:info.NumDefs], run: func(w *wave) { run(w, i, operands) }}
	}
	in, isALU := c.compileALU(i)
	if isALU {
		return in
	}
	in, isAccess := c.compileAccess(i)
	if isAccess {
		return in
	}
	switch {
	// LLVM's tests observe a value with `S_NOP 0, implicit %0`, so that is not a no-op.
	case nopPattern().MatchString(name) && (name != "S_NOP" || len(f.Operands(i)) == 1):
		return c.compileMoves(nil)
	case c.hasSideEffects(i):
		return c.compileSideEffect(i)
	}
	return c.compileOpaque(i)
}

// hasSideEffects reports whether i is observable other than through its results. An instruction without results is assumed
// to be.
func (c *compiler) hasSideEffects(i mir.InstrID) bool {
	f := c.f
	if !slices.ContainsFunc(f.Operands(i), func(o mir.Operand) bool { return o.IsDef() && !c.isImplicitState(o) }) {
		return true
	}
	if f.Opcode(i).IsInlineAsm() {
		return mir.HasInlineAsmProperty(f, i, "sideeffect") || mir.HasInlineAsmProperty(f, i, "maystore")
	}
	return f.Desc(i).Is(target.UnmodeledSideEffects | target.Call | target.MayStore)
}

// decodeMoves returns the moves that implement i, if it is COPY or a similar pseudo instruction.
func (c *compiler) decodeMoves(i mir.InstrID) (moves []move, isMove bool) {
	switch f := c.f; f.Opcode(i) {
	case target.COPY, op.WWM_COPY, op.WQM, op.SOFT_WQM, op.STRICT_WQM, op.STRICT_WWM, op.S_INVERSE_BALLOT_U32, op.S_INVERSE_BALLOT_U64:
		return []move{{to: c.compileOperand(0), from: c.compileOperand(1)}}, true
	case op.V_SET_INACTIVE_B32:
		return []move{{to: c.compileOperand(0), from: c.compileOperand(f.Desc(i).NamedOperandIndex(isa.Src0))}}, true
	case target.IMPLICIT_DEF, target.INIT_UNDEF:
		return []move{{to: c.compileOperand(0), from: c.compileOperand(0).asUndefined()}}, true
	case op.SI_INIT_M0:
		return []move{{to: c.compileRegister(isa.M0, false), from: c.compileOperand(0)}}, true
	case target.EXTRACT_SUBREG:
		return []move{{to: c.compileOperand(0), from: c.extractSubReg(c.compileOperand(1), f.Operand(i, 2).SubReg())}}, true
	case target.INSERT_SUBREG, target.SUBREG_TO_REG:
		return []move{{to: c.compileOperand(0), from: c.compileOperand(1)},
			{to: c.extractSubReg(c.compileOperand(0), f.Operand(i, 3).SubReg()), from: c.compileOperand(2)}}, true
	case target.REG_SEQUENCE:
		for n := 1; n+1 < f.NumExplicitOperands(i); n += 2 {
			moves = append(moves, move{to: c.extractSubReg(c.compileOperand(0), f.Operand(i, n+1).SubReg()), from: c.compileOperand(n)})
		}
		return moves, true
	}
	return nil, false
}

// compileMoves compiles the current instruction to moves, which execute in order in the active lanes.
func (c *compiler) compileMoves(moves []move) compiledInstr {
	in := compiledInstr{id: c.current}
	if c.f.Opcode(c.current) == target.REG_SEQUENCE {
		in.displayed = []operand{c.compileOperand(0)}
	} else if len(moves) > 0 {
		in.displayed = []operand{moves[0].to}
	}
	in.run = func(w *wave) {
		for n := range moves {
			w.copy(&moves[n].to, &moves[n].from, w.exec)
		}
	}
	return in
}

// decodedOperands holds the operands of an instruction, grouped by role.
type decodedOperands struct {
	// results holds the data results, and conditionResults those with one bit per lane: scc, a carry-out or a comparison
	// mask.
	results, conditionResults []operand
	sources                   []operand
	// modifiers holds the source modifiers (SISrcMods) of each entry of sources.
	modifiers []int64
	clamp     bool
	omod      int64
}

// isImplicitState reports whether o is an implicit operand that carries no data: exec, mode or flat_scr.
func (c *compiler) isImplicitState(o mir.Operand) bool {
	return o.Is(mir.Implicit) && (o.Reg() == isa.EXEC || o.Reg() == isa.EXEC_LO || o.Reg() == isa.FLAT_SCR ||
		c.f.RegName(o.Reg()) == "$mode")
}

// decodeOperands groups the operands of i by role.
func (c *compiler) decodeOperands(i mir.InstrID) (ops decodedOperands) {
	f, info := c.f, c.f.Desc(i)
	modifier := int64(0)
	for n, o := range f.Operands(i) {
		operandName := operandNameOf(f, i, n)
		isFlag := o.Is(mir.Implicit) && (o.Reg() == isa.SCC || o.Reg() == isa.VCC || o.Reg() == isa.VCC_LO)
		switch {
		// The encoder takes op_sel from the source modifiers, and ignores the op_sel operand.
		case c.isImplicitState(o), operandName == isa.OpSel:
		// Register masks and metadata are not sources.
		case o.Kind == mir.KindText && n >= len(info.Operands) &&
			(!f.Opcode(i).IsInlineAsm() || strings.ContainsAny(f.Text(o.Text())[:1], "!<")):
		case o.IsDef() && (isFlag || isa.HasFlag(info, isa.VALU) && operandName == "sdst" &&
			(n > 0 || strings.HasPrefix(info.Name, "V_CMP")) || n == 1 && strings.HasSuffix(info.Name, "_PSEUDO")):
			ops.conditionResults = append(ops.conditionResults, c.compileOperand(n))
		case o.IsDef():
			ops.results = append(ops.results, c.compileOperand(n))
		case strings.HasSuffix(string(operandName), "_modifiers"):
			modifier = o.Imm()
		case operandName == isa.Clamp:
			ops.clamp = o.Imm() != 0
		case operandName == isa.OMod:
			ops.omod = o.Imm()
		default:
			ops.sources, ops.modifiers, modifier = append(ops.sources, c.compileOperand(n)), append(ops.modifiers, modifier), 0
		}
	}
	return ops
}

// popImmediates removes the last count explicit sources from ops, and returns their values. ok is false if there are too
// few.
func (c *compiler) popImmediates(ops *decodedOperands, count int) (values []int, ok bool) {
	end := slices.IndexFunc(ops.sources, func(o operand) bool { return int(o.index) >= c.f.NumExplicitOperands(c.current) })
	if end < 0 {
		end = len(ops.sources)
	}
	if end < count {
		return nil, false
	}
	for _, o := range ops.sources[end-count : end] {
		values = append(values, int(o.constant))
	}
	ops.removeSources(end-count, end)
	return values, true
}

// removeSources removes the sources with indexes in [start, end), and their modifiers.
func (ops *decodedOperands) removeSources(start, end int) {
	ops.sources, ops.modifiers = slices.Delete(ops.sources, start, end), slices.Delete(ops.modifiers, start, end)
}

// namedOperands returns the operands of the current instruction that have one of names, in the order of names.
func (c *compiler) namedOperands(names ...target.OperandName) (found []operand) {
	for _, operandName := range names {
		if n := c.f.Desc(c.current).NamedOperandIndex(operandName); n >= 0 {
			found = append(found, c.compileOperand(n))
		}
	}
	return found
}
