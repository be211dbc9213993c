package gcbase

// The rules of the pass, and the text of its steps.

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleChangeToUnreachable = &pipeline.Rule{Name: "dead-end", Kind: "prepare", SummaryTemplate: "makes the code after it unreachable",
		Description: "It does not return, or its behaviour is undefined."}
	ruleFoldTerminator = &pipeline.Rule{Name: "one-way", Kind: "prepare", SummaryTemplate: "folded: it has only one possible successor",
		Description: "The other edges are removed, with their incoming values in phis."}
	ruleDeadBlocks = &pipeline.Rule{Name: "dead-blocks", Kind: "prepare", IsBlockRule: true,
		Description: "A phi that is left with one incoming value is replaced by that value."}
	ruleSingleEntryPHI = &pipeline.Rule{Name: "lone-phi", Kind: "prepare", SummaryTemplate: "erased",
		Description: "Its block has a single predecessor."}
	ruleSink = &pipeline.Rule{Name: "sink", Kind: "prepare", SummaryTemplate: "sunk to the branch that uses it",
		Description: "It now follows any safepoint in between, so its pointer operands are live across that safepoint."}
	ruleSplat = &pipeline.Rule{Name: "splat", Kind: "prepare", SummaryTemplate: "had its pointer operand splatted",
		Description: "A vector of pointers needs a vector of bases."}

	ruleQuery = &pipeline.Rule{Name: "query", Kind: "query", SummaryTemplate: "queries a base pointer",
		Description: "The intrinsic is inlined before any safepoint is processed."}
	ruleInlineQuery = &pipeline.Rule{Name: "answer", Kind: "query", SummaryTemplate: "was inlined",
		Description: "The base is known, so the intrinsic call is replaced by its value."}
	ruleSafepoint = &pipeline.Rule{Name: "safepoint", Kind: "safepoint",
		Description: "The collector may relocate objects here, which requires the base of each live pointer."}
	ruleDerive = &pipeline.Rule{Name: "derive", Kind: "derive",
		Description: "The base defining value may merge pointers into different objects, so its base must be inferred."}
	ruleBase = &pipeline.Rule{Name: "base", Kind: "base",
		Description: "Offsets and casts stay within one object."}
	ruleDiscover = &pipeline.Rule{Name: "discover", Kind: pipeline.KindPop,
		Description: "Each phi, select or vector operation that an input is derived from is added to the lattice."}
	rulePrune = &pipeline.Rule{Name: "prune", Kind: "prune",
		Description: "A base instruction for it would be identical to it."}
	ruleMeet = &pipeline.Rule{Name: "meet", Kind: "meet",
		Description: "A state moves from unknown to a single base, and from there to conflict. Unknown inputs are ignored."}
	ruleInsert = &pipeline.Rule{Name: "insert", Kind: "insert",
		Description: "The base must be selected at run time, like the pointer itself."}
	ruleSetBaseOperands = &pipeline.Rule{Name: "wire", Kind: "wire",
		Description: "Each operand is the base of the corresponding operand of the original instruction."}

	noteReplacement = &pipeline.Remark{Name: "replaced", Format: "Its uses were replaced by %s."}

	reasonEarlierStep = pipeline.NewSummaryReason("")
)

// baseExplanations completes "%p is a base: it …", by opcode.
var baseExplanations = map[string]string{"load": "is loaded, and memory holds only bases", "call": "is returned by a call", "invoke": "is returned by a call",
	"inttoptr": "is made from an integer", "alloca": "is an object on the stack", "extractvalue": "is a field of an aggregate",
	"atomicrmw": "is loaded, and memory holds only bases", "freeze": "is frozen"}

const maxListed = 12

// truncateLines keeps the first maxListed lines, and counts the rest.
func truncateLines(lines []string) []string {
	if len(lines) > maxListed {
		return append(lines[:maxListed:maxListed], fmt.Sprintf("and %d more", len(lines)-maxListed))
	}
	return lines
}

