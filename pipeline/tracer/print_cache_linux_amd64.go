package tracer

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"slices"
	"unsafe"

	"golang.org/x/sys/cpu"
	"golang.org/x/sys/unix"
)

// The print cache makes -print-changed and -print-after cheap, without changing what they print.
//
// Those flags print a whole function around every pass. The agent replaces LLVM's print functions: it hashes the memory of the
// function, and writes the previous text if the hash is the same. Only otherwise does the compiler stop, and the tracer has
// LLVM's printer print what changed.

// A unitKind is a kind of printed unit. Each has one cacheEntry.
type unitKind uint8

const (
	machineUnit unitKind = iota
	functionUnit
	// labelUnit is the number of a BasicBlock without a name, which the banner of a loop has.
	labelUnit
	moduleUnit
	unitKindCount
)

// A printCache is the tracer's side of the agent in one process.
type printCache struct {
	*agent
	llvm printFunctions
	// hooks is keyed by the address of each printHook.
	hooks map[uint64]installedHook
	// entries holds the address of the cacheEntry of each unitKind, and texts that of its buffer.
	entries, texts [unitKindCount]uint64
	// missAddress is that of printUnit's breakpoint, and stream that of the tracer's raw_fd_ostream. Both are 0 until the first miss.
	missAddress, stream uint64
	// writes are applied before the compiler runs again.
	writes []write

	slots   slotTracker
	ir      irLayout
	machine machinePrinter
}

type installedHook struct {
	printHook
	kind unitKind
	// numbersLocally is true for Function::print, which unlike Value::print numbers the metadata of one function only.
	numbersLocally bool
}

func (h installedHook) hasOptions(frame printFrame) bool {
	return frame.Options[0]&h.firstOptionMask|(frame.Options[1]|frame.Options[2])&h.laterOptionMask != 0
}

// RunWithPrintCache runs command with the print cache, and returns an ExitError unless it succeeds. Each dump of machine code
// gets the line of its [dump.Identities]. The conditions of [Trace] apply, and command.Stderr must be a file.
//
// It returns an UnavailableError if the cache cannot be installed, or if LLVM's printer contradicts it. The output is then not to be used.
func RunWithPrintCache(ctx context.Context, command *exec.Cmd) error {
	s := newSession(ctx, Request{})
	s.cachesPrints, s.stderr = true, command.Stderr
	return cmp.Or(s.execute(command), s.exitError)
}

// installPrintCache patches the process of t, which is stopped at its entry point, if that has LLVM's printers.
func (p *process) installPrintCache(t *task) (hasLLVM bool, err error) {
	c := &printCache{hooks: map[uint64]installedHook{}, machine: machinePrinter{functions: map[uint64]*cachedFunction{}}}
	targets, err := c.llvm.find(p)
	if targets == nil || err != nil {
		return targets != nil, err
	}
	if !cpu.X86.HasAES {
		return true, UnavailableError("this processor has no AES instructions")
	}
	// The agent's buffers are gigabytes of address space, so they are mapped after the thunks.
	patchers := map[*mapping]*patcher{}
	for _, target := range targets {
		if patchers[target.mapping] == nil && err == nil {
			patchers[target.mapping], err = newPatcher(t, target.mapping)
		}
	}
	if err == nil {
		p.scratch, err = allocateScratch(t)
	}
	if err == nil {
		c.agent, err = installAgent(t, uint64(unitKindCount))
	}
	if err != nil {
		return true, err
	}
	for kind, hashRoutine := range [...]uint64{machineUnit: c.routines.hashRanges, functionUnit: c.routines.hashFunction,
		labelUnit: c.routines.hashParent, moduleUnit: c.routines.hashModule} {
		c.entries[kind], c.texts[kind] = c.allocateRecord(unsafe.Sizeof(cacheEntry{})), c.allocatePages(textBufferSize)
		c.writes = append(c.writes, newWordWrite(c.entries[kind], 0, 0, hashRoutine, c.texts[kind]))
	}
	c.writes = append(c.writes, c.set(unsafe.Offsetof(agentState{}.write), c.llvm.write))
	for _, target := range targets {
		patchers[target.mapping].state = c.state
		if err := c.patch(patchers[target.mapping], target); err != nil {
			return true, UnavailableError("the tracer cannot patch " + target.symbol + ": " + err.Error())
		}
	}
	p.printCache = c
	return true, c.memory.write(c.takeWrites()...)
}

