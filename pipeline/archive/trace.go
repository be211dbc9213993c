package archive

// The records of traced passes.

import (
	"math"

	"mirstep/pipeline/logs"
	"mirstep/pipeline/tracer"
	"mirstep/pipeline/tracer/symbols"
)

// A Trace is a traced run of a pass.
type Trace struct {
	*tracer.PassTrace
	WatchResults []WatchResult
}

// A WatchResult is the result of running the compiler again with the watchpoint of an edit.
type WatchResult struct {
	// EditIndex is an index into PassTrace.Edits.
	EditIndex int
	// Stack has the innermost frame first. If it is empty, Reason says why.
	Stack  []symbols.Frame
	Reason string
}

// A runRecord is one run of a machine pass. trace is nil unless it is traced.
type runRecord struct {
	tracer.Run
	trace *traceEntry
}

// A traceEntry locates the parts of a Trace.
type traceEntry struct {
	before, after text
	edits         extent
}

// codeRuns codes a list of runs. A run repeats the function of the previous one unless it names another.
func (c *coder) codeRuns(runs *[]runRecord, passes *table[logs.Pass]) {
	var previous tracer.Run
	c.codeList(runs, func(r *runRecord) {
		namesFunction := r.Function != previous.Function || r.FunctionOccurrence != previous.FunctionOccurrence
		c.codeFlags(&namesFunction)
		if namesFunction {
			c.codeString(&r.Function)
			c.codeNumber(&r.FunctionOccurrence, "the number of a compilation")
		} else {
			r.Function, r.FunctionOccurrence = previous.Function, previous.FunctionOccurrence
		}
		pass := logs.Pass{Name: r.Pass.Name, Argument: r.Pass.Argument}
		c.codeReference(&pass, passes, "the number of a pass")
		r.Pass = tracer.Pass{Name: pass.Name, Argument: pass.Argument}
		c.codeNumber(&r.PassOccurrence, "the number of a run")
		c.codeOptional(&r.trace, func(t *traceEntry) {
			c.codeText(&t.before)
			c.codeText(&t.after)
			c.codeExtent(&t.edits)
		})
		previous = r.Run
	})
}

// A traceCoder codes one Trace, except for its run and its two texts.
type traceCoder struct {
	*coder
	trace     *Trace
	locations table[*tracer.Location]
	// depths holds the number of frames in the stack of each call so far. frameCount sums it over the references to calls.
	depths     []int64
	frameCount int64
}

func (c *coder) codeTrace(trace *Trace) {
	t := &traceCoder{coder: c, trace: trace}
	for _, call := range trace.Calls {
		t.locations.intern(call.Function)
		if call.Caller != tracer.NoCall {
			t.locations.intern(call.Site)
		}
	}
	c.codeList(&t.locations.values, t.codeLocation)
	c.codeList(&trace.Calls, t.codeCall)
	c.codeList(&trace.Edits, t.codeEdit)
	end := 0
	c.codeList(&trace.Steps, func(s *tracer.Step) { end = t.codeStep(s, end) })
	c.require(end == len(trace.Edits), "the steps do not cover all edits")
	c.codeOptional(&trace.Failure, t.codeFailure)
	c.codeList(&trace.WatchResults, t.codeWatchResult)
	if t.frameCount > maxFrameCount {
		c.failf("its stacks have %d frames, which exceeds the limit of %d", t.frameCount, maxFrameCount)
	}
}

func (c *coder) codeFrame(f *symbols.Frame) {
	c.codeString(&f.Function)
	c.codeString(&f.File)
	c.codeNumber(&f.Line, "a line number")
	c.codeFlags(&f.IsInlined)
}

func (t *traceCoder) codeLocation(location **tracer.Location) {
	if t.isReading {
		*location = new(tracer.Location)
	}
	l := *location
	t.codeString(&l.File)
	t.codeVarint(&l.Offset)
	t.codeList(&l.Frames, t.codeFrame)
	t.require(len(l.Frames) > 0, "a location has no frame")
}

