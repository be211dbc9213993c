package mir

// A LineCursor iterates over the lines of a function in layout order: each block's label, then its instructions.
type LineCursor struct {
	Block BlockID
	Instr InstrID // NoInstr at the label

	f           *Function
	layoutIndex int // of Block
}

// NewLineCursor returns a cursor at the label of f's entry block.
func NewLineCursor(f *Function) LineCursor {
	if len(f.Layout()) == 0 {
		return LineCursor{f: f}
	}
	return LineCursor{Block: f.layout[0], f: f}
}

// Done reports whether the cursor is past the last line.
func (c *LineCursor) Done() bool { return c.Block == NoBlock }

// Advance moves the cursor to the next line.
func (c *LineCursor) Advance() {
	if c.Instr == NoInstr {
		c.Instr = c.f.blocks[c.Block].first
	} else {
		c.Instr = c.f.instrs[c.Instr].next
	}
	if c.Instr == NoInstr {
		c.Block, c.layoutIndex = c.f.blocks[c.Block].next, c.layoutIndex+1
	}
}
