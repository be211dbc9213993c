package gcbase

// The removal of dead code that LLVM does before it looks for bases. It determines which pointers are live and which phis remain.

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// isConstant reports whether o is one of the given constants.
func (p *baseFinder) isConstant(o mir.Operand, constants ...string) bool {
	return o.Kind == mir.KindText && slices.Contains(constants, p.IR().OperandText(o))
}

// removeUnreachableBlocks simplifies the reachable blocks and deletes the others, as LLVM's function of this name in
// Transforms/Utils/Local.cpp does. The first loop corresponds to markAliveBlocks.
func (p *baseFinder) removeUnreachableBlocks() {
	var reachable adt.BitSet
	reachable.Add(int(p.Layout()[0]))
	for worklist := []mir.BlockID{p.Layout()[0]}; len(worklist) > 0; {
		b := worklist[len(worklist)-1]
		worklist = worklist[:len(worklist)-1]
		p.changeToUnreachable(b)
		p.constantFoldTerminator(b)
		for _, edge := range p.Block(b).Succs {
			if !reachable.Has(int(edge.To)) {
				reachable.Add(int(edge.To))
				worklist = append(worklist, edge.To)
			}
		}
	}
	dead := slices.DeleteFunc(slices.Clone(p.Layout()), func(b mir.BlockID) bool { return reachable.Has(int(b)) })
	if len(dead) == 0 {
		return
	}
	p.BeginBlockStep(ruleDeadBlocks, dead[0], mir.NoInstr)
	p.describeDeadBlocks(dead)
	for _, b := range dead {
		p.removeEdgesFromPHIs(b, mir.NoBlock)
		for i := range p.Instrs(b) {
			p.replaceWithPoison(i)
		}
		p.SetSuccessors(b, nil)
	}
	for _, b := range dead {
		p.EraseBlock(b)
	}
}

// replaceWithPoison erases i, and replaces its remaining uses by poison.
func (p *baseFinder) replaceWithPoison(i mir.InstrID) {
	if result := p.Result(i); result != target.NoReg {
		p.ReplaceAllUsesWith(result, p.IRConstant("poison", p.IR().ValueType(mir.Use(result))))
	}
	p.Erase(i)
}

// changeToUnreachable replaces the rest of b by unreachable, after the first call that does not return or at the first
// instruction with undefined behaviour.
func (p *baseFinder) changeToUnreachable(b mir.BlockID) {
	isInvalidPointer := func(pointer mir.Operand) bool {
		return p.isConstant(pointer, "undef", "poison") ||
			p.isConstant(pointer, "null") && !strings.Contains(p.IR().ValueType(pointer), "addrspace") && !p.IRDefinition().HasAttribute("null_pointer_is_valid")
	}
	for i := range p.Instrs(b) {
		firstDead := mir.NoInstr
		switch name, inputs := p.opcodeName(i), p.IR().Inputs(i); {
		case name == "store" && isInvalidPointer(inputs[1]) && !strings.Contains(p.IR().Template(i), " volatile "),
			(name == "call" || name == "invoke") && isInvalidPointer(inputs[0]),
			p.isIntrinsicCall(i, "@llvm.assume") && p.isConstant(inputs[1], "false", "0", "undef", "poison"):
			firstDead = i
		case name != "call" || p.opcodeName(p.NextInstr(i)) == "unreachable" || strings.HasPrefix(p.IR().Template(i), "musttail"):
		case p.IR().CallHasFnAttr(i, "noreturn") || p.isConstant(inputs[0], "@llvm.trap", "@llvm.ubsantrap") ||
			p.isIntrinsicCall(i, "@llvm.experimental.guard") && p.isConstant(inputs[1], "false"):
			firstDead = p.NextInstr(i)
		}
		if firstDead == mir.NoInstr {
			continue
		}
		p.BeginStep(ruleChangeToUnreachable, i)
		p.removeEdgesFromPHIs(b, mir.NoBlock)
		for p.HasInstr(firstDead) {
			p.replaceWithPoison(p.LastInstr(b))
		}
		p.InsertIR(mir.InsertPoint{Block: b}, "unreachable")
		p.SetSuccessorsFromTerminator(b)
		return
	}
}

// constantFoldTerminator makes the terminator of b unconditional if only one successor can be reached, as LLVM's
// ConstantFoldTerminator does.
func (p *baseFinder) constantFoldTerminator(b mir.BlockID) {
	last, single := p.LastInstr(b), mir.NoBlock
	inputs := p.IR().Inputs(last)
	switch name := p.opcodeName(last); {
	case name == "invoke":
		p.foldInvoke(last)
	case name != "br" && name != "switch" || len(inputs) == 1:
	case len(p.Block(b).Succs) == 1:
		single = inputs[1].Block()
	case name == "br" && p.isConstant(inputs[0], "true", "1"):
		single = inputs[1].Block()
	case name == "br" && p.isConstant(inputs[0], "false", "0"):
		single = inputs[2].Block()
	case name == "switch" && !inputs[0].IsReg() && strings.Trim(p.IR().OperandText(inputs[0]), "-0123456789") == "":
		single = inputs[max(slices.Index(inputs[1:], inputs[0])+2, 1)].Block()
	}
	if single != mir.NoBlock {
		p.BeginStep(ruleFoldTerminator, last)
		condition := inputs[0]
		p.removeEdgesFromPHIs(b, single)
		p.InsertIR(p.InsertPointBefore(last), "br label "+mir.OperandPlaceholder, mir.BlockOperand(single))
		p.Erase(last)
		p.SetSuccessorsFromTerminator(b)
		p.deleteTriviallyDead(condition)
	}
}

