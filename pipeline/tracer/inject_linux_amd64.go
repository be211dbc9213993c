package tracer

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sys/unix"
)

// Calls of the compiler's own functions from the tracer.

const int3 = 0xcc

// The layout of the scratch memory in the child. Its pages are allocated only when touched.
const (
	// codeSize is the room for the stubs.
	codeSize = 16 << 20
	// maxBatchSize is the number of calls in one round trip.
	maxBatchSize = 4096
	// A call's record holds the function and eight arguments. The results overwrite the first two arguments.
	callRecordSize = 9 * 8
	// dataSize is the room for objects that the tracer constructs.
	dataSize  = pageSize
	xsaveSize = pageSize
	tableSize = (maxBatchSize + 1) * callRecordSize
	stackSize = 16 << 20
)

// A codeArea is executable memory for stubs.
type codeArea struct {
	memory *memory
	// codeEnd is where the next stub goes, and codeLimit is the end of the room for stubs.
	codeStart, codeEnd, codeLimit uint64
}

// A scratch is the tracer's memory in the child.
type scratch struct {
	codeArea
	// batchStub runs the calls in table. While it does, the word at cursor points to the current record.
	batchStub, cursor, table   uint64
	data, xsaveArea, skipTable uint64
	// stackTops holds the initial stack pointers: stackTops[1] is for a call whose frames are to stay valid.
	stackTops [2]uint64
	// passReturnStub is a breakpoint that replaces the return address of a traced pass.
	passReturnStub uint64
}

// batchCode is scratch.batchStub. It expects the table in rbx, the address of the cursor in r12, and an XSAVE area in r13.
// It preserves the vector registers, in which a caller that was optimized together with its callee may keep values.
var batchCode = []byte{
	0xb8, 0xe7, 0, 0, 0, 0x31, 0xd2, // mov eax, x87|SSE|AVX|AVX-512; xor edx, edx
	0x49, 0x0f, 0xae, 0x65, 0x00, // xsave64 [r13]
	0x49, 0x89, 0x1c, 0x24, // loop: mov [r12], rbx
	0x4c, 0x8b, 0x1b, // mov r11, [rbx]
	0x4d, 0x85, 0xdb, // test r11, r11
	0x74, 0x33, // jz done
	0x48, 0x8b, 0x7b, 0x08, // mov rdi, [rbx+8]
	0x48, 0x8b, 0x73, 0x10, // mov rsi, [rbx+16]
	0x48, 0x8b, 0x53, 0x18, // mov rdx, [rbx+24]
	0x48, 0x8b, 0x4b, 0x20, // mov rcx, [rbx+32]
	0x4c, 0x8b, 0x43, 0x28, // mov r8, [rbx+40]
	0x4c, 0x8b, 0x4b, 0x30, // mov r9, [rbx+48]
	0xff, 0x73, 0x40, // push [rbx+64]
	0xff, 0x73, 0x38, // push [rbx+56]
	0x41, 0xff, 0xd3, // call r11
	0x48, 0x83, 0xc4, 0x10, // add rsp, 16
	0x48, 0x89, 0x43, 0x08, // mov [rbx+8], rax
	0x48, 0x89, 0x53, 0x10, // mov [rbx+16], rdx
	0x48, 0x83, 0xc3, callRecordSize, // add rbx, callRecordSize
	0xeb, 0xc1, // jmp loop
	0xb8, 0xe7, 0, 0, 0, 0x31, 0xd2, // done: mov eax, x87|SSE|AVX|AVX-512; xor edx, edx
	0x49, 0x0f, 0xae, 0x6d, 0x00, // xrstor64 [r13]
	int3,
}

// batchEpilogueSize is the size of batchCode from the label done.
const batchEpilogueSize = 13

// resume continues t with regs until it stops with a crash signal or a breakpoint, and updates regs.
// Other signals are queued again, for when the compiler's own code runs.
func (t *task) resume(regs *unix.PtraceRegs) (unix.Signal, error) {
	var deferred []unix.Signal
	defer func() {
		for _, signal := range deferred {
			_, _, _ = unix.RawSyscall(unix.SYS_TKILL, uintptr(t.tid), uintptr(signal), 0)
		}
	}()
	regs.Orig_rax = math.MaxUint64 // the kernel must not restart an interrupted system call here
	if err := unix.PtraceSetRegs(t.tid, regs); err != nil {
		return 0, err
	}
	for {
		if err := unix.PtraceCont(t.tid, 0); err != nil {
			return 0, err
		}
		_, status, err := wait(t.tid)
		if err != nil {
			return 0, err
		} else if !status.Stopped() {
			return 0, newExitError(status)
		} else if status.TrapCause() == unix.PTRACE_EVENT_EXIT {
			continue
		} else if slices.Contains(crashSignals, status.StopSignal()) {
			return status.StopSignal(), unix.PtraceGetRegs(t.tid, regs)
		}
		deferred = append(deferred, status.StopSignal())
	}
}

// syscall makes t run a system call at its current position, which no other thread may be executing.
func (t *task) syscall(number uint64, args ...uint64) (uint64, error) {
	m, regs := t.process.memory, t.regs
	original := m.appendBytes(nil, regs.Rip, 3)
	args = append(args, make([]uint64, 6)...)
	regs.Rax, regs.Rdi, regs.Rsi, regs.Rdx, regs.R10, regs.R8, regs.R9 = number, args[0], args[1], args[2], args[3], args[4], args[5]
	if err := m.writeCode(regs.Rip, 0x0f, 0x05, int3); err != nil {
		return 0, err
	}
	if _, err := t.resume(&regs); err != nil {
		return 0, err
	}
	if errno := -int64(regs.Rax); 0 < errno && errno < 4096 {
		return 0, UnavailableError(fmt.Sprintf("system call %d failed in the compiler's process: %v", number, unix.Errno(errno)))
	}
	return regs.Rax, m.writeCode(t.regs.Rip, original...)
}

