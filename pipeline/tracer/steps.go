package tracer

import (
	"slices"
	"sort"
	"strings"
)

// Grouping edits into steps.
//
// A pass is a driver that loops over the function, and rewrites that it calls. The call tree does not say which is which, and
// rewrites are often inlined into the driver. So the grouping descends from the pass's entry point into each invocation that makes
// several transformations, and there starts a new step where a call site repeats or the edits turn to other instructions.

// subjects are what an edit is about. Two edits that share one are related.
type subjects struct {
	instrs []InstrID
	blocks []BlockID
	regs   []uint32
	// neighbors are the instructions around an inserted or moved one, or 0. They relate it to the edits of those.
	neighbors [2]InstrID
}

// An output is text that the compiler printed before the edit with index editCount.
type output struct {
	editCount int
	text      string
}

// A subjectSet is a union of subjects.
type subjectSet map[subject]bool

type subject struct {
	kind subjectKind
	id   uint32
}

type subjectKind uint8

const (
	instrSubject subjectKind = iota
	blockSubject
	regSubject
	neighborSubject
)

func (s subjects) all(yield func(subject) bool) {
	for _, id := range s.instrs {
		if !yield(subject{instrSubject, uint32(id)}) {
			return
		}
	}
	for _, id := range s.blocks {
		if !yield(subject{blockSubject, uint32(id)}) {
			return
		}
	}
	for _, reg := range s.regs {
		if !yield(subject{regSubject, reg}) {
			return
		}
	}
	for _, id := range s.neighbors {
		if id != 0 && !yield(subject{neighborSubject, uint32(id)}) {
			return
		}
	}
}

func (set subjectSet) add(list []subjects) {
	for _, s := range list {
		for member := range s.all {
			set[member] = true
		}
	}
}

// isRelated reports whether any of list shares a subject with the set, or has one of its instructions as a neighbor, or the reverse.
func (set subjectSet) isRelated(list []subjects) bool {
	for _, s := range list {
		for member := range s.all {
			switch member.kind {
			case neighborSubject:
				member.kind = instrSubject
			case instrSubject:
				if set[subject{neighborSubject, member.id}] {
					return true
				}
			}
			if set[member] {
				return true
			}
		}
	}
	return false
}

// An invocation is a Call that leads to edits.
type invocation struct {
	Call
	name string
	// Edits[first:end] are its edits, and those that the scan found between them.
	first, end int
	callees    []*invocation
	// ownCount is the number of structural edits that it makes without a callee.
	ownCount int
	// repeatCount is the largest number of times that any one path of call sites below it leads to a structural edit.
	// It is 1 for straight-line code that inserts and erases any number of instructions.
	repeatCount int
	// hasLoop is true if one of its own call sites leads to structural edits more than once.
	hasLoop bool
	// containsRewrite is true if a function in knownRewrites is below it.
	containsRewrite bool
}

// knownRewrites lists the functions of which each call is one step, however many instructions it edits in loops.
var knownRewrites = []string{"moveToVALUImpl", "joinCopy", "selectOrSplit", "selectOrSplitImpl", "tryCombineAll", "legalizeInstrStep",
	"selectInstr", "tailDuplicateAndUpdate", "LowerPHINode", "eliminateFrameIndex"}

// driverNames lists the entry points of passes, which are never one step.
var driverNames = []string{"runOnFunction", "runOnMachineFunction", "run", "runImpl"}

// utilityPrefixes lists the classes and functions that edit code on behalf of a rewrite, and so do not name one.
var utilityPrefixes = []string{"MachineInstr::", "MachineInstrBuilder::", "MachineOperand::", "MachineRegisterInfo::", "MachineBasicBlock::",
	"MachineFunction::", "MachineFrameInfo::", "MachineIRBuilder::", "CSEMIRBuilder::", "MIBundleBuilder::", "BuildMI", "ilist_", "iplist_",
	"std::", "LiveRegMatrix::", "VirtRegMap::", "SIInstrWorklist::", "function_ref::", "detail::"}

