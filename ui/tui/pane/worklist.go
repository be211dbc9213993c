package pane

import (
	"fmt"
	"slices"

	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// worklist lists the worklist after the current step, in the order in which its entries are popped.
type worklist struct {
	base
	entries []pipeline.WorklistEntry
}

func newWorklist(s *session.Session) Pane { return &worklist{session: s} }

func (p *worklist) Refresh() {
	p.entries = slices.AppendSeq(p.entries[:0], p.session.Timeline().Worklist(p.session.Step()))
	p.list.Reset(len(p.entries), 0)
}

func (p *worklist) Selection() session.Selection {
	if len(p.entries) == 0 {
		return session.Selection{}
	}
	entry := p.entries[p.list.Cursor()]
	if !p.isPopped(entry) {
		return session.Selection{State: p.session.State(), Instr: entry.Instr}
	}
	return p.session.Model().StepSelection(entry.Until)
}

// isPopped reports whether step entry.Until pops entry. A compiler may erase the instruction or fail before that.
func (p *worklist) isPopped(entry pipeline.WorklistEntry) bool {
	timeline := p.session.Timeline()
	return entry.Until <= timeline.Last() && timeline.Step(entry.Until).Instr == entry.Instr
}

// Activate jumps to the step that pops the selected entry.
func (p *worklist) Activate() session.Msg {
	if len(p.entries) == 0 {
		return nil
	}
	return newStepRequest(session.JumpToStep, p.entries[p.list.Cursor()].Until)
}

func (p *worklist) Render(size style.Size, isFocused bool) widget.Box {
	box := widget.Box{Title: widget.Title("Worklist")}
	if len(p.entries) == 0 {
		box.Rows = []style.Line{style.Text(style.Dim, " empty")}
		return box
	}
	box.Note = style.Text(style.Dim, fmt.Sprint(len(p.entries), " pending"))
	box.Rows = p.list.RenderRows(size, isFocused, func(index int) style.Line { return p.formatEntry(p.entries[index], size.Width-1) })
	return box
}

func (p *worklist) formatEntry(entry pipeline.WorklistEntry, width int) style.Line {
	state, marker := p.session.State(), noMarker
	isCurrentStep := func(cause pipeline.Cause) bool { return cause.Step == p.session.Step() }
	if entry.Since == p.session.Step() || p.isPopped(entry) && slices.ContainsFunc(p.session.Timeline().Causes(entry.Until), isCurrentStep) {
		marker = addedMarker // pushed by the current step
	}
	line := marker.Join(style.Text(style.Label, state.BlockName(state.BlockOf(entry.Instr))+" ")).Add(style.Plain, state.OpcodeName(state.Opcode(entry.Instr)))
	if result := state.Result(entry.Instr); result != target.NoReg {
		line = line.Add(p.session.Palette().RegStyle(state, result), " "+state.RegName(result))
	}
	if entry.IsDeferred {
		return style.Justify(line, style.Text(style.Changed, " deferred"), width)
	}
	return line
}
