package isa

// The uniformity of values, independent of the register file that holds them.

import (
	"slices"
	"strings"
	"sync/atomic"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// valuePolicy considers a value divergent only if lanes can hold different values, regardless of its register file.
type valuePolicy struct {
	*machinePolicy
	// cachedReg is the register of the last propagation query, and cachedIsMask whether it holds a comparison result. Queries for
	// the users of one register are consecutive.
	cachedReg    target.Reg
	cachedIsMask bool
	// varyingIDBits is nil unless the work-group size is known.
	varyingIDBits []uint32
	isSingleLane  bool
	// hasUniformArguments is true if every argument is inreg. Those that do not fit in SGPRs arrive in VGPRs or on the stack.
	hasUniformArguments bool
}

// Uniformity returns the value-based policy. After instruction selection, LLVM's own policy considers every VGPR divergent.
func (st *Subtarget) Uniformity(f *mir.Function) uniformity.Policy {
	return &valuePolicy{machinePolicy: st.newMachinePolicy(f), varyingIDBits: st.findVaryingIDBits(f.IRDefinition()), isSingleLane: isSingleLaneExecution(f.IRDefinition()),
		hasUniformArguments: f.IRDefinition().AllArgumentsHaveAttribute("inreg")}
}

func (*valuePolicy) IsUniformReg(target.Reg) bool { return false }
func (*valuePolicy) TracksPhysRegs() bool         { return true }

// crossLanePrefixes match the opcodes whose result is divergent even for uniform operands, although no target flag says so.
var crossLanePrefixes = []string{"V_MBCNT_", "V_WRITELANE_", "V_PERMLANE", "V_SET_INACTIVE_", "V_INTERP_", "V_MFMA_", "V_SMFMAC_", "V_WMMA_", "V_SWMMAC_",
	"DS_SWIZZLE_", "DS_ORDERED_", "DS_PARAM_LOAD", "DS_DIRECT_LOAD", "LDS_", "SI_PS_LIVE", "SI_LIVE_MASK", "SI_INIT_WHOLE_WAVE", "S_INVERSE_BALLOT_",
	"SI_WHOLE_WAVE_FUNC_SETUP", "DS_PERMUTE_", "DS_BVH_", "DS_READ_ADDTID_", "GLOBAL_LOAD_DWORD_ADDTID",
	"DS_LOAD_TR", "DS_READ_B64_TR_", "DS_READ_B96_TR_", "GLOBAL_LOAD_TR"}

// nonCrossLaneCache is a direct-mapped cache of opcodes that match none of crossLanePrefixes.
var nonCrossLaneCache [1024]atomic.Uint32

func isCrossLaneOp(opcode target.Opcode, name string) bool {
	cacheEntry := &nonCrossLaneCache[int(opcode)%len(nonCrossLaneCache)]
	if cacheEntry.Load() == uint32(opcode) {
		return false
	}
	if slices.ContainsFunc(crossLanePrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
		return true
	}
	cacheEntry.Store(uint32(opcode))
	return false
}

func (p *valuePolicy) ClassifyInstr(i mir.InstrID) (verdict uniformity.InstrUniformity) {
	const maxIDDepth = 8
	f := p.f
	switch info, opcode := f.Desc(i), f.Opcode(i); {
	case p.isSingleLane || p.varyingIDBits != nil && p.findVaryingBits(i, maxIDDepth) == 0:
		verdict.IsAlwaysUniform = true
	case opcode == target.COPY && (f.Operand(i, 1).Reg() == SCC || p.st.RegsOverlap(f.Operand(i, 1).Reg(), VCC)):
	case opcode == op.SI_IF_BREAK || opcode == op.G_AMDGPU_READANYLANE || opcode == op.G_AMDGPU_COPY_SCC_VCC:
		verdict.IsAlwaysUniform = true
	case opcode == target.G_INTRINSIC_CONVERGENT && f.NextInstr(i) != mir.NoInstr && f.Opcode(f.NextInstr(i)) == p.st.Wave.AndSaveExecOpc:
		// The ballot of a waterfall loop selects the lanes that exit in this iteration.
	case opcode.IsInlineAsm():
		verdict.IsAlwaysUniform = !slices.ContainsFunc(f.Operands(i), func(o mir.Operand) bool { return o.IsDef() && p.st.RegFiles(f, o.Reg()).HasVectorRegisters() })
		if !verdict.IsAlwaysUniform {
			verdict.Source = sourceInlineAsm
		}
	case opcode.IsGeneric() || info.Is(target.PreISelOpcode):
		verdict, _ = p.classifyOperation(i)
	case HasFlag(info, DPP) || isCrossLaneOp(opcode, info.Name):
		verdict.Source = sourceCrossLaneOp
	case HasFlag(info, FlatGlobal) && !HasFlag(info, Atomic):
	case HasFlag(info, MUBUF) && info.Is(target.MayLoad) && f.AccessesAddressSpace(i, p.st, PrivateAddrSpace):
		verdict.Source = sourcePrivateLoad
	default:
		verdict, _ = p.classifyOperation(i)
	}
	if verdict == (uniformity.InstrUniformity{}) {
		return p.classifyOperands(i)
	}
	if p.hasUniformArguments && p.readsArgument(i, verdict.Source) {
		return uniformity.InstrUniformity{}
	}
	return verdict
}

// readsArgument reports whether i, which is a source of divergence, only reads an argument of the function.
func (p *valuePolicy) readsArgument(i mir.InstrID, source *uniformity.Source) bool {
	f := p.f
	if source == sourcePrivateLoad {
		accesses := f.MemOperands(i, p.st)
		return len(accesses) == 1 && strings.HasPrefix(accesses[0].Pointer, "%fixed-stack.")
	}
	return source == sourcePhysVGPR && f.BlockOf(i) == f.Layout()[0]
}

// classifyOperands finds operands that are divergent although no instruction defines them as such: a physical VGPR, or a scalar
// integer that is used as a lane mask.
func (p *valuePolicy) classifyOperands(i mir.InstrID) uniformity.InstrUniformity {
	f, info := p.f, p.f.Desc(i)
	for n, o := range f.Operands(i) {
		switch r := o.Reg(); {
		case !o.IsUse() || o.Is(mir.Undef|mir.Implicit):
		case r.IsPhysical():
			if p.st.RegFiles(f, r).HasVectorRegisters() {
				return uniformity.InstrUniformity{Source: sourcePhysVGPR, Reg: r}
			}
		case n > 2 && n < len(info.Operands) && HasFlag(info, VOP3) && p.st.ClassRegFiles(info.Operands[n].Class) == SGPR && info.NamedOperandIndex(Src2) == n:
			if p.holdsArbitraryBits(r, maxMaskDepth) {
				return uniformity.InstrUniformity{Source: sourceArbitraryMask, Reg: r}
			}
		}
	}
	return uniformity.InstrUniformity{}
}

// The limits that bound holdsArbitraryBits to constant time. A PHI with four incoming values has nine operands.
const maxMaskDepth, maxMaskOperands = 4, 9

// holdsArbitraryBits reports whether the SGPR r is known to hold an integer, as llvm.amdgcn.inverse.ballot produces after
// selection. In a uniform boolean, by contrast, the bits of all active lanes are equal. The search follows at most depth mask
// operations.
func (p *valuePolicy) holdsArbitraryBits(r target.Reg, depth int) bool {
	f, def := p.f, p.defIgnoringCopies(r)
	if def == mir.NoInstr || depth == 0 {
		return false
	}
	switch info, opcode := f.Desc(def), f.Opcode(def); {
	case opcode == target.COPY:
		return strings.HasPrefix(f.RegName(f.Operand(def, 1).Reg()), "$sgpr")
	case HasFlag(info, SALU) && info.Is(target.MoveImm) && f.Operand(def, 1).IsImm():
		value := mir.SignExtend(f.Operand(def, 1).Imm(), p.st.Wave.Size)
		return value != 0 && value != -1
	case opcode.IsPHI() || HasFlag(info, SALU) && isMaskLogic(info.Name):
		// The carry-out of S_ADD_CO_PSEUDO is a boolean for any operands.
		operands := f.Operands(def)
		return info.NumDefs == 1 && slices.ContainsFunc(operands[:min(len(operands), maxMaskOperands)], func(o mir.Operand) bool {
			return o.IsUse() && o.Reg().IsVirtual() && p.holdsArbitraryBits(o.Reg(), depth-1)
		})
	default:
		return HasFlag(info, SMRD) || opcode == target.REG_SEQUENCE || opcode == op.V_READFIRSTLANE_B32 || HasFlag(info, SALU) && info.NumDefs == 1
	}
}

func isMaskLogic(name string) bool {
	return slices.ContainsFunc(maskLogicPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// maskLogicPrefixes match the scalar operations that compute a lane mask from other lane masks.
var maskLogicPrefixes = []string{"S_AND_", "S_OR_", "S_XOR_", "S_ANDN2_", "S_ORN2_", "S_XNOR_", "S_NAND_", "S_NOR_", "S_NOT_", "S_MOV_", "S_CSELECT_", "S_ADD_CO_", "S_SUB_CO_", "SI_"}

func (p *valuePolicy) holdsComparison(r target.Reg) bool {
	if p.st.RegFiles(p.f, r) != SGPR {
		return false
	}
	def := p.defIgnoringCopies(r)
	return def != mir.NoInstr && HasFlag(p.f.Desc(def), VALU) && p.f.Desc(def).Is(target.Comparison)
}

// PropagatesDivergence reports whether divergence propagates from r to user. It does not for exec, nor for a comparison result that is read as
// one integer: that is a ballot, which is equal in all lanes.
func (p *valuePolicy) PropagatesDivergence(user mir.InstrID, r target.Reg) bool {
	f := p.f
	if !r.IsVirtual() {
		return !p.st.RegsOverlap(r, EXEC)
	}
	if r != p.cachedReg {
		p.cachedReg, p.cachedIsMask = r, p.holdsComparison(r)
	}
	if !p.cachedIsMask {
		return true
	}
	switch info, n := f.Desc(user), f.FindUseOperand(user, r); {
	case f.Operand(user, n).SubReg() != target.NoSubReg:
		return false
	case HasFlag(info, VALU) && n < len(info.Operands):
		return p.st.ClassRegFiles(info.Operands[n].Class) == SGPR
	case HasFlag(info, SALU):
		return isMaskLogic(info.Name)
	default:
		result := f.RegClass(f.Result(user))
		return result == VReg_1 || !p.st.ClassRegFiles(result).HasVectorRegisters()
	}
}
