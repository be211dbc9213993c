package mir

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir/adt"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

func (p *parser) parseBody(body span, isBare bool) {
	p.text, p.pos = p.source.Text[:body.end], body.start
	p.skipSpaces()
	if !isBare {
		if p.peek() != '|' && parseScalar(body.text(p.source)) != "" {
			p.failf("expected '|' after `body:`")
		}
		p.pos = source.LineEnd(p.text, p.pos)
	}
	block, bundleStart := NoBlock, -1
	endBlock := func() {
		if bundleStart >= 0 {
			p.source.Failf(bundleStart, "unterminated instruction bundle")
		}
	}
	for p.skipBlanks(); p.pos < len(p.text); p.skipBlanks() {
		switch c := p.text[p.pos]; {
		case c == '\n':
			p.skipNewline()
		case c == '#': // a YAML comment
			p.pos = source.LineEnd(p.text, p.pos)
		case c == 'b' && p.hasPrefix("bb."):
			endBlock()
			block = p.parseLabel()
		case block == NoBlock && isBare:
			block = p.defineBlock(p.getOrAddBlock(0, p.pos), p.pos)
		case block == NoBlock:
			p.failf("expected a block label, such as `bb.0:`")
		case c == 's' && p.consumeListKey("successors"):
			p.parseSuccessors(block)
		case c == 'l' && p.consumeListKey("liveins"):
			p.parseLiveIns(block)
		case c == '}':
			if bundleStart < 0 {
				p.failf("unmatched '}' outside a bundle")
			}
			bundleStart = -1
			p.pos++
		default:
			p.parseInstr(block, bundleStart >= 0)
			if p.peek() == '\n' {
				p.skipNewline()
			} else if p.peek() == '{' {
				if bundleStart >= 0 {
					p.failf("instruction bundles cannot be nested")
				}
				bundleStart = p.pos
				p.pos++
			} else if p.peek() != '}' {
				p.expectLineEnd()
			}
		}
	}
	endBlock()
}

// consumeListKey consumes keyword and the following colon, and reports whether keyword was next.
func (p *parser) consumeListKey(keyword string) bool {
	found := p.consumeKeyword(keyword)
	if found {
		p.expect(':')
	}
	return found
}

// parseBlockNumber parses the N of bb.N and returns its block, which may be defined later.
func (p *parser) parseBlockNumber(start int) BlockID {
	return p.getOrAddBlock(p.scanNumber("a block number"), start)
}

func (p *parser) getOrAddBlock(number int32, start int) BlockID {
	b := p.blocksByNumber.get(number)
	if b == NoBlock {
		b = BlockID(len(p.f.blocks))
		p.f.blocks, p.blockOffsets = adt.Push(p.f.blocks, Block{Number: BlockNumber(number)}), append(p.blockOffsets, int32(start))
		p.blocksByNumber.set(number, b)
		p.f.nextBlockNumber = max(p.f.nextBlockNumber, BlockNumber(number)+1)
	}
	return b
}

// parseBlockReference parses %bb.N, and skips an optional IR name.
func (p *parser) parseBlockReference() BlockID {
	start := p.pos
	if !p.consume("%bb.") {
		p.failf("expected a block, such as %%bb.1")
	}
	b := p.parseBlockNumber(start)
	for p.peek() == '.' || p.peek() == '$' || isNameByte(p.peek()) {
		p.pos++
	}
	return b
}

func (p *parser) parseLabel() BlockID {
	start := p.pos
	p.consume("bb.")
	b := p.defineBlock(p.parseBlockNumber(start), start)
	p.f.blocks[b].Label = p.f.addString(normalizeLabel(p.scanBalanced(':')))
	p.expect(':')
	return b
}

// defineBlock appends b to the layout. start is the offset of its label.
func (p *parser) defineBlock(b BlockID, start int) BlockID {
	if p.blockDefined.Has(int(b)) {
		p.source.Failf(start, "bb.%d is defined twice", p.f.blocks[b].Number)
	}
	p.blockDefined.Add(int(b))
	p.f.layout = append(p.f.layout, b)
	return b
}

