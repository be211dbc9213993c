package tracer

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"mirstep/pipeline/tracer/symbols"
)

// A recording is a run of a pass that is being traced.
//
// A breakpoint is reached before its function makes the change. So each stop marks what is about to change, and the next stop
// reads the result and attributes it to the earlier call.
type recording struct {
	task          *task
	function      *compiledFunction
	returnAddress uint64
	mirror        *mirror
	tree          *callTree
	// lastCall is the call at the previous stop.
	lastCall CallID
	// stopCount counts the stops, and scanCredit the pages that they have earned towards the next scan.
	stopCount, scanCredit int
	// lastScanStop is the stop of the last completed scan. isScanning is true while the findings of the next are emitted.
	lastScanStop int
	isScanning   bool
	watch        watch
	// result is the function after the pass.
	result          *printedFunction
	inputBlockCount BlockID

	// lastInterval is the LiveInterval that LiveRegMatrix::assign is assigning, and assignments holds the edit of each one.
	lastInterval uint64
	assignments  map[uint64]Edit
	physRegNames map[uint32]string

	trace *PassTrace
	// subjects holds what each edit is about.
	subjects []subjects
	outputs  []output
}

// scanPagesPerStop limits the cost of scanning. A function within that many pages, or about 2,000 instructions, is scanned at every
// stop. A larger one is scanned less often, so an inlined edit may be seen some stops late.
const scanPagesPerStop = 128

func (r *recording) printer() *printer { return r.task.process.printer }

// startRecording starts to trace t.pending on the MachineFunction at function.
func (s *session) startRecording(t *task, function uint64) (err error) {
	p, pending := t.process, t.pending
	if function == 0 {
		return errUnknownLayout
	}
	r := &recording{task: t, function: pending.function, mirror: newMirror(p, function), lastCall: NoCall,
		assignments: map[uint64]Edit{}, physRegNames: map[uint32]string{}, trace: &PassTrace{Run: pending.Run, WatchedCall: NoCall}}
	r.trace.Before, err = r.load(pending.previous.findUnchangedResult(function))
	if err != nil {
		return err
	}
	r.tree, err = newCallTree(p, pending.entry, pending.returnSlot)
	if err != nil {
		return err
	}
	t.pending, t.recording, r.returnAddress = nil, r, r.tree.path[0].returnAddress
	p.recordingCount++
	s.readNewStderr()
	return cmp.Or(p.addTargetHooks(pending.Pass), p.setInserted(true, p.editBreakpoints...), r.updateWatch(s.request.Watch))
}

// findUnchangedResult returns the text with which r ended if the MachineFunction at function is still in that state, or else nil.
// r may be nil. Only a pass on IR or on the module can have run since, and such a pass edits nothing that the scan would miss.
func (r *recording) findUnchangedResult(function uint64) *printedFunction {
	if r == nil || r.mirror.function != function {
		return nil
	}
	m := r.mirror
	m.scan()
	m.update()
	if len(m.changes.relinkedInstrs)+len(m.changes.staleInstrs)+len(m.changes.placedBlocks)+len(m.changes.removedBlocks)+len(m.changes.staleBlocks)+len(m.changes.numbers) > 0 {
		return nil
	}
	return r.result
}

// catchUp emits the edits since the previous stop: those of its call and, if scans is true, those that the scan finds.
func (s *session) catchUp(r *recording, scans bool) error {
	r.mirror.update()
	err := r.flush(r.lastCall)
	if scans && err == nil {
		r.mirror.scan()
		r.mirror.update()
		r.isScanning = true
		err = r.flush(NoCall)
		r.isScanning, r.lastScanStop = false, r.stopCount
	}
	if text := s.readNewStderr(); text != "" {
		r.outputs = append(r.outputs, output{editCount: len(r.trace.Edits), text: text})
	}
	return err
}

// recordStop handles a breakpoint with hook h within a traced pass.
func (s *session) recordStop(t *task, h hook) error {
	r := t.recording
	r.stopCount++
	if max(r.stopCount, len(r.trace.Edits)) > MaxEdits {
		return cmp.Or(s.failRecording(t, Failure{Reason: fmt.Sprintf("the compiler did not finish within %d edits", MaxEdits), IsHang: true}), unix.Kill(t.tid, unix.SIGKILL))
	}
	call, err := r.tree.unwind(&t.regs)
	if err != nil {
		return err
	}
	r.scanCredit += scanPagesPerStop
	scans := r.scanCredit >= len(r.mirror.watcher.watched) && !r.continuesEdit(h, call)
	if scans {
		r.scanCredit = 0
	}
	if err := cmp.Or(s.catchUp(r, scans), r.updateWatch(s.request.Watch)); err != nil {
		return err
	}
	if s.request.Progress != nil {
		s.request.Progress(r.trace.Run, len(r.trace.Edits))
	}
	r.lastCall = call
	if h >= hookAssignInterval {
		return r.recordDecision(h, &t.regs)
	}
	r.mirror.mark(h, &t.regs)
	return nil
}

