package tracer

//lint:file-ignore U1000 agent_linux_amd64.s uses these declarations through go_asm.h.

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The data of the agent, whose code is in agent_linux_amd64.s. These types have the same layout in the compiler's memory.

const (
	lineBufferSize = 16 << 10
	// bannerSuffix is the end of a banner's line, " ***".
	bannerSuffix = 0x2a2a2a20
	// recordAreaSize is the memory reserved for the cache entries and the hooks, in the page of the agentState.
	recordAreaSize = 1024
	// The sizes of the agent's other buffers. Their pages are allocated only when touched.
	eventLogSize = 4 << 20
	// eventLogSlack is the capacity reserved for the events of other threads after the log is full.
	eventLogSlack  = 1 << 20
	rangeTableSize = 64 << 20
	textBufferSize = 1 << 30
)

// An agentState holds the agent's variables.
type agentState struct {
	// lock is 1 while a task is in printUnit, and frame is the address of that task's printFrame.
	lock, frame uint64
	// editCount counts the calls of the functions that change names or metadata attachments.
	editCount uint64
	// The next rawEvent goes to eventCursor. The log is full at eventLimit.
	eventCursor, eventLimit uint64
	// What stream writes goes to captureCursor, unless it would pass captureLimit.
	captureCursor, captureLimit uint64
	// stream and stderr are the addresses of the tracer's stream and of errs(), or 0.
	stream, stderr uint64
	// write is the address of raw_ostream::write.
	write uint64
	// vectors and ranges are the addresses of the watchedVectors and the spans that hashRanges reads. A start of 0 ends each table.
	vectors, ranges uint64
	// The offsets of the irLayout.
	valueHeaderOffset, valueTypeOffset, globalNodeOffset, blockListOffset, blockParentOffset, instructionListOffset, hasDebugRecords uint64
	// instructionSizes holds the size of each class of Instruction, by Value::SubclassID.
	instructionSizes [256]uint8
	// line[:lineSize] is what errs() has written and the file lacks.
	lineSize uint64
	line     [lineBufferSize]byte
}

// A cacheEntry holds the text of the last function or module of one kind that was printed.
type cacheEntry struct {
	// unit is the address of the function or module, or 0. hash is the result of hashRoutine for it.
	unit, hash, hashRoutine uint64
	text, size              uint64
	// excludedHook is the address of a printHook whose function would print another text, or 0.
	excludedHook uint64
}

// A watchedVector is the elements of a vector, with their hashes at the last dump and now.
type watchedVector struct{ start, end, printedHash, currentHash uint64 }

// A printHook describes a function that printUnit replaces.
type printHook struct {
	entry, original uint64
	// A call is a miss if its third argument has any bit of firstOptionMask, or its fourth or fifth any of laterOptionMask.
	firstOptionMask, laterOptionMask uint64
	// A call goes to original unless the bits of headerMask in the header of its Value equal header.
	headerMask, header uint64
}

// A printFrame holds the arguments of the call that printUnit has stopped in.
type printFrame struct {
	Unit, Stream uint64
	Options      [3]uint64
	// Hook is the address of the printHook.
	Hook uint64
}

// A rawEvent is one call of a method of the MachineFunction at Function. Prev and Next are the links of Object before the call.
type rawEvent struct{ Kind, Function, Object, Prev, Next uint64 }

// agentRoutines holds the addresses of the agent's entry points. Its code lies between first and end.
type agentRoutines struct {
	first, hashRanges, hashFunction, hashParent, hashModule, printUnit, writeBytes, countEdit, logEvent, end uint64
}

func listAgentRoutines(routines *agentRoutines)

// An agent is the installed code with its memory.
type agent struct {
	memory   *memory
	routines agentRoutines
	// state, eventLog, rangeTable and scratchText are addresses in the compiler.
	state, eventLog, rangeTable, scratchText uint64
	// freeRecords and freePages are the starts of the unused memory.
	freeRecords, freePages uint64
}

