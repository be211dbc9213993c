package tracer

import (
	"bytes"
	"cmp"
	"slices"
)

// The memory scan, which finds the edits that no breakpoint sees.

// A watcher keeps a snapshot of each page that holds a part of the function, so that a scan examines only the pages that changed.
type watcher struct {
	byAddress map[uint64]*watchedPage
	// watched and pages are in the order of their addresses if isSorted is true.
	watched  []*watchedPage
	pages    []*page
	isSorted bool
}

type watchedPage struct {
	page     *page
	snapshot [pageSize]byte
	// isForced is true if an object was read after the snapshot, so that an equal page does not imply an equal object.
	isForced bool
	instrs   []*instr
	blocks   []*block
}

// visitPages calls visit with each page that overlaps size bytes at address, and starts to watch the new ones.
func (w *watcher) visitPages(m *memory, address uint64, size int, visit func(*watchedPage)) {
	for start := address &^ (pageSize - 1); size > 0 && start < address+uint64(size); start += pageSize {
		p := w.byAddress[start]
		if p == nil {
			p = &watchedPage{page: m.getPage(start)}
			w.byAddress[start], w.watched, w.isSorted = p, append(w.watched, p), false
		}
		p.isForced = true
		visit(p)
	}
}

func (w *watcher) watchInstr(m *memory, in *instr) {
	add := func(p *watchedPage) {
		if !slices.Contains(p.instrs, in) {
			p.instrs = append(p.instrs, in)
		}
	}
	w.visitPages(m, in.address, instrSize, add)
	w.visitPages(m, in.operands, in.operandCount*operandSize, add)
}

func (w *watcher) watchBlock(m *memory, b *block) {
	w.visitPages(m, b.address, blockSize, func(p *watchedPage) { p.blocks = append(p.blocks, b) })
}

// forceCheck makes the next scan examine in, which is watched.
func (w *watcher) forceCheck(in *instr) { w.byAddress[in.address&^(pageSize-1)].isForced = true }

// listChangedPages returns the pages that differ from their snapshots, and updates those.
func (w *watcher) listChangedPages(m *memory) (changed []*watchedPage) {
	if !w.isSorted {
		slices.SortFunc(w.watched, func(a, b *watchedPage) int { return cmp.Compare(a.page.address, b.page.address) })
		w.pages, w.isSorted = w.pages[:0], true
		for _, p := range w.watched {
			w.pages = append(w.pages, p.page)
		}
	}
	m.prefetch(w.pages...)
	for _, p := range w.watched {
		if p.isForced || p.snapshot != p.page.data {
			p.snapshot, p.isForced, changed = p.page.data, false, append(changed, p)
		}
	}
	return changed
}

// scan marks every part of the function that differs from the compiler's memory.
func (m *mirror) scan() {
	sentinel := m.function + m.layout.blockListOffset
	if len(m.blocks) == 0 || m.memory.readNext(sentinel) != m.blocks[0].address {
		m.marks.blockList = true
	}
	for _, p := range m.watcher.listChangedPages(m.memory) {
		p.blocks = slices.DeleteFunc(p.blocks, func(b *block) bool { return b.isRemoved })
		p.instrs = slices.DeleteFunc(p.instrs, func(in *instr) bool { return m.instrsByAddress[in.address] != in })
		for _, b := range p.blocks {
			m.scanBlock(b)
		}
		for _, in := range p.instrs {
			if in.block != nil {
				m.scanLinks(in)
				m.marks.contents = append(m.marks.contents, in)
			}
		}
	}
}

// scanLinks marks the block of in, which may be its sentinel, if the links of in have changed.
func (m *mirror) scanLinks(in *instr) {
	if m.memory.readPrev(in.address) != in.prev.address || m.memory.readNext(in.address) != in.next.address {
		m.marks.orders = append(m.marks.orders, in.block)
	}
}

func (m *mirror) scanBlock(b *block) {
	m.scanLinks(&b.sentinel)
	m.marks.blockList = m.marks.blockList || m.hasBlockMoved(b)
	if fields := m.readBlockFields(b); !bytes.Equal(fields, b.raw) {
		b.changedOffset = findChangedWord(b.raw, fields)
		m.markBlockStale(b)
	}
}

// readBlockFields returns the fields of b, with zeros up to the end of its instruction list. They include the bounds of its
// successors and live-ins. The result is valid until the mirror's next read.
func (m *mirror) readBlockFields(b *block) []byte {
	m.buffer = m.memory.appendBytes(m.buffer[:0], b.address, blockSize)
	clear(m.buffer[:m.layout.instrListOffset+16])
	return m.buffer
}

// hasBlockMoved reports whether b has other neighbors or another number than the mirror has.
func (m *mirror) hasBlockMoved(b *block) bool {
	return m.memory.readPrev(b.address) != b.prevAddress || m.memory.readNext(b.address) != b.nextAddress ||
		int32(m.memory.readWord(b.address+blockNumberOffset)) != b.number
}
