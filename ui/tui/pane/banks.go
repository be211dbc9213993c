package pane

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// banks lists the bank, class and type of each virtual register in both states, with the changed registers first.
type banks struct {
	base
	rows []regPair
	// changedCount is the number of leading rows that are changes.
	changedCount int
	// totals contains the number of registers in each bank, for each side.
	totals [2]map[target.RegBank]int
}

// A regPair is a register of the earlier state and its counterpart in the later state. Either may be NoReg.
type regPair [2]target.Reg

func newBanks(s *session.Session) Pane { return &banks{session: s} }

func isIRDump(state *mir.Function) bool {
	return dump.ListingOf(state) != nil && dump.ListingOf(state).Syntax == dump.IR
}

func (p *banks) Refresh() {
	s, stateDiff := p.session, p.session.Diff()
	var counting sync.WaitGroup
	defer counting.Wait()
	counting.Go(func() {
		p.totals = [2]map[target.RegBank]int{analysis.CountRegsByBank(stateDiff.Before), analysis.CountRegsByBank(stateDiff.After)}
	})
	p.rows = p.rows[:0]
	switch comparison := s.Comparison(); {
	case isIRDump(stateDiff.After):
		p.list.Reset(0, 0)
	case comparison != nil:
		for _, r := range comparison.Banks.DifferingRegs {
			p.rows = append(p.rows, regPair{r, r})
		}
		p.listUnchanged(s.Timeline().Input(), p.collectListedRegs())
	default:
		p.listUnchanged(stateDiff.After, p.listChanges())
		if r := s.Timeline().Step(s.Step()).Reg; p.changedCount == 0 {
			p.list.MoveTo(slices.Index(p.rows, regPair{r, r}))
		}
	}
}

func (p *banks) collectListedRegs() (isListed adt.BitSet) {
	for _, pair := range p.rows {
		isListed.Add(pair[session.Before].Index())
	}
	return isListed
}

// listChanges adds a row for each replaced or changed register, and returns the indices of the registers in those rows.
func (p *banks) listChanges() (isListed adt.BitSet) {
	s, stateDiff := p.session, p.session.Diff()
	for _, event := range s.Timeline().Events(min(s.BaseStep(), s.Step()), s.Step(), mir.RegReplaced) {
		if stateDiff.Before.IsRegInUse(event.Reg) && !stateDiff.After.IsRegInUse(event.Reg) {
			p.rows = append(p.rows, regPair{event.Reg, event.Replacement})
			isListed.Add(event.Reg.Index())
			if stateDiff.After.IsRegInUse(event.Replacement) {
				isListed.Add(event.Replacement.Index())
			}
		}
	}
	// The values of LLVM IR that instruction selection removes are not registers.
	wasIR := isIRDump(stateDiff.Before)
	for _, r := range stateDiff.ChangedRegs() {
		if !isListed.Has(r.Index()) && (!wasIR || stateDiff.After.IsRegInUse(r)) {
			p.rows = append(p.rows, regPair{r, r})
			isListed.Add(r.Index())
		}
	}
	return isListed
}

// listUnchanged adds a row for each register of state that is not in isListed.
func (p *banks) listUnchanged(state *mir.Function, isListed adt.BitSet) {
	p.changedCount = len(p.rows)
	for index := range state.NumVirtRegs() {
		if r := target.VirtualReg(index); state.HasRegOperands(r) && !isListed.Has(index) {
			p.rows = append(p.rows, regPair{r, r})
		}
	}
	p.list.Reset(len(p.rows), 0)
}

// pairAt returns the row at index, with NoReg on a side whose state does not use the changed register.
func (p *banks) pairAt(index int) regPair {
	pair := p.rows[index]
	for side, state := range p.session.States() {
		if index < p.changedCount && p.session.Comparison() == nil && !state.IsRegInUse(pair[side]) {
			pair[side] = target.NoReg
		}
	}
	return pair
}

