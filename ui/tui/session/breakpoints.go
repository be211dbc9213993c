package session

import (
	"fmt"
	"slices"

	"mirstep/mir"
	"mirstep/pipeline/explain"
)

// SuggestBreakpoint returns the text of a breakpoint on selection, or "" if selection is empty.
func (s *Session) SuggestBreakpoint(selection Selection) string {
	switch {
	case selection.Function != "":
		return selection.Function
	case selection.Block != mir.NoBlock:
		return s.BlockName(selection.Block)
	case selection.Reg.IsVirtual():
		return s.model.RegName(selection)
	case selection.Instr != mir.NoInstr:
		return selection.State.OpcodeName(selection.State.Opcode(selection.Instr))
	}
	return ""
}

// BreakpointHelp lists the breakpoints that are set, or else describes their syntax.
func (s *Session) BreakpointHelp() string {
	if len(s.breakpoints) > 0 {
		return fmt.Sprintf("set: %s; repeat one to clear it, - clears all", s.breakpoints)
	}
	return s.model.breakpointSyntax() + "; - clears all"
}

// ToggleBreakpoint sets the breakpoint that text describes, or clears it if it is set. The text "-" clears all breakpoints.
func (c *Controller) ToggleBreakpoint(text string) Msg {
	s := c.session
	if text == "-" {
		return s.setBreakpoints(nil)
	}
	breakpoint, err := explain.ParseBreakpoint(text)
	if err != nil {
		return Failure{err}
	}
	// Sessions share the slice, so it is never modified in place.
	if index := slices.Index(s.breakpoints, breakpoint); index >= 0 {
		return s.setBreakpoints(slices.Delete(slices.Clone(s.breakpoints), index, index+1))
	}
	return s.setBreakpoints(append(slices.Clip(s.breakpoints), breakpoint))
}

func (s *Session) setBreakpoints(breakpoints []explain.Breakpoint) Status {
	s.breakpoints = breakpoints
	return s.model.applyBreakpoints()
}
