package tracer

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os/exec"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// The ptrace event loop.

// A session traces one compile command with all of its threads and child processes.
type session struct {
	ctx     context.Context
	request Request
	// cachesPrints is true if the session installs the print cache instead of tracing passes.
	cachesPrints bool
	stderr       io.Writer
	// root is the ID of the first process. exitError is set if that has ended without success.
	root      int
	exitError error
	tasks     map[int]*task
	// earlyStops holds the new tasks whose first stop arrived before their parent's fork or clone event.
	earlyStops map[int]bool
	// compilationCounts holds the number of compilations of each function name so far.
	compilationCounts map[string]int
	foundLLVM         bool
	// stderrOffset is the size of the compiler's standard error that has been attributed.
	stderrOffset int64
	recordings   []*recording
}

// A task is one traced thread.
type task struct {
	tid     int
	process *process
	// isForked is true for a child that has a copy of its parent's breakpoints, until it calls exec. Its passes are not traced.
	isForked bool
	// regs holds the registers at the current stop.
	regs unix.PtraceRegs
	// pending is the selected run whose MachineFunction is not known yet, and recording is the run in progress.
	pending   *pendingRun
	recording *recording
	// previous is the recording that has just completed, until the next machine pass starts.
	previous *recording
}

// Trace starts command and returns the traces of the runs that request selects, in order.
//
// The calling goroutine must be locked to a thread that exits afterwards: that thread is the tracer, and its personality changes.
// command must start a new process group. When ctx is done, a run in progress ends with a Failure and Trace returns ctx's error.
// The traces so far are returned with any error, which is an ExitError if only the compiler has failed.
func Trace(ctx context.Context, command *exec.Cmd, request Request) ([]*PassTrace, error) {
	s := newSession(ctx, request)
	err := s.execute(command)
	return s.finishTraces(), cmp.Or(err, s.exitError)
}

func newSession(ctx context.Context, request Request) *session {
	return &session{ctx: ctx, request: request, tasks: map[int]*task{}, earlyStops: map[int]bool{}, compilationCounts: map[string]int{}}
}

// execute starts command and handles its events.
func (s *session) execute(command *exec.Cmd) error {
	// With fixed addresses, runs are repeatable. A container may refuse this, which costs only that.
	const noRandomize = 0x0040000
	_, _, _ = unix.RawSyscall(unix.SYS_PERSONALITY, noRandomize, 0, 0)
	command.SysProcAttr.Ptrace = true
	if err := command.Start(); errors.Is(err, unix.EPERM) || errors.Is(err, unix.ENOSYS) {
		return UnavailableError("this host refuses ptrace; in a container, add the capability SYS_PTRACE")
	} else if err != nil {
		return err
	}
	s.root = command.Process.Pid
	s.tasks[s.root] = &task{tid: s.root}
	stopInterrupting := interruptWhenDone(s.ctx, s.root)
	err := s.run(s.tasks[s.root])
	stopInterrupting()
	s.killAll()
	_ = command.Wait() // the event loop has reaped the process; this closes its pipes
	if err == nil && !s.foundLLVM {
		err = UnavailableError("the compiler has no symbol for MachineFunctionPass::runOnFunction: it is stripped and statically linked, or it is not LLVM")
	}
	return cmp.Or(s.ctx.Err(), err)
}

// interruptWhenDone stops the process group pid when ctx is done, so that the event loop wakes up, and kills it if the loop is stuck.
func interruptWhenDone(ctx context.Context, pid int) (cancel func()) {
	const timeout = 2 * time.Second
	finished, finish := context.WithCancel(context.Background())
	var interrupter sync.WaitGroup
	interrupter.Go(func() {
		select {
		case <-finished.Done():
			return
		case <-ctx.Done():
		}
		_ = unix.Kill(-pid, unix.SIGSTOP) // the group may have ended
		select {
		case <-finished.Done():
		case <-time.After(timeout):
			_ = unix.Kill(-pid, unix.SIGKILL)
		}
	})
	return func() {
		finish()
		interrupter.Wait()
	}
}

// wait returns the next event of task tid, or of any task if tid is -1. It leaves the children of other threads alone.
func wait(tid int) (int, unix.WaitStatus, error) {
	for {
		var status unix.WaitStatus
		stopped, err := unix.Wait4(tid, &status, unix.WALL|unix.WNOTHREAD, nil)
		if err != unix.EINTR {
			return stopped, status, err
		}
	}
}