// allocateScratch maps the scratch memory. t must be stopped at the entry point of its program.
func allocateScratch(t *task) (*scratch, error) {
	const size = codeSize + dataSize + xsaveSize + skipTableSize + tableSize + pageSize + 2*stackSize
	const protection, flags = unix.PROT_READ | unix.PROT_WRITE | unix.PROT_EXEC, unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_NORESERVE
	start, err := t.syscall(unix.SYS_MMAP, 0, size, protection, flags, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	s := &scratch{codeArea: codeArea{memory: t.process.memory, codeStart: start, codeEnd: start, codeLimit: start + codeSize}}
	s.data = s.codeLimit
	s.xsaveArea = s.data + dataSize
	s.skipTable = s.xsaveArea + xsaveSize
	s.cursor, s.table = s.skipTable+skipTableSize, s.skipTable+skipTableSize+8
	end := (start + size) &^ 15
	s.stackTops = [2]uint64{end, end - stackSize}
	s.batchStub, err = s.addCode(batchCode...)
	if err != nil {
		return nil, err
	}
	s.passReturnStub, err = s.addCode(int3)
	return s, err
}

// addCode copies a stub into the child, and returns its address.
func (s *codeArea) addCode(code ...byte) (uint64, error) {
	address := s.codeEnd
	s.codeEnd += uint64(len(code))
	if s.codeEnd > s.codeLimit {
		return 0, errors.New("the tracer's memory in the compiler is full")
	}
	return address, s.memory.write(write{address, code})
}

// appendJump appends an absolute jump that changes no register.
func appendJump(code []byte, target uint64) []byte {
	return binary.LittleEndian.AppendUint64(append(code, 0xff, 0x25, 0, 0, 0, 0), target)
}

// A call is one injected call: the function, and then its integer or pointer arguments.
type call [callRecordSize / 8]uint64

// A batchOutcome says how a batch of calls ended.
type batchOutcome struct {
	// completedCount is the number of calls that returned. If it is less than the batch's size, the next call was abandoned.
	completedCount int
	// breakpoint is the one that the abandoned call reached, with regs at that point. It is nil if the call crashed.
	breakpoint *breakpoint
	regs       unix.PtraceRegs
}

// runBatch makes t run up to maxBatchSize calls on a stack of the scratch memory. It stops at the first that crashes or reaches stopAt.
// The caller's copy of the registers in t.regs is what the task continues with. writes are applied first.
func (t *task) runBatch(calls []call, stack int, stopAt *breakpoint, writes ...write) (batchOutcome, error) {
	p, s := t.process, t.process.scratch
	table := make([]byte, 0, (len(calls)+1)*callRecordSize)
	for _, c := range calls {
		for _, word := range c {
			table = binary.LittleEndian.AppendUint64(table, word)
		}
	}
	if err := p.memory.write(append(writes, write{s.table, binary.LittleEndian.AppendUint64(table, 0)})...); err != nil {
		return batchOutcome{}, err
	}
	const directionFlag = 1 << 10
	outcome := batchOutcome{regs: t.regs}
	regs := &outcome.regs
	regs.Rip, regs.Rsp, regs.Rbx, regs.R12, regs.Eflags = s.batchStub, s.stackTops[stack], s.table, s.cursor, regs.Eflags&^directionFlag
	regs.R13 = s.xsaveArea
	end := s.batchStub + uint64(len(batchCode))
	for {
		signal, err := t.resume(regs)
		if err != nil {
			return outcome, err
		}
		reached := p.breakpoints[regs.Rip-1]
		switch {
		case signal == unix.SIGTRAP && regs.Rip == end:
			outcome.completedCount = len(calls)
			return outcome, nil
		case signal == unix.SIGTRAP && reached != nil && reached != stopAt && reached.hook != hookFatalError:
			regs.Rip = reached.trampoline
			continue
		case signal == unix.SIGTRAP && reached == stopAt:
			outcome.breakpoint = reached
		}
		p.memory.invalidate(t.tid)
		outcome.completedCount = int((p.memory.readWord(s.cursor) - s.table) / callRecordSize)
		epilogue := t.regs
		epilogue.Rip, epilogue.R13 = end-batchEpilogueSize, s.xsaveArea
		_, err = t.resume(&epilogue)
		return outcome, err
	}
}

// callFunctions runs calls up to the first that crashes, and returns the registers rax and rdx of each that returned.
func (t *task) callFunctions(calls []call) (results [][2]uint64, err error) {
	outcome, err := t.runBatch(calls, 0, nil)
	m := t.process.memory
	m.invalidate(t.tid)
	for n := range uint64(outcome.completedCount) {
		record := t.process.scratch.table + n*callRecordSize
		results = append(results, [2]uint64{m.readWord(record + 8), m.readWord(record + 16)})
	}
	return results, err
}

// callFunction runs one call, and returns the registers rax and rdx. If the call crashes, it returns zeros.
func (t *task) callFunction(c call) (rax, rdx uint64, err error) {
	results, err := t.callFunctions([]call{c})
	if len(results) == 0 {
		return 0, 0, err
	}
	return results[0][0], results[0][1], err
}

// callForString runs a call that returns an llvm::StringRef.
func (t *task) callForString(c call) (string, error) {
	address, length, err := t.callFunction(c)
	return t.process.memory.readString(address, length), err
}
