package tracer

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// The offsets of the objects in scratch.data.
const (
	scratchStreamOffset  = 0
	scratchTrackerOffset = 512
	scratchOperandOffset = 1024
	scratchNameOffset    = 2048
)

// A printer calls LLVM's printer in the child. The text arrives through a memory file.
type printer struct {
	// descriptor is the number of the file in the child, and file is the same file in the tracer.
	descriptor uint64
	file       *os.File
	offset     int64
	buffer     []byte
	// stream is the address of a raw_fd_ostream on the file, or 0 before the first use.
	stream uint64
	// slotTracker is the address of a ModuleSlotTracker for slotFunction, or 0. Numbering a module's values is slow, so it is done once
	// per function.
	slotTracker  uint64
	slotFunction *compiledFunction
}

// newPrinter creates the memory file. t must be stopped at the entry point of its program.
func newPrinter(t *task) (*printer, error) {
	emptyName := t.process.scratch.data + scratchNameOffset
	descriptor, err := t.syscall(unix.SYS_MEMFD_CREATE, emptyName, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(fmt.Sprintf("/proc/%d/fd/%d", t.tid, descriptor))
	if err != nil {
		return nil, UnavailableError("cannot inspect the compiler's process: " + err.Error())
	}
	return &printer{descriptor: descriptor, file: file, buffer: make([]byte, 64<<10)}, nil
}

// construct creates the stream in the child, if that has not been done.
func (p *printer) construct(t *task) error {
	if p.stream != 0 {
		return nil
	}
	p.stream = t.process.scratch.data + scratchStreamOffset
	// The stream does not close the file, is buffered, and has the kind OK_OStream.
	_, _, err := t.callFunction(call{t.process.llvm.constructStream, p.stream, p.descriptor, 0, 0, 0})
	return err
}

// flushCall returns the call that writes out the stream's buffer. Something must have been printed since the last one.
func (p *printer) flushCall(t *task) call { return call{t.process.llvm.flushStream, p.stream} }

// takeText returns the text that has been flushed since the last call.
func (p *printer) takeText() string {
	var text strings.Builder
	for {
		count, _ := unix.Pread(int(p.file.Fd()), p.buffer, p.offset) // a failure shows as missing text
		text.Write(p.buffer[:max(count, 0)])
		p.offset += int64(max(count, 0))
		if count < len(p.buffer) {
			return text.String()
		}
	}
}

// flush writes out the stream's buffer, and returns the new text.
func (p *printer) flush(t *task) (string, error) {
	_, _, err := t.callFunction(p.flushCall(t))
	return p.takeText(), err
}

// printHeader returns what MachineFunction::print prints before the first block of the MachineFunction at address.
//
// It abandons the call at that block. If the printer has no slot tracker for f, it keeps the one in the abandoned frame.
func (p *printer) printHeader(t *task, f *compiledFunction, address uint64) (string, error) {
	if err := p.construct(t); err != nil {
		return "", err
	}
	stack := 0
	if p.slotFunction != f {
		if p.slotTracker != 0 {
			if _, _, err := t.callFunction(call{t.process.memory.readVirtualFunction(p.slotTracker, 0), p.slotTracker}); err != nil {
				return "", err
			}
		}
		stack, p.slotTracker, p.slotFunction = 1, 0, nil
	}
	firstBlock := t.process.findBreakpoint(hookPrintBlock)
	if err := t.process.setInserted(true, firstBlock); err != nil {
		return "", err
	}
	outcome, err := t.runBatch([]call{{t.process.llvm.printFunction, address, p.stream, 0}}, stack, firstBlock)
	if err != nil {
		return "", err
	}
	if outcome.breakpoint != nil && stack == 1 {
		p.slotTracker, p.slotFunction = outcome.regs.Rdx, f
	}
	text, err := p.flush(t)
	if outcome.completedCount == 1 { // the function has no block
		text, _, _ = strings.Cut(text, FunctionFooterPrefix)
	} else if outcome.breakpoint == nil {
		return "", cmp.Or(err, errors.New("MachineFunction::print crashed"))
	}
	return strings.TrimRight(text, "\n") + "\n", cmp.Or(err, t.process.setInserted(false, firstBlock))
}

// printEach runs calls that each print one item, and returns the texts that split finds in their output.
// The text of a call that crashes, as one on a half-built instruction can, is empty.
func (p *printer) printEach(t *task, calls []call, split func(string) []string) (texts []string, err error) {
	for len(calls) > 0 {
		batch := calls[:min(len(calls), maxBatchSize-1)]
		outcome, err := t.runBatch(append(slices.Clip(batch), p.flushCall(t)), 0, nil)
		count, output := min(outcome.completedCount, len(batch)), p.takeText()
		if err == nil && outcome.completedCount < len(batch) {
			var rest string
			rest, err = p.flush(t)
			output += rest
		}
		if err != nil {
			return nil, err
		}
		items := split(output)
		if len(items) < count || len(items) > count && count == len(batch) {
			return nil, fmt.Errorf("LLVM's printer gave %d items for %d calls", len(items), count)
		}
		texts, calls = append(texts, items[:count]...), calls[count:]
		if count < len(batch) {
			texts, calls = append(texts, ""), calls[1:]
		}
	}
	return texts, nil
}

// newPrintInstrCall returns the call of MachineInstr::print, at function, that prints instr as one line of a dump.
func newPrintInstrCall(function, instr, stream, slotTracker uint64) call {
	// IsStandalone, not SkipOpers, not SkipDebugLoc, AddNewLine, and the function's own TargetInstrInfo.
	return call{function, instr, stream, slotTracker, 1, 0, 0, 1, 0}
}

// printInstrs returns the text of each MachineInstr at addresses. The printer must have the slot tracker of their function.
func (p *printer) printInstrs(t *task, addresses []uint64) ([]string, error) {
	calls := make([]call, len(addresses))
	for n, address := range addresses {
		calls[n] = newPrintInstrCall(t.process.llvm.printInstr, address, p.stream, p.slotTracker)
	}
	return p.printEach(t, calls, func(output string) []string { return strings.Split(strings.TrimSuffix(output, "\n"), "\n") })
}

// printBlocks returns the text of each MachineBasicBlock at addresses, with its instructions.
func (p *printer) printBlocks(t *task, addresses []uint64) ([]string, error) {
	calls := make([]call, len(addresses))
	for n, address := range addresses {
		calls[n] = call{t.process.llvm.printBlock, address, p.stream, p.slotTracker, 0, 1}
	}
	return p.printEach(t, calls, splitBlocks)
}

// printPhysReg returns the name of a physical register of the function that contains the MachineInstr at instr.
func (p *printer) printPhysReg(t *task, reg uint32, instr uint64) (string, error) {
	llvm, operand := t.process.llvm, t.process.scratch.data+scratchOperandOffset
	if llvm.printOperand == 0 || instr == 0 {
		return fmt.Sprint("$physreg", reg), nil
	}
	if err := t.process.memory.write(newWordWrite(operand, uint64(reg)<<(8*operandRegOffset)), newWordWrite(operand+operandParentOffset, instr)); err != nil {
		return "", err
	}
	texts, err := p.printEach(t, []call{{llvm.printOperand, operand, p.stream}}, func(output string) []string { return []string{output} })
	if err != nil {
		return "", err
	}
	return texts[0], nil
}
