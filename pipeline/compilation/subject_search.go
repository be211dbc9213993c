package compilation

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A LineRef is a line of the dump after Step.
type LineRef struct {
	Step pipeline.StepID
	Line dump.LineID
}

// findLines returns the lines of l that define the subject: a block's label, the instructions that write
// a register or a part of it, and those that store to a stack object or else those that refer to it.
func (s Subject) findLines(l *dump.Listing, getTarget func() *target.Target) (lines []dump.LineID) {
	var references []dump.LineID
	for id := range dump.LineID(len(l.Lines)) {
		text := l.Text(id)
		switch kind := l.Lines[id].Kind; {
		case kind == mir.LabelLine:
			if s.IsBlock() && l.Syntax == dump.Machine && l.BlockName(int(l.Lines[id].Block)) == string(s[1:]) || l.Syntax == dump.IR && text == string(s[1:])+":" {
				lines = append(lines, id)
			}
		case kind != mir.InstrLine || s.IsBlock():
		case s.isPhysicalRegister() || s.IsVirtualRegister():
			if s.isWrittenBy(l, id, getTarget) {
				lines = append(lines, id)
			}
		case containsName(text, " into "+string(s)):
			lines = append(lines, id)
		case containsName(text, string(s)):
			references = append(references, id)
		}
	}
	if len(lines) == 0 {
		return references
	}
	return lines
}

// containsName reports whether text contains name with no digit directly after it.
func containsName(text, name string) bool {
	for _, rest, found := strings.Cut(text, name); found; _, rest, found = strings.Cut(rest, name) {
		if rest == "" || rest[0] < '0' || rest[0] > '9' {
			return true
		}
	}
	return false
}

func (s Subject) isWrittenBy(l *dump.Listing, id dump.LineID, getTarget func() *target.Target) bool {
	if !s.isPhysicalRegister() && !strings.Contains(l.Text(id), string(s)) {
		return false
	}
	for token := range l.Tokens(id) {
		if token.Kind == dump.Result && (token.Text == string(s) || s.isPhysicalRegister() && registersOverlap(token.Text, string(s), getTarget())) {
			return true
		}
	}
	return false
}

// findLatest returns the lines of s in the dump after step id, or else in the latest earlier dump that has any.
func (d *Dumps) findLatest(id pipeline.StepID, s Subject) (refs []LineRef, err error) {
	for ; id >= 0 && len(refs) == 0; id-- {
		l, err := d.listings.parse(d.Steps[id].After)
		if err != nil {
			return nil, err
		}
		getTarget := d.detectTargetLazily(l)
		for _, line := range s.findLines(l, getTarget) {
			refs = append(refs, LineRef{id, line})
		}
		for id > 0 && !d.Steps[id].HasChanges() {
			id--
		}
	}
	return refs, nil
}

// findFormerWriters returns the instructions that wrote a physical register until a pass removed or changed them.
func (d *Dumps) findFormerWriters(s Subject) (refs []LineRef, err error) {
	machineSteps := func(yield func(pipeline.StepID) bool) {
		for id := range d.AllSteps() {
			if d.Steps[id].Before.Syntax == dump.Machine && !yield(id) {
				return
			}
		}
	}
	for id, match := range d.MatchSteps(machineSteps) {
		if match.Err != nil {
			return nil, match.Err
		} else if match.Match == nil {
			continue
		}
		getTarget := d.detectTargetLazily(match.Before)
		for _, row := range match.Rows {
			if (row.Change == diff.Removed || row.Edited && row.Change != diff.MovedOut) && match.Before.Lines[row.Before].Kind == mir.InstrLine &&
				s.isWrittenBy(match.Before, row.Before, getTarget) && (row.After == dump.NoLine || !s.isWrittenBy(match.After, row.After, getTarget)) {
				refs = append(refs, LineRef{id - 1, row.Before})
			}
		}
	}
	return refs, nil
}

// ExplainSubject returns the history of each line that defines s after step, or in the last dump that has one if step is nil.
// If step is nil, it includes the instructions that wrote a physical register earlier. The result is empty if no dump has s.
func (d *Dumps) ExplainSubject(s Subject, step *pipeline.StepID) ([]*pipeline.Explanation, error) {
	renamed, note := d.translateSubject(s)
	last := d.lastStep()
	if step != nil {
		last = *step
	} else if renamed != "" && !s.IsVirtualRegister() {
		last = 0 // later passes renumber blocks and stack objects
	}
	if renamed != "" {
		s = renamed
	}
	refs, err := d.findLatest(last, s)
	if err == nil && step == nil && s.isPhysicalRegister() {
		var former []LineRef
		former, err = d.findFormerWriters(s)
		refs = append(refs, former...)
	}
	if err != nil || len(refs) == 0 {
		return nil, err
	}
	explanations, err := d.ExplainLines(refs, func(int, int) bool { return true })
	if note != "" {
		explanations = slices.Insert(explanations, 0, pipeline.NewStatement(note))
	}
	return explanations, err
}