// patch diverts target to the agent.
func (c *printCache) patch(p *patcher, target patchTarget) error {
	switch target.role {
	case editsIR:
		return p.precede(target.address, c.routines.countEdit, 0)
	case logsEvent:
		return p.precede(target.address, c.routines.logEvent, uint64(target.event))
	}
	original, err := p.createTrampoline(target.address)
	if err != nil {
		return err
	} else if target.role == writesBytes {
		return p.replace(target.address, c.routines.writeBytes, original)
	}
	hook, address := target.hook, c.allocateRecord(unsafe.Sizeof(printHook{}))
	hook.entry, hook.original = c.entries[hook.kind], original
	if hook.kind == labelUnit {
		hook.header = 1 // nothing matches until the layout is known
	}
	c.hooks[address] = hook
	c.writes = append(c.writes, newWordWrite(address, hook.entry, hook.original, hook.firstOptionMask, hook.laterOptionMask, hook.headerMask, hook.header))
	return p.replace(target.address, c.routines.printUnit, address)
}

// takeWrites returns the pending writes, which the caller must apply before it adds another.
func (c *printCache) takeWrites() []write {
	writes := c.writes
	c.writes = writes[:0]
	return writes
}

// handleStop handles a breakpoint or a fault of t within the agent, and sets t.regs for continuing.
func (c *printCache) handleStop(t *task, signal unix.Signal) error {
	switch {
	case signal == unix.SIGTRAP && t.regs.Rip > c.routines.logEvent && t.isForked:
		return c.memory.write(c.takeEvents(func(rawEvent) {}))
	case signal == unix.SIGTRAP && t.regs.Rip > c.routines.logEvent:
		return c.memory.write(c.takeEvents(c.machine.applyEvent))
	case signal == unix.SIGTRAP:
		c.missAddress = t.regs.Rip
	case t.regs.Rip >= c.routines.printUnit:
		return UnavailableError("the print cache crashed with " + unix.SignalName(signal))
	}
	c.memory.prefetchRecent()
	frame, frameAddress := c.readFrame()
	hook := c.hooks[frame.Hook]
	isHashed := signal == unix.SIGTRAP && c.memory.readWord(hook.entry) == frame.Unit && !hook.hasOptions(frame)
	if signal != unix.SIGTRAP {
		if hook.kind == machineUnit && t.regs.R13 == uint64(unsafe.Offsetof(watchedVector{}.printedHash)) {
			return errUnknownLayout
		}
		// A hash has read unmapped memory. For machine code, that was freed since the last dump. For IR, the layout is wrong.
		t.regs.Rip, t.regs.Rsp, t.regs.R12 = c.missAddress, frameAddress, hook.entry
		c.ir.isUnusable = c.ir.isUnusable || hook.kind != machineUnit
	}
	t.regs.Rax = 0
	if t.isForked {
		return nil
	}
	text, err := c.print(t, hook, frame, isHashed)
	if err != nil {
		return err
	}
	if text.size > 0 && text.size <= textBufferSize {
		t.regs.Rax = 1
	} else {
		text.isReusable = false
	}
	if !text.isReusable {
		frame.Unit = 0
	}
	c.writes = append(c.writes, newWordWrite(hook.entry, frame.Unit), newWordWrite(hook.entry+uint64(unsafe.Offsetof(cacheEntry{}.size)), text.size, text.excludedHook))
	return c.memory.write(c.takeWrites()...)
}

