package compilation

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/loader"
)

// follow advances the history across step id. match is nil if the step's dumps are equal.
func (t *instrHistory) follow(id pipeline.StepID, match *indexedMatch, isBackward bool) {
	before := t.current
	if !isBackward {
		if match != nil {
			t.current = t.stepForward(id, match, before)
		}
		t.events = append(t.events, t.explainBlock(id, before)...)
		return
	}
	count := len(t.events)
	if match != nil {
		before = t.stepBackward(id, match, t.current)
		t.earliestStep = id
		if before != dump.NoLine {
			t.earliest, t.earliestStep = before, id-1
		}
	}
	decisions := t.explainBlock(id, before)
	slices.Reverse(decisions)
	t.current, t.events = before, slices.Insert(t.events, count, decisions...)
}

// stepBackward records what step id did to a line of its later dump, and returns the line's counterpart in the earlier dump.
func (t *instrHistory) stepBackward(id pipeline.StepID, indexed *indexedMatch, line dump.LineID) dump.LineID {
	match, index := indexed.Match, int(indexed.rowAfter[line])
	row := match.Rows[index]
	if row.Change == diff.Unchanged {
		return row.Before
	}
	verb, earlier := "created it", row.Before
	if earlier != dump.NoLine {
		verb = describeChange(match, row)
	}
	replayEvents, origin := t.explainWithReplay(id, match, row)
	if earlier == dump.NoLine && origin != dump.NoLine {
		verb, earlier = "created it from "+abbreviateLine(match.Before, origin), origin
	}
	isLowered := false
	if source, found := match.FindOrigin(line); found && earlier == dump.NoLine {
		earlier, isLowered = source.Line, !source.IsCopy && scoreLowering(match, source.Line, line, indexed.getTarget) > 0
		switch verb = "created it from "; {
		case source.IsCopy:
			verb = "created it as a copy of "
		case isLowered:
			verb = "lowered it from "
		}
		verb += abbreviateLine(match.Before, earlier)
	} else if earlier == dump.NoLine && match.Before.Syntax == dump.Machine && !match.HasIdentities() {
		var pseudo diff.Row[dump.LineID]
		pseudo, isLowered = findLowering(match, index, indexed.getTarget)
		if isLowered {
			verb, earlier = "lowered it from "+abbreviateLine(match.Before, pseudo.Before), pseudo.Before
		}
	}
	if isLowered && !t.isCreated {
		t.pseudo = strings.Clone(match.Before.Opcode(earlier))
	} else if row.Before == dump.NoLine && !t.isCreated {
		t.isCreated, t.origin = true, fmt.Sprintf("was created by %s at step %d", t.DescribeCandidatePasses(id), id)
	}
	slices.Reverse(replayEvents)
	t.events = append(append(t.events, replayEvents...), t.newEvent(id, verb, match, row))
	return earlier
}

// stepForward records what step id did to a line of its earlier dump, and returns the line's counterpart in the later dump.
func (t *instrHistory) stepForward(id pipeline.StepID, indexed *indexedMatch, line dump.LineID) dump.LineID {
	match, index := indexed.Match, int(indexed.rowBefore[line])
	row := match.Rows[index]
	switch {
	case row.Change == diff.Unchanged:
	case match.Before.Syntax != match.After.Syntax && row.After == dump.NoLine:
		t.events = append(t.events, t.newEvent(id, "translated the IR to machine code; the dumps do not link the two", match, row))
	case row.After == dump.NoLine:
		replayEvents, _ := t.explainWithReplay(id, match, row)
		if verb, replacement, found := indexed.findReplacement(index); found {
			t.events = append(append(t.events, t.newEvent(id, verb, match, replacement)), replayEvents...)
			return replacement.After
		}
		t.events = append(append(t.events, t.newEvent(id, "removed it", match, row)), replayEvents...)
	default:
		replayEvents, _ := t.explainWithReplay(id, match, row)
		t.events = append(append(t.events, t.newEvent(id, describeChange(match, row), match, row)), replayEvents...)
	}
	return row.After
}

