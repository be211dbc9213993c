package pane

import (
	"fmt"

	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// operands lists the bank, uniformity and type of each virtual register of the current step's instruction.
type operands struct {
	base
	regs []target.Reg
}

func newOperands(s *session.Session) Pane { return &operands{session: s} }

func (p *operands) Refresh() {
	s := p.session
	p.regs = p.regs[:0]
	if instr := s.Timeline().Step(s.Step()).Instr; s.Step() > 0 && s.StepDiff().Before.HasInstr(instr) {
		var isListed adt.BitSet
		for _, operand := range s.StepDiff().Before.Operands(instr) {
			if r := operand.Reg(); r.IsVirtual() && !isListed.Has(r.Index()) && s.State().HasReg(r) {
				isListed.Add(r.Index())
				p.regs = append(p.regs, r)
			}
		}
	}
	p.list.Reset(len(p.regs), 0)
}

func (p *operands) Selection() session.Selection {
	if len(p.regs) == 0 {
		return session.Selection{}
	}
	return session.Selection{Reg: p.regs[p.list.Cursor()]}
}

// Activate jumps to the step that decided the selected register.
func (p *operands) Activate() session.Msg {
	if step := p.session.Timeline().DecidingStep(p.Selection().Reg); step != 0 {
		return newStepRequest(session.JumpToStep, step)
	}
	return nil
}

func (p *operands) Render(size style.Size, isFocused bool) widget.Box {
	s, state := p.session, p.session.State()
	return widget.Box{Title: widget.Title("Operands"), Rows: p.list.RenderRows(size, isFocused, func(index int) style.Line {
		r := p.regs[index]
		return style.Text(s.Palette().RegStyle(state, r), fmt.Sprintf(" %-6s %-4s ", state.RegName(r), state.RegBank(r))).
			Join(formatUniformity(s.Timeline().Uniformity.LookupAtStep(r, s.Step()))).
			Add(style.Plain, state.Text(state.RegInfo(r).Type))
	})}
}
