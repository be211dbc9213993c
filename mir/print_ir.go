package mir

import (
	"io"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/target"
)

// A SlotTracker holds the numbers that LLVM prints for the unnamed values and blocks of one state (ModuleSlotTracker). The UI
// shows the input's numbers instead.
type SlotTracker struct {
	f              *Function
	values, blocks []int32
}

// NewSlotTracker numbers the unnamed values and blocks of the current state.
func (ir IRFunction) NewSlotTracker() *SlotTracker {
	s, next := &SlotTracker{ir.f, make([]int32, len(ir.f.regs)), make([]int32, len(ir.f.blocks))}, int32(0)
	number := func(r target.Reg) {
		if r != target.NoReg && ir.f.regs[r.Index()].name == 0 {
			s.values[r.Index()], next = next, next+1
		}
	}
	for index := range ir.f.ir.argumentCount {
		number(target.VirtualReg(index))
	}
	for _, b := range ir.f.Layout() {
		if ir.f.isUnnamedBlock(b) {
			s.blocks[b], next = next, next+1
		}
		for i := range ir.f.Instrs(b) {
			number(ir.f.Result(i))
		}
	}
	return s
}

func (f *Function) isUnnamedBlock(b BlockID) bool {
	return isDigit(f.stringTable[f.blocks[b].Label][0])
}

// Append appends the value or block o as LLVM prints it.
func (s *SlotTracker) Append(buf []byte, o Operand) []byte {
	switch {
	case o.IsReg() && s.f.regs[o.Reg().Index()].name == 0:
		return format.AppendInt32(append(buf, '%'), s.values[o.Reg().Index()])
	case o.Kind == KindBlock && s.f.isUnnamedBlock(o.Block()):
		return format.AppendInt32(append(buf, '%'), s.blocks[o.Block()])
	}
	return s.f.appendIROperand(buf, o)
}

// OperandText returns o with the name or number that it has in the input.
func (ir IRFunction) OperandText(o Operand) string {
	if o.Kind == KindText {
		return ir.f.stringTable[o.Text()]
	}
	return string(ir.f.appendIROperand(make([]byte, 0, 32), o))
}

func (f *Function) appendIROperand(buf []byte, o Operand) []byte {
	switch o.Kind {
	case KindReg:
		return f.AppendRegName(buf, o.Reg())
	case KindBlock:
		return f.AppendBlockName(append(buf, '%'), o.Block())
	}
	return append(buf, f.stringTable[o.Text()]...)
}

// writeIR writes the definition of f, up to and including its closing brace.
func writeIR(f *Function, out io.Writer, buf []byte) (int64, error) {
	p := printer{f: f, out: out, slots: f.IR().NewSlotTracker()}
	for n, text := range strings.Split(f.ir.header, OperandPlaceholder) {
		buf = append(buf, text...)
		if n < f.ir.argumentCount {
			buf = p.slots.Append(buf, Use(target.VirtualReg(n)))
		}
	}
	for n, b := range f.Layout() {
		buf = append(buf, '\n')
		if n > 0 || !f.isUnnamedBlock(b) {
			buf = append(append(buf, p.slots.Append(make([]byte, 0, 32), BlockOperand(b))[1:]...), ":\n"...)
		}
		for i := range f.Instrs(b) {
			buf = p.flushIfFull(append(p.printIRInstr(append(buf, "  "...), i), '\n'))
		}
	}
	p.flush(append(buf, '}'))
	return p.written, p.err
}

func (p *printer) printIRInstr(buf []byte, i InstrID) []byte {
	f, operands, n := p.f, p.f.Operands(i), 0
	if f.Result(i) != target.NoReg {
		buf, n = p.appendToken(p.printIROperand(buf, operands, 0), TokenPunctuation, " = "), 1
	}
	template := f.IR().Template(i)
	if p.slots == nil {
		template = strings.ReplaceAll(template, "\n    ", " ")
	}
	if p.recordsTokens {
		opcode := f.OpcodeName(f.Opcode(i))
		prefix, rest, _ := strings.Cut(template, opcode)
		buf, template = p.appendToken(p.appendToken(buf, TokenKeyword, prefix), TokenOpcode, opcode), rest
	}
	marker := OperandPlaceholder[0]
	if f.Opcode(i) == target.PHI {
		marker = phiPlaceholder[0]
	}
	for n < len(operands) {
		at := strings.IndexByte(template, marker)
		if at < 0 {
			break
		}
		buf, template = p.appendToken(buf, TokenClass, template[:at]), template[at+1:]
		if marker == OperandPlaceholder[0] {
			buf, n = p.printIROperand(buf, operands, n), n+1
			continue
		}
		for opening := "[ "; n+1 < len(operands); n, opening = n+2, ", [ " {
			buf = p.printIROperand(p.appendToken(buf, TokenPunctuation, opening), operands, n)
			buf = p.printIROperand(p.appendToken(buf, TokenPunctuation, ", "), operands, n+1)
			buf = p.appendToken(buf, TokenPunctuation, " ]")
		}
	}
	return p.appendToken(buf, TokenComment, template)
}

func (p *printer) printIROperand(buf []byte, operands []Operand, n int) []byte {
	o := operands[n]
	if p.slots != nil {
		return p.slots.Append(buf, o)
	}
	p.operandIndex, p.reg = n, o.Reg()
	buf = p.endToken([...]TokenKind{KindReg: TokenRegister, KindBlock: TokenBlock, KindText: TokenNumber}[o.Kind], p.f.appendIROperand(buf, o))
	p.operandIndex, p.reg = -1, target.NoReg
	return buf
}