// newEvent returns the event in which step id applies verb to row, with the line's new text.
func (t *instrHistory) newEvent(id pipeline.StepID, verb string, match *dump.Match, row diff.Row[dump.LineID]) historyEvent {
	text := pipeline.LinkText{Sentence: fmt.Sprintf("step %d: %s %s", id, t.DescribeCandidatePasses(id), verb)}
	if row.After != dump.NoLine && (row.Edited || row.Change != diff.MovedIn) {
		text.Details = []string{strings.Clone(strings.TrimSpace(match.After.Text(row.After)))}
	}
	link := pipeline.Link{Step: id, Depth: 1, Row: &row}
	return historyEvent{link, func() pipeline.LinkText { return text }}
}

// describeChange returns a verb phrase for the change to a line that both dumps have, or "" if there is none.
func describeChange(match *dump.Match, row diff.Row[dump.LineID]) string {
	var verbs []string
	if before, after := match.Before.Opcode(row.Before), match.After.Opcode(row.After); before != after {
		verbs = append(verbs, "changed it from "+before)
	} else if row.Edited {
		verbs = append(verbs, "changed it")
	}
	if block := match.After.Lines[row.After].Block; row.Change == diff.MovedIn && row.Kind == mir.InstrLine {
		verbs = append(verbs, "moved it to a new position in "+match.After.BlockName(int(block)))
	} else if row.Change == diff.MovedIn {
		verbs = append(verbs, "moved it")
	}
	return strings.Join(verbs, " and ")
}

// abbreviateLine returns the result and opcode of an instruction, and the full text of any other line.
func abbreviateLine(l *dump.Listing, line dump.LineID) string {
	if l.Lines[line].Kind != mir.InstrLine {
		return strings.TrimSuffix(l.Text(line), ":")
	}
	for result := range l.Results(line) {
		return result + " = " + l.Opcode(line)
	}
	return l.Opcode(line)
}

// An indexedMatch is a match with the row of each line.
type indexedMatch struct {
	*dump.Match
	// rowBefore and rowAfter hold an index of Rows for each line of Before and of After.
	rowBefore, rowAfter []int32
	// getTarget returns the description of the target of the later dump.
	getTarget func() *target.Target
}

// findReplacement returns the row of the instruction that replaces the removed one in the row at index, and a verb phrase
// for that. Of several, it prefers the access that a spill was lowered to, and then the last, which usually has the result.
func (m *indexedMatch) findReplacement(index int) (verb string, replacement diff.Row[dump.LineID], found bool) {
	if !m.HasIdentities() {
		replacement, found = findLowering(m.Match, index, m.getTarget)
		return "lowered it", replacement, found
	}
	removed, bestScore := m.Rows[index].Before, 0
	lines := m.ListReplacements(removed)
	for _, line := range lines {
		if score := scoreLowering(m.Match, removed, line, m.getTarget); score > bestScore || bestScore == 0 {
			replacement, bestScore = m.Rows[m.rowAfter[line]], score
		}
	}
	switch {
	case bestScore > 0:
		verb = "lowered it"
	case len(lines) > 1:
		verb = fmt.Sprintf("replaced it by %d instructions, the last of which is", len(lines))
	default:
		verb = "replaced it by"
	}
	return verb, replacement, len(lines) > 0
}

// detectTargetLazily returns a function that returns the description of the target of l. Only physical registers need that.
func (d *Dumps) detectTargetLazily(l *dump.Listing) func() *target.Target {
	return sync.OnceValue(func() *target.Target {
		_, description := loader.DetectTarget(l, d.targets)
		return description
	})
}

func (d *Dumps) indexMatch(match *dump.Match) *indexedMatch {
	m := &indexedMatch{Match: match, rowBefore: make([]int32, len(match.Before.Lines)), rowAfter: make([]int32, len(match.After.Lines))}
	m.getTarget = d.detectTargetLazily(match.After)
	for n, row := range match.Rows {
		if row.Change != diff.MovedOut && row.Before != dump.NoLine {
			m.rowBefore[row.Before] = int32(n)
		}
		if row.Change != diff.MovedOut && row.After != dump.NoLine {
			m.rowAfter[row.After] = int32(n)
		}
	}
	return m
}
