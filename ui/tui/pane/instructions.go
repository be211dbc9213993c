package pane

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/diff"
	"mirstep/mir/target"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// Instructions shows the instructions of both states as a diff. instructions_render.go draws it.
type Instructions struct {
	base
	// IsUnfolded disables the folding of unchanged rows, and the elision of unchanged operands.
	IsUnfolded bool

	rows []diffRow
	// items are the list items: single rows, and folds.
	items []rowRange
	// isNearChange is scratch space for fold, indexed by row.
	isNearChange []bool
	// relatedInstrs contains the instructions that the current step examined.
	relatedInstrs adt.BitSet
	// moves maps the later ID of each moved instruction to its two rows.
	moves map[mir.InstrID]move
	// regIndex selects among the registers of the cursor's row, modulo their count.
	regIndex int
	sources  sourceCache
}

type diffRow = diff.Row[mir.InstrID]

// A rowRange is count consecutive rows. A range of more than one row is a fold.
type rowRange struct{ first, count int32 }

// A move contains the row indices of an instruction's old and new position. A missing one is -1.
type move struct{ from, to int }

func newInstructions(s *session.Session) Pane {
	return &Instructions{session: s, sources: sourceCache{}, moves: map[mir.InstrID]move{}}
}

// Refresh implements Pane. It selects the instruction of the current step, or else the first change.
func (p *Instructions) Refresh() {
	p.rows, p.relatedInstrs = p.session.Diff().AppendRows(p.rows[:0]), nil
	anchor := p.indexChanges()
	if p.session.ShowsSingleStep() {
		step := p.session.Timeline().Step(p.session.Step())
		for _, instr := range step.RelatedInstrs() {
			p.relatedInstrs.Add(int(instr))
		}
		if step.Instr != mir.NoInstr {
			anchor = p.findSubjectRow(step.Instr, anchor)
		}
		if anchor < 0 {
			anchor = p.findRow(func(row *diffRow) bool { return row.Block == step.Block })
		}
	}
	p.selectRow(anchor)
}

// findSubjectRow returns the row of instr, or else fallback. A traced step may be about an instruction that it creates.
func (p *Instructions) findSubjectRow(instr mir.InstrID, fallback int) int {
	index := p.findRow(func(row *diffRow) bool { return row.Before == instr })
	if index < 0 {
		index = p.findRow(func(row *diffRow) bool { return row.After == instr })
	}
	if index < 0 {
		return fallback
	}
	return index
}

// indexChanges fills moves. It returns the first changed instruction or label, or else the first changed row, or else -1.
func (p *Instructions) indexChanges() (firstChange int) {
	clear(p.moves)
	firstChange, firstNote := -1, -1
	for index := len(p.rows) - 1; index >= 0; index-- {
		row := &p.rows[index]
		switch {
		case row.Change == diff.Unchanged:
			continue
		case row.Kind == mir.OtherLine:
			firstNote = index
		default:
			firstChange = index
		}
		if isMove(row.Change) {
			p.recordMove(row, index)
		}
	}
	if firstChange < 0 {
		return firstNote
	}
	return firstChange
}

func isMove(change diff.Change) bool { return change == diff.MovedOut || change == diff.MovedIn }

func (p *Instructions) recordMove(row *diffRow, index int) {
	positions, found := p.moves[row.After]
	if !found {
		positions = move{-1, -1}
	}
	if row.Change == diff.MovedOut {
		positions.from = index
	} else {
		positions.to = index
	}
	p.moves[row.After] = positions
}

// findMove returns both rows of the moved instruction in row, if both exist.
func (p *Instructions) findMove(row diffRow) (positions move, found bool) {
	positions = p.moves[row.After]
	return positions, isMove(row.Change) && positions.from >= 0 && positions.to >= 0
}

func (p *Instructions) findRow(matches func(*diffRow) bool) int {
	for index := range p.rows {
		if matches(&p.rows[index]) {
			return index
		}
	}
	return -1
}

// selectRow unfolds the row at index, selects it and centers it. A negative index selects the first row.
func (p *Instructions) selectRow(index int) {
	p.fold(max(index, 0))
	p.list.Center()
	p.regIndex = 0
}