func (p *banks) Selection() session.Selection {
	if len(p.rows) == 0 {
		return session.Selection{}
	}
	pair, side := p.pairAt(p.list.Cursor()), session.After
	if pair[side] == target.NoReg {
		side = session.Before
	}
	return session.Selection{State: p.session.States()[side], Reg: pair[side]}
}

func (p *banks) Activate() session.Msg {
	return session.Request{Command: session.InspectRegister, Selection: p.Selection()}
}

// Click accounts for the row of totals above the list.
func (p *banks) Click(_, y int, _ style.Size, wasFocused bool) session.Msg {
	return ClickRow(p, y-1, wasFocused)
}

func (p *banks) Render(size style.Size, _ bool) widget.Box {
	switch {
	case isIRDump(p.session.Diff().After):
		return p.renderPlaceholder("LLVM IR has no register banks. Instruction selection assigns them.")
	case len(p.rows) == 0:
		return p.renderPlaceholder("The function has no virtual registers.")
	}
	width := size.Width - 1
	joinSides := func(format func(session.Side) style.Line) []style.Line {
		return widget.SideBySide([]style.Line{format(session.Before)}, []style.Line{format(session.After)}, width)
	}
	totals := widget.AddGutter(joinSides(p.formatTotals), size.Width, false)
	size.Height--
	rows := p.list.RenderRows(size, true, func(index int) style.Line {
		return joinSides(func(side session.Side) style.Line { return p.formatReg(index, side, width/2) })[0]
	})
	return widget.Box{Note: p.session.SidesLabel().Join(session.FormatCounts(0, 0, p.changedCount)), Rows: append(totals, rows...)}
}

func (p *banks) formatTotals(side session.Side) style.Line {
	before, after := p.totals[session.Before], p.totals[session.After]
	allBanks := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(allBanks)
	sideNames := [2]string{"before", "after"}
	if comparison := p.session.Comparison(); comparison != nil {
		sideNames = comparison.Names
	}
	line := style.Text(style.Dim, "  "+sideNames[side])
	for _, bank := range slices.Compact(allBanks) {
		line = line.Addf(p.session.Palette().BankStyle(bank).WithBold(), "  %s %d", cmp.Or(bank, "no bank"), p.totals[side][bank])
		if net := after[bank] - before[bank]; side == session.After && net != 0 {
			line = line.Join(style.Spaces(1), session.FormatCounts(net, -net, 0))
		}
	}
	return line
}

func (p *banks) formatReg(index int, side session.Side, width int) style.Line {
	const minWidthForOpcode = 50
	s := p.session
	pair, state := p.pairAt(index), s.States()[side]
	r, marker := pair[side], changedMarker
	switch {
	case r == target.NoReg:
		return nil
	case s.HasWarning(side, r):
		marker = style.Text(style.Warning, "▲ ")
	case index >= p.changedCount:
		marker = noMarker
	case pair[session.Before] == target.NoReg:
		marker = addedMarker
	case pair[session.After] == target.NoReg:
		marker = removedMarker
	}
	info, className, nameWidth := state.RegInfo(r), "", 7
	if info.Class != target.NoRegClass {
		className = state.RegClassOrBankName(r) + " "
	}
	if state.IsIR() {
		nameWidth = width / 4
	}
	line := marker.Join(
		style.Text(s.Palette().RegStyle(state, r), fmt.Sprintf("%-*s %-4s ", nameWidth, state.RegName(r), state.RegBank(r))),
		formatUniformity(s.Model().Uniformity(side, r)),
		style.Text(style.Plain, fmt.Sprintf("%-12s ", className+state.Text(info.Type))))
	if def := state.VRegDef(r); def != mir.NoInstr && width >= minWidthForOpcode {
		return line.Add(style.Dim, state.OpcodeName(state.Opcode(def)))
	}
	return line
}

// formatUniformity returns a fixed-width column, or nil if the uniformity of value is unknown.
func formatUniformity(value pipeline.RegUniformity) style.Line {
	switch {
	case value.IsDivergent:
		return style.Text(style.Plain.WithBold(), "divergent ")
	case value.IsKnown:
		return style.Text(style.Dim, "uniform   ")
	}
	return nil
}
