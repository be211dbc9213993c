package sgprcopies

import (
	"maps"
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// optionMergeM0 is LLVM's EnableM0Merge.
var optionMergeM0 = pipeline.NewBoolOption("amdgpu-enable-merge-m0", true, "merge and hoist initializations of M0")

var (
	ruleMergeM0 = &pipeline.Rule{Name: "merge-m0", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "was erased",
		Description: "Another instruction already sets M0 to this value on every path to it."}
	ruleHoistM0 = &pipeline.Rule{Name: "hoist-m0", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "was hoisted to a dominating block",
		Description: "Two paths set M0 to the same value, so it is set once, in their nearest common dominator."}
	ruleRaiseM0 = &pipeline.Rule{Name: "raise-m0", Kind: kindCleanUp, Label: "cleanup", SummaryTemplate: "moved up in its block",
		Description: "M0 is set as early as possible, within 50 instructions, so that it does not constrain scheduling."}
)

// An m0Merger removes instructions that set M0 to a constant that it already holds.
type m0Merger struct {
	*pass
	dominators *analysis.DominatorTree
	// defs lists all instructions that define M0. inits holds those that only set it to a constant, keyed by the constant.
	defs   []mir.InstrID
	inits  map[uint32][]mir.InstrID
	merged adt.BitSet
	// clobbers lists, by block, the definitions of values other than the one being merged. It is nil if there are none.
	clobbers [][]mir.InstrID
	// regionStarts holds the start of the region of each reachable initialization of that value.
	regionStarts map[mir.InstrID]mir.InsertPoint
	// paths caches, by block, the result of the last isClobberedBetween traversal that reached it.
	paths         []pathInfo
	visitedBlocks []mir.BlockID
}

// hoistAndMergeSGPRInits erases redundant initializations of M0, and moves the others up. LLVM calls the function of that name
// for M0 only.
func (p *pass) hoistAndMergeSGPRInits() {
	m := m0Merger{pass: p, inits: map[uint32][]mir.InstrID{}}
	for i := range p.InstrsInCreationOrder() {
		if !slices.ContainsFunc(p.Operands(i), func(o mir.Operand) bool { return o.IsDef() && o.Reg() == isa.M0 }) {
			continue
		}
		m.defs = append(m.defs, i)
		if value, isInit := p.m0InitValue(i); isInit {
			m.inits[value] = append(m.inits[value], i)
		}
	}
	if len(m.inits) == 0 {
		return
	}
	m.dominators = analysis.NewDominatorTreeFrom(p.Function, p.immediateDominators())
	var inits []mir.InstrID
	for _, value := range slices.Sorted(maps.Keys(m.inits)) {
		m.mergeInits(m.inits[value])
		inits = append(inits, m.inits[value]...)
	}
	for _, i := range inits {
		if m.merged.Has(int(i)) {
			p.BeginStep(ruleMergeM0, i)
			p.Erase(i)
			p.physKills.clearKillFlags(p.Editor, isa.M0)
		}
	}
	for _, i := range inits {
		if p.HasInstr(i) {
			m.moveInitUp(i)
		}
	}
}

// m0InitValue returns the constant that i writes to M0, if i has no other operands.
func (p *pass) m0InitValue(i mir.InstrID) (value uint32, isInit bool) {
	for _, o := range p.Operands(i) {
		switch {
		case o.IsImm() && !isInit:
			value, isInit = uint32(o.Imm()), true
		case !o.IsDef() || o.Reg() != isa.M0:
			return 0, false
		}
	}
	return value, isInit
}

// mergeInits marks the redundant instructions among inits, which set the same value. The result equals that of LLVM's comparison
// of all pairs. They are erased after all values are processed.
func (m *m0Merger) mergeInits(inits []mir.InstrID) {
	if len(inits) < 2 {
		return
	}
	m.findClobbers(inits)
	members := m.partitionIntoRegions(inits)
	for n := 0; n < len(inits); n++ {
		a, region := inits[n], members[n].region
		for next := members[n].index + 1; next < len(region.inits); next++ {
			if region.isClobberFree {
				next = region.mergeDominated(m, a, next)
				if next == len(region.inits) {
					break
				}
			}
			if b := region.inits[next]; m.dominators.InstrDominates(a, b) {
				if !m.merged.Has(int(b)) && m.isClobberFree(a, b) {
					m.merged.Add(int(b))
				}
			} else if m.trySupersede(a, b) {
				m.merged.Add(int(a))
				n++ // LLVM skips the next initialization, which can leave a redundant one
				break
			}
		}
	}
}

// trySupersede reports whether b makes a redundant. If neither dominates the other, it hoists b to their nearest common
// dominator.
func (m *m0Merger) trySupersede(a, b mir.InstrID) bool {
	if m.dominators.InstrDominates(b, a) {
		return m.isClobberFree(b, a)
	}
	if m.regionStarts[a] != m.regionStarts[b] {
		return false
	}
	m.BeginStep(ruleHoistM0, b)
	m.Move(b, m.firstNonPrologue(m.dominators.FindNearestCommonDominator(m.BlockOf(a), m.BlockOf(b))))
	return true
}

// firstNonPrologue returns the first insertion point in b after the PHIs and the instructions that set up exec. It corresponds to
// getFirstNonPrologue.
func (p *pass) firstNonPrologue(b mir.BlockID) mir.InsertPoint {
	for i := range p.Instrs(b) {
		if opcode := p.Opcode(i); opcode != target.PHI && (opcode == target.COPY || p.Desc(i).Is(target.Terminator) || p.FindDefOperand(i, isa.EXEC) < 0) {
			return p.InsertPointBefore(i)
		}
	}
	return mir.InsertPoint{Block: b}
}

// moveInitUp moves init toward the start of its block, up to another access of M0 or a scheduling boundary.
func (m *m0Merger) moveInitUp(init mir.InstrID) {
	const reach = 50
	blockStart, insertBefore := m.firstNonPrologue(m.BlockOf(init)).Before, init
	for range reach {
		prev := m.PrevInstr(insertBefore)
		if insertBefore == blockStart || prev == mir.NoInstr || m.FindUseOperand(prev, isa.M0) >= 0 || m.FindDefOperand(prev, isa.M0) >= 0 || m.isSchedulingBoundary(prev) {
			break
		}
		insertBefore = prev
	}
	if insertBefore != init {
		m.BeginStep(ruleRaiseM0, init)
		m.Move(init, m.InsertPointBefore(insertBefore))
	}
}

// isSchedulingBoundary corresponds to SIInstrInfo::isSchedulingBoundary.
func (p *pass) isSchedulingBoundary(i mir.InstrID) bool {
	switch p.Opcode(i) {
	case target.EH_LABEL, target.GC_LABEL, target.ANNOTATION_LABEL, target.CFI_INSTRUCTION, target.INLINEASM_BR,
		op.S_SETREG_B32, op.S_SETREG_IMM32_B32, op.S_SETPRIO, op.S_SETPRIO_INC_WG, op.S_SET_GPR_IDX_ON, op.S_SET_GPR_IDX_MODE, op.S_SET_GPR_IDX_OFF:
		return true
	case op.SCHED_BARRIER:
		return p.Operand(i, 0) == immZero
	}
	// The register mask of a call does not preserve exec.
	return p.Desc(i).Is(target.Terminator|target.Call) || p.FindDefOperand(i, isa.EXEC) >= 0
}
