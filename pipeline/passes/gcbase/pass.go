// Package gcbase implements base-pointers: the part of LLVM 22's RewriteStatepointsForGC.cpp that finds, for each GC pointer that
// is live across a safepoint, the pointer to the start of its object.
//
// The pass requires valid LLVM IR without statepoints. It traces each pointer back to its base defining value (BDV). A BDV is
// either a base or a merge: a phi, select or vector operation whose operands may point into different objects. For each merge
// that does, the pass inserts a parallel instruction that computes the base.
//
// It inserts no statepoints, and therefore does not split the edges of an invoke for them. LLVM's normalizeForInvokeSafepoint,
// makeStatepointExplicit, relocationViaAlloca and rematerialization have no equivalent here.
package gcbase

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/mir/verify"
	"mirstep/pipeline"
)

// Target is the entry for LLVM IR in the target table.
var Target = &pipeline.Target{Passes: []*pipeline.Pass{{
	Name:                "base-pointers",
	OptPassName:         "rewrite-statepoints-for-gc",
	Run:                 runOnFunction,
	Panel:               pipeline.PanelsFromSource,
	ExplainUnchangedReg: explainUnchangedReg,
	Bugs:                []*pipeline.Bug{bugAlloca, bugSecondOperandSplat, bugFreeze},
	Options:             []pipeline.Option{printBasePointersOption},
}}}

var printBasePointersOption = pipeline.NewBoolOption("spp-print-base-pointers", false, "print each derived pointer and its base on standard error")

var (
	bugAlloca             = &pipeline.Bug{Name: "alloca-has-no-base", Symptom: "crashes when it computes the base of an alloca"}
	bugSecondOperandSplat = &pipeline.Bug{Name: "second-operand-splat", Symptom: "computes a poison base for a shufflevector that splats the first element of its second operand"}
	bugFreeze             = &pipeline.Bug{Name: "freeze-is-a-base", AffectedVersion: "opt 14",
		Symptom: "treats the result of a freeze as a base, so its object is not kept alive"}
)

// A baseFinder holds the state of the pass for one function.
type baseFinder struct {
	*pipeline.PassContext
	arenas
	// valueInfos is indexed by value number, and grows on demand.
	valueInfos []valueInfo
	// derivedPointers lists the pointers that are live across a safepoint, in the order of their first safepoint.
	derivedPointers []target.Reg
	panels          *panelHistory
	lattice         *lattice

	// usedNames holds the function's value names that contain one of indexedSuffixes. lastUniqueNumber is the last number that
	// uniqueName appended.
	usedNames        map[string]bool
	indexedSuffixes  []string
	lastUniqueNumber int
}

// A valueInfo is what the pass knows about one value.
type valueInfo struct {
	// bdv is the base defining value, from which this value is derived by offsets and casts. It is zero until computed.
	bdv mir.Operand
	// base is set for a BDV whose base is known, and baseStep is the step that found it.
	base     mir.Operand
	baseStep pipeline.StepID
	// pairedBase is the base that the value was paired with at the last safepoint.
	pairedBase mir.Operand
	// isResolved is true if pairedBase is the value's real base. isDeoptState is true while the value is deopt state of the
	// current safepoint.
	isResolved, isDeoptState bool
	// liveIndex is the value's index among the live ranges of the current block.
	liveIndex int32
	// nodeNumber is 1 + the value's index in the lattice being solved, or 0.
	nodeNumber int32
}

// info returns the valueInfo of r. The pointer is valid until info is called for a newer value.
func (p *baseFinder) info(r target.Reg) *valueInfo {
	if r.Index() >= len(p.valueInfos) {
		p.valueInfos = adt.Extend(p.valueInfos, r.Index()+1)
	}
	return &p.valueInfos[r.Index()]
}

// runOnFunction runs the pass. It corresponds to RewriteStatepointsForGC::runOnFunction and the first part of insertParsePoints.
func runOnFunction(r *pipeline.PassContext) {
	if verifierErrors := verify.New(r.Function, nil).VerifyFunction(); len(verifierErrors) > 0 {
		r.AbortUnsupported(verifierErrors[0].Instr, "this is not valid IR: %s", verifierErrors[0].Message)
	}
	p := &baseFinder{PassContext: r, valueInfos: r.AllocScratch[valueInfo](r.NumVirtRegs(), 2*r.NumVirtRegs()), panels: &panelHistory{}, usedNames: map[string]bool{}}
	p.arenas, p.lattice = newArenas(r.Function), &lattice{baseFinder: p}
	r.SetPanelSource(p.panels)
	var calls callSites
	r.RunPhase("prepare", func() {
		p.removeUnreachableBlocks()
		calls = p.classifyCalls()
		if len(calls.safepoints)+len(calls.queries) > 0 {
			p.canonicalize()
		}
	})
	for _, query := range calls.queries {
		p.inlineGetBaseAndOffset(query)
	}
	if len(calls.safepoints) == 0 {
		return
	}
	p.findBasePointers(calls.safepoints)
	if r.BoolOption(printBasePointersOption) {
		text, slots := []byte("Base Pairs (w/o Relocation):\n"), r.IR().NewSlotTracker()
		for _, derived := range p.derivedPointers {
			text = slots.Append(append(text, " derived "...), mir.Use(derived))
			text = append(slots.Append(append(text, " base "...), p.info(derived).pairedBase), '\n')
		}
		_, _ = r.Report.Write(text) // Report is an in-memory buffer
	}
}

// opcodeName returns the opcode of i as it is written in IR.
func (p *baseFinder) opcodeName(i mir.InstrID) string { return p.OpcodeName(p.Opcode(i)) }

// stripFlags returns o without the flags that describe its position, so that operands compare equal by value.
func stripFlags(o mir.Operand) mir.Operand {
	o.Flags = 0
	return o
}
