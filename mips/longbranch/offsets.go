package longbranch

// Block sizes and branch offsets.

import (
	"strconv"
	"strings"

	"mirstep/mips/isa"
	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/pipeline"
)

const wordSize = 4

// A blockRange holds the start and end of a block, in bytes from the start of its function. The start is the result of LLVM's
// computeOffsetFromTheBeginning.
type blockRange struct{ start, end int64 }

// blockRanges is indexed by BlockID.
type blockRanges []blockRange

// A blockInfoCache holds the size and final branch of each block, and recomputes them only for invalidated blocks.
type blockInfoCache struct {
	f      *mir.Function
	st     *isa.Subtarget
	blocks []blockInfo // indexed by BlockID
	// asmSizes holds the size of each inline assembly string plus one, or 0 if it has not been computed.
	asmSizes []int64
	// The last panel refers to these buffers, and the next panel reuses them.
	panelRanges blockRanges
	panelBlocks []mir.BlockID
}

// blockInfo corresponds to LLVM's MBBInfo.
type blockInfo struct {
	size int64
	// branch is NoInstr if the block does not end in an expandable branch.
	branch      mir.InstrID
	targetBlock mir.BlockID
	isa.BranchInfo
	isValid bool
}

func (c *blockInfoCache) invalidate(b mir.BlockID) {
	if int(b) < len(c.blocks) {
		c.blocks[b].isValid = false
	}
}

// computeRanges returns the range of every block. It reuses the memory of buffer.
func (c *blockInfoCache) computeRanges(buffer blockRanges) blockRanges {
	f, ranges, address := c.f, adt.Extend(buffer[:0], c.f.BlockLimit()), int64(0)
	c.blocks = adt.Extend(c.blocks, len(ranges))
	for _, b := range f.Layout() {
		if !c.blocks[b].isValid {
			c.measureBlock(b)
		}
		size := c.blocks[b].size
		ranges[b], address = blockRange{address, address + size}, address+size
	}
	return ranges
}

// measureBlock recomputes the blockInfo of b, and returns its size.
func (c *blockInfoCache) measureBlock(b mir.BlockID) int64 {
	f, info := c.f, blockInfo{isValid: true, size: c.blockSize(b)}
	// In static code, LLVM assumes that an unconditional branch reaches any target.
	if last := f.LastNonDebugInstr(b); f.IsDirectBranch(last) && (c.st.IsPIC || !f.IsUnconditionalBranch(last)) && f.BranchTarget(last) != mir.NoBlock {
		info.branch, info.targetBlock, info.BranchInfo = last, f.BranchTarget(last), isa.LookupBranch(f.Opcode(last))
	}
	c.blocks = adt.Extend(c.blocks, f.BlockLimit())
	c.blocks[b] = info
	return info.size
}

// findBranch returns the expandable branch that ends b. The block must be unchanged since ranges was computed.
func (c *blockInfoCache) findBranch(ranges blockRanges, b mir.BlockID) (s branchSpan, found bool) {
	info := &c.blocks[b]
	if info.branch == mir.NoInstr {
		return s, false
	}
	return branchSpan{info.branch, b, info.targetBlock, ranges.computeOffset(c.st, b, info.targetBlock), info.BranchInfo}, true
}

func (c *blockInfoCache) blockSize(b mir.BlockID) (size int64) {
	f := c.f
	for i := f.FirstInstr(b); i != mir.NoInstr; i = f.NextInstr(i) {
		switch opcode := f.Opcode(i); {
		case opcode.IsInlineAsm():
			text := int(f.Operand(i, 0).Text())
			c.asmSizes = adt.Extend(c.asmSizes, text+1)
			if c.asmSizes[text] == 0 {
				c.asmSizes[text] = 1 + estimateAsmSize(mir.InlineAsmString(f, i))
			}
			size += c.asmSizes[text] - 1
		case opcode == op.CONSTPOOL_ENTRY:
			size += f.Operand(i, 2).Imm()
		default:
			size += int64(f.Desc(i).Size)
		}
	}
	return size
}