// continuesEdit reports whether a stop in call, with hook h, is so closely tied to the previous stop that a scan between them is pointless:
// it deletes what was removed, is nested in the previous call, or is the next iteration over the operands of a register.
func (r *recording) continuesEdit(h hook, call CallID) bool {
	if r.lastCall == NoCall {
		return false
	}
	previous, current := r.tree.calls[r.lastCall], r.tree.calls[call]
	return h == hookDeleteInstr || current.caller == r.lastCall || h == hookOperand && current.caller == previous.caller && current.site == previous.site
}

// mark marks what a call with hook h and the arguments in regs is about to change.
func (m *mirror) mark(h hook, regs *unix.PtraceRegs) {
	markContent := func(address uint64) {
		if in := m.instrsByAddress[address]; in != nil {
			m.marks.contents = append(m.marks.contents, in)
		}
	}
	switch h {
	case hookOperand:
		markContent(m.memory.readWord(regs.Rdi + operandParentOffset))
	case hookInstr:
		markContent(regs.Rdi)
	case hookInstrPosition:
		m.marks.positions = append(m.marks.positions, regs.Rsi)
	case hookTransferInstrs:
		// The position of the first leads to a reading of the whole block, unless it is the only one.
		m.marks.positions = append(m.marks.positions, regs.Rdx)
	case hookDeleteInstr:
		if in := m.instrsByAddress[regs.Rsi]; in != nil {
			m.unlink(in)
			delete(m.instrsByAddress, in.address)
		}
	case hookRegInfo:
		// A definition comes first in its instruction, and is always printed with its type.
		instrs := m.listInstrsOfReg(uint32(regs.Rsi))
		if len(instrs) > 0 {
			m.markStale(instrs[max(slices.IndexFunc(instrs, func(in *instr) bool { return in.regs[0] == uint32(regs.Rsi) }), 0)])
		}
	case hookRegOperands:
		m.marks.contents = append(m.marks.contents, m.listInstrsOfReg(uint32(regs.Rsi))...)
	case hookAllInstrs:
		for _, b := range m.blocks {
			for in := range b.instrs {
				m.markStale(in)
			}
		}
	case hookBlock:
		if b := m.blocksByAddress[regs.Rdi]; b != nil {
			m.markBlockStale(b)
		}
	case hookBlockList:
		m.marks.blockList = true
	case hookFrame:
		m.changes.isHeaderStale = true
	}
}

// recordDecision emits the decision of the register allocator or of moveToVALU that a call with hook h makes.
func (r *recording) recordDecision(h hook, regs *unix.PtraceRegs) (err error) {
	edit := Edit{Reg: int32(uint32(regs.Rsi) &^ virtualRegBit)}
	switch h {
	case hookAssignInterval:
		r.lastInterval = regs.Rsi
		return nil
	case hookAssignReg:
		edit.Kind = AssignReg
		edit.Text, err = r.getPhysRegName(uint32(uint16(regs.Rdx))) // the argument has 16 bits before LLVM 20
		r.assignments[r.lastInterval], r.lastInterval = edit, 0
	case hookUnassignInterval:
		assignment, found := r.assignments[regs.Rsi]
		if !found { // an earlier pass assigned it
			return nil
		}
		edit = Edit{Kind: UnassignReg, Reg: assignment.Reg, Text: assignment.Text}
	case hookSpillReg:
		edit.Kind = SpillReg
	case hookPush, hookPop:
		kind, address := PushInstr, regs.Rsi
		if h == hookPop {
			kind, address = PopInstr, regs.Rcx
		}
		if in := r.mirror.instrsByAddress[address]; in != nil && in.isEmitted {
			r.emit(Edit{Kind: kind, Instr: in.id, Call: r.lastCall}, subjects{instrs: []InstrID{in.id}})
		}
		return nil
	}
	edit.Call = r.lastCall
	r.emit(edit, subjects{regs: []uint32{uint32(edit.Reg) | virtualRegBit}})
	return err
}