// appendRegList appends the names of count registers, separated by commas and truncated to maxListed.
func appendRegList(buf []byte, f *mir.Function, count int, value func(n int) target.Reg) []byte {
	for n := range min(count, maxListed) {
		if n > 0 {
			buf = append(buf, ", "...)
		}
		buf = f.AppendRegName(buf, value(n))
	}
	if count > maxListed {
		return fmt.Appendf(buf, ", and %d more", count-maxListed)
	}
	return buf
}

func (p *baseFinder) describeDeadBlocks(dead []mir.BlockID) {
	f := p.Function
	p.SetDescription(func() pipeline.Description {
		names := make([]string, len(dead))
		for n, b := range dead {
			names[n] = f.BlockName(b)
		}
		return pipeline.Description{Title: format.Count(len(dead), "block"), Summary: strings.Join(truncateLines(names), ", ") + " deleted as unreachable"}
	})
}

func (p *baseFinder) beginQuery(query mir.InstrID) pipeline.Cause {
	return pipeline.Cause{Step: p.BeginStep(ruleQuery, query), Reason: reasonEarlierStep}
}

func (p *baseFinder) beginSafepoint(call mir.InstrID, deoptState []target.Reg, unresolved []liveRange) pipeline.Cause {
	id := p.BeginStep(ruleSafepoint, call)
	if p.IsRecording() {
		p.SetFacts(&safepointFacts{call: call, deoptState: deoptState, unresolved: p.rangeLists.Concat(unresolved)}, nil)
	}
	return pipeline.Cause{Step: id, Reason: reasonEarlierStep}
}

// safepointFacts describes a safepoint: its call, its deopt state, and the pointers whose bases are found there.
type safepointFacts struct {
	pipeline.EmptyFacts
	call       mir.InstrID
	deoptState []target.Reg
	unresolved []liveRange
}

func (s *safepointFacts) Title(t *pipeline.Timeline) string {
	callee, _, _ := t.FinalState.IR().Callee(s.call)
	return callee
}

func (s *safepointFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	buf = format.Append(buf, s.Title(t), " is called at a safepoint")
	if len(s.unresolved) == 0 {
		return buf
	}
	return appendRegList(append(buf, ", which needs a base for "...), t.FinalState, len(s.unresolved), func(n int) target.Reg { return s.unresolved[n].value })
}

func (s *safepointFacts) Details(t *pipeline.Timeline) (lines []string) {
	for _, r := range s.deoptState {
		lines = append(lines, t.FinalState.RegName(r)+" is deopt state, so it is its own base at this safepoint")
	}
	return truncateLines(lines)
}

// derivationFacts describes the derivation of a pointer from its BDV. base is the zero operand if it is not known yet.
type derivationFacts struct{ pointer, bdv, base mir.Operand }

func (p *baseFinder) describeDerivation(pointer, bdv, base mir.Operand) {
	if p.IsRecording() {
		related := p.instrLists.Concat(nil, p.VRegDef(bdv.Reg()))
		p.SetFacts(p.derivations.New(derivationFacts{pointer, bdv, base}), related)
	}
}

func (d *derivationFacts) bdvOpcodeName(f *mir.Function) string {
	return f.OpcodeName(f.Opcode(f.VRegDef(d.bdv.Reg())))
}

func (d *derivationFacts) Title(t *pipeline.Timeline) string {
	switch name := t.FinalState.IR().OperandText(d.pointer); d.base {
	case mir.Operand{}:
		return name
	case d.pointer:
		return name + " is a base"
	default:
		return name + " → " + t.FinalState.IR().OperandText(d.base)
	}
}

func (d *derivationFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	switch f, name := t.FinalState, t.FinalState.IR().OperandText(d.pointer); {
	case d.base == d.pointer:
		return format.Append(buf, name, " is its own base")
	case d.base != mir.Operand{}:
		return format.Append(buf, name, " has the base ", f.IR().OperandText(d.base))
	case d.pointer == d.bdv:
		return format.Append(buf, name, " = ", d.bdvOpcodeName(f), " has no known base")
	default:
		return format.Append(buf, name, " is derived from the ", d.bdvOpcodeName(f), " ", f.IR().OperandText(d.bdv), ", whose base is not known")
	}
}

