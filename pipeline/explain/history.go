package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// RegHistory lists each step that created, changed, renamed or erased r, including under its earlier and later names.
func RegHistory(t *pipeline.Timeline, r target.Reg) *pipeline.Explanation {
	names := regNames{r: 0}
	names.addEarlierNames(t)
	actions := names.listActions(t)
	headline := t.FinalState.RegName(r) + " is in the input"
	if !t.Input().HasReg(r) {
		headline = t.FinalState.RegName(r) + " is created by a pass"
	}
	if len(actions) == 0 {
		headline += ", and no step changes it"
	}
	return pipeline.NewStepList(headline, slices.Sorted(maps.Keys(actions)), func(_ int, id pipeline.StepID) pipeline.LinkText {
		return describeActions(t, id, actions[id])
	})
}

func describeActions(t *pipeline.Timeline, id pipeline.StepID, actions []string) pipeline.LinkText {
	text := pipeline.LinkText{Sentence: fmt.Sprintf("step %d: %s", id, t.Summary(id))}
	if len(actions) > 0 {
		text.Details = []string{strings.Join(actions, ", ")}
	}
	return text
}

// regNames maps each register that holds one value to the step from which it does.
type regNames map[target.Reg]pipeline.StepID

func (names regNames) has(r target.Reg, at pipeline.StepID) bool {
	from, found := names[r]
	return found && from <= at
}

// addEarlierNames adds the registers that t replaces by one of names.
func (names regNames) addEarlierNames(t *pipeline.Timeline) {
	var events []mir.Event
	for _, event := range t.Events(0, t.Last(), mir.RegReplaced) {
		events = append(events, event)
	}
	for _, e := range slices.Backward(events) {
		if names.has(e.Replacement, 0) {
			names[e.Reg] = 0
		}
	}
}

// listActions returns the steps of t that concern the value, each with what it does to its registers. It adds the later names.
func (names regNames) listActions(t *pipeline.Timeline) map[pipeline.StepID][]string {
	final, has := t.FinalState, names.has
	var events []mir.Event
	var at []pipeline.StepID
	for id, event := range t.Events(0, t.Last(), mir.RegCreated|mir.RegReplaced|mir.RegClassChanged) {
		events, at = append(events, event), append(at, id)
	}
	for n, e := range events {
		if e.Kind == mir.RegReplaced && has(e.Reg, at[n]) && !has(e.Replacement, at[n]) {
			names[e.Replacement] = at[n]
		}
	}
	actions := map[pipeline.StepID][]string{}
	for n, e := range events {
		switch {
		case !has(e.Reg, at[n]):
		case e.Kind == mir.RegCreated:
			actions[at[n]] = append(actions[at[n]], "created "+final.RegName(e.Reg))
		case e.Kind == mir.RegClassChanged:
			actions[at[n]] = append(actions[at[n]], "put "+final.RegName(e.Reg)+" in "+final.FormatRegClassOrBank(e.Info))
		case e.Kind == mir.RegReplaced:
			actions[at[n]] = append(actions[at[n]], "renamed "+final.RegName(e.Reg)+" to "+final.RegName(e.Replacement))
		}
	}
	for id, e := range t.Events(0, t.Last(), mir.InstrErased) {
		if result := final.Result(e.Instr); has(result, id) && t.Step(id).Instr != e.Instr {
			actions[id] = append(actions[id], "erased the definition of "+final.RegName(result))
		}
	}
	for id := pipeline.StepID(1); id <= t.Last(); id++ {
		if has(t.Step(id).Reg, id) && actions[id] == nil {
			actions[id] = []string{}
		}
	}
	// A traced step has one subject, however many instructions it edits.
	for id := pipeline.StepID(1); id <= t.Last() && t.Unit.IsTraced(); id++ {
		for _, i := range t.Changes(id-1, id).Instrs {
			if result := final.Result(i); result.IsVirtual() && has(result, id) && actions[id] == nil {
				actions[id] = []string{"edited the definition of " + final.RegName(result)}
			}
		}
	}
	return actions
}
