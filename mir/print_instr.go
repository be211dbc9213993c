package mir

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/target"
)

func (p *printer) printInstr(buf []byte, i InstrID) []byte {
	f := p.f
	if f.ir != nil {
		return p.printIRInstr(buf, i)
	}
	in, operands := &f.instrs[i], f.Operands(i)
	if p.recordsTokens {
		p.tokens, buf = slices.Grow(p.tokens, 2*len(operands)+8), slices.Grow(buf, 10*len(operands)+64)
	}
	p.currentInstr, p.desc, p.printedTypes = i, f.Desc(i), 0
	p.printsExplicitTypes = in.opcode&target.UnknownBit != 0 && strings.HasPrefix(f.OpcodeName(in.opcode), "G_")
	n := 0
	for ; n < len(operands) && operands[n].Flags&(IsDef|Implicit) == IsDef; n++ {
		if n > 0 {
			buf = p.appendToken(buf, TokenPunctuation, ", ")
		}
		p.operandIndex = n
		buf, p.operandIndex = p.printRegister(buf, operands[n], true), -1
	}
	if n > 0 {
		buf = p.appendToken(buf, TokenPunctuation, " = ")
	}
	for flags := uint32(in.Flags &^ BundledPred); flags != 0; flags &= flags - 1 {
		buf = p.endToken(TokenKeyword, append(append(buf, instrFlagNames[bits.TrailingZeros32(flags)]...), ' '))
	}
	if p.desc.Name != "" && !f.dialect.hasRenamedOpcodes {
		buf = p.desc.AppendName(buf)
	} else {
		buf = append(buf, f.OpcodeName(in.opcode)...)
	}
	p.endToken(TokenOpcode, buf)
	hasSources := n < len(operands)
	if hasSources {
		buf = append(buf, ' ')
	}
	if hasSources && operands[n].Is(isOmitted) {
		n++
	}
	for n < len(operands) {
		p.endToken(TokenPunctuation, buf)
		p.operandIndex = n
		if operands[n].IsReg() {
			buf = p.printRegister(buf, operands[n], false)
		} else {
			buf = p.printNonRegister(buf, operands[n])
		}
		p.operandIndex, n = -1, n+1
		if n < len(operands) {
			buf = append(buf, ", "...)
		}
	}
	if in.Annotations|in.DebugLoc|in.MemOperands != 0 {
		return p.printAttrs(buf, &in.Attrs, hasSources)
	}
	return buf
}

func (p *printer) printAttrs(buf []byte, attrs *Attrs, hasSources bool) []byte {
	texts := p.f.stringTable
	if attrs.Annotations != 0 {
		if hasSources {
			buf = append(buf, ',')
		}
		buf = p.endToken(TokenComment, append(append(buf, ' '), texts[attrs.Annotations]...))
	}
	if attrs.DebugLoc != 0 {
		if hasSources || attrs.Annotations != 0 {
			buf = append(buf, ',')
		}
		buf = p.endToken(TokenComment, append(append(buf, " debug-location "...), texts[attrs.DebugLoc]...))
	}
	if attrs.MemOperands != 0 {
		buf = p.endToken(TokenComment, append(append(buf, " :: "...), texts[attrs.MemOperands]...))
	}
	return buf
}