func (p *parser) parseSuccessors(b BlockID) {
	succs, asPrinted := append(p.succs[:0], p.f.blocks[b].Succs...), true
	p.skipBlanks()
	for more := p.peek() != '\n'; more; more = p.consumeComma() {
		edge, start := Edge{To: p.parseBlockReference()}, p.pos
		p.skipSpaces()
		if p.consumeByte('(') {
			p.skipBlanks()
			edge.Probability = BranchProbability(p.scanUnsigned("a branch weight", 32))
			p.expect(')')
		}
		asPrinted = asPrinted && p.pos-start == len("(0x80000000)") && p.text[start+2] == 'x'
		succs = append(succs, edge)
	}
	p.expectLineEnd()
	// llc can print probabilities whose sum is not exactly one. They are kept, unless the caller asks for the behavior of llc's
	// parser.
	if !asPrinted || p.numbering == AsLLC {
		normalizeProbabilities(succs)
	}
	p.succs, p.f.blocks[b].Succs, p.f.blocks[b].hasSuccessorsLine = succs, p.edgeArena.Concat(succs), true
}

func (p *parser) parseLiveIns(b BlockID) {
	p.liveIns = p.liveIns[:0]
	p.skipBlanks()
	for more := p.peek() != '\n'; more; more = p.consumeComma() {
		if p.peek() != '$' {
			p.failf("expected a physical register")
		}
		live := LiveIn{p.parseRegister(), AllLanes}
		p.skipSpaces()
		if p.consumeByte(':') {
			p.skipSpaces()
			live.LaneMask = p.scanUnsigned("a lane mask", 64)
		}
		p.liveIns = append(p.liveIns, live)
	}
	p.f.blocks[b].LiveIns = p.liveInArena.Concat(p.f.blocks[b].LiveIns, p.liveIns...)
	p.expectLineEnd()
}

// linkBlocks links the layout, infers omitted successor lists, and computes all predecessor lists.
func linkBlocks(f *Function) {
	f.inputBlockLimit = len(f.blocks)
	for n, b := range f.Layout() {
		block := &f.blocks[b]
		f.blocks[NoBlock].next = f.layout[0]
		if n+1 < len(f.Layout()) {
			block.next, f.blocks[f.layout[n+1]].prev = f.layout[n+1], b
		}
		if !block.hasSuccessorsLine {
			for _, to := range guessSuccessors(f, n) {
				block.Succs = append(block.Succs, Edge{to, ProbabilityUnknown})
			}
			normalizeProbabilities(block.Succs)
		}
		for _, edge := range block.Succs {
			f.appendPred(edge.To, b)
		}
	}
}

// guessSuccessors returns the blocks that block n of the layout branches or falls through to (guessSuccessors in MIRPrinter.cpp).
func guessSuccessors(f *Function, n int) []BlockID {
	var succs []BlockID
	add := func(b BlockID) {
		if !slices.Contains(succs, b) {
			succs = append(succs, b)
		}
	}
	for i := f.FirstInstr(f.Layout()[n]); i != NoInstr; i = f.NextInstr(i) {
		for _, o := range f.Operands(i) {
			if o.Kind == KindBlock && !f.Opcode(i).IsPHI() {
				add(o.Block())
			}
		}
	}
	if n+1 < len(f.Layout()) && canFallThrough(f, f.Layout()[n]) {
		add(f.Layout()[n+1])
	}
	return succs
}

func canFallThrough(f *Function, b BlockID) bool {
	for i := range f.instrsFrom(f.LastNonDebugInstr(b)) {
		if op := f.Opcode(i); f.Desc(i).Is(target.Barrier) || op&target.UnknownBit != 0 && barrierNamePattern().MatchString(strings.ToUpper(f.OpcodeName(op))) {
			return false
		}
	}
	return true
}

// barrierNamePattern matches common names of jumps and returns. It affects only the drawn CFG of a target without tables whose
// successors were omitted: those are never printed, and no pass runs on them.
var barrierNamePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(T|T2|PSEUDO|S_)?(B|BR|BRANCH|J|JR|JMP.*|BRIND|BLR8?|BX_RET|I?RET.*|TCRETURN.*|TAIL.*|TRAP|ENDPGM)$`)
})
