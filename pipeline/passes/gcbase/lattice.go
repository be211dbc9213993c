package gcbase

// The optimistic algorithm of LLVM's findBasePointer: it infers the bases of merges, and inserts the instructions that compute
// them.
//
//	%m = phi [ %a.field, %l ], [ %b.field, %r ]   →   %m.base = phi [ %a, %l ], [ %b, %r ]
//	                                                  %m = phi [ %a.field, %l ], [ %b.field, %r ]

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A bdvStatus is a level of the lattice: unknown, then base, then conflict.
type bdvStatus uint8

const (
	statusUnknown bdvStatus = iota
	statusBase
	statusConflict
	// statusPruned marks a merge that was removed from the lattice because it is its own base.
	statusPruned
)

// A bdvState corresponds to LLVM's BDVState. base is set for statusBase and statusPruned, and for statusConflict once the base
// instruction has been inserted.
type bdvState struct {
	status bdvStatus
	base   mir.Operand
}

// meet returns the meet of s and other, as BDVState::meet does.
func (s bdvState) meet(other bdvState) bdvState {
	switch {
	case s.status == statusUnknown:
		return other
	case other.status == statusUnknown || s == other:
		return s
	}
	return bdvState{status: statusConflict}
}

// A latticeNode is a merge whose base is being inferred.
type latticeNode struct {
	value target.Reg
	instr mir.InstrID
	bdvState
	// inputs holds the indices of the merge's pointer operands. users holds the indices of the nodes that have an input derived
	// from it.
	inputs, users []int32
	// history is kept only while recording. Its first entry is the step that added the node.
	history []stateChange
}

// A stateChange is a state of a node, with the step that set it.
type stateChange struct {
	step pipeline.StepID
	bdvState
}

// A lattice holds the nodes of the current search, in the order of their discovery.
type lattice struct {
	*baseFinder
	nodes []latticeNode
}

// solveLattice finds the bases of the merge root and of every merge that it depends on, in a phase of its own.
func (p *baseFinder) solveLattice(root target.Reg) {
	l, first := p.lattice, p.CurrentStep()
	l.nodes = l.nodes[:0]
	p.RunPhase(p.RegName(root), func() {
		l.discoverNodes(root)
		l.pruneNodes()
		l.propagateStates()
		l.insertBases()
	})
	for n := range l.nodes {
		node := &l.nodes[n]
		info := p.info(node.value)
		info.base, info.nodeNumber = node.base, 0
		if p.IsRecording() {
			info.baseStep = node.lastStep()
		}
	}
	if p.IsRecording() {
		p.panels.lattices = append(p.panels.lattices, solvedLattice{first, p.CurrentStep(), l.nodeLists.Concat(l.nodes)})
	}
}

func (n *latticeNode) lastStep() pipeline.StepID { return n.history[len(n.history)-1].step }

func (l *lattice) setState(n *latticeNode, s bdvState) {
	n.bdvState = s
	if l.IsRecording() {
		n.history = l.changes.Push(n.history, stateChange{l.CurrentStep(), s})
		l.SetDecidingStep(n.value)
	}
}

// resolveInput returns the pointer operand of n at operandIndex, its BDV, and the node of that BDV or nil.
func (l *lattice) resolveInput(n *latticeNode, operandIndex int32) (pointer, bdv mir.Operand, bdvNode *latticeNode) {
	pointer = stripFlags(l.Operand(n.instr, int(operandIndex)))
	bdv = l.findBaseDefiningValue(pointer)
	if bdv.IsReg() && l.info(bdv.Reg()).nodeNumber > 0 {
		bdvNode = &l.nodes[l.info(bdv.Reg()).nodeNumber-1]
	}
	return pointer, bdv, bdvNode
}

