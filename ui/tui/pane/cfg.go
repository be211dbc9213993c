package pane

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/diff"
	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/ui/graph"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// cfg draws the control-flow graph of both states. Its list items are blocks.
type cfg struct {
	base
	layout *graph.Layout
	// blocks contains the blocks of either state, in drawing order.
	blocks []mir.BlockID
	// editedBlocks contains the blocks whose instructions changed.
	editedBlocks adt.BitSet
	// changedBlocks contains the block of the step, followed by those that were added or removed, or gained or lost an edge.
	changedBlocks []mir.BlockID
	orders        [2]analysis.RPO
	// panOffset is the distance that the user has panned from the selected block.
	panOffset graph.Point
	// isFolded hides the space between changedBlocks. Moving or panning clears it.
	isFolded bool
}

func newCFG(s *session.Session) Pane { return &cfg{session: s} }

func (p *cfg) Refresh() {
	stateDiff, model := p.session.Diff(), p.session.Model()
	rewired := stateDiff.BlocksWithChangedEdges()
	wait := parallel.Start(stateDiff.After.BlockLimit(), func() { p.orders = model.ReversePostOrders(rewired.IsEmpty()) })
	defer wait()
	p.layout, p.editedBlocks, p.panOffset = model.CFGLayout(), stateDiff.EditedBlocks(), graph.Point{}
	// In a large function, these sets are much faster to query than the blocks themselves.
	inBefore, inAfter := adt.BitSetOf(stateDiff.Before.Layout()), adt.BitSetOf(stateDiff.After.Layout())
	p.blocks = slices.DeleteFunc(append(p.blocks[:0], p.layout.Blocks...), func(b mir.BlockID) bool {
		return !inBefore.Has(int(b)) && !inAfter.Has(int(b))
	})
	p.list.Reset(len(p.blocks), p.findInitialBlock(rewired))
	p.findChangedBlocks(rewired)
	p.isFolded = len(p.changedBlocks) > 1
}

// findInitialBlock returns the index of the step's block. For a step without one, it is that of the first block with
// different successors, or else of a block with different instructions.
func (p *cfg) findInitialBlock(rewired adt.BitSet) int {
	stateDiff, step := p.session.Diff(), p.session.Timeline().Step(p.session.Step())
	switch {
	case stateDiff.After.HasInstr(step.Instr):
		return slices.Index(p.blocks, stateDiff.After.BlockOf(step.Instr))
	case step.Block != mir.NoBlock:
		return slices.Index(p.blocks, step.Block)
	}
	if index := slices.IndexFunc(p.blocks, func(b mir.BlockID) bool {
		return rewired.Has(int(b)) && (p.isAddedOrRemoved(b) || p.hasDifferentSuccessors(b))
	}); index >= 0 {
		return index
	}
	isEdited := func(b mir.BlockID) bool { return p.editedBlocks.Has(int(b)) }
	if cursor := p.list.Cursor(); cursor < len(p.blocks) && (p.editedBlocks.IsEmpty() || isEdited(p.blocks[cursor])) {
		return cursor
	}
	return slices.IndexFunc(p.blocks, isEdited)
}

func (p *cfg) isAddedOrRemoved(b mir.BlockID) bool {
	stateDiff := p.session.Diff()
	return stateDiff.Before.HasBlock(b) != stateDiff.After.HasBlock(b)
}

func (p *cfg) hasDifferentSuccessors(b mir.BlockID) bool {
	stateDiff := p.session.Diff()
	return !slices.EqualFunc(stateDiff.Before.Block(b).Succs, stateDiff.After.Block(b).Succs, func(x, y mir.Edge) bool { return x.To == y.To })
}

// findChangedBlocks sets changedBlocks. The targets of changed edges come last, so a small window omits them first.
func (p *cfg) findChangedBlocks(rewired adt.BitSet) {
	before, after := p.session.Diff().Before, p.session.Diff().After
	var sources, targets []mir.BlockID
	if len(p.blocks) > 0 {
		sources = append(sources, p.selectedBlock())
	}
	for _, b := range p.blocks {
		switch {
		case !rewired.Has(int(b)):
		case p.isAddedOrRemoved(b):
			sources = append(sources, b)
		case p.hasDifferentSuccessors(b):
			sources = append(sources, b)
			for _, edge := range slices.Concat(before.Block(b).Succs, after.Block(b).Succs) {
				if before.HasEdge(b, edge.To) != after.HasEdge(b, edge.To) {
					targets = append(targets, edge.To)
				}
			}
		}
	}
	var isListed adt.BitSet
	p.changedBlocks = p.changedBlocks[:0]
	for _, b := range append(sources, targets...) {
		if !isListed.Has(int(b)) {
			isListed.Add(int(b))
			p.changedBlocks = append(p.changedBlocks, b)
		}
	}
}

func (p *cfg) selectedBlock() mir.BlockID { return p.blocks[p.list.Cursor()] }