// run handles events until every task has ended, the request is satisfied or the context is done.
func (s *session) run(root *task) error {
	if _, _, err := wait(root.tid); err != nil {
		return err
	}
	const options = unix.PTRACE_O_EXITKILL | unix.PTRACE_O_TRACEEXIT | unix.PTRACE_O_TRACEEXEC | unix.PTRACE_O_TRACECLONE | unix.PTRACE_O_TRACEFORK | unix.PTRACE_O_TRACEVFORK
	if err := unix.PtraceSetOptions(root.tid, options); err != nil {
		return UnavailableError("this host refuses ptrace: " + err.Error())
	}
	err := cmp.Or(s.handleExec(root), unix.PtraceCont(root.tid, 0))
	for err == nil && len(s.tasks) > 0 && !s.isSatisfied() && s.ctx.Err() == nil {
		err = s.handleNextEvent()
		if errors.Is(err, unix.ESRCH) { // the task was killed, and its exit is the next event
			err = nil
		}
	}
	if err == nil && s.ctx.Err() != nil {
		s.interruptRecordings()
		for _, t := range s.tasks {
			_ = s.flushStderr(t) // the log is incomplete in any case
		}
	}
	return err
}

// flushStderr writes the banners that the print cache holds back, if t is the main thread of a process that has one.
func (s *session) flushStderr(t *task) error {
	if t.process == nil || t.process.printCache == nil || t.tid != t.process.pid {
		return nil
	}
	return t.process.printCache.flushStderr(t.tid, s.stderr)
}

// isSatisfied reports whether the request needs no more traces. After a failure the compiler runs on, to print its message.
func (s *session) isSatisfied() bool {
	count := len(s.recordings)
	return s.request.MaxTraces > 0 && count >= s.request.MaxTraces && s.recordings[count-1].trace.Failure == nil
}

func (s *session) handleNextEvent() error {
	tid, status, err := wait(-1)
	if err != nil {
		return err
	}
	t := s.tasks[tid]
	switch {
	case t == nil:
		s.earlyStops[tid] = status.Stopped()
		return nil
	case !status.Stopped():
		s.handleExit(t, newExitError(status))
		return nil
	}
	signal := status.StopSignal()
	switch event := status.TrapCause(); {
	case event == unix.PTRACE_EVENT_EXEC:
		signal, err = 0, s.handleExec(t)
	case event == unix.PTRACE_EVENT_EXIT:
		signal, err = 0, s.flushStderr(t)
	case event > 0:
		signal, err = 0, s.handleNewTask(t, event != unix.PTRACE_EVENT_CLONE)
	case signal == unix.SIGSTOP:
		signal = 0 // a new task starts with it, and interruptWhenDone sends it
	default:
		signal, err = s.handleSignal(t, signal)
	}
	if exit, hasExited := errors.AsType[ExitError](err); hasExited {
		s.handleExit(t, exit)
		return nil
	}
	if err != nil {
		return err
	}
	return unix.PtraceCont(tid, int(signal))
}

func newExitError(status unix.WaitStatus) ExitError {
	if status.Signaled() {
		return ExitError{Signal: status.Signal(), signalName: unix.SignalName(status.Signal())}
	}
	return ExitError{Status: status.ExitStatus()}
}

func (s *session) handleExit(t *task, exit ExitError) {
	delete(s.tasks, t.tid)
	if t.tid == s.root && exit != (ExitError{}) {
		s.exitError = exit
	}
	if t.recording != nil {
		s.endRecording(t, &Failure{Reason: exit.Error(), Call: NoCall})
	}
}

// handleExec gives t a new address space, with a breakpoint at its entry point. By then the shared libraries are mapped.
func (s *session) handleExec(t *task) (err error) {
	// A thread other than the leader takes the leader's ID, and reports no exit.
	if formerID, err := unix.PtraceGetEventMsg(t.tid); err == nil && int(formerID) != t.tid {
		delete(s.tasks, int(formerID))
	}
	t.process, t.isForked = newProcess(t.tid), false
	return t.process.breakAtEntry()
}