func (d *derivationFacts) Details(t *pipeline.Timeline) (lines []string) {
	f := t.FinalState
	for o := d.pointer; o != d.bdv && f.VRegDef(o.Reg()) != mir.NoInstr && len(lines) < maxListed; {
		def := f.VRegDef(o.Reg())
		source := stripFlags(f.Operand(def, 1))
		lines, o = append(lines, fmt.Sprintf("%s ← %s, through %s", f.IR().OperandText(o), f.IR().OperandText(source), f.OpcodeName(f.Opcode(def)))), source
	}
	return lines
}

func (d *derivationFacts) RootCause(t *pipeline.Timeline) string {
	switch f, from := t.FinalState, t.FinalState.IR().OperandText(d.bdv); {
	case !d.bdv.IsReg():
		return "No collector moves an object that a constant points to, so the base of every constant is " + from + "."
	case f.IR().IsArgument(d.bdv.Reg()):
		return from + " is a base: it is an argument."
	case baseExplanations[d.bdvOpcodeName(f)] != "":
		return from + " is a base: it " + baseExplanations[d.bdvOpcodeName(f)] + "."
	}
	return ""
}

// beginNodeStep begins a step about n. Its cause is the last change of n.
func (l *lattice) beginNodeStep(rule *pipeline.Rule, n *latticeNode) {
	l.BeginStep(rule, n.instr)
	if l.IsRecording() {
		l.AddCause(pipeline.Cause{Step: n.lastStep(), Reason: reasonEarlierStep})
	}
}

func (l *lattice) describeDiscovery(n *latticeNode, pushed []latticeNode) {
	if !l.IsRecording() {
		return
	}
	found, related := l.regLists.Alloc(len(pushed), 0), l.instrLists.Alloc(len(pushed), 0)
	for k := range pushed {
		found[k], related[k] = pushed[k].value, pushed[k].instr
	}
	l.SetFacts(l.discoveries.New(discoveryFacts{value: n.value, added: found}), related)
}

// discoveryFacts lists the merges that were added to the lattice for the inputs of value.
type discoveryFacts struct {
	pipeline.EmptyFacts
	value target.Reg
	added []target.Reg
}

func (d *discoveryFacts) Title(t *pipeline.Timeline) string { return t.FinalState.RegName(d.value) }

func (d *discoveryFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	buf = t.FinalState.AppendRegName(buf, d.value)
	if len(d.added) == 0 {
		return append(buf, " adds nothing to the lattice"...)
	}
	buf = appendRegList(append(buf, " adds "...), t.FinalState, len(d.added), func(n int) target.Reg { return d.added[n] })
	return append(buf, " to the lattice"...)
}

func (s bdvState) describe(f *mir.Function) string {
	switch {
	case s.status == statusUnknown:
		return "unknown"
	case s.status == statusPruned:
		return "own base"
	case s.status == statusBase:
		return "base " + f.IR().OperandText(s.base)
	case s.base.IsReg():
		return "conflict " + f.IR().OperandText(s.base)
	}
	return "conflict"
}

// changeState sets the state of n to newState in a step, whose facts hold the states that the inputs had before.
func (l *lattice) changeState(rule *pipeline.Rule, n *latticeNode, newState bdvState) {
	defer l.setState(n, newState)
	l.BeginStep(rule, n.instr)
	if !l.IsRecording() {
		return
	}
	m := l.meets.New(meetFacts{value: n.value, opcode: l.opcodeName(n.instr), newState: newState, inputs: l.inputLists.Alloc(len(n.inputs), 0)})
	related, isCause := l.instrLists.Alloc(len(n.inputs), 0), map[pipeline.StepID]bool{}
	for k, operandIndex := range n.inputs {
		pointer, bdv, bdvNode := l.resolveInput(n, operandIndex)
		m.inputs[k], related[k] = meetInput{pointer, l.inputState(n, operandIndex)}, l.VRegDef(bdv.Reg())
		var step pipeline.StepID
		if bdvNode != nil && bdvNode != n && bdvNode.status != statusUnknown {
			step = bdvNode.lastStep()
		} else if bdvNode == nil && bdv.IsReg() {
			step = l.info(bdv.Reg()).baseStep
		}
		if !isCause[step] {
			isCause[step] = true
			l.AddCause(pipeline.Cause{Step: step, Reason: reasonEarlierStep})
		}
	}
	l.SetFacts(m, related)
}