// estimateAsmSize estimates the size of inline assembly like LLVM's getInlineAsmLength: one word per statement, except for a
// .space directive that ends its line. A semicolon starts a statement even inside a comment.
func estimateAsmSize(text string) (size int64) {
	for line := range strings.SplitSeq(text, "\n") {
		isFirst, isOnlyStatement := true, !strings.Contains(line, ";")
		for statement := range strings.SplitSeq(line, ";") {
			statement, _, hasComment := strings.Cut(strings.TrimSpace(statement), "#")
			count, isSpace := strings.CutPrefix(statement, ".space")
			switch {
			case isFirst && isSpace && (hasComment || isOnlyStatement):
				size += spaceDirectiveSize(count)
			case !isFirst || statement != "": // the semicolon itself counts as the start of a statement
				size += wordSize
			}
			isFirst = false
		}
	}
	return size
}

// spaceDirectiveSize returns the size of a .space directive. If its operand is not a number, it counts as one statement.
func spaceDirectiveSize(count string) int64 {
	if bytes, err := strconv.ParseInt(strings.TrimSpace(count), 10, 32); err == nil {
		return max(bytes, 0)
	}
	return wordSize
}

// A branchSpan is an expandable branch with its offset in bytes.
type branchSpan struct {
	branch   mir.InstrID
	from, to mir.BlockID
	offset   int64
	isa.BranchInfo
}

// computeOffset returns the offset of the branch that ends the block from. It counts from the delay slot, which it assumes to be
// the last word of that block.
func (ranges blockRanges) computeOffset(st *isa.Subtarget, from, to mir.BlockID) int64 {
	offset := ranges[to].start - ranges[from].end + wordSize
	// NaCl sandboxing later inserts code, which at most doubles the size.
	if st.IsNaCl {
		return 2 * offset
	}
	return offset
}

func (s branchSpan) isInRange() bool { return s.IsOffsetInRange(s.offset) }

// offsetLimit returns the encodable offset of greatest magnitude in the direction of the branch.
func (s branchSpan) offsetLimit() int64 {
	if s.offset < 0 {
		return -1 << (s.OffsetBits - 1)
	}
	return 1<<(s.OffsetBits-1) - 1
}

// findBranchesToExpand recomputes the block ranges, and returns the branches to expand. The result is valid until the next call.
func (p *pass) findBranchesToExpand() (branches []branchSpan) {
	branches = p.branchBuffer[:0]
	p.prevRanges, p.ranges, p.prevInsertions, p.insertions = p.ranges, p.blockInfos.computeRanges(p.prevRanges), p.insertions, p.prevInsertions[:0]
	for _, b := range p.Layout() {
		switch info := &p.blockInfos.blocks[b]; {
		case info.branch == mir.NoInstr:
		case info.OffsetBits == 0:
			p.AbortUnsupported(info.branch, "%s: the offset range of %s is unknown", passName, p.Desc(info.branch).Name)
		case p.forceLongBranch || !info.IsOffsetInRange(p.ranges.computeOffset(p.st, b, info.targetBlock)):
			s, _ := p.blockInfos.findBranch(p.ranges, b)
			branches = adt.Push(branches, s)
		}
	}
	p.branchBuffer = branches
	return branches
}

// An insertion is code that a step added to a block, or in new blocks directly after it.
type insertion struct {
	step  pipeline.StepID
	block mir.BlockID
	bytes int64
}

func (p *pass) recordInsertion(inserted insertion) { p.insertions = adt.Push(p.insertions, inserted) }

// findInsertionsInSpan returns the offset of s in prevRanges, and the insertions since then between the branch and its target, up
// to the one that put it out of range.
func (p *pass) findInsertionsInSpan(s branchSpan) (prevOffset int64, insertions []insertion) {
	if int(max(s.from, s.to)) >= len(p.prevRanges) || p.expanded.Has(int(s.from)) {
		return 0, nil
	}
	prevOffset = p.prevRanges.computeOffset(p.st, s.from, s.to)
	low, high, direction := p.prevRanges[s.from].end, p.prevRanges[s.to].start, int64(1)
	if low > high {
		low, high, direction = high, low, -1
	}
	if p.st.IsNaCl {
		direction *= 2
	}
	offset := prevOffset
	for _, inserted := range p.prevInsertions {
		if int(inserted.block) < len(p.prevRanges) && p.prevRanges[inserted.block].end > low && p.prevRanges[inserted.block].end <= high && s.IsOffsetInRange(offset) {
			offset, insertions = offset+direction*inserted.bytes, append(insertions, inserted)
		}
	}
	return prevOffset, insertions
}