// fold rebuilds items, with the unchanged rows that are far from any change and from anchor folded. It selects anchor.
func (p *Instructions) fold(anchor int) {
	const (
		minContextRows, maxContextRows = 3, 14
		// A short function is never folded, so that its rows keep their positions between steps.
		maxRowsWithoutFolding = 30
	)
	s, stateDiff := p.session, p.session.Diff()
	changeCount := len(stateDiff.Added) + len(stateDiff.Changed) + len(s.Timeline().Step(s.Step()).RelatedInstrs())
	contextRows := max(minContextRows, maxContextRows/(1+changeCount))
	p.isNearChange = adt.Extend(p.isNearChange[:0], len(p.rows)+contextRows)
	isNearChange, labelIndex, nextUnmarked := p.isNearChange, 0, 0
	for index := range p.rows {
		row := &p.rows[index]
		if row.Kind == mir.LabelLine {
			labelIndex = index
		}
		if row.Change != diff.Unchanged || index == anchor || p.relatedInstrs.Has(int(row.After)) {
			isNearChange[labelIndex] = true
			for nextUnmarked = max(nextUnmarked, index-contextRows); nextUnmarked <= index+contextRows; nextUnmarked++ {
				isNearChange[nextUnmarked] = true
			}
		}
	}
	canFold := !p.IsUnfolded && !s.Model().IsOneSided() && len(p.rows) > maxRowsWithoutFolding
	items, cursor := slices.Grow(p.items[:0], len(p.rows)), 0
	for first := 0; first < len(p.rows); {
		end := first + 1
		for canFold && !isNearChange[first] && end < len(p.rows) && !isNearChange[end] {
			end++
		}
		if first <= anchor {
			cursor = len(items)
		}
		items, first = append(items, rowRange{int32(first), int32(end - first)}), end
	}
	p.items = items
	p.list.Reset(len(items), cursor)
}

// ToggleFolding implements Folder.
func (p *Instructions) ToggleFolding() {
	p.IsUnfolded = !p.IsUnfolded
	p.selectRow(int(p.selectedItem().first))
}

// selectedItem returns the item under the cursor. Its count is 0 if there are no rows.
func (p *Instructions) selectedItem() rowRange {
	if len(p.items) == 0 {
		return rowRange{}
	}
	return p.items[p.list.Cursor()]
}

// Move implements Pane.
func (p *Instructions) Move(motion widget.Motion) session.Msg {
	p.regIndex = 0
	return p.base.Move(motion)
}

// Pan implements Panner. It selects the next or the previous register of the cursor's row.
func (p *Instructions) Pan(dx, _ int) { p.regIndex += dx }

// Reveal selects the instruction or the block label that target identifies.
func (p *Instructions) Reveal(target session.Reveal) {
	p.IsUnfolded = p.IsUnfolded || target.Unfolds
	var index int
	switch {
	case target.Instr == mir.NoInstr:
		index = p.findRow(func(row *diffRow) bool { return row.Block == target.Block && row.Change != diff.Removed })
		if index < 0 {
			index = p.findRow(func(row *diffRow) bool { return row.Block == target.Block })
		}
	case target.Side == session.Before:
		index = p.findRow(func(row *diffRow) bool { return row.Before == target.Instr })
	default:
		index = p.findRow(func(row *diffRow) bool { return row.After == target.Instr && row.Change != diff.MovedOut })
	}
	p.selectRow(index)
}

// Activate implements Pane. It expands a fold, goes to the other end of a move, or sends Enter for the instruction.
func (p *Instructions) Activate() session.Msg {
	item := p.selectedItem()
	if item.count == 0 {
		return nil
	}
	row := p.rows[item.first]
	switch positions, isMoved := p.findMove(row); {
	case item.count > 1:
		p.expandSelectedFold()
	case isMoved && row.Change == diff.MovedOut:
		p.selectRow(positions.to)
	case isMoved:
		p.selectRow(positions.from)
	default:
		return session.Request{Command: session.Enter, Selection: p.Selection()}
	}
	return nil
}

func (p *Instructions) expandSelectedFold() {
	fold, cursor := p.selectedItem(), p.list.Cursor()
	expanded := make([]rowRange, fold.count)
	for i := range expanded {
		expanded[i] = rowRange{fold.first + int32(i), 1}
	}
	p.items = slices.Replace(p.items, cursor, cursor+1, expanded...)
	p.list.Reset(len(p.items), cursor)
}

// selectedLine returns the cursor's row in the later state that has it. In a comparison, it prefers this timeline's side.
func (p *Instructions) selectedLine() (selection session.Selection, line mir.Line) {
	item := p.selectedItem()
	if item.count != 1 {
		return selection, line
	}
	s, stateDiff, row := p.session, p.session.Diff(), p.rows[item.first]
	ownsOnlyBefore := s.OwnsState(stateDiff.Before) && !s.OwnsState(stateDiff.After)
	selection.State, selection.Instr = stateDiff.After, row.After
	if row.Change == diff.Removed || ownsOnlyBefore && row.Before != mir.NoInstr {
		selection.State, selection.Instr = stateDiff.Before, row.Before
	}
	if row.Kind != mir.InstrLine {
		selection.Block = row.Block
	}
	line, _ = stateDiff.Line(row, selection.State)
	return selection, line
}

// SelectedText returns the text of the cursor's row.
func (p *Instructions) SelectedText() string {
	_, line := p.selectedLine()
	return line.Text
}

