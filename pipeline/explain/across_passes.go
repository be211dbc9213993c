package explain

// Following a register or a block through several traced passes, each of which has a timeline of its own.

import (
	"maps"
	"slices"

	"mirstep/mir"
	"mirstep/pipeline"
)

// A NamedTimeline is one run of a pass. A list of them is of one function, in the compiler's order.
type NamedTimeline struct {
	*pipeline.Timeline
	Title string
}

// A PassExplanation is the part of an answer that concerns one pass.
type PassExplanation struct {
	*pipeline.Explanation
	Pass NamedTimeline
}

// selectPassesWithReg splits passes at the first that has the virtual register name. selected is nil if there is none. It ends
// with register allocation, after which the numbers start again.
func selectPassesWithReg(passes []NamedTimeline, name string) (earlier, selected []NamedTimeline) {
	first := slices.IndexFunc(passes, func(t NamedTimeline) bool {
		_, exists := t.FinalState.FindVReg(name)
		return exists
	})
	if first < 0 {
		return nil, nil
	}
	end := first + 1
	for end < len(passes) && !passes[end-1].FinalState.HasProperty(mir.NoVRegs) {
		end++
	}
	return passes[:first], passes[first:end]
}

// RegHistoryAcrossPasses is RegHistory for the virtual register name through all passes. It returns nil if none has the register.
func RegHistoryAcrossPasses(passes []NamedTimeline, name string) *pipeline.Explanation {
	earlier, selected := selectPassesWithReg(passes, name)
	if selected == nil {
		return nil
	}
	first := selected[0]
	passes = passes[:len(earlier)+len(selected)]
	// Each timeline numbers its registers itself, so they cross from one to the next as text.
	texts := map[string]bool{name: true}
	follow := func(t NamedTimeline, extend func(regNames)) {
		names := regNames{}
		for text := range texts {
			if r, exists := t.FinalState.FindVReg(text); exists {
				names[r] = 0
			}
		}
		extend(names)
		for r := range names {
			texts[t.FinalState.RegName(r)] = true
		}
	}
	for _, t := range slices.Backward(passes) {
		follow(t, func(names regNames) { names.addEarlierNames(t.Timeline) })
	}
	var lines []pipeline.LinkText
	for _, t := range passes {
		follow(t, func(names regNames) {
			actions := names.listActions(t.Timeline)
			for _, id := range slices.Sorted(maps.Keys(actions)) {
				line := describeActions(t.Timeline, id, actions[id])
				line.Sentence = t.Title + ", " + line.Sentence
				lines = append(lines, line)
			}
		})
	}
	headline := name + " is created by " + first.Title
	if r, _ := first.FinalState.FindVReg(name); first.Input().HasReg(r) {
		headline = name + " is in the input of " + first.Title
	}
	if len(lines) == 0 {
		headline += noTracedStep
	}
	return pipeline.NewStepList(headline, make([]pipeline.StepID, len(lines)), func(n int, _ pipeline.StepID) pipeline.LinkText { return lines[n] })
}

const noTracedStep = ", and no traced step changes it"

// RegAcrossPasses is Reg for each pass with a step about the virtual register name. It returns nil if no pass has the register.
func RegAcrossPasses(passes []NamedTimeline, name string) (answer []PassExplanation) {
	_, selected := selectPassesWithReg(passes, name)
	for _, t := range selected {
		r, exists := t.FinalState.FindVReg(name)
		if !exists {
			continue
		}
		e := Reg(t.Timeline, r)
		if definition := t.FinalState.VRegDef(r); e.Links[0].Step == 0 && definition != mir.NoInstr {
			edit := LastEdit(t.Timeline, definition)
			e = pipeline.NewExplanation(edit.Links, func(n int) pipeline.LinkText {
				text := edit.Describe(n)
				if n == 0 {
					text.Sentence = "the definition of " + name + " was edited " + text.Sentence
				}
				return text
			})
		}
		answer = append(answer, PassExplanation{e, t})
	}
	return keepExplainedSteps(answer, name)
}

// BlockAcrossPasses is Block for each pass with a step about a block, which it follows through renumbering. name is that of the
// last pass that has it. It returns nil if there is none.
func BlockAcrossPasses(passes []NamedTimeline, name string) (answer []PassExplanation) {
	findBlock := func(state *mir.Function, name string) mir.BlockID {
		if index := slices.IndexFunc(state.Layout(), func(b mir.BlockID) bool { return "%"+state.BlockName(b) == name }); index >= 0 {
			return state.Layout()[index]
		}
		return mir.NoBlock
	}
	// Without the block in the result of any pass, the last pass that has it is the one that erases it.
	last, b := -1, mir.NoBlock
	for n, t := range passes {
		found := findBlock(t.FinalState, name)
		if erased := FindBlock(t.Timeline, name); found == mir.NoBlock && erased != mir.NoBlock && (!t.FinalState.HasBlock(erased) || last < 0) {
			found = erased
		}
		if found != mir.NoBlock {
			last, b = n, found
		}
	}
	if last < 0 {
		return nil
	}
	hasBlock := func(state *mir.Function, b mir.BlockID) bool { return int(b) < state.BlockLimit() && state.HasBlock(b) }
	blocks := make([]mir.BlockID, len(passes))
	blocks[last] = b
	for n := last; n > 0 && blocks[n] != mir.NoBlock && hasBlock(passes[n].Input(), blocks[n]); n-- {
		blocks[n-1] = findBlock(passes[n-1].FinalState, "%"+passes[n].Input().BlockName(blocks[n]))
	}
	for n := last; n+1 < len(passes) && blocks[n] != mir.NoBlock && hasBlock(passes[n].FinalState, blocks[n]); n++ {
		blocks[n+1] = findBlock(passes[n+1].Input(), "%"+passes[n].FinalState.BlockName(blocks[n]))
	}
	for n, t := range passes {
		if blocks[n] != mir.NoBlock {
			answer = append(answer, PassExplanation{Block(t.Timeline, blocks[n]), t})
		}
	}
	return keepExplainedSteps(answer, name[len("%"):])
}

// keepExplainedSteps removes the parts of answer that name no step. If that leaves none, it returns one sentence about subject.
func keepExplainedSteps(answer []PassExplanation, subject string) []PassExplanation {
	if answer == nil {
		return nil
	}
	first := answer[0].Pass
	answer = slices.DeleteFunc(answer, func(part PassExplanation) bool { return part.Links[0].Step == 0 })
	if len(answer) == 0 {
		return []PassExplanation{{pipeline.NewStatement(subject + " is in the input" + noTracedStep), first}}
	}
	return answer
}