// printRegister appends the register operand o. leading is set if it precedes the opcode.
func (p *printer) printRegister(buf []byte, o Operand, leading bool) []byte {
	if o.Flags != 0 && (o.Flags != IsDef || !leading) {
		buf = p.printRegFlags(buf, o.Flags, leading)
	}
	f, r := p.f, o.Reg()
	p.reg, buf = r, f.AppendRegName(buf, r)
	if o.SubReg() != target.NoSubReg {
		buf = append(append(buf, '.'), f.SubRegName(o.SubReg())...)
	}
	p.endToken(TokenRegister, buf)
	if r.IsVirtual() && (leading || f.VRegDef(r) == NoInstr) {
		buf = p.appendToken(append(buf, ':'), TokenClass, f.RegClassOrBankName(r))
	}
	if o.tiedDefPlusOne() != 0 {
		buf = p.appendToken(format.AppendInt32(append(buf, "(tied-def "...), o.tiedDefPlusOne()-1), TokenKeyword, ")")
	}
	if r.IsVirtual() && f.RegTypeID(r) != 0 && p.shouldPrintType(o) {
		buf = p.appendToken(append(append(buf, '('), f.stringTable[f.RegTypeID(r)]...), TokenClass, ")")
	}
	p.reg = target.NoReg
	if o.commentNumber() != 0 {
		buf = p.appendToken(append(buf, ' '), TokenComment, f.regComments[o.commentNumber()-1])
	}
	return buf
}

// regFlagKeywords holds the keywords of keywordFlags from the lowest bit up, which is also llc's order.
var regFlagKeywords = [...]string{"internal ", "dead ", "killed ", "undef ", "early-clobber ", "renamable "}

const keywordFlags = Internal | Dead | Killed | Undef | EarlyClobber | Renamable

func (p *printer) printRegFlags(buf []byte, flags RegFlags, leading bool) []byte {
	switch role := flags & (Implicit | IsDef); {
	case role == Implicit|IsDef:
		buf = p.appendToken(buf, TokenKeyword, "implicit-def ")
	case role == Implicit:
		buf = p.appendToken(buf, TokenKeyword, "implicit ")
	case role == IsDef && !leading:
		buf = p.appendToken(buf, TokenKeyword, "def ")
	}
	for words := uint16(flags & keywordFlags / Internal); words != 0; words &= words - 1 {
		buf = p.appendToken(buf, TokenKeyword, regFlagKeywords[bits.TrailingZeros16(words)])
	}
	return buf
}

// shouldPrintType reports whether to print the type of o. Of the operands with one generic type index, only the first has it
// printed (MachineInstr::getTypeToPrint).
func (p *printer) shouldPrintType(o Operand) bool {
	if p.printsExplicitTypes {
		return o.Is(hasExplicitType)
	}
	bit := p.desc.GenericTypeBit(p.operandIndex)
	first := p.printedTypes&bit == 0
	p.printedTypes |= bit
	return first
}

// printNonRegister appends any operand but a register.
func (p *printer) printNonRegister(buf []byte, o Operand) []byte {
	switch f := p.f; o.Kind {
	case KindImm:
		if o.Is(isSymbolic) {
			return p.appendToken(buf, TokenKeyword, f.stringTable[o.aux])
		}
		if uint64(o.Imm()) < 10 {
			buf = append(buf, '0'+byte(o.Imm()))
		} else if small := int32(o.Imm()); int64(small) == o.Imm() {
			buf = format.AppendInt32(buf, small)
		} else {
			buf = strconv.AppendInt(buf, o.Imm(), 10)
		}
		p.endToken(TokenNumber, buf)
		if o.aux != 0 {
			buf = p.endToken(TokenComment, append(append(buf, ' '), f.stringTable[o.aux]...))
		} else if f.Opcode(p.currentInstr).IsInlineAsm() && f.Target.HasTables() {
			if comment := formatInlineAsmComment(f, p.currentInstr, p.operandIndex); comment != "" {
				buf = p.endToken(TokenComment, format.Append(buf, " /* ", comment, " */"))
			}
		}
		return buf
	case KindBlock:
		if o.aux != 0 {
			buf = p.endToken(TokenKeyword, append(append(buf, f.stringTable[o.aux]...), ' '))
		}
		return p.endToken(TokenBlock, f.AppendBlockName(append(buf, '%'), o.Block()))
	case KindSubReg:
		return p.endToken(TokenSymbol, append(append(buf, "%subreg."...), f.SubRegName(o.SubReg())...))
	default:
		return p.appendToken(buf, TokenSymbol, f.stringTable[o.Text()])
	}
}
