// Package peephole implements peephole-opt as LLVM 22's PeepholeOptimizer.cpp behaves for AMDGPU and MIPS.
//
// The pass requires selected code in SSA form, and preserves that form. It visits each instruction once, in layout order. It
// rewrites the sources of copy-like instructions to earlier values of the same register file, erases redundant copies, commutes
// loop recurrences, and asks the target to fold immediates and comparisons.
//
// LLVM's optimizeExtInstr, optimizeSelect, optimizeCondBranch and isLoadFoldable are not implemented, because neither target has
// the hooks that they need.
package peephole

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

const name = "peephole-opt"

// Pass is peephole-opt. The subtarget must implement Target.
var Pass = &pipeline.Pass{
	Name:                name,
	IsTargetIndependent: true,
	NeedsInputCopy:      true,
	Run:                 optimizeFunction,
	Panel:               newChainPanels,
	ExplainUnchangedReg: explainUnchangedReg,
	Bugs:                []*pipeline.Bug{bugStaleKill, bugEndlessChain, BugKilledFlag},
	Options:             []pipeline.Option{disableOption, disableAdvCopyOption, disableNAPhysCopyOption, phiLimitOption, recurrenceLimitOption, aggressiveExtOption},
}

var (
	disableOption           = pipeline.NewBoolOption("disable-peephole", false, "disable peephole-opt")
	disableAdvCopyOption    = pipeline.NewBoolOption("disable-adv-copy-opt", false, "track sources only through COPY and bitcasts")
	disableNAPhysCopyOption = pipeline.NewBoolOption("disable-non-allocatable-phys-copy-opt", false, "keep redundant copies to non-allocatable physical registers")
	phiLimitOption          = pipeline.NewIntOption("rewrite-phi-limit", 10, "stop tracking a source at this many PHIs (default: 10)")
	recurrenceLimitOption   = pipeline.NewIntOption("recurrence-chain-limit", 3, "maximum length of a loop recurrence to commute (default: 3)")
	// aggressiveExtOption is accepted and ignored: it affects only optimizeExtInstr.
	aggressiveExtOption = pipeline.NewBoolOption("aggressive-ext-opt", false, "")
)

// BugKilledFlag is reproduced by a Folder, in OptimizeCompareInstr. It is declared here because all targets share Pass and its
// Bugs.
var BugKilledFlag = &pipeline.Bug{Name: "select-kills-scc", Symptom: "erases the comparison after a select, but keeps the select's kill flag on the condition register"}

var bugStaleKill = &pipeline.Bug{Name: "stale-kill", Symptom: "merges two moves of one immediate, but keeps a kill flag that is no longer on the last use"}

var bugEndlessChain = &pipeline.Bug{Name: "endless-chain", Symptom: "hangs or overflows its stack on a cycle of copies"}

// A Target provides the hooks that the pass requires of every subtarget.
type Target interface {
	// IsReserved reports whether the physical register r is reserved in f, although its class is allocatable.
	IsReserved(f *mir.Function, r target.Reg) bool
	// FindCommutedOpIndices returns the two operands of i that can be swapped without changing its opcode. It corresponds to
	// TargetInstrInfo::findCommutedOpIndices.
	FindCommutedOpIndices(f *mir.Function, i mir.InstrID) (a, b int, commutes bool)
}

// A Folder provides the optional hooks that fold immediates and comparisons. A method begins a step before its first edit.
type Folder interface {
	// ConstValDefinedInReg returns the constant that i defines. It corresponds to TargetInstrInfo::getConstValDefinedInReg.
	ConstValDefinedInReg(f *mir.Function, i mir.InstrID) (value int64, found bool)
	// FoldImmediate folds the constant in constReg into user, and reports whether it did. It may erase the definition of
	// constReg. It corresponds to TargetInstrInfo::foldImmediate.
	FoldImmediate(r *pipeline.PassContext, user mir.InstrID, constReg target.Reg) bool
	// OptimizeCompareInstr erases compare if an earlier instruction can produce its result, and reports whether it did. It
	// corresponds to TargetInstrInfo::analyzeCompare and optimizeCompareInstr.
	OptimizeCompareInstr(r *pipeline.PassContext, compare mir.InstrID) bool
}