// discoverNodes adds a node for root, and for every merge with an unknown base that the inputs of a node are derived from.
func (l *lattice) discoverNodes(root target.Reg) {
	var worklist []int32
	push := func(value target.Reg) {
		worklist, l.nodes = append(worklist, int32(len(l.nodes))), append(l.nodes, latticeNode{value: value, instr: l.VRegDef(value)})
		l.info(value).nodeNumber = int32(len(l.nodes))
		l.setState(&l.nodes[len(l.nodes)-1], bdvState{})
	}
	push(root)
	for len(worklist) > 0 {
		n := worklist[len(worklist)-1]
		worklist = worklist[:len(worklist)-1]
		l.beginNodeStep(ruleDiscover, &l.nodes[n])
		l.nodes[n].inputs = l.pointerOperandIndices(l.nodes[n].instr)
		oldCount := len(l.nodes)
		for _, operandIndex := range l.nodes[n].inputs {
			_, bdv, bdvNode := l.resolveInput(&l.nodes[n], operandIndex)
			if bdvNode == nil && l.knownBase(bdv) == (mir.Operand{}) {
				push(bdv.Reg())
				bdvNode = &l.nodes[len(l.nodes)-1]
			}
			if bdvNode != nil {
				bdvNode.users = l.indices.Push(bdvNode.users, n)
			}
		}
		l.describeDiscovery(&l.nodes[n], l.nodes[oldCount:])
	}
}

// pointerOperandIndices returns the indices of the operands of merge that contribute to its base.
func (l *lattice) pointerOperandIndices(merge mir.InstrID) (indices []int32) {
	switch l.opcodeName(merge) {
	case "select":
		return []int32{2, 3}
	case "extractelement":
		return []int32{1}
	case "insertelement":
		return []int32{1, 2}
	case "shufflevector":
		isSplat, isSecondOperand := l.isZeroEltSplat(merge)
		if isSplat && (!isSecondOperand || l.ReproduceBug(bugSecondOperandSplat)) {
			return []int32{1}
		}
		return []int32{1, 2}
	}
	indices = l.indices.Alloc(0, len(l.Operands(merge))/2)
	for n := 1; n < len(l.Operands(merge)); n += 2 {
		indices = append(indices, int32(n))
	}
	return indices
}

// isZeroEltSplat reports whether shuffle repeats the first element of one operand over that operand's length, and whether that is
// the second operand.
func (l *lattice) isZeroEltSplat(shuffle mir.InstrID) (isSplat, isSecondOperand bool) {
	elementCount := func(n int) string {
		count, _, _ := strings.Cut(l.IR().ValueType(l.Operand(shuffle, n)), "x")
		return strings.Trim(count, "< ")
	}
	maskElements := map[string]bool{}
	mask := strings.Replace(l.IR().OperandText(l.Operand(shuffle, 3)), "zeroinitializer", "0", 1)
	for _, word := range strings.FieldsFunc(mask, func(r rune) bool { return strings.ContainsRune("<>(), \n", r) }) {
		if _, err := strconv.Atoi(word); err == nil {
			maskElements[word] = true
		}
	}
	return elementCount(1) == elementCount(3) && len(maskElements) == 1 && (maskElements["0"] || maskElements[elementCount(1)]), !maskElements["0"]
}

// pruneNodes removes, in rounds, each merge whose inputs are all bases: its base instruction would be identical to it.
func (l *lattice) pruneNodes() {
	round := l.indices.Alloc(len(l.nodes), 0)
	for n := range round {
		round[n] = int32(n)
	}
	for len(round) > 0 {
		var next []int32
		for _, n := range slices.DeleteFunc(round, func(n int32) bool { return !l.canPrune(&l.nodes[n]) }) {
			node := &l.nodes[n]
			l.changeState(rulePrune, node, bdvState{statusPruned, mir.Use(node.value)})
			next = append(next, node.users...)
		}
		slices.Sort(next)
		round = slices.Compact(next)
	}
}

// canPrune reports whether every input of n is a base or n itself.
func (l *lattice) canPrune(n *latticeNode) bool {
	return n.status != statusPruned && !slices.ContainsFunc(n.inputs, func(operandIndex int32) bool {
		pointer, bdv, bdvNode := l.resolveInput(n, operandIndex)
		base := l.knownBase(bdv)
		if bdvNode != nil {
			base = bdvNode.base
		}
		pointer = l.stripPointerCasts(pointer, false)
		return pointer != mir.Use(n.value) && pointer != base
	})
}

