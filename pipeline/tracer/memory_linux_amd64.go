package tracer

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

const pageSize = 4096

// A memory reads the address space of a stopped task, through a cache of pages that is valid until the task runs again.
type memory struct {
	tid   int
	pages map[uint64]*page
	// epoch counts the invalidations. A page with another epoch is stale.
	epoch uint64
	// recent holds the pages that have been accessed since the last prefetchRecent, which was call number round.
	recent []*page
	round  uint64
	// direct holds the last page that was accessed with each value of the low bits of its number.
	direct [1024]*page
	// local and remote are the reused vectors of prefetch.
	local  []unix.Iovec
	remote []unix.RemoteIovec
}

type page struct {
	address, epoch, round uint64
	isMapped              bool
	data                  [pageSize]byte
}

func newMemory(pid int) *memory {
	return &memory{tid: pid, pages: map[uint64]*page{}, epoch: 1}
}

// invalidate drops the cache. Later accesses go through task tid.
func (m *memory) invalidate(tid int) {
	m.tid = tid
	m.epoch++
}

// getPage returns the cache entry for the page that contains address, without reading it.
func (m *memory) getPage(address uint64) *page {
	address &^= pageSize - 1
	slot := &m.direct[address/pageSize%uint64(len(m.direct))]
	if *slot == nil || (*slot).address != address {
		if m.pages[address] == nil {
			m.pages[address] = &page{address: address}
		}
		*slot = m.pages[address]
	}
	p := *slot
	if p.round != m.round {
		p.round, m.recent = m.round, append(m.recent, p)
	}
	return p
}

// prefetchRecent reads the pages that have been accessed since its last call, as they are likely to be accessed again.
func (m *memory) prefetchRecent() {
	m.prefetch(slices.DeleteFunc(m.recent, func(p *page) bool { return !p.isMapped })...)
	m.recent, m.round = m.recent[:0], m.round+1
}

// A span is the memory from start up to end.
type span struct{ start, end uint64 }

// prefetchSpans reads the stale pages of spans.
func (m *memory) prefetchSpans(spans ...span) {
	var pages []*page
	for _, s := range spans {
		for address := s.start &^ (pageSize - 1); address < s.end; address += pageSize {
			if p := m.getPage(address); p.epoch != m.epoch {
				pages = append(pages, p)
			}
		}
	}
	slices.SortFunc(pages, func(a, b *page) int { return cmp.Compare(a.address, b.address) })
	m.prefetch(slices.Compact(pages)...)
}

// readPage returns the current content of the page that contains address.
func (m *memory) readPage(address uint64) *page {
	p := m.getPage(address)
	if p.epoch != m.epoch {
		m.prefetch(p)
	}
	return p
}

// prefetch reads the stale ones of pages with few system calls. A page that is not mapped reads as zeros.
func (m *memory) prefetch(pages ...*page) {
	const maxVectors = 1024 // IOV_MAX
	for len(pages) > 0 {
		m.local, m.remote = m.local[:0], m.remote[:0]
		next := 0
		for ; next < len(pages) && len(m.local) < maxVectors; next++ {
			if p := pages[next]; p.epoch != m.epoch {
				m.local = append(m.local, unix.Iovec{Base: &p.data[0], Len: pageSize})
				if last := len(m.remote) - 1; last >= 0 && uint64(m.remote[last].Base)+uint64(m.remote[last].Len) == p.address {
					m.remote[last].Len += pageSize
				} else {
					m.remote = append(m.remote, unix.RemoteIovec{Base: uintptr(p.address), Len: pageSize})
				}
			}
		}
		if len(m.local) == 0 {
			return
		}
		size, _ := unix.ProcessVMReadv(m.tid, m.local, m.remote, 0) // the transfer ends before the first page that fails
		readCount := max(size, 0) / pageSize
		for n, p := range pages[:next] {
			if p.epoch == m.epoch {
				continue
			}
			readCount--
			p.epoch, p.isMapped = m.epoch, readCount >= 0
			if !p.isMapped {
				clear(p.data[:])
				next = n + 1
				break
			}
		}
		pages = pages[next:]
	}
}

// appendBytes appends size bytes from address to buf.
func (m *memory) appendBytes(buf []byte, address uint64, size int) []byte {
	for size > 0 {
		chunk := m.readPage(address).data[address%pageSize:]
		chunk = chunk[:min(len(chunk), size)]
		buf, address, size = append(buf, chunk...), address+uint64(len(chunk)), size-len(chunk)
	}
	return buf
}

// view returns size bytes from address. They are valid until the next invalidation, and must not be modified.
func (m *memory) view(address uint64, size int) []byte {
	if chunk := m.readPage(address).data[address%pageSize:]; len(chunk) >= size {
		return chunk[:size]
	}
	return m.appendBytes(nil, address, size)
}

// readWord returns the 8 bytes at address.
func (m *memory) readWord(address uint64) uint64 { return getWord(m.view(address, 8), 0) }

func getWord(data []byte, offset int) uint64 { return binary.LittleEndian.Uint64(data[offset:]) }

// read fills data from address, without the cache.
func (m *memory) read(data []byte, address uint64) error {
	if len(data) == 0 {
		return nil
	}
	size, err := unix.ProcessVMReadv(m.tid, []unix.Iovec{{Base: &data[0], Len: uint64(len(data))}}, []unix.RemoteIovec{{Base: uintptr(address), Len: len(data)}}, 0)
	if err != nil || size != len(data) {
		return fmt.Errorf("cannot read %d bytes of the compiler's memory: %w", len(data), cmp.Or[error](err, unix.EFAULT))
	}
	return nil
}

// readString returns the text of an llvm::StringRef, or "" if it is implausibly long.
func (m *memory) readString(address, length uint64) string {
	const maxLength = 1 << 20
	if length > maxLength {
		return ""
	}
	return string(m.appendBytes(nil, address, int(length)))
}

// A write is data for one address.
type write struct {
	address uint64
	data    []byte
}

func newWordWrite(address uint64, words ...uint64) write {
	data := make([]byte, 0, 8*len(words))
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return write{address, data}
}

// write stores data in writable memory. It does not update the cache.
func (m *memory) write(writes ...write) error {
	for batch := range slices.Chunk(writes, 1024) {
		m.local, m.remote = m.local[:0], m.remote[:0]
		for _, w := range batch {
			m.local = append(m.local, unix.Iovec{Base: &w.data[0], Len: uint64(len(w.data))})
			m.remote = append(m.remote, unix.RemoteIovec{Base: uintptr(w.address), Len: len(w.data)})
		}
		if _, err := unix.ProcessVMWritev(m.tid, m.local, m.remote, 0); err != nil {
			return fmt.Errorf("cannot write to the compiler's memory: %w", err)
		}
	}
	return nil
}

// writeCode stores data in read-only memory.
func (m *memory) writeCode(address uint64, data ...byte) error {
	_, err := unix.PtracePokeText(m.tid, uintptr(address), data)
	return err
}