func (r *recording) getPhysRegName(reg uint32) (name string, err error) {
	name = r.physRegNames[reg]
	for _, b := range r.mirror.blocks {
		if name != "" {
			break
		}
		if first := b.sentinel.next; first != &b.sentinel {
			name, err = r.printer().printPhysReg(r.task, reg, first.address)
			r.physRegNames[reg] = name
		}
	}
	return name, err
}

// completeRecording ends the recording of a pass that has returned.
func (s *session) completeRecording(t *task) (err error) {
	r := t.recording
	r.stopCount++
	if err := cmp.Or(s.catchUp(r, true), r.updateWatch(s.request.Watch)); err != nil {
		return err
	}
	r.result, err = r.reconcile()
	if err != nil {
		return err
	}
	if r.result.text == r.trace.Before {
		r.result.text = r.trace.Before // shares the memory
	}
	r.trace.After = r.result.text
	// The copy keeps the mirror until the next pass.
	if !t.process.passes.skipsPasses {
		t.previous = new(*r)
	}
	s.endRecording(t, nil)
	if t.process.passes.skipsPasses && t.process.recordingCount == 0 {
		return t.process.removeRecordingBreakpoints()
	}
	return nil
}

// failRecording ends the recording of a pass that will not return, with the edits and the stack up to the current stop.
func (s *session) failRecording(t *task, failure Failure) error {
	r := t.recording
	call, err := r.tree.unwindWithin(&t.regs, t.regs.Rip)
	failure.Call = call
	err = cmp.Or(err, r.tree.restoreReturnAddresses(), s.catchUp(r, true))
	failure.ReferencedInstrs = r.listReferencedInstrs()
	s.endRecording(t, &failure)
	return err
}

// listReferencedInstrs returns the texts of the first few instructions that the task's registers and stack point to.
func (r *recording) listReferencedInstrs() (texts []string) {
	const maxCount, maxStackSize = 3, 64 << 10
	regs, m := &r.task.regs, r.mirror
	words := []uint64{regs.Rdi, regs.Rsi, regs.Rdx, regs.Rcx, regs.Rbx, regs.Rbp, regs.R12, regs.R13, regs.R14, regs.R15}
	for address := regs.Rsp &^ 7; address < min(r.tree.path[0].slot, regs.Rsp+maxStackSize); address += 8 {
		words = append(words, m.memory.readWord(address))
	}
	for _, word := range words {
		if in := m.instrsByAddress[word]; in != nil && in.isEmitted && len(texts) < maxCount && !slices.Contains(texts, in.text) {
			texts = append(texts, in.text)
		}
	}
	return texts
}

func (s *session) endRecording(t *task, failure *Failure) {
	r := t.recording
	r.trace.Failure, r.mirror, r.result, t.recording = failure, nil, nil, nil
	t.process.recordingCount--
	s.recordings = append(s.recordings, r)
}

// finishTraces names the calls of each recording, and groups its edits into steps.
func (s *session) finishTraces() []*PassTrace {
	traces, locations := make([]*PassTrace, len(s.recordings)), locationTable{}
	for n, r := range s.recordings {
		traces[n] = r.trace
		r.trace.Calls = make([]Call, len(r.tree.calls))
		for id, c := range r.tree.calls {
			r.trace.Calls[id] = Call{Caller: c.caller, Function: locations.get(c.function), Site: locations.get(c.site)}
		}
	}
	locations.symbolize()
	for _, r := range s.recordings {
		rest := groupSteps(r.trace, r.subjects, r.outputs)
		if r.trace.Failure != nil {
			// The compiler's own crash report repeats the stack, without names.
			r.trace.Failure.Output, _, _ = strings.Cut(rest+s.readNewStderr(), "PLEASE submit a bug report")
		}
	}
	return traces
}

// A locationTable shares one Location among all uses of an address.
type locationTable map[codeAddress]*Location

func (table locationTable) get(address codeAddress) *Location {
	if table[address] == nil {
		table[address] = &Location{File: "unknown", Offset: address.offset, Frames: make([]symbols.Frame, 1)}
	}
	return table[address]
}

// symbolize sets the file and the frames of every location.
func (table locationTable) symbolize() {
	offsets := map[*symbols.Image][]uint64{}
	for address := range table {
		if address.image != nil {
			offsets[address.image] = append(offsets[address.image], address.offset)
		}
	}
	for image, list := range offsets {
		for n, frames := range image.Symbolize(list) {
			location := table[codeAddress{image, list[n]}]
			location.File, location.Frames = filepath.Base(image.Path()), frames
		}
	}
}
