package traced_test

import (
	"regexp"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline/tracer"
)

var dumpPattern = regexp.MustCompile(`(?ms)^# Machine code for function ([^\n]*?): .*?^# End machine code for function [^\n]*\n`)

// synthesizeTraces returns a trace for each two consecutive and different dumps of a function in the output of -print-changed.
// The first starts from a function without blocks.
func synthesizeTraces(log string) (traces []*tracer.PassTrace) {
	previous := map[string]string{}
	for _, match := range dumpPattern.FindAllStringSubmatch(log, -1) {
		name, after := match[1], match[0]
		before, found := previous[name]
		if !found {
			before = dump.MachineHeaderPrefix + name + ": IsSSA, TracksLiveness\n\n# End machine code for function " + name + ".\n"
		}
		if before != after {
			traces = append(traces, synthesizeTrace(name, before, after))
		}
		previous[name] = after
	}
	return traces
}

// synthesizeTrace returns edits that turn one dump into another, one per step. Blocks keep their identity by their label
// without the number, and instructions by their text or else their opcode.
func synthesizeTrace(name, before, after string) *tracer.PassTrace {
	trace := &tracer.PassTrace{Function: name, Pass: tracer.Pass{Argument: "synthesized"}, Before: before, After: after}
	old, current := dump.Parse(before), dump.Parse(after)
	blocks := synthesizeBlocks(trace, old, current)
	byText, byOpcode, isKept := map[string][]tracer.InstrID{}, map[string][]tracer.InstrID{}, map[tracer.InstrID]bool{}
	oldCount := tracer.InstrID(0)
	for id, line := range old.Lines {
		if line.Kind == mir.InstrLine {
			oldCount++
			text, opcode := old.Text(dump.LineID(id)), old.Opcode(dump.LineID(id))
			byText[text], byOpcode[opcode] = append(byText[text], oldCount), append(byOpcode[opcode], oldCount)
		}
	}
	take := func(index map[string][]tracer.InstrID, key string) tracer.InstrID {
		for len(index[key]) > 0 {
			id := index[key][0]
			index[key] = index[key][1:]
			if !isKept[id] {
				isKept[id] = true
				return id
			}
		}
		return 0
	}
	ids, lastID := make([]tracer.InstrID, len(current.Lines)), oldCount
	for id := range dump.LineID(len(ids)) {
		ids[id] = take(byText, current.Text(id))
	}
	for n, block := range current.Blocks {
		header, previous := "", tracer.InstrID(0)
		for id := block.Label; id < block.End; id++ {
			text := current.Text(id)
			if kind := current.Lines[id].Kind; kind != mir.InstrLine {
				if kind != mir.OtherLine {
					header += text + "\n"
				}
				continue
			}
			if ids[id] == 0 {
				ids[id] = take(byOpcode, current.Opcode(id))
			}
			edit := tracer.Edit{Kind: tracer.ChangeInstr, Instr: ids[id], Block: blocks[n], AfterInstr: previous,
				Text: strings.TrimSuffix(strings.TrimSpace(text), " {"), IsBundled: text[0] == ' '}
			if ids[id] == 0 {
				lastID++
				edit.Kind, edit.Instr = tracer.InsertInstr, lastID
			} else {
				addStep(trace, "", tracer.Edit{Kind: tracer.MoveInstr, Instr: ids[id], Block: blocks[n], AfterInstr: previous})
			}
			addStep(trace, "", edit)
			previous = edit.Instr
		}
		addStep(trace, "", tracer.Edit{Kind: tracer.ChangeBlock, Block: blocks[n], Text: header})
	}
	for id := tracer.InstrID(1); id <= oldCount; id++ {
		if !isKept[id] {
			addStep(trace, "", tracer.Edit{Kind: tracer.RemoveInstr, Instr: id})
		}
	}
	for _, b := range blocks[len(current.Blocks):] {
		addStep(trace, "", tracer.Edit{Kind: tracer.RemoveBlock, Block: b})
	}
	addStep(trace, "", tracer.Edit{Kind: tracer.ChangeFunctionHeader, Text: current.Header()})
	return trace
}

// synthesizeBlocks adds the edits that give the blocks of current their positions and numbers. It returns their IDs, followed
// by those of the blocks that only old has.
func synthesizeBlocks(trace *tracer.PassTrace, old, current *dump.Listing) (ids []tracer.BlockID) {
	getKey := func(l *dump.Listing, n int) string { return l.Text(l.Blocks[n].Label)[len(l.BlockName(n)):] }
	byKey, isKept := map[string][]tracer.BlockID{}, map[tracer.BlockID]bool{}
	for n := range old.Blocks {
		byKey[getKey(old, n)] = append(byKey[getKey(old, n)], tracer.BlockID(n+1))
	}
	var numbers []tracer.BlockNumber
	previous := tracer.BlockID(0)
	for n := range current.Blocks {
		number, _ := strconv.Atoi(strings.TrimPrefix(current.BlockName(n), "bb.")) // llc prints a number
		edit, key := tracer.Edit{Kind: tracer.InsertBlock, Block: tracer.BlockID(len(old.Blocks) + n + 1), AfterBlock: previous}, getKey(current, n)
		if len(byKey[key]) > 0 {
			edit.Kind, edit.Block, byKey[key] = tracer.MoveBlock, byKey[key][0], byKey[key][1:]
		}
		edit.Numbers = []tracer.BlockNumber{{Block: edit.Block, Number: int32(number)}}
		addStep(trace, "", edit)
		ids, numbers, previous, isKept[edit.Block] = append(ids, edit.Block), append(numbers, edit.Numbers...), edit.Block, true
	}
	addStep(trace, "", tracer.Edit{Kind: tracer.RenumberBlocks, Numbers: numbers})
	for n := range old.Blocks {
		if !isKept[tracer.BlockID(n+1)] {
			ids = append(ids, tracer.BlockID(n+1))
		}
	}
	return ids
}

// addStep appends a step of edits without calls to trace.
func addStep(trace *tracer.PassTrace, name string, edits ...tracer.Edit) *tracer.Step {
	first := len(trace.Edits)
	for _, edit := range edits {
		edit.Call = tracer.NoCall
		trace.Edits = append(trace.Edits, edit)
	}
	trace.Steps = append(trace.Steps, tracer.Step{First: first, End: len(trace.Edits), Name: name, Call: tracer.NoCall})
	return &trace.Steps[len(trace.Steps)-1]
}