// meetFacts describes the new state of a merge, and the input states that it follows from.
type meetFacts struct {
	pipeline.EmptyFacts
	value    target.Reg
	opcode   string
	newState bdvState
	inputs   []meetInput
}

type meetInput struct {
	pointer mir.Operand
	bdvState
}

func (m *meetFacts) Title(t *pipeline.Timeline) string {
	if m.newState.status == statusPruned {
		return t.FinalState.RegName(m.value)
	}
	return t.FinalState.RegName(m.value) + " " + m.newState.describe(t.FinalState)
}

func (m *meetFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	name, meetResult := t.FinalState.RegName(m.value), bdvState{}
	for _, in := range m.inputs {
		meetResult = meetResult.meet(in.bdvState)
	}
	switch {
	case m.newState.status == statusPruned:
		return format.Append(buf, name, " = ", m.opcode, " is a base: all its inputs are bases")
	case m.newState.status == statusBase:
		return format.Append(buf, name, " has the base ", t.FinalState.IR().OperandText(m.newState.base), " on all inputs known so far")
	case meetResult.status == statusBase:
		return format.Append(buf, name, " is a conflict, like every ", m.opcode, " of derived pointers")
	case slices.ContainsFunc(m.inputs, func(in meetInput) bool { return in.status == statusConflict }):
		return format.Append(buf, name, " is a conflict: one of its inputs is a conflict")
	}
	return format.Append(buf, name, " is a conflict: its inputs have different bases")
}

func (m *meetFacts) Details(t *pipeline.Timeline) (lines []string) {
	for _, in := range m.inputs {
		lines = append(lines, t.FinalState.IR().OperandText(in.pointer)+": "+in.describe(t.FinalState))
	}
	return truncateLines(lines)
}

func (l *lattice) describeInsertion(n *latticeNode) {
	if l.IsRecording() {
		l.SetFacts(l.insertions.New(insertionFacts{base: n.base.Reg(), original: n.value}), nil)
	}
}

func (l *lattice) beginSetOperands(n *latticeNode, baseInstr mir.InstrID) {
	l.BeginStep(ruleSetBaseOperands, baseInstr)
	if l.IsRecording() {
		l.AddCause(pipeline.Cause{Step: n.lastStep(), Reason: reasonEarlierStep})
		l.SetFacts(l.insertions.New(insertionFacts{base: n.base.Reg()}), nil)
	}
}

// insertionFacts describes the insertion of base for the merge original, or the setting of its operands if original is NoReg.
type insertionFacts struct {
	pipeline.EmptyFacts
	base, original target.Reg
}

func (i *insertionFacts) Title(t *pipeline.Timeline) string { return t.FinalState.RegName(i.base) }

func (i *insertionFacts) AppendSummary(buf []byte, t *pipeline.Timeline) []byte {
	buf = t.FinalState.AppendRegName(buf, i.base)
	if i.original == target.NoReg {
		return append(buf, " had its operands set to bases"...)
	}
	return t.FinalState.AppendRegName(append(buf, " was inserted as the base of "...), i.original)
}

func explainUnchangedReg(_ *pipeline.Timeline, input *mir.Function, r target.Reg) (string, []pipeline.Cause) {
	if input.HasUses(r) && !input.IR().IsGCPointer(mir.Use(r)) {
		return input.RegName(r) + " needs no base: it is not a " + mir.GCPointerType + " or a vector of them", nil
	}
	return input.RegName(r) + " needs no base: it is not live across any safepoint", nil
}