// A peepholeOptimizer holds the state of the pass for one function.
type peepholeOptimizer struct {
	*pipeline.PassContext
	hooks  Target
	folder Folder // nil if the target has no folding hooks
	valueTracker
	disableNAPhysCopyOpt bool

	// copySrcInstrs maps a source to its first COPY. An entry is valid only within the block of that COPY.
	copySrcInstrs copySrcMap
	// naPhysCopies holds the COPYs from non-allocatable physical registers that have not been clobbered since.
	naPhysCopies []mir.InstrID
	// immDefRegs holds the visited registers that are defined as constants, and killFreeRegs those known to have no kill flag.
	immDefRegs, killFreeRegs adt.BitSet
	// isConstantCache caches isConstantPhysReg.
	isConstantCache map[target.Reg]bool
	dominators      *analysis.DominatorTree // computed on first use
	// lastChangeStep holds the step that last rewrote each instruction.
	lastChangeStep map[mir.InstrID]pipeline.StepID
}

// optimizeFunction runs the pass. It corresponds to PeepholeOptimizer::run.
func optimizeFunction(r *pipeline.PassContext) {
	if r.BoolOption(disableOption) || r.IRDefinition().HasAttribute("optnone") {
		return
	}
	if !r.HasProperty(mir.IsSSA) || !r.AllRegsHaveClass() {
		r.AbortUnsupported(mir.NoInstr, "%s requires selected code in SSA form", name)
	}
	p := &peepholeOptimizer{
		PassContext:          r,
		hooks:                r.Subtarget.(Target),
		disableNAPhysCopyOpt: r.BoolOption(disableNAPhysCopyOption),
		valueTracker:         newValueTracker(r.Function, r.BoolOption(disableAdvCopyOption), r.IntOption(phiLimitOption)),
		copySrcInstrs:        copySrcMap{r.AllocScratch[mir.InstrID](r.NumVirtRegs(), 0), map[regSubRegPair]mir.InstrID{}},
		isConstantCache:      map[target.Reg]bool{},
		lastChangeStep:       map[mir.InstrID]pipeline.StepID{},
	}
	p.folder, _ = r.Subtarget.(Folder)
	for _, b := range r.Layout() {
		p.naPhysCopies = p.naPhysCopies[:0]
		for i := r.FirstInstr(b); i != mir.NoInstr; {
			next := r.NextBundle(i)
			p.optimizeInstr(i)
			i = next
		}
	}
}

// optimizeInstr tries the optimizations on i in LLVM's order, and stops at the first that applies.
func (p *peepholeOptimizer) optimizeInstr(i mir.InstrID) {
	opcode, desc := p.Opcode(i), p.Desc(i)
	if opcode != target.COPY && len(p.naPhysCopies) > 0 && !opcode.IsDebug() && opcode != target.CFI_INSTRUCTION && opcode != target.EH_LABEL {
		p.invalidateNAPhysCopies(i)
	}
	switch {
	case opcode.IsPHI():
		p.optimizeRecurrence(i)
	case desc.Is(target.Meta):
	case desc.Is(target.Bitcast) && p.optimizeUncoalescableCopy(i):
	case desc.Is(target.Comparison) && p.optimizeCmpInstr(i):
	case p.optimizeCoalescableCopy(i):
	case opcode == target.COPY && (p.foldRedundantCopy(i) || p.foldRedundantNAPhysCopy(i)):
	case p.folder != nil && !p.recordMoveImmediate(i):
		p.foldImmediate(i)
	}
}

