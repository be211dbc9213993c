package mir

import (
	"io"

	"mirstep/mir/adt"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A LinePrinter supplies the text of a view: a read-only Function that represents text in another syntax, such as a
// compiler's dump. Each line of that text has an InstrID, and an instruction has only its registers as operands.
// Every register of a view is a named virtual register, so that physical registers and IR values have use lists too.
type LinePrinter interface {
	// WriteTo writes the whole text.
	io.WriterTo
	// Line returns line i with its tokens.
	Line(i InstrID) Line
	// LineText returns line i.
	LineText(i InstrID) string
	// BlockName returns the name by which the text refers to b.
	BlockName(b BlockID) string
	// IsIR reports whether the text is LLVM IR.
	IsIR() bool
}

// LinePrinter returns the printer of a view, or nil for any other function.
func (f *Function) LinePrinter() LinePrinter { return f.linePrinter }

// A ViewBuilder builds a view line by line. It bypasses the journal, so it must finish before the function is shared.
type ViewBuilder struct{ *Function }

// NewViewBuilder starts a view of lineCount lines, with the blocks of layout. All block IDs are below blockLimit,
// which lets two views share one set of IDs.
func NewViewBuilder(name string, t *target.Target, printer LinePrinter, layout []BlockID, blockLimit, lineCount int) ViewBuilder {
	f := &Function{Name: name, Target: t,
		sharedInput: &sharedInput{source: &source.Buffer{Name: name}, stringTable: []string{""}, interned: map[string]StringID{}, linePrinter: printer},
		tables: tables{layout: layout, blocks: make([]Block, blockLimit),
			instrs: make([]instr, 1, lineCount+1), positions: make([]uint64, 1, lineCount+1),
			operands: make([]Operand, 1, 4*lineCount+1), links: make([]useLink, 1, 4*lineCount+1)}}
	new(Function).transferArenas(f)
	for b := range f.blocks {
		f.blocks[b].isErased = true
	}
	for n, b := range layout {
		f.blocks[b].Number, f.blocks[b].isErased = BlockNumber(n), false
		if n+1 < len(layout) {
			f.blocks[b].next = layout[n+1]
		}
	}
	return ViewBuilder{f}
}

// Intern returns the ID of text. Equal strings have equal IDs.
func (v ViewBuilder) Intern(text string) StringID { return v.intern(text) }

// SetBlockLabel sets the text that follows the name in b's label.
func (v ViewBuilder) SetBlockLabel(b BlockID, label string) { v.blocks[b].Label = v.intern(label) }

// AddSuccessor adds an edge of unknown probability.
func (v ViewBuilder) AddSuccessor(from, to BlockID) {
	v.blocks[from].Succs = append(v.blocks[from].Succs, Edge{to, ProbabilityUnknown})
	v.blocks[to].Preds = append(v.blocks[to].Preds, from)
}

// SetSuccProbability sets the probability of the nth edge that leaves b.
func (v ViewBuilder) SetSuccProbability(b BlockID, n int, p BranchProbability) {
	v.blocks[b].Succs[n].Probability = p
}

// ReserveRegs adds unnamed registers until there are count.
func (v ViewBuilder) ReserveRegs(count int) { v.regs = adt.Extend(v.regs, count) }

// AddReg returns a register with the given name, sigil included: preferred if that is reserved and unnamed, else a new one.
func (v ViewBuilder) AddReg(name string, preferred target.Reg) target.Reg {
	r := preferred
	if r == target.NoReg || v.regs[r.Index()].name != 0 {
		r = target.VirtualReg(len(v.regs))
		v.ReserveRegs(len(v.regs) + 1)
	}
	v.regs[r.Index()].name = v.addString(name)
	return r
}

// SetRegInfo sets the class, bank and type of r.
func (v ViewBuilder) SetRegInfo(r target.Reg, info RegInfo) { v.setRegInfo(r.Index(), info) }

// AppendInstr adds the next line as the last instruction of b.
func (v ViewBuilder) AppendInstr(b BlockID, opcode target.Opcode, operands []Operand) {
	v.insertInstr(&instr{block: b, opcode: opcode}, operands)
}

// SkipLine uses up the ID of a line that is not an instruction.
func (v ViewBuilder) SkipLine() {
	v.instrs, v.positions = append(v.instrs, instr{}), append(v.positions, 0)
}