// Selection returns the selected block. If that is the block of the step, it includes the step's instruction or register.
func (p *cfg) Selection() (selection session.Selection) {
	s := p.session
	if len(p.blocks) == 0 {
		return selection
	}
	if p.selectedBlock() == s.Timeline().Step(s.Step()).Block {
		selection = s.Model().StepSelection(s.Step())
	}
	selection.Block = p.selectedBlock()
	return selection
}

func (p *cfg) Move(motion widget.Motion) session.Msg {
	motion(&p.list)
	p.panOffset, p.isFolded = graph.Point{}, false
	return nil
}

// Activate shows the instructions of the selected block.
func (p *cfg) Activate() session.Msg {
	if len(p.blocks) == 0 {
		return nil
	}
	return session.Reveal{Side: session.After, Block: p.selectedBlock(), Unfolds: true}
}

func (p *cfg) ToggleFolding() { p.isFolded = !p.isFolded && len(p.changedBlocks) > 0 }

func (p *cfg) Pan(dx, dy int) {
	const columnsPerKey, rowsPerKey = 12, 4
	p.panOffset.X += dx * columnsPerKey
	p.Scroll(dy * rowsPerKey)
}

func (p *cfg) Scroll(rows int) {
	p.panOffset.Y += rows
	p.isFolded = false
}

// Click selects the block at (x, y) without moving the drawing.
func (p *cfg) Click(x, y int, size style.Size, _ bool) session.Msg {
	if len(p.blocks) == 0 {
		return nil
	}
	size = p.drawingSize(size)
	origin, cell := p.clampOrigin(size), p.window(size).ToLayout(graph.Point{X: x % (size.Width + 1), Y: y})
	index := slices.IndexFunc(p.blocks, func(b mir.BlockID) bool {
		dx, dy := cell.X-p.layout.Corner(b).X, cell.Y-p.layout.Corner(b).Y
		return 0 <= dx && dx < graph.BoxWidth && 0 <= dy && dy < graph.BoxHeight
	})
	if index >= 0 {
		p.list.MoveTo(index)
		p.panOffset = graph.Point{}
		centered := p.clampOrigin(size)
		p.panOffset = graph.Point{X: origin.X - centered.X, Y: origin.Y - centered.Y}
	}
	return nil
}

func (p *cfg) Render(size style.Size, _ bool) widget.Box {
	if len(p.blocks) == 0 {
		return p.renderPlaceholder("The function is empty.")
	}
	const rowsPerBlock = 3
	p.list.SetPageSize(size.Height/rowsPerBlock + 1)
	window := p.window(p.drawingSize(size))
	box := widget.Box{Note: p.formatHiddenChanges(window).Join(p.session.SidesLabel(), p.session.BlockCounts()).
		Add(style.Dim, " "+format.Count(len(p.blocks), "block"))}
	if p.showsSideBySide(size.Width) {
		before, after := p.layout.Draw(cfgScene{p, session.Before, false}, window), p.layout.Draw(cfgScene{p, session.After, false}, window)
		box.Rows = widget.SideBySide(before, after, size.Width)
	} else {
		box.Rows = p.layout.Draw(cfgScene{p, session.After, true}, window)
	}
	return box
}

// formatHiddenChanges counts the changed blocks that do not fit in the folded window.
func (p *cfg) formatHiddenChanges(window graph.Window) style.Line {
	hiddenCount := 0
	for _, b := range p.changedBlocks {
		if p.isFolded && !window.Contains(p.layout.Corner(b)) {
			hiddenCount++
		}
	}
	if hiddenCount == 0 {
		return nil
	}
	return style.Text(style.Changed, format.Count(hiddenCount, "change")+" out of view ")
}

// drawingSize returns the size of one graph in a pane of size.
func (p *cfg) drawingSize(size style.Size) style.Size {
	if p.showsSideBySide(size.Width) {
		size.Width = widget.ColumnWidth(size.Width)
	}
	return size
}

func (p *cfg) window(size style.Size) graph.Window {
	if p.isFolded {
		return p.layout.WindowAround(p.changedBlocks, size)
	}
	return graph.NewWindow(p.clampOrigin(size), size)
}

// clampOrigin returns the top left cell of a window that is centered on the selected block and moved by panOffset.
// It reduces panOffset to keep the window inside the drawing. A drawing smaller than the window is centered.
func (p *cfg) clampOrigin(size style.Size) graph.Point {
	clampAxis := func(offset *int, center, low, high, length int) int {
		if high-low < length {
			*offset = 0
			return low - (length-(high-low+1))/2
		}
		centered := min(max(center-length/2, low), high+1-length)
		*offset = min(max(centered+*offset, low), high+1-length) - centered
		return centered + *offset
	}
	low, high, centerY := p.layout.Min, p.layout.Max, p.layout.Corner(p.selectedBlock()).Y+graph.BoxHeight/2
	return graph.Point{
		X: clampAxis(&p.panOffset.X, p.findCenterColumn(size), low.X-1, high.X+1, size.Width),
		Y: clampAxis(&p.panOffset.Y, centerY, low.Y, high.Y, size.Height),
	}
}

