package dump

import (
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
)

// A viewBuilder builds the function that represents one dump.
type viewBuilder struct {
	mir.ViewBuilder
	view *listingView
	// classes caches Target.FindRegClass, which is a linear search.
	classes map[string]target.RegClass
}

// newViewBuilder starts a function whose blocks have the IDs in layout, all below blockLimit.
func newViewBuilder(name string, l *Listing, t *target.Target, detail diff.Detail, layout []mir.BlockID, blockLimit int) *viewBuilder {
	view := &listingView{listing: l, detail: detail, regsByName: map[string]target.Reg{},
		blocksByName: make(map[string]mir.BlockID, len(layout)), blockIndices: make([]int, blockLimit)}
	for n, b := range layout {
		view.blocksByName[l.BlockName(n)], view.blockIndices[b] = b, n
	}
	return &viewBuilder{mir.NewViewBuilder(name, t, view, layout, blockLimit, len(l.Lines)), view, map[string]target.RegClass{}}
}

// EmptyFunction returns a function without blocks, which represents an empty dump.
func EmptyFunction(name string) *mir.Function {
	return newViewBuilder(name, Parse(""), target.Generic(), diff.HideNoise, nil, 1).Function
}

// addLines adds all lines of the dump. findCounterpart returns the ID that a register should get, or NoReg.
func (b *viewBuilder) addLines(findCounterpart func(name string) target.Reg) {
	l := b.view.listing
	var operands []mir.Operand
	for n, line := range l.Lines {
		id, block := LineID(n), mir.NoBlock
		if line.Block >= 0 {
			block = b.Layout()[line.Block]
		}
		if line.Kind == mir.LabelLine {
			b.SetBlockLabel(block, strings.TrimSuffix(strings.TrimPrefix(l.Text(id), l.BlockName(int(line.Block))), ":"))
		}
		var opcode target.Opcode
		reg := target.NoReg
		operands = operands[:0]
		for token := range l.Tokens(id) {
			switch token.Kind {
			case Opcode:
				opcode = target.Opcode(target.UnknownBit | b.Intern(token.Text))
			case Result:
				reg = b.getOrAddReg(token.Text, findCounterpart)
				operands = append(operands, mir.Def(reg))
			case Register:
				reg = b.getOrAddReg(token.Text, findCounterpart)
				operands = append(operands, mir.Use(reg))
			case Class:
				b.setClassOrBank(reg, token.Text[1:])
			case Type:
				info := b.RegInfo(reg)
				info.Type = b.Intern(strings.Trim(token.Text, "()"))
				b.SetRegInfo(reg, info)
			case BlockRef:
				if line.Kind == mir.SuccessorsLine || l.Syntax == IR && line.Kind != mir.LabelLine && l.Opcode(id) != "phi" {
					b.addEdge(block, b.view.findBlock(token.Text))
				}
			case Number:
				if succCount := len(b.Block(block).Succs); line.Kind == mir.SuccessorsLine && succCount > 0 {
					weight, _ := strconv.ParseUint(token.Text, 0, 32) // 0 if the token is not a number
					b.SetSuccProbability(block, succCount-1, mir.BranchProbability(weight))
				}
			}
		}
		if line.Kind == mir.InstrLine {
			b.AppendInstr(block, opcode, operands)
		} else {
			b.SkipLine()
		}
	}
}

// addEdge adds an edge unless a block is missing or the edge exists: the cases of a switch can share a successor.
func (b *viewBuilder) addEdge(from, to mir.BlockID) {
	if preds := b.Block(to).Preds; from != mir.NoBlock && to != mir.NoBlock && (len(preds) == 0 || preds[len(preds)-1] != from) {
		b.AddSuccessor(from, to)
	}
}

func (b *viewBuilder) getOrAddReg(name string, findCounterpart func(string) target.Reg) target.Reg {
	reg, found := b.view.regsByName[name]
	if found {
		return reg
	}
	reg = b.AddReg(name, findCounterpart(name))
	b.view.regsByName[name] = reg
	if name[0] == '$' {
		if physical, found := b.Target.FindPhysReg(name[1:]); found {
			b.SetRegInfo(reg, mir.RegInfo{Class: b.RegClass(physical)})
		}
	}
	return reg
}

// setClassOrBank keeps the first class or bank that the dump gives reg. A class that the target lacks counts as a bank.
func (b *viewBuilder) setClassOrBank(reg target.Reg, name string) {
	info := b.RegInfo(reg)
	if info.Class != target.NoRegClass || info.Bank != 0 || name == "_" {
		return
	}
	class, isCached := b.classes[name]
	if !isCached {
		class, _ = b.Target.FindRegClass(name)
		b.classes[name] = class
	}
	info.Class = class
	if class == target.NoRegClass {
		info.Bank = b.Intern(name)
	}
	b.SetRegInfo(reg, info)
}

// MatchesTarget reports whether l is machine code of t, judging by its first opcodes, physical registers and classes.
func MatchesTarget(t *target.Target, l *Listing) bool {
	const sampleSize = 100
	knownCount, unknownCount := 0, 0
	for id := LineID(0); int(id) < len(l.Lines) && knownCount+unknownCount < sampleSize && 4*unknownCount < sampleSize && l.Syntax == Machine; id++ {
		for token := range l.Tokens(id) {
			var found bool
			switch name := token.Text[min(1, len(token.Text)):]; {
			case token.Kind == Opcode:
				var opcode target.Opcode
				opcode, found = t.FindOpcode(token.Text)
				if found && opcode.IsGeneric() {
					continue
				}
			case (token.Kind == Register || token.Kind == Result) && token.Text[0] == '$':
				_, found = t.FindPhysReg(name)
			case token.Kind == Class && name != "_" && !t.HasRegBank(name):
				_, found = t.FindRegClass(name)
			default:
				continue
			}
			if found {
				knownCount++
			} else {
				unknownCount++
			}
		}
	}
	// Another version of LLVM has a few other names, and another target shares a few.
	return knownCount > 3*unknownCount
}
