package explain

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/validate"
)

// A Breakpoint selects steps. It is written as one of:
//
//	%4, $vcc   steps that create, change, rename or erase the register
//	bb.3       steps in the block, or that create it or change its edges
//	S_*_B64    steps on an instruction with a matching opcode, or that create one
//	waterfall  steps with a rule, kind, note or bug of that name
//	joinCopy   traced steps with that C++ function on the stack of an edit
//	fault      steps that introduce a verifier error
type Breakpoint string

// OnVerifierError is the breakpoint that needs a validate.Report.
const OnVerifierError Breakpoint = "fault"

// ParseBreakpoint validates and normalizes text.
func ParseBreakpoint(text string) (Breakpoint, error) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "%bb.") {
		text = text[1:]
	}
	_, badPattern := path.Match(text, "")
	if valid, _ := regexp.MatchString(`^([%$][\w.-]+|bb\.\d+|[a-z][a-z0-9-]*|[A-Za-z_]\w*(::\w+)*|[A-Z*?\[][\w*?\[\]-]*)$`, text); !valid || badPattern != nil {
		return "", fmt.Errorf("'%s' is not a breakpoint: expected %%REG, bb.N, an opcode pattern such as S_*_B64, a rule's or C++ function's name, or fault", text)
	}
	return Breakpoint(text), nil
}

// FindBreakpointHits returns the steps that match any of breakpoints. report may be nil if none is OnVerifierError.
func FindBreakpointHits(t *pipeline.Timeline, breakpoints []Breakpoint, report *validate.Report) (hits adt.BitSet) {
	for _, b := range breakpoints {
		if b == OnVerifierError && report != nil {
			for _, finding := range report.Findings {
				hits.Add(int(finding.Step))
			}
			continue
		}
		var later adt.BitSet
		middle := t.Last() / 2
		wait := parallel.Start(int(t.Last()), func() { addHits(t, &later, b, middle, t.Last()) })
		addHits(t, &hits, b, 0, middle)
		wait()
		for id := range later.All() {
			hits.Add(id)
		}
	}
	return hits
}

// addHits adds the steps after from, up to and including to, that match b.
// It builds its own matchers, since those cache opcodes and cannot be shared between goroutines.
func addHits(t *pipeline.Timeline, hits *adt.BitSet, b Breakpoint, from, to pipeline.StepID) {
	step, kinds, event := newMatchers(t, string(b))
	for id := from + 1; id <= to; id++ {
		if facts := t.TracedFacts(id); step(id, t.Step(id)) || facts != nil && facts.CallsFunction(string(b)) {
			hits.Add(int(id))
		}
	}
	if kinds == 0 {
		return
	}
	for id, e := range t.Events(from, to, kinds) {
		if event(e) {
			hits.Add(int(id))
		}
	}
}

// newMatchers returns the predicates of the breakpoint text: one for steps, and one for the journal events of the given kinds.
func newMatchers(t *pipeline.Timeline, text string) (step func(pipeline.StepID, *pipeline.Step) bool, kinds mir.EventKind, event func(mir.Event) bool) {
	final := t.FinalState
	switch {
	case text[0] == '%' || text[0] == '$':
		r, _ := final.FindVReg(text)
		if text[0] == '$' {
			r = final.Target.PhysRegByName(text[1:])
		}
		defines := func(i mir.InstrID) bool { return r.IsPhysical() && final.FindDefOperand(i, r) >= 0 }
		return func(_ pipeline.StepID, s *pipeline.Step) bool {
				return r != target.NoReg && s.Reg == r || defines(s.Instr)
			}, mir.AllEvents,
			func(e mir.Event) bool {
				return r != target.NoReg && (e.Reg == r || e.Replacement == r) || defines(e.Instr)
			}
	case strings.HasPrefix(text, "bb."):
		block := cmp.Or(FindBlock(t, text), -1)
		return func(_ pipeline.StepID, s *pipeline.Step) bool {
				return s.Block == block && s.Rule != pipeline.RenumberRule
			}, mir.BlockEvents,
			func(e mir.Event) bool { return e.Block == block }
	case text[0] >= 'a':
		return func(id pipeline.StepID, s *pipeline.Step) bool {
			return s.Rule.Name == text || string(s.Rule.Kind) == text || s.Rule.Label == text || s.Bug() != nil && s.Bug().Name == text ||
				slices.ContainsFunc(t.Notes(id), func(n pipeline.Note) bool { return n.Remark.Name == text })
		}, 0, nil
	}
	// A direct-mapped cache, indexed by the opcode's low bits. Map lookups would dominate the search.
	var cache [1 << 12]struct {
		opcode        target.Opcode
		seen, matched bool
	}
	matches := func(opcode target.Opcode) bool {
		entry := &cache[int(opcode)%len(cache)]
		if !entry.seen || entry.opcode != opcode {
			entry.opcode, entry.seen = opcode, true
			entry.matched, _ = path.Match(text, final.OpcodeName(opcode))
		}
		return entry.matched
	}
	return func(_ pipeline.StepID, s *pipeline.Step) bool {
			return s.Instr != mir.NoInstr && (matches(s.Opcode) || matches(s.NewOpcode))
		},
		mir.InstrCreated, func(e mir.Event) bool { return matches(e.Opcode) }
}