// inputState returns the state of the BDV of the operand of n at operandIndex.
func (l *lattice) inputState(n *latticeNode, operandIndex int32) bdvState {
	switch _, bdv, bdvNode := l.resolveInput(n, operandIndex); {
	case bdvNode == nil:
		return bdvState{statusBase, l.knownBase(bdv)}
	case bdvNode.status == statusPruned:
		return bdvState{statusBase, bdvNode.base}
	default:
		return bdvNode.bdvState
	}
}

// propagateStates visits the nodes in the order of their discovery until no state changes. It skips a node whose inputs have not
// changed.
func (l *lattice) propagateStates() {
	isDirty, count := make([]bool, len(l.nodes)), len(l.nodes)
	for n := range isDirty {
		isDirty[n] = true
	}
	for n := 0; count > 0; n = (n + 1) % len(isDirty) {
		if skipped := slices.Index(isDirty[n:], true); skipped >= 0 {
			n += skipped
		} else {
			n = slices.Index(isDirty, true)
		}
		node, meetResult := &l.nodes[n], bdvState{}
		isDirty[n], count = false, count-1
		if node.status >= statusConflict {
			continue
		}
		for _, operandIndex := range node.inputs {
			meetResult = meetResult.meet(l.inputState(node, operandIndex))
		}
		// A vector operation moves elements, so it needs a base instruction of its own even if its inputs have one base.
		if name := l.opcodeName(node.instr); meetResult.status == statusBase && name != "phi" && name != "select" {
			meetResult = bdvState{status: statusConflict}
		}
		if meetResult == node.bdvState {
			continue
		}
		l.changeState(ruleMeet, node, meetResult)
		for _, user := range node.users {
			if !isDirty[user] {
				isDirty[user], count = true, count+1
			}
		}
	}
}

// insertBases inserts a clone of each conflict node, and then sets the clones' operands, which may be other clones.
func (l *lattice) insertBases() {
	for n := range l.nodes {
		switch node := &l.nodes[n]; node.status {
		case statusUnknown:
			l.AbortUnsupported(node.instr, "this %s has no defined value on any path", l.opcodeName(node.instr))
		case statusConflict:
			l.beginNodeStep(ruleInsert, node)
			self := mir.Use(node.value)
			base := l.NewValue(l.suffixedNameOr(self, ".base", defaultBaseNames[l.opcodeName(node.instr)]), l.IR().ValueType(self))
			template := l.IR().Template(node.instr)
			if !strings.Contains(template, isBaseValueMetadata) {
				template += ", " + isBaseValueMetadata + " !{}"
			}
			l.InsertIR(l.InsertPointBefore(node.instr), template, append([]mir.Operand{mir.Def(base)}, l.IR().Inputs(node.instr)...)...)
			*l.info(base) = valueInfo{bdv: mir.Use(base), base: mir.Use(base), baseStep: l.CurrentStep()}
			l.setState(node, bdvState{statusConflict, mir.Use(base)})
			l.SetDecidingStep(base)
			l.describeInsertion(node)
		}
	}
	for n := range l.nodes {
		node := &l.nodes[n]
		if node.status != statusConflict {
			continue
		}
		baseInstr := l.VRegDef(node.base.Reg())
		l.beginSetOperands(node, baseInstr)
		for _, operandIndex := range node.inputs {
			l.SetOperand(mir.OperandRef{Instr: baseInstr, Index: int(operandIndex)}, l.inputState(node, operandIndex).base)
		}
		if l.opcodeName(baseInstr) == "shufflevector" && len(node.inputs) == 1 {
			l.SetOperand(mir.OperandRef{Instr: baseInstr, Index: 2}, l.IRConstant("poison", l.IR().ValueType(l.Operand(baseInstr, 2))))
		}
	}
}
