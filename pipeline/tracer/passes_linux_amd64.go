package tracer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Finding the start and the end of each run of a machine pass, under both pass managers.

// A passTable caches the names of the passes of a process.
type passTable struct {
	// byID is keyed by Pass::PassID, and byConcept by the address of a PassConcept.
	byID, byConcept map[uint64]Pass
	// instrumentation is the address of the PassInstrumentationCallbacks, or 0.
	instrumentation uint64
	// lastFunction is the llvm::Function of the latest run, which most runs share with the one before.
	lastFunction uint64
	lastCompiled *compiledFunction
	// skipsPasses is true if passes may run unseen between two that the tracer sees.
	skipsPasses bool
}

// A compiledFunction is one compilation of an IR function.
type compiledFunction struct {
	name       string
	occurrence int
	passCounts map[Pass]int
}

// A pendingRun is a selected run that has not started to be recorded.
type pendingRun struct {
	Run
	function *compiledFunction
	// previous is the recording of the machine pass that ran just before, or nil.
	previous *recording
	// entry is the address of the pass's entry point, and returnSlot is that of its return address on the stack.
	entry, returnSlot uint64
}

// handleTrap handles a SIGTRAP if it is from one of the tracer's breakpoints, and sets t.regs for continuing.
func (s *session) handleTrap(t *task) (isOurs bool, err error) {
	p, address := t.process, t.regs.Rip-1
	if address == p.entry {
		hasLLVM, err := p.handleEntry(t, s.cachesPrints)
		s.foundLLVM = s.foundLLVM || hasLLVM
		return true, err
	}
	if t.recording != nil && address == p.scratch.passReturnStub {
		t.regs.Rip = t.recording.returnAddress
		return true, s.completeRecording(t)
	}
	b := p.breakpoints[address]
	if b == nil && t.recording != nil && t.recording.watch.address != 0 {
		return true, t.recording.handleWatchTrap()
	} else if b == nil {
		return false, nil
	}
	t.regs.Rip = b.function
	if !t.isForked {
		err = s.handleHook(t, b.hook)
	}
	t.regs.Rip = b.trampoline
	return true, err
}

func (s *session) handleHook(t *task, h hook) error {
	p := t.process
	switch {
	case t.recording != nil && h == hookFatalError:
		return s.failRecording(t, Failure{Reason: "the compiler reported a fatal error"})
	case t.recording != nil && h > hookFatalError:
		return s.recordStop(t, h)
	case t.recording != nil: // a pass that runs other passes keeps their edits
	case h == hookLegacyPass:
		return s.handleLegacyPass(t)
	case h == hookMachineFunction && t.pending != nil:
		// The pass is about to get the same MachineFunction.
		b := p.findBreakpoint(h)
		function, _, err := t.callFunction(call{b.trampoline, t.regs.Rdi, t.regs.Rsi})
		if err != nil {
			return err
		}
		return s.startRecording(t, function)
	case h == hookInstrumentation:
		p.passes.instrumentation = t.regs.Rsi
	case h == hookPassManager:
		return p.breakOnNewPasses(t, t.regs.Rsi) // rdi points to the result
	case h == hookNewPass:
		pass, isKnown := p.passes.byConcept[t.regs.Rsi]
		if !isKnown {
			return nil
		}
		// A MachineFunction starts with a reference to its Function.
		if _, err := s.selectRun(t, pass, p.memory.readWord(t.regs.Rdx)); err != nil || t.pending == nil {
			return err
		}
		return s.startRecording(t, t.regs.Rdx)
	}
	return nil
}

// readVirtualFunction returns entry index of the virtual table of object. Entries 0 and 1 are the destructors of a polymorphic class.
func (m *memory) readVirtualFunction(object, index uint64) uint64 {
	return m.readWord(m.readWord(object) + 8*index)
}

// passIDOffset is that of Pass::PassID.
const passIDOffset = 16