func isUtility(name string) bool {
	return slices.ContainsFunc(utilityPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// splitName returns the class and the unqualified name of a function.
func splitName(name string) (class, method string) {
	if class, method, found := strings.CutLast(name, "::"); found {
		return class, method
	}
	return "", name
}

func (v *invocation) hasNameIn(names []string) bool {
	_, method := splitName(v.name)
	return slices.Contains(names, method)
}

// isRewrite reports whether v, if a driver calls it, is a transformation by itself, and not a part of one that was inlined.
func (v *invocation) isRewrite() bool {
	return v.hasNameIn(knownRewrites) || v.repeatCount > 0 && !isUtility(v.name)
}

// isStructural reports whether one edit of kind k usually stands for one transformation, unlike the edits of operands.
func (k EditKind) isStructural() bool {
	return k == InsertInstr || k == RemoveInstr || k == MoveInstr || k == InsertBlock || k == RemoveBlock || k == MoveBlock || k == AssignReg || k == PopInstr
}

type grouper struct {
	trace    *PassTrace
	subjects []subjects
	// balance holds, by function, the number of invocations without repetition minus the number of the others.
	balance map[*Location]int
	// steps holds the steps that have a stack, in order.
	steps []Step
}

// groupSteps sets trace.Steps. It returns the outputs that follow the last step, if the pass failed.
func groupSteps(trace *PassTrace, about []subjects, outputs []output) (rest string) {
	g := &grouper{trace: trace, subjects: about, balance: map[*Location]int{}}
	if root := g.buildTree(); root != nil {
		g.measure(root)
		g.split(root, nil)
	}
	g.addScannedEdits()
	for _, o := range outputs {
		// A pass announces a transformation before it makes it.
		index := sort.Search(len(trace.Steps), func(n int) bool { return trace.Steps[n].End > o.editCount })
		if index == len(trace.Steps) && (trace.Failure != nil || index == 0) {
			rest += o.text
		} else {
			trace.Steps[min(index, len(trace.Steps)-1)].Output += o.text
		}
	}
	return rest
}

// buildTree returns the invocation of the pass, or nil if no edit has a call.
func (g *grouper) buildTree() *invocation {
	invocations := make([]*invocation, len(g.trace.Calls))
	for n, edit := range g.trace.Edits {
		var created *invocation
		for id := edit.Call; id != NoCall; id = g.trace.Calls[id].Caller {
			v, isNew := invocations[id], invocations[id] == nil
			if isNew {
				call := g.trace.Calls[id]
				frames := call.Function.appendFrames(nil)
				v = &invocation{Call: call, name: frames[len(frames)-1].Function, first: n}
				invocations[id] = v
			}
			v.end = n + 1
			if created != nil {
				v.callees, created = append(v.callees, created), nil
			}
			if isNew {
				created = v
			}
		}
		if edit.Call != NoCall && edit.Kind.isStructural() {
			invocations[edit.Call].ownCount++
		}
	}
	return invocations[0]
}

// measure sets the counts of v and its callees.
func (g *grouper) measure(v *invocation) {
	v.repeatCount = min(v.ownCount, 1)
	countsBySite := map[*Location]int{}
	for _, callee := range v.callees {
		g.measure(callee)
		v.hasLoop = v.hasLoop || callee.repeatCount > 0 && countsBySite[callee.Site] > 0
		countsBySite[callee.Site] += callee.repeatCount
		v.repeatCount = max(v.repeatCount, countsBySite[callee.Site])
		v.containsRewrite = v.containsRewrite || callee.containsRewrite || callee.hasNameIn(knownRewrites)
	}
	if v.hasNameIn(knownRewrites) || isUtility(v.name) && !v.containsRewrite {
		v.repeatCount = min(v.repeatCount, 1)
	}
	if v.repeatCount > 1 {
		g.balance[v.Function]--
	} else {
		g.balance[v.Function]++
	}
}

// isDriver reports whether v makes several transformations.
func (g *grouper) isDriver(v *invocation) bool {
	switch {
	case v.ownCount > 0 || len(v.callees) == 0 || v.hasNameIn(knownRewrites):
		return false
	case v.containsRewrite || v.hasNameIn(driverNames):
		return true
	case isUtility(v.name):
		return false
	case v.repeatCount > 1:
		return v.hasLoop || g.balance[v.Function] <= 0 || !g.isConnected(v)
	}
	return g.hasUnrelatedIterations(v)
}

// isConnected reports whether each edit of v is related to an earlier one.
func (g *grouper) isConnected(v *invocation) bool {
	seen := subjectSet{}
	for n := v.first; n < v.end; n++ {
		about := g.subjects[n : n+1]
		if len(seen) > 0 && g.trace.Edits[n].Kind.isStructural() && !seen.isRelated(about) {
			return false
		}
		seen.add(about)
	}
	return true
}

// hasUnrelatedIterations reports whether v, or a callee on behalf of v, loops over instructions that have nothing in common.
func (g *grouper) hasUnrelatedIterations(v *invocation) bool {
	seen, sites, unrelatedCount := subjectSet{}, map[*Location]bool{}, 0
	for _, callee := range v.callees {
		about := g.subjects[callee.first:callee.end]
		if sites[callee.Site] && !seen.isRelated(about) {
			unrelatedCount++
		}
		sites[callee.Site] = true
		seen.add(about)
	}
	return 2*unrelatedCount >= len(v.callees) || len(v.callees) == 1 && g.isDriver(v.callees[0])
}

// split divides the edits of the driver v into steps. callers names the drivers above v.
func (g *grouper) split(v *invocation, callers []string) {
	inner := callers
	if v.Caller != NoCall && !v.hasNameIn(driverNames) && !isUtility(v.name) {
		inner = append(slices.Clip(callers), v.name)
	}
	var members []*invocation
	seen, structuralSites := subjectSet{}, map[*Location]bool{}
	endStep := func() {
		if len(members) > 0 {
			g.addStep(v, members, callers, inner)
			members, seen, structuralSites = nil, subjectSet{}, map[*Location]bool{}
		}
	}
	for _, callee := range v.callees {
		if g.isDriver(callee) {
			endStep()
			g.split(callee, inner)
			continue
		}
		about := g.subjects[callee.first:callee.end]
		// A step without subjects, such as one that creates a frame object, goes on with the edits that follow it.
		if structuralSites[callee.Site] || len(seen) > 0 && !seen.isRelated(about) || g.trace.Edits[callee.first].Kind == PopInstr ||
			callee.isRewrite() && slices.ContainsFunc(members, (*invocation).isRewrite) {
			endStep()
		}
		members = append(members, callee)
		seen.add(about)
		structuralSites[callee.Site] = callee.repeatCount > 0
	}
	endStep()
}

// addStep adds the step that consists of members, which driver calls in turn. outer names the callers of driver, and inner includes it.
func (g *grouper) addStep(driver *invocation, members []*invocation, outer, inner []string) {
	step := Step{First: members[0].first, End: members[len(members)-1].end, Callers: inner}
	step.Call = g.trace.Edits[step.First].Call
	// The member with the most edits stands for the step, unless the driver has made all edits through utilities.
	var chief *invocation
	for _, member := range members {
		switch {
		case isUtility(member.name) || len(member.callees) == 0 && member.ownCount == 0:
		case chief == nil, member.hasNameIn(knownRewrites), !chief.hasNameIn(knownRewrites) && member.end-member.first > 2*(chief.end-chief.first):
			chief = member
		}
	}
	if chief == nil {
		step.Name = getInlinedName(members[0].Site, driver.name)
		if step.Name == driver.name {
			step.Callers = outer
		}
	} else {
		step.Name = findRewrite(chief, driver).name
	}
	g.steps = append(g.steps, step)
}

// getInlinedName returns the innermost function at site that is no utility, or fallback if there is none or it has no name.
func getInlinedName(site *Location, fallback string) string {
	for _, frame := range site.Frames {
		if frame.Function != "" && !isUtility(frame.Function) {
			return frame.Function
		}
	}
	return fallback
}

// findRewrite skips the methods of the driver's class that only pass the work on. In a small function, inner drivers look like that.
func findRewrite(v, driver *invocation) *invocation {
	driverClass, _ := splitName(driver.name)
	isMethod := func(v *invocation) bool {
		class, _ := splitName(v.name)
		return class != "" && class == driverClass
	}
	for len(v.callees) == 1 && !v.hasNameIn(knownRewrites) && isMethod(v) && isMethod(v.callees[0]) {
		v = v.callees[0]
	}
	return v
}

// addScannedEdits sets trace.Steps to g.steps with the edits between them, which only the scan found. Those that change an
// instruction or a block of the step before or after join that step. The others form a step of their own.
func (g *grouper) addScannedEdits() {
	trace := g.trace
	isPartOf := func(step Step) func(int) bool {
		var seen subjectSet
		return func(n int) bool {
			if seen == nil {
				seen = subjectSet{}
				seen.add(g.subjects[step.First:step.End])
			}
			return seen.isRelated(g.subjects[n : n+1])
		}
	}
	first := 0
	for n := range len(g.steps) + 1 {
		end := len(trace.Edits)
		if n < len(g.steps) {
			end = g.steps[n].First
		}
		if n > 0 {
			previous := &trace.Steps[len(trace.Steps)-1]
			for belongs := isPartOf(*previous); first < end && belongs(first); {
				first++
			}
			previous.End = first
		}
		if n < len(g.steps) {
			for belongs := isPartOf(g.steps[n]); first < end && belongs(end-1); {
				end--
			}
		}
		if first < end {
			trace.Steps = append(trace.Steps, Step{First: first, End: end, Call: NoCall})
		}
		if n < len(g.steps) {
			g.steps[n].First, first = end, g.steps[n].End
			trace.Steps = append(trace.Steps, g.steps[n])
		}
	}
}