// A cachedText describes what is in the buffer of a cacheEntry. If its size is 0, the compiler's own function prints the unit.
type cachedText struct {
	size uint64
	// isReusable is true if the text stays right while the unit's hash is the same.
	isReusable   bool
	excludedHook uint64
}

// print puts the text for the call of frame into the buffer of hook.
func (c *printCache) print(t *task, hook installedHook, frame printFrame, isHashed bool) (text cachedText, err error) {
	if c.stream == 0 {
		err = c.createStream(t)
	}
	switch {
	case err != nil:
	case hook.kind == machineUnit:
		text, err = c.printMachineFunction(t, hook.original, frame.Unit, frame.Options[0], isHashed)
	case hook.hasOptions(frame):
	case hook.kind == functionUnit:
		text, err = c.printFunction(t, hook, frame.Unit)
	case hook.kind == labelUnit:
		text, err = c.printLabel(t, hook.original, frame.Unit)
	default:
		text, err = c.printModule(t, hook.original, frame.Unit)
	}
	if errors.Is(err, errNotPrinted) {
		return cachedText{}, nil
	}
	return text, err
}

// createStream constructs the tracer's stream, and makes errs() line buffered.
func (c *printCache) createStream(t *task) error {
	c.stream = t.process.scratch.data + scratchStreamOffset
	// The stream is buffered. writeBytes takes its output, so its file descriptor is never written.
	_, _, err := t.callFunction(call{c.llvm.constructStream, c.stream, uint64(unix.Stderr), 0, 0, 0})
	stderr, _, stderrErr := t.callFunction(call{c.llvm.getStderr})
	c.writes = append(c.writes, c.set(unsafe.Offsetof(agentState{}.stream), c.stream, stderr))
	return cmp.Or(err, stderrErr)
}

// errNotPrinted means that a unit is left to the compiler's own function, which then crashes or succeeds as it would untraced.
var errNotPrinted = errors.New("the unit cannot be printed by the tracer")

// capture runs calls that print to the tracer's stream, and returns the size of the output, which goes to the buffer at address.
// While they run, the ilists with the given sentinels appear empty.
func (c *printCache) capture(t *task, address uint64, calls []call, hiddenLists []uint64) (size uint64, err error) {
	var restore []write
	for _, sentinel := range hiddenLists {
		restore = append(restore, newWordWrite(sentinel+nodeNextOffset, c.memory.readNext(sentinel)))
		c.writes = append(c.writes, newWordWrite(sentinel+nodeNextOffset, sentinel))
	}
	c.writes = append(c.writes, c.startCapture(address))
	// Only a buffer that is not empty may be flushed, so the output ends with an extra byte.
	calls = append(calls, call{c.llvm.write, c.stream, c.state, 1}, call{c.llvm.flushStream, c.stream})
	for batch := range slices.Chunk(calls, maxBatchSize) {
		outcome, batchErr := t.runBatch(batch, 0, nil, c.takeWrites()...)
		if batchErr != nil {
			return 0, batchErr
		} else if outcome.completedCount < len(batch) {
			c.stream, err = 0, errNotPrinted // the abandoned call has left text in the stream
			break
		}
	}
	if err := c.memory.write(restore...); err != nil {
		return 0, err
	}
	c.memory.invalidate(t.tid)
	c.memory.prefetchSpans(span{c.state, c.state + 8}, span{address, address + 8})
	if size = c.measureCapture(address) - 1; err == nil && size >= textBufferSize {
		err = errNotPrinted
	}
	return size, err
}

// captureText is like capture, but returns the output.
func (c *printCache) captureText(t *task, address uint64, calls []call, hiddenLists []uint64) (string, error) {
	size, err := c.capture(t, address, calls, hiddenLists)
	if err != nil {
		return "", err
	} else if address%pageSize+size <= pageSize {
		return string(c.memory.view(address, int(size))), nil
	}
	text := make([]byte, size)
	err = c.memory.read(text, address)
	return unsafe.String(unsafe.SliceData(text), len(text)), err // no other reference to text exists
}