// foldInvoke removes the normal edge of a noreturn invoke, and the unwind edge of a nounwind invoke.
func (p *baseFinder) foldInvoke(i mir.InstrID) {
	b, normalRef := p.BlockOf(i), mir.OperandRef{Instr: i, Index: len(p.Operands(i)) - 2}
	normal, unwind := p.OperandAt(normalRef).Block(), p.Operand(i, normalRef.Index+1).Block()
	if p.IR().CallHasFnAttr(i, "noreturn") && p.opcodeName(p.FirstInstr(normal)) != "unreachable" {
		p.BeginStep(ruleChangeToUnreachable, i)
		p.removePredecessor(normal, b)
		normal = p.NewNamedBlockAfter(p.PrevBlock(normal), p.uniqueName(strings.TrimLeft(p.BlockName(normal), "0123456789"), ".unreachable"))
		p.InsertIR(mir.InsertPoint{Block: normal}, "unreachable")
		p.SetOperand(normalRef, mir.BlockOperand(normal))
		p.SetSuccessorsFromTerminator(b)
	}
	if p.IR().CallHasFnAttr(i, "nounwind") {
		p.BeginStep(ruleFoldTerminator, i)
		p.removePredecessor(unwind, b)
		template := p.IR().Template(i)
		call := template[len("invoke"):max(strings.LastIndex(template, "to label"), len("invoke"))]
		callTemplate := "call" + strings.TrimRight(call, " \n") + template[strings.LastIndex(template, mir.OperandPlaceholder)+1:]
		p.InsertIR(p.InsertPointBefore(i), callTemplate, slices.Clone(p.Operands(i)[:normalRef.Index])...)
		p.InsertIR(p.InsertPointBefore(i), "br label "+mir.OperandPlaceholder, mir.BlockOperand(normal))
		p.Erase(i)
		p.SetSuccessorsFromTerminator(b)
	}
}

// removeEdgesFromPHIs updates the phis of the successors of b for the removal of all its edges, except one edge to keptSucc.
func (p *baseFinder) removeEdgesFromPHIs(b, keptSucc mir.BlockID) {
	for _, o := range slices.Clone(p.Operands(p.LastInstr(b))) {
		if o.Kind == mir.KindBlock && o.Block() == keptSucc {
			keptSucc = mir.NoBlock
		} else if o.Kind == mir.KindBlock {
			p.removePredecessor(o.Block(), b)
		}
	}
}

// removePredecessor removes one incoming value from pred from each phi of b, and replaces a phi that is left with one value. It
// corresponds to BasicBlock::removePredecessor.
func (p *baseFinder) removePredecessor(b, pred mir.BlockID) {
	for phi := range p.PHIs(b) {
		if n := p.FindPHIInput(phi, pred); n > 0 {
			p.RemoveOperand(mir.OperandRef{Instr: phi, Index: n + 1})
			p.RemoveOperand(mir.OperandRef{Instr: phi, Index: n})
		}
		if single, isUnique := p.uniqueIncomingValue(phi); isUnique {
			p.replacePHI(phi, single)
		}
	}
}

// uniqueIncomingValue returns the only value of phi other than phi itself, or the zero operand if there is none. isUnique is
// false if there are several.
func (p *baseFinder) uniqueIncomingValue(phi mir.InstrID) (single mir.Operand, isUnique bool) {
	for _, o := range p.IR().Inputs(phi) {
		if o.Kind == mir.KindBlock || o == single || o == mir.Use(p.Result(phi)) {
			continue
		}
		if single != (mir.Operand{}) {
			return single, false
		}
		single = o
	}
	return single, true
}

// replacePHI erases phi, and replaces its uses by replacement, or by poison if that is the zero operand.
func (p *baseFinder) replacePHI(phi mir.InstrID, replacement mir.Operand) {
	if replacement != (mir.Operand{}) {
		p.AddNote(noteReplacement, replacement)
		p.ReplaceAllUsesWith(p.Result(phi), replacement)
	}
	p.replaceWithPoison(phi)
}

// deleteTriviallyDead erases value if it has no uses or side effects, and then its operands likewise. It corresponds to LLVM's
// RecursivelyDeleteTriviallyDeadInstructions.
func (p *baseFinder) deleteTriviallyDead(value mir.Operand) {
	sideEffectOpcodes := []string{"call", "invoke", "callbr", "cmpxchg", "atomicrmw", "landingpad", "va_arg", "catchpad", "cleanuppad", "catchswitch"}
	for worklist := []mir.Operand{value}; len(worklist) > 0; worklist = worklist[1:] {
		def := p.VRegDef(worklist[0].Reg())
		if def != mir.NoInstr && p.countNonDebugUses(p.Result(def)) == 0 && !slices.Contains(sideEffectOpcodes, p.opcodeName(def)) &&
			!strings.HasPrefix(p.IR().Template(def), "load volatile") && !strings.HasPrefix(p.IR().Template(def), "load atomic") {
			worklist = append(worklist, p.IR().Inputs(def)...)
			p.replaceWithPoison(def)
		}
	}
}

// countNonDebugUses returns the number of non-debug uses of r, but at most 2.
func (p *baseFinder) countNonDebugUses(r target.Reg) (count int) {
	for use := range p.Uses(r) {
		if !p.OperandAt(use).Is(mir.InDebugRecord) {
			count++
			if count == 2 {
				break
			}
		}
	}
	return count
}
