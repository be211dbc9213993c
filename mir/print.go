package mir

import (
	"io"
	"iter"
	"math"
	"sync"

	"mirstep/mir/parallel"
	"mirstep/mir/target"
)

// flushThreshold is the buffer size in bytes above which the printer writes to its output.
const flushThreshold = 1 << 16

var bufferPool = sync.Pool{New: func() any { return new([2 * flushThreshold]byte) }}

// WriteTo writes f as a MIR document (MIRPrinter), as LLVM IR if it is IR, or as its original text if it is a view.
func (f *Function) WriteTo(out io.Writer) (int64, error) {
	if f.linePrinter != nil {
		return f.linePrinter.WriteTo(out)
	}
	chunk := bufferPool.Get().(*[2 * flushThreshold]byte)
	defer bufferPool.Put(chunk)
	if f.ir != nil {
		return writeIR(f, out, chunk[:0])
	}
	p, buf := printer{f: f, out: out}, append(chunk[:0], "---\n"...)
	buf = p.printHeader(buf)
	buf = append(buf, "body:             |\n"...)
	if len(f.instrs) > parallelPrintThreshold {
		buf = p.printInParallel(buf, splitLines(f), (*printer).printLines)
	} else {
		buf = p.printLines(buf, lineRange{NewLineCursor(f), math.MaxInt})
	}
	p.flush(append(buf, "...\n"...))
	return p.written, p.err
}

// parallelPrintThreshold is the number of instructions or registers above which printing uses several cores.
const parallelPrintThreshold = 8 * parallel.ChunkSize

// A lineRange is lineCount lines, starting at a cursor.
type lineRange struct {
	LineCursor
	lineCount int
}

// splitLines yields the lines of f in ranges of parallel.ChunkSize.
func splitLines(f *Function) iter.Seq[lineRange] {
	return func(yield func(lineRange) bool) {
		for c := NewLineCursor(f); !c.Done(); {
			chunk := lineRange{LineCursor: c}
			for ; !c.Done() && chunk.lineCount < parallel.ChunkSize; chunk.lineCount++ {
				c.Advance()
			}
			if !yield(chunk) {
				return
			}
		}
	}
}

func (p *printer) printLines(buf []byte, r lineRange) []byte {
	for ; !r.Done() && r.lineCount > 0; r.lineCount-- {
		if r.Instr == NoInstr {
			buf = p.printBlockHeader(buf, r.layoutIndex)
		} else {
			buf = p.printBodyLine(buf, r.Instr)
		}
		buf = p.flushIfFull(buf)
		r.Advance()
	}
	return buf
}

// flushIfFull flushes buf if it exceeds flushThreshold.
func (p *printer) flushIfFull(buf []byte) []byte {
	if len(buf) > flushThreshold {
		return p.flush(buf)
	}
	return buf
}

// printInParallel flushes buf, and then prints parts on several cores, in order.
func (p *printer) printInParallel[Part any](buf []byte, parts iter.Seq[Part], print func(*printer, []byte, Part) []byte) []byte {
	buf = p.flush(buf)
	if p.err == nil {
		var n int64
		n, p.err = parallel.Write(p.out, parts, func(buf []byte, part Part) []byte { return print(&printer{f: p.f}, buf, part) })
		p.written += n
	}
	return buf
}

// flush writes buf to p.out and returns it emptied. It does nothing if p.out is nil.
func (p *printer) flush(buf []byte) []byte {
	if len(buf) == 0 || p.out == nil {
		return buf
	}
	if p.err == nil {
		var n int
		n, p.err = p.out.Write(buf)
		p.written += int64(n)
	}
	return buf[:0]
}

// A printer appends a function's text to a buffer, and optionally records its tokens.
type printer struct {
	f             *Function
	recordsTokens bool
	tokens        []Token
	operandIndex  int
	reg           target.Reg

	// The state of the current instruction.
	currentInstr InstrID
	desc         *target.InstrDesc
	printedTypes uint8
	// printsExplicitTypes is set for an unknown generic opcode, whose types are printed where the input had them.
	printsExplicitTypes bool

	out     io.Writer    // set only to print a whole function
	slots   *SlotTracker // set only to print a whole function of IR
	written int64
	err     error
}

// endToken records the text that was appended to buf since the last token as one token.
func (p *printer) endToken(kind TokenKind, buf []byte) []byte {
	if p.recordsTokens {
		p.tokens = append(p.tokens, Token{kind, len(buf), p.operandIndex, p.reg})
	}
	return buf
}

func (p *printer) appendToken(buf []byte, kind TokenKind, text string) []byte {
	return p.endToken(kind, append(buf, text...))
}
