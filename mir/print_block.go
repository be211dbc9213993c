package mir

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"

	"mirstep/mir/target"
)

// printBlockHeader appends the label, successors and live-ins of block n of the layout.
func (p *printer) printBlockHeader(buf []byte, n int) []byte {
	f, b := p.f, p.f.Layout()[n]
	if n > 0 {
		buf = append(buf, "  \n"...)
	}
	buf = p.printLabel(append(buf, "  "...), b)
	labelEnd := len(buf)
	if shouldPrintSuccessors(f, n) {
		buf = p.printSuccessors(append(buf, "\n    "...), b)
	}
	if len(f.blocks[b].LiveIns) > 0 {
		buf = p.printLiveIns(append(buf, "\n    "...), b)
	}
	if len(buf) > labelEnd && f.FirstInstr(b) != NoInstr {
		buf = append(buf, "\n  "...)
	}
	return append(buf, '\n')
}

func (p *printer) printBodyLine(buf []byte, i InstrID) []byte {
	inside, nextInside := p.f.instrs[i].Flags&BundledPred != 0, p.f.instrs[p.f.NextInstr(i)].Flags&BundledPred != 0
	buf = append(buf, "    "...)
	if inside {
		buf = append(buf, "  "...)
	}
	buf = p.printInstr(buf, i)
	if !inside && nextInside {
		buf = append(buf, " {"...)
	} else if inside && !nextInside {
		buf = append(buf, "\n    }"...)
	}
	return append(buf, '\n')
}

// shouldPrintSuccessors reports whether block n of the layout needs a successors line. An empty one states that the block does
// not fall through.
func shouldPrintSuccessors(f *Function, n int) bool {
	block := &f.blocks[f.Layout()[n]]
	if f.Opcode(f.LastNonDebugInstr(f.Layout()[n]))&target.UnknownBit != 0 || !f.Target.HasTables() && block.hasSuccessorsLine {
		return block.hasSuccessorsLine
	}
	return len(block.Succs) > 0 || len(guessSuccessors(f, n)) > 0
}

func (p *printer) printLabel(buf []byte, b BlockID) []byte {
	buf = p.endToken(TokenBlock, p.f.AppendBlockName(buf, b))
	return p.appendToken(p.appendToken(buf, TokenComment, p.f.BlockLabel(b)), TokenPunctuation, ":")
}

func (p *printer) printSuccessors(buf []byte, b BlockID) []byte {
	buf = p.appendToken(buf, TokenKeyword, "successors:")
	block := &p.f.blocks[b]
	for n, edge := range block.Succs {
		if n > 0 {
			buf = append(buf, ',')
		}
		buf, p.operandIndex = p.appendToken(buf, TokenPunctuation, " "), n
		buf = p.endToken(TokenBlock, p.f.AppendBlockName(append(buf, '%'), edge.To))
		if probability := block.SuccProbability(n); probability == ProbabilityOne {
			buf = append(buf, "(0x80000000)"...)
		} else {
			buf = append(hex.AppendEncode(append(buf, "(0x"...), binary.BigEndian.AppendUint32(make([]byte, 0, 4), uint32(probability))), ')')
		}
		p.endToken(TokenComment, buf)
		p.operandIndex = -1
	}
	return buf
}

func (p *printer) printLiveIns(buf []byte, b BlockID) []byte {
	buf = p.appendToken(buf, TokenKeyword, "liveins:")
	separator := " "
	for n, live := range p.f.blocks[b].LiveIns {
		buf = p.appendToken(buf, TokenPunctuation, separator)
		p.operandIndex, p.reg, separator = n, live.Reg, ", "
		buf = p.f.AppendRegName(buf, live.Reg)
		if live.LaneMask != AllLanes {
			buf = fmt.Appendf(buf, ":0x%016X", live.LaneMask)
		}
		p.endToken(TokenRegister, buf)
		p.operandIndex, p.reg = -1, target.NoReg
	}
	return buf
}