// installAgent copies the agent into the process of t, with buffers for entryCount cache entries.
func installAgent(t *task, entryCount uint64) (*agent, error) {
	p := t.process
	const stateSize = recordAreaSize + uint64(unsafe.Sizeof(agentState{}))
	size := stateSize + pageSize + eventLogSize + eventLogSlack + rangeTableSize + (entryCount+1)*textBufferSize
	start, err := t.syscall(unix.SYS_MMAP, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	a := &agent{memory: p.memory, freeRecords: start, freePages: start}
	a.state = a.allocatePages(stateSize) + recordAreaSize
	a.eventLog, a.rangeTable, a.scratchText = a.allocatePages(eventLogSize+eventLogSlack), a.allocatePages(rangeTableSize), a.allocatePages(textBufferSize)
	listAgentRoutines(&a.routines)
	r := &a.routines
	code := make([]byte, r.end-r.first)
	if err := newMemory(os.Getpid()).read(code, r.first); err != nil {
		return nil, err
	}
	address, err := p.scratch.addCode(code...)
	for _, routine := range []*uint64{&r.hashRanges, &r.hashFunction, &r.hashParent, &r.hashModule, &r.printUnit, &r.writeBytes, &r.countEdit, &r.logEvent, &r.end, &r.first} {
		*routine += address - r.first
	}
	return a, cmp.Or(err, p.memory.write(a.set(unsafe.Offsetof(agentState{}.eventCursor), a.eventLog, a.eventLog+eventLogSize)))
}

func (a *agent) allocatePages(size uint64) (address uint64) {
	address, a.freePages = a.freePages, a.freePages+(size+pageSize-1)&^(pageSize-1)
	return address
}

func (a *agent) allocateRecord(size uintptr) (address uint64) {
	address, a.freeRecords = a.freeRecords, a.freeRecords+uint64(size)
	return address
}

// contains reports whether address is in the agent's code.
func (a *agent) contains(address uint64) bool {
	return a.routines.first <= address && address < a.routines.end
}

// get returns the word at offset in the agentState.
func (a *agent) get(offset uintptr) uint64 { return a.memory.readWord(a.state + uint64(offset)) }

// set returns the write of consecutive words at offset in the agentState.
func (a *agent) set(offset uintptr, words ...uint64) write {
	return newWordWrite(a.state+uint64(offset), words...)
}

// readFrame returns the arguments of the call that printUnit has stopped in, and their address.
func (a *agent) readFrame() (frame printFrame, address uint64) {
	address = a.get(unsafe.Offsetof(agentState{}.frame))
	_, _ = binary.Decode(a.memory.view(address, int(unsafe.Sizeof(frame))), binary.LittleEndian, &frame) // the size fits
	return frame, address
}

// takeEvents calls visit with each logged event, and returns the write that empties the log.
func (a *agent) takeEvents(visit func(rawEvent)) write {
	const cursorOffset, eventSize = unsafe.Offsetof(agentState{}.eventCursor), uint64(unsafe.Sizeof(rawEvent{}))
	end := a.get(cursorOffset)
	a.memory.prefetchSpans(span{a.eventLog, end})
	for address := a.eventLog; address < end; address += eventSize {
		event := a.memory.view(address, int(eventSize))
		visit(rawEvent{getWord(event, 0), getWord(event, 8), getWord(event, 16), getWord(event, 24) &^ nodeFlagBits, getWord(event, 32)})
	}
	return a.set(cursorOffset, a.eventLog)
}

// watch returns the writes that make hashRanges read vectors and ranges. It returns nil if they do not fit.
func (a *agent) watch(vectors, ranges []span) []write {
	words := make([]uint64, 0, 4*len(vectors)+2*len(ranges)+2)
	for _, s := range vectors {
		words = append(words, s.start, s.end, 0, 0)
	}
	words = append(words, 0)
	rangesAddress := a.rangeTable + 8*uint64(len(words))
	for _, s := range ranges {
		if s.start < s.end {
			words = append(words, s.start, s.end)
		}
	}
	if 8*len(words)+16 > rangeTableSize {
		return nil
	}
	return []write{newWordWrite(a.rangeTable, append(words, 0)...), a.set(unsafe.Offsetof(agentState{}.vectors), a.rangeTable, rangesAddress)}
}

// hasVectorChanged reports whether the watchedVector at index differs from its state at the last dump.
func (a *agent) hasVectorChanged(index int) bool {
	var v watchedVector
	entry := a.memory.view(a.rangeTable+uint64(index)*uint64(unsafe.Sizeof(v)), int(unsafe.Sizeof(v)))
	return getWord(entry, int(unsafe.Offsetof(v.printedHash))) != getWord(entry, int(unsafe.Offsetof(v.currentHash)))
}

// flushStderr writes what errs() has buffered in the process of the stopped task tid to stderr.
func (a *agent) flushStderr(tid int, stderr io.Writer) error {
	var s agentState
	a.memory.invalidate(tid)
	text := a.memory.view(a.state+uint64(unsafe.Offsetof(s.line)), int(min(a.get(unsafe.Offsetof(s.lineSize)), lineBufferSize)))
	if len(text) == 0 || stderr == nil {
		return nil
	}
	_, err := stderr.Write(text)
	return cmp.Or(err, a.memory.write(a.set(unsafe.Offsetof(s.lineSize), 0)))
}

// startCapture returns the write that directs the tracer's stream to the text buffer at address.
func (a *agent) startCapture(address uint64) write {
	return a.set(unsafe.Offsetof(agentState{}.captureCursor), address, address+textBufferSize)
}

// measureCapture returns the number of bytes that the tracer's stream has written since startCapture(address).
func (a *agent) measureCapture(address uint64) uint64 {
	return a.get(unsafe.Offsetof(agentState{}.captureCursor)) - address
}