func (s *session) handleNewTask(parent *task, isForked bool) error {
	tid, err := unix.PtraceGetEventMsg(parent.tid)
	if err != nil {
		return err
	}
	child := &task{tid: int(tid), process: parent.process, isForked: isForked || parent.isForked}
	isStopped, hasReported := s.earlyStops[child.tid]
	delete(s.earlyStops, child.tid)
	if !hasReported || isStopped {
		s.tasks[child.tid] = child
	}
	if isStopped {
		_ = unix.PtraceCont(child.tid, 0) // if it was killed, its exit follows
	}
	return nil
}

var crashSignals = []unix.Signal{unix.SIGSEGV, unix.SIGBUS, unix.SIGILL, unix.SIGFPE, unix.SIGABRT, unix.SIGTRAP}

// handleSignal handles a breakpoint or a crash, and returns the signal to deliver, or 0.
func (s *session) handleSignal(t *task, signal unix.Signal) (unix.Signal, error) {
	if !slices.Contains(crashSignals, signal) {
		return signal, nil
	}
	if err := unix.PtraceGetRegs(t.tid, &t.regs); err != nil {
		return 0, err
	}
	t.process.memory.invalidate(t.tid)
	if c := t.process.printCache; c != nil && c.contains(t.regs.Rip) {
		return 0, cmp.Or(c.handleStop(t, signal), unix.PtraceSetRegs(t.tid, &t.regs))
	}
	if signal == unix.SIGTRAP {
		if isOurs, err := s.handleTrap(t); isOurs {
			return 0, cmp.Or(err, unix.PtraceSetRegs(t.tid, &t.regs))
		}
	}
	if t.recording == nil {
		return signal, nil
	}
	err := s.failRecording(t, Failure{Reason: "the compiler crashed with " + unix.SignalName(signal)})
	return signal, cmp.Or(err, unix.PtraceSetRegs(t.tid, &t.regs))
}

// interruptRecordings stops each task that is within a traced pass, and ends its recording with the stack at that moment.
func (s *session) interruptRecordings() {
	for _, t := range s.tasks {
		if t.recording == nil {
			continue
		}
		_, _, _ = unix.RawSyscall(unix.SYS_TKILL, uintptr(t.tid), uintptr(unix.SIGSTOP), 0)
		if status, isStopped := t.stopInCompiler(); !isStopped {
			s.handleExit(t, newExitError(status))
			continue
		}
		t.process.memory.invalidate(t.tid)
		_ = s.failRecording(t, Failure{Reason: "the compiler was interrupted", IsHang: true}) // the edits before the error are kept
	}
}

// stopInCompiler waits for the next stop of t and reads its registers. It steps t out of the tracer's stubs, which have no unwind rules.
func (t *task) stopInCompiler() (status unix.WaitStatus, isStopped bool) {
	const maxStepCount = 16
	for stepCount := 0; ; stepCount++ {
		_, status, err := wait(t.tid)
		if err != nil || !status.Stopped() || unix.PtraceGetRegs(t.tid, &t.regs) != nil {
			return status, false
		}
		if status.StopSignal() == unix.SIGTRAP && stepCount == 0 && t.process.breakpoints[t.regs.Rip-1] != nil {
			t.regs.Rip--
		}
		scratch := t.process.scratch
		if t.regs.Rip < scratch.codeStart || t.regs.Rip >= scratch.codeEnd || stepCount == maxStepCount || unix.PtraceSingleStep(t.tid) != nil {
			return status, true
		}
	}
}

// killAll kills and reaps every remaining task.
func (s *session) killAll() {
	for tid := range s.tasks {
		_ = unix.Kill(tid, unix.SIGKILL) // it may have ended
	}
	for tid, isStopped := range s.earlyStops {
		if isStopped {
			_ = unix.Kill(tid, unix.SIGKILL)
		}
	}
	for {
		tid, status, err := wait(-1)
		if err != nil {
			return
		}
		if status.Stopped() { // a child that was being forked, or one that is about to exit
			_ = unix.Kill(tid, unix.SIGKILL)
			_ = unix.PtraceCont(tid, 0)
		}
	}
}

// readNewStderr returns what the compiler has printed since the last call.
func (s *session) readNewStderr() string {
	var text []byte
	for chunk := make([]byte, 256); ; chunk = slices.Grow(chunk, len(chunk))[:2*len(chunk)] {
		count, _ := unix.Pread(int(s.request.Stderr.Fd()), chunk, s.stderrOffset) // a failure is the same as no output
		if count <= 0 {
			return string(text)
		}
		text, s.stderrOffset = append(text, chunk[:count]...), s.stderrOffset+int64(count)
	}
}