// findCenterColumn returns the center of the selected block, moved left if the window would cut off a neighbor's name.
func (p *cfg) findCenterColumn(size style.Size) int {
	selected := p.layout.Corner(p.selectedBlock())
	center := selected.X + graph.BoxWidth/2
	leftEdge := min(center-size.Width/2, p.layout.Max.X+2-size.Width)
	for _, b := range p.blocks {
		corner := p.layout.Corner(b)
		isClipped := corner.X < leftEdge && leftEdge < corner.X+graph.BoxWidth && max(corner.Y-selected.Y, selected.Y-corner.Y) < size.Height
		if isClipped && selected.X+graph.BoxWidth < corner.X+size.Width {
			center = min(center, corner.X-1+size.Width/2)
		}
	}
	return center
}

// A cfgScene is the graph.Scene of one side of the diff.
type cfgScene struct {
	pane *cfg
	side session.Side
	// isUnified adds the blocks and edges that only the earlier state has.
	isUnified bool
}

// classify returns the change of a block or edge, the side to draw it from, and whether the scene contains it.
func (s cfgScene) classify(isInBefore, isInAfter bool) (change diff.Change, side session.Side, isPresent bool) {
	switch {
	case isInBefore && isInAfter:
		return diff.Unchanged, s.side, true
	case isInBefore:
		return diff.Removed, session.Before, s.side == session.Before || s.isUnified
	}
	return diff.Added, session.After, isInAfter && s.side == session.After
}

func (s cfgScene) Block(b mir.BlockID) (graph.BlockStyle, bool) {
	p, states := s.pane, s.pane.session.States()
	change, side, isPresent := s.classify(states[session.Before].HasBlock(b), states[session.After].HasBlock(b))
	if !isPresent {
		return graph.BlockStyle{}, false
	}
	block := graph.BlockStyle{Border: style.Dim, IsSelected: b == p.selectedBlock(), Body: s.formatBlockBody(b, side)}
	switch {
	case change == diff.Added:
		block.Title, block.Border = addedMarker, style.Added
	case change == diff.Removed:
		block.Title, block.Border = removedMarker, style.Removed
	case p.editedBlocks.Has(int(b)):
		block.Title, block.Border = changedMarker, style.Changed
	case block.IsSelected:
		block.Border = style.Accent
	}
	irName, _, _ := strings.Cut(states[side].BlockLabel(b), " (")
	block.Title = block.Title.Join(style.Text(style.Label.WithBold(), states[side].BlockName(b)).Add(style.Dim, irName))
	step := p.session.Timeline().Step(p.session.Step())
	if p.session.ShowsSingleStep() && side == session.After && slices.Contains(step.TargetBlocks(), b) {
		block.Border, block.Body = style.Added, style.Text(style.Added.WithBold(), " + copy of "+step.BlockNumber.String())
	}
	return block, true
}

// formatBlockBody returns the index of b in reverse post-order, and its instruction count.
func (s cfgScene) formatBlockBody(b mir.BlockID, side session.Side) style.Line {
	const innerWidth, padding = graph.BoxWidth - 2, 2
	order, instrCount := "no rpo", s.pane.session.States()[side].BlockSize(b)
	if rpo := s.pane.orders[side]; rpo.IsReachable(b) {
		order = fmt.Sprint("rpo ", rpo.Index(b))
	}
	size := format.Count(instrCount, "instr")
	if len(order)+len(size)+padding >= innerWidth { // no space would separate the two numbers
		size = fmt.Sprint(instrCount, " ins")
	}
	return style.Justify(style.Text(style.Dim, " "+order), style.Text(style.Plain, size+" "), innerWidth)
}

func (s cfgScene) Edge(edge graph.Edge) (graph.EdgeStyle, bool) {
	states, successorIndex := s.pane.session.States(), [2]int{-1, -1}
	for side, state := range states {
		if state.HasBlock(edge.From) {
			successorIndex[side] = state.SuccessorIndex(edge.From, edge.To)
		}
	}
	change, side, isPresent := s.classify(successorIndex[session.Before] >= 0, successorIndex[session.After] >= 0)
	if !isPresent {
		return graph.EdgeStyle{}, false
	}
	state, result := states[side], graph.EdgeStyle{Style: style.Dim}
	if len(state.Block(edge.From).Succs) > 1 {
		result.Label = mir.EdgeLabel(state, edge.From, successorIndex[side])
	} else if change != diff.Unchanged {
		result.Label, result.IsOnlySuccessor = state.BlockName(edge.To), true
	}
	switch selected := s.pane.selectedBlock(); {
	case change == diff.Added:
		result.Label, result.Style, result.IsHeavy = "+"+result.Label, style.Added, true
	case change == diff.Removed:
		result.Label, result.Style, result.IsHeavy = "−"+result.Label, style.Removed, true
	case edge.From == selected || edge.To == selected:
		result.Style = style.Accent
	}
	return result, true
}