// optimizeCmpInstr asks the target to eliminate the comparison i, and reports whether it did.
func (p *peepholeOptimizer) optimizeCmpInstr(i mir.InstrID) bool {
	return p.folder != nil && p.folder.OptimizeCompareInstr(p.PassContext, i)
}

// recordMoveImmediate reports whether i defines a constant, and if so adds its result to immDefRegs.
// It corresponds to LLVM's isMoveImmediate.
func (p *peepholeOptimizer) recordMoveImmediate(i mir.InstrID) bool {
	if p.Desc(i).NumDefs != 1 || !p.Result(i).IsVirtual() {
		return false
	}
	if _, found := p.folder.ConstValDefinedInReg(p.Function, i); !found && !p.Desc(i).Is(target.MoveImm) {
		return false
	}
	p.immDefRegs.Add(p.Result(i).Index())
	return true
}

// foldImmediate folds into i the first constant operand that is defined in the same block and that the target accepts. If i then
// equals the definition of that constant, i is erased and its uses read the constant's register.
func (p *peepholeOptimizer) foldImmediate(i mir.InstrID) {
	for n := range p.Desc(i).Operands {
		o := p.Operand(i, n)
		r := o.Reg()
		if !o.IsUse() || !r.IsVirtual() || !p.immDefRegs.Has(r.Index()) || p.BlockOf(p.VRegDef(r)) != p.BlockOf(i) {
			continue
		}
		isFolded := p.folder.FoldImmediate(p.PassContext, i, r)
		if !isFolded {
			continue
		}
		p.recordChange(i)
		if result, def := p.Result(i), p.VRegDef(r); def != mir.NoInstr && result.IsVirtual() && p.RegClass(result) == p.RegClass(r) && p.isIdenticalIgnoringDef(i, def) {
			p.SetRule(ruleSameConstant)
			p.ReplaceRegWith(result, r)
			p.Erase(i)
			p.fixKillFlags(r)
		}
		return
	}
}

// isIdenticalIgnoringDef reports whether a and b differ only in their result and their liveness flags.
func (p *peepholeOptimizer) isIdenticalIgnoringDef(a, b mir.InstrID) bool {
	const liveness = mir.Killed | mir.Dead | mir.Undef
	x, y := p.Operands(a), p.Operands(b)
	same := p.Opcode(a) == p.Opcode(b) && len(x) == len(y)
	for n := 1; same && n < len(x); n++ {
		same = x[n].Without(liveness) == y[n].Without(liveness)
	}
	return same
}

// fixKillFlags clears the kill flags of r, which has gained the uses of another register, if one of them now precedes a use.
func (p *peepholeOptimizer) fixKillFlags(r target.Reg) {
	p.killFreeRegs.Remove(r.Index())
	for use := range p.Uses(r) {
		if p.OperandAt(use).Is(mir.Killed) && analysis.IsLiveAfter(p.Function, use.Instr, r) {
			if !p.ReproduceBug(bugStaleKill) {
				p.clearKillFlags(r)
			}
			return
		}
	}
}

// clearKillFlags clears the kill flags of r. It walks the uses of r only once, however many copies are rewritten to read it.
func (p *peepholeOptimizer) clearKillFlags(r target.Reg) {
	if !p.killFreeRegs.Has(r.Index()) {
		p.ClearKillFlags(r)
		p.killFreeRegs.Add(r.Index())
	}
}

// replaceReg replaces oldReg by newReg. That extends the live range of newReg, so the kill flags of both are cleared.
func (p *peepholeOptimizer) replaceReg(oldReg, newReg target.Reg) {
	p.clearKillFlags(oldReg)
	p.clearKillFlags(newReg)
	p.ReplaceRegWith(oldReg, newReg)
}

// recordChange records that the current step rewrote i.
func (p *peepholeOptimizer) recordChange(i mir.InstrID) {
	if p.IsRecording() {
		p.lastChangeStep[i] = p.CurrentStep()
	}
}