func (t *traceCoder) codeCall(call *tracer.Call) {
	t.codeRange(&call.Caller, int64(tracer.NoCall), int64(len(t.depths)-1), "the number of a caller")
	t.codeReference(&call.Function, &t.locations, "the number of a location")
	depth := int64(0)
	if call.Caller != tracer.NoCall && t.codeReference(&call.Site, &t.locations, "the number of a location") != nil {
		depth = t.depths[call.Caller] + int64(len(call.Site.Frames))
	}
	t.depths = append(t.depths, depth)
}

func (t *traceCoder) codeCallID(id *tracer.CallID) {
	t.codeRange(id, int64(tracer.NoCall), int64(len(t.depths)-1), "the number of a call")
	if t.err == nil && *id != tracer.NoCall {
		t.frameCount += t.depths[*id] + int64(len(t.trace.Calls[*id].Function.Frames))
	}
}

var editKinds = []tracer.EditKind{tracer.InsertInstr, tracer.RemoveInstr, tracer.MoveInstr, tracer.ChangeInstr,
	tracer.InsertBlock, tracer.RemoveBlock, tracer.MoveBlock, tracer.ChangeBlock, tracer.RenumberBlocks, tracer.ChangeFunctionHeader,
	tracer.AssignReg, tracer.UnassignReg, tracer.SpillReg, tracer.PushInstr, tracer.PopInstr}

func (t *traceCoder) codeEdit(e *tracer.Edit) {
	hasWatchpoint := e.Watch != tracer.Watchpoint{}
	t.codeEnum(&e.Kind, editKinds, "the kind of an edit")
	t.codeFlags(&e.IsBundled, &hasWatchpoint)
	t.codeNumber(&e.Instr, "the ID of an instruction")
	t.codeNumber(&e.AfterInstr, "the ID of an instruction")
	t.codeNumber(&e.Block, "the ID of a block")
	t.codeNumber(&e.AfterBlock, "the ID of a block")
	t.codeNumber(&e.Reg, "the number of a register")
	t.codeString(&e.Text)
	t.codeList(&e.Numbers, func(n *tracer.BlockNumber) {
		t.codeNumber(&n.Block, "the ID of a block")
		t.codeRange(&n.Number, -1, math.MaxInt32, "the number of a block")
	})
	t.codeCallID(&e.Call)
	if hasWatchpoint {
		t.codeNumber(&e.Watch.Instr, "the ID of an instruction")
		t.codeNumber(&e.Watch.Block, "the ID of a block")
		t.codeNumber(&e.Watch.Offset, "the offset of a watchpoint")
		t.codeNumber(&e.Watch.FirstStop, "the number of a stop")
		t.codeNumber(&e.Watch.LastStop, "the number of a stop")
	}
}

// codeStep codes a step that starts at the edit first, and returns its end.
func (t *traceCoder) codeStep(s *tracer.Step, first int) (end int) {
	editCount := s.End - s.First
	t.codeRange(&editCount, 0, int64(len(t.trace.Edits)-first), "the number of a step's edits")
	if t.isReading {
		s.First, s.End = first, first+editCount
	}
	t.codeString(&s.Name)
	t.codeList(&s.Callers, t.codeString)
	t.codeCallID(&s.Call)
	t.codeString(&s.Output)
	return s.End
}

func (t *traceCoder) codeFailure(f *tracer.Failure) {
	t.codeString(&f.Reason)
	t.codeFlags(&f.IsHang)
	t.codeCallID(&f.Call)
	t.codeList(&f.ReferencedInstrs, t.codeString)
	t.codeString(&f.Output)
}

func (t *traceCoder) codeWatchResult(w *WatchResult) {
	t.codeRange(&w.EditIndex, 0, int64(len(t.trace.Edits)-1), "the number of an edit")
	t.codeList(&w.Stack, t.codeFrame)
	t.codeString(&w.Reason)
}