// listSelectableRegs returns the cursor's instruction and its virtual registers, in the order of the text.
// If the instruction has no virtual result, the first element is NoReg, which selects the instruction itself.
func (p *Instructions) listSelectableRegs() (selection session.Selection, regs []target.Reg) {
	selection, line := p.selectedLine()
	if !p.session.OwnsState(selection.State) {
		return session.Selection{}, nil
	}
	if selection.Instr != mir.NoInstr && !selection.State.Result(selection.Instr).IsVirtual() {
		regs = append(regs, target.NoReg)
	}
	for _, token := range line.Tokens {
		if token.Kind == mir.TokenRegister && token.Reg.IsVirtual() {
			regs = append(regs, token.Reg)
		}
	}
	return selection, regs
}

// Selection implements Pane.
func (p *Instructions) Selection() session.Selection {
	selection, regs := p.listSelectableRegs()
	if len(regs) > 0 {
		index := wrapIndex(p.regIndex, len(regs))
		selection.Reg, selection.IsRegExplicit = regs[index], index != 0
	}
	return selection
}

// wrapIndex returns index modulo length, in the range [0, length).
func wrapIndex(index, length int) int { return (index%length + length) % length }

// GoToDefinition selects the next definition of selection.Reg.
func (p *Instructions) GoToDefinition(selection session.Selection) session.Msg {
	if _, rowCount := p.goToOperand(selection.Reg, true, session.Forward); rowCount == 0 {
		return session.Status(p.session.Model().RegName(selection) + " has no definition in this state.")
	}
	return nil
}

// GoToUse selects the next use of selection.Reg in direction.
func (p *Instructions) GoToUse(selection session.Selection, direction session.Direction) session.Msg {
	name := p.session.Model().RegName(selection)
	position, rowCount := p.goToOperand(selection.Reg, false, direction)
	if rowCount == 0 {
		return session.Status(name + " has no use in this state.")
	}
	return session.Status(fmt.Sprintf("Use %d of %d of %s.", position+1, rowCount, name))
}

// goToOperand selects r in the next row that defines or uses it, and wraps around. It returns the position of that row
// among the rowCount rows that do.
func (p *Instructions) goToOperand(r target.Reg, isDef bool, direction session.Direction) (position, rowCount int) {
	rows := p.findOperandRows(r, isDef)
	if len(rows) == 0 {
		return 0, 0
	}
	position, isOnMatch := slices.BinarySearch(rows, int(p.selectedItem().first))
	if isOnMatch || direction == session.Backward {
		position += int(direction)
	}
	position = wrapIndex(position, len(rows))
	p.selectRow(rows[position])
	_, regs := p.listSelectableRegs()
	p.regIndex = max(0, slices.Index(regs, r))
	return position, len(rows)
}

// findPhysRegInstrs returns the instructions of state that define or use r or a register that overlaps it.
func findPhysRegInstrs(state *mir.Function, r target.Reg, isDef bool) (instrs adt.BitSet) {
	for i := range state.AllInstrs() {
		if slices.ContainsFunc(state.Operands(i), func(o mir.Operand) bool { return o.IsDef() == isDef && state.Target.RegsOverlap(o.Reg(), r) }) {
			instrs.Add(int(i))
		}
	}
	return instrs
}

// findOperandRows returns the rows that define or use r in the later state, or in the earlier one if r was removed.
func (p *Instructions) findOperandRows(r target.Reg, isDef bool) (rows []int) {
	stateDiff := p.session.Diff()
	collectInstrs := func(state *mir.Function) (instrs adt.BitSet) {
		if !r.IsVirtual() {
			return findPhysRegInstrs(state, r, isDef)
		} else if !state.HasReg(r) {
			return nil
		}
		for ref := range state.RegOperands(r) {
			if state.OperandAt(ref).IsDef() == isDef {
				instrs.Add(int(ref.Instr))
			}
		}
		return instrs
	}
	var inBefore adt.BitSet
	if p.session.Comparison() == nil && r.IsVirtual() && !stateDiff.After.IsRegInUse(r) {
		inBefore = collectInstrs(stateDiff.Before)
	}
	inAfter := collectInstrs(stateDiff.After)
	for index, row := range p.rows {
		if row.Change != diff.MovedOut && (inBefore.Has(int(row.Before)) || inAfter.Has(int(row.After))) {
			rows = append(rows, index)
		}
	}
	return rows
}

// SearchSpace implements Searcher. It covers the text of both states.
func (p *Instructions) SearchSpace() session.SearchSpace {
	stateDiff := p.session.Diff()
	return session.SearchSpace{
		Name:  "instructions",
		Len:   len(p.rows),
		Start: int(p.selectedItem().first),
		Text: func(index int) string {
			row := p.rows[index]
			if row.Kind == mir.InstrLine && row.Change == diff.Unchanged {
				return stateDiff.After.InstrText(row.After)
			}
			before, _ := stateDiff.Line(row, stateDiff.Before)
			after, _ := stateDiff.Line(row, stateDiff.After)
			return before.Text + "\n" + after.Text
		},
		Select: func(index int) session.Msg {
			p.selectRow(index)
			return nil
		},
	}
}