func (s *session) handleLegacyPass(t *task) error {
	const passArgumentOffset, getPassName = 16, 2
	p, object := t.process, t.regs.Rdi
	id := p.memory.readWord(object + passIDOffset)
	pass, isKnown := p.passes.byID[id]
	if !isKnown {
		// A plugin is loaded after the entry point.
		if p.findMapping(p.memory.readVirtualFunction(object, getPassName)) == nil || p.findMapping(p.memory.readVirtualFunction(object, 0)) == nil {
			if err := p.readMappings(); err != nil {
				return err
			}
		}
		name, err := t.callForString(call{p.memory.readVirtualFunction(object, getPassName), object})
		info, _, lookupErr := t.callFunction(call{p.llvm.lookupPassInfo, id})
		if err != nil || lookupErr != nil {
			return cmp.Or(err, lookupErr)
		}
		pass = Pass{Name: name}
		if info != 0 {
			pass.Argument = p.memory.readString(p.memory.readWord(info+passArgumentOffset), p.memory.readWord(info+passArgumentOffset+8))
		}
		p.passes.byID[id] = pass
	}
	run, err := s.selectRun(t, pass, t.regs.Rsi)
	if err == nil && t.pending == nil && s.request.Skip != nil {
		err = p.skipRuns(s.request.Skip(run), t.regs.Rsi, id)
	}
	if err != nil || t.pending == nil {
		return err
	}
	return p.setInserted(true, p.findBreakpoint(hookMachineFunction))
}

// breakOnNewPasses inserts a breakpoint on the run method of each pass of a PassManager<MachineFunction>, which starts with their vector.
func (p *process) breakOnNewPasses(t *task, manager uint64) error {
	const runMethod, nameMethod, maxPassCount = 2, 4, 1 << 16
	start, end := p.memory.readWord(manager), p.memory.readWord(manager+8)
	if end-start > 8*maxPassCount {
		return UnavailableError("the layout of this compiler's PassManager is unknown")
	}
	for slot := start; slot < end; slot += 8 {
		concept := p.memory.readWord(slot)
		if _, isKnown := p.passes.byConcept[concept]; isKnown {
			continue
		}
		name, err := t.callForString(call{p.memory.readVirtualFunction(concept, nameMethod), concept})
		if err != nil {
			return err
		}
		if strings.HasPrefix(name, "PassManager<") {
			continue
		}
		pass := Pass{Name: name}
		if p.passes.instrumentation != 0 && p.llvm.getPassNameForClassName != 0 && name != "" && len(name) <= dataSize-scratchNameOffset {
			address := p.scratch.data + scratchNameOffset
			if err := p.memory.write(write{address, []byte(name)}); err != nil {
				return err
			}
			pass.Argument, err = t.callForString(call{p.llvm.getPassNameForClassName, p.passes.instrumentation, address, uint64(len(name))})
		}
		p.passes.byConcept[concept] = pass
		b, addErr := p.addBreakpoint(p.memory.readVirtualFunction(concept, runMethod), hookNewPass)
		if b != nil {
			addErr = cmp.Or(addErr, p.setInserted(true, b))
		}
		if err != nil || addErr != nil {
			return cmp.Or(err, addErr)
		}
	}
	return nil
}

// selectRun counts a run of pass on the llvm::Function at function, and sets t.pending if the request selects it. t is at the pass's entry point.
func (s *session) selectRun(t *task, pass Pass, function uint64) (Run, error) {
	p := t.process
	if p.passes.lastFunction != function {
		name, err := t.callForString(call{p.llvm.getValueName, function})
		if err != nil {
			return Run{}, err
		}
		key := cmp.Or(name, fmt.Sprintf("\x00%x", function))
		if p.functions[key] == nil {
			s.compilationCounts[name]++
			p.functions[key] = &compiledFunction{name: name, occurrence: s.compilationCounts[name], passCounts: map[Pass]int{}}
		}
		p.passes.lastFunction, p.passes.lastCompiled = function, p.functions[key]
	}
	f := p.passes.lastCompiled
	f.passCounts[pass]++
	run := Run{Function: f.name, FunctionOccurrence: f.occurrence, Pass: pass, PassOccurrence: f.passCounts[pass]}
	if pass.Argument != "" {
		run.PassOccurrence += f.passCounts[Pass{Name: pass.Name}]
	}
	previous := t.previous
	t.pending, t.previous = nil, nil
	if s.request.Select(run) {
		t.pending = &pendingRun{Run: run, function: f, previous: previous, entry: t.regs.Rip, returnSlot: t.regs.Rsp}
	} else if p.recordingCount == 0 {
		return run, p.removeRecordingBreakpoints()
	}
	return run, nil
}

func (p *process) removeRecordingBreakpoints() error {
	return p.setInserted(false, append(slices.Clip(p.editBreakpoints), p.findBreakpoint(hookMachineFunction))...)
}
