package isa

// The sources of divergence on AMDGPU, as LLVM's machine uniformity analysis defines them.

import (
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

var (
	sourceWorkItemID        = &uniformity.Source{Name: "the work-item id", Description: "reads {reg}, which holds the work-item id"}
	sourceWorkItemIntrinsic = &uniformity.Source{Name: "the work-item id", Description: "is {what}, the work-item id"}
	sourcePhysVGPR          = &uniformity.Source{Name: "{reg}", Description: "reads {reg}, which holds a per-lane value"}
	sourceCallResult        = &uniformity.Source{Name: "the result of a call", Description: "reads {reg}, in which a call returns a per-lane value"}
	sourceCrossLaneOp       = &uniformity.Source{Name: "{what}", Description: "is {what}, whose result can differ between lanes"}
	sourceAtomic            = &uniformity.Source{Name: "an atomic operation", Description: "is atomic, so each lane reads the value that the previous lane wrote"}
	sourcePrivateLoad       = &uniformity.Source{Name: "a load of private memory", Description: "may load from private memory, which is separate for each lane"}
	sourcePrivateCast       = &uniformity.Source{Name: "a private address", Description: "computes a flat address in per-lane scratch memory"}
	sourceInlineAsm         = &uniformity.Source{Name: "inline assembly", Description: "is inline assembly with a result in a VGPR"}
	sourceArbitraryMask     = &uniformity.Source{Name: "the lane mask {reg}", Description: "uses {reg} as a lane mask, but it is an integer whose bits can differ"}
	sourceMaskedBranch      = &uniformity.Source{Name: "the lane mask of {what}", Description: "is {what}, which operates on a lane mask", IsFallback: true}
	sourceVectorOperand     = &uniformity.Source{Name: "the vector register {reg}", Description: "reads {reg}, and LLVM treats every use of a vector register or lane mask as divergent", IsFallback: true}
)

// machinePolicy is LLVM's policy, which uses the bank or class of a register if it has one. It corresponds to
// SIInstrInfo::getInstructionUniformity (getValueUniformity in LLVM 23).
type machinePolicy struct {
	st *Subtarget
	f  *mir.Function
	// firstCall is the first call in the entry block. After it, physical registers no longer hold arguments.
	firstCall mir.InstrID
}

// MachineUniformity returns the policy of LLVM's machine uniformity analysis.
func (st *Subtarget) MachineUniformity(f *mir.Function) uniformity.Policy {
	return st.newMachinePolicy(f)
}

func (st *Subtarget) newMachinePolicy(f *mir.Function) *machinePolicy {
	p := &machinePolicy{st: st, f: f}
	for i := range f.AllInstrs() {
		if f.BlockOf(i) != f.Layout()[0] || f.Desc(i).Is(target.Call) || f.Opcode(i) == op.G_SI_CALL {
			p.firstCall = i
			break
		}
	}
	return p
}

func (p *machinePolicy) IsUniformReg(r target.Reg) bool                  { return p.st.RegBank(p.f, r) == SGPRBank }
func (*machinePolicy) PropagatesDivergence(mir.InstrID, target.Reg) bool { return true }
func (*machinePolicy) TracksPhysRegs() bool                              { return false }

func (p *machinePolicy) ClassifyInstr(i mir.InstrID) uniformity.InstrUniformity {
	if verdict, isDecided := p.classifyOperation(i); isDecided {
		return verdict
	}
	for _, o := range p.f.Operands(i) {
		if bank := p.st.RegBank(p.f, o.Reg()); bank != "" && bank != SGPRBank && !o.Is(mir.Undef|mir.Internal) && (o.IsUse() || o.SubReg() != target.NoSubReg) {
			return uniformity.InstrUniformity{Source: sourceVectorOperand, Reg: o.Reg()}
		}
	}
	return uniformity.InstrUniformity{}
}

// divergentVerdict returns a decided verdict with the given source of divergence.
func divergentVerdict(source *uniformity.Source) (uniformity.InstrUniformity, bool) {
	return uniformity.InstrUniformity{Source: source}, true
}

// classifyOperation returns the uniformity of i if that does not depend on the register banks of its operands.
func (p *machinePolicy) classifyOperation(i mir.InstrID) (verdict uniformity.InstrUniformity, isDecided bool) {
	f := p.f
	switch info, opcode := f.Desc(i), f.Opcode(i); {
	case HasFlag(info, NeverUniform) && info.Is(target.Terminator):
		return p.classifyMaskedBranch(i), true
	case HasFlag(info, NeverUniform):
		return divergentVerdict(sourceCrossLaneOp)
	case opcode == op.V_READLANE_B32 || opcode == op.V_READFIRSTLANE_B32 || opcode == op.SI_RESTORE_S32_FROM_VGPR:
		return uniformity.InstrUniformity{IsAlwaysUniform: true}, true
	case opcode == target.COPY || opcode == op.WWM_COPY:
		return p.classifyCopy(i), true
	case info.Is(target.PreISelOpcode):
		return p.classifyGeneric(i), true
	case HasFlag(info, Atomic):
		return divergentVerdict(sourceAtomic)
	case HasFlag(info, FLAT) && info.Is(target.MayLoad) && p.mayAccessPrivate(i):
		return divergentVerdict(sourcePrivateLoad)
	default:
		return verdict, HasFlag(info, FLAT) && info.Is(target.MayLoad)
	}
}

// classifyMaskedBranch returns a divergent verdict that names the condition from which the mask of SI_ELSE or SI_LOOP was
// computed.
func (p *machinePolicy) classifyMaskedBranch(i mir.InstrID) uniformity.InstrUniformity {
	f, verdict := p.f, uniformity.InstrUniformity{Source: sourceMaskedBranch}
	for _, o := range f.Operands(i) {
		if o.IsUse() && o.Reg().IsVirtual() {
			verdict.Reg = o.Reg()
			break
		}
	}
	if def := p.defIgnoringCopies(verdict.Reg); def != mir.NoInstr && (f.Opcode(def) == op.SI_IF_BREAK || IntrinsicOf(f, def).Name == "amdgcn.if.break") {
		verdict.Reg = f.Operand(def, f.NumExplicitOperands(def)-2).Reg()
	}
	verdict.PreferredCause = p.defIgnoringCopies(verdict.Reg)
	return verdict
}

// defIgnoringCopies returns the instruction that computes the value of r. The iteration limit terminates on a cycle of copies.
func (p *machinePolicy) defIgnoringCopies(r target.Reg) mir.InstrID {
	def := p.f.VRegDef(r)
	for limit := 8; limit > 0 && def != mir.NoInstr && p.f.Opcode(def) == target.COPY && p.f.Operand(def, 1).Reg().IsVirtual(); limit-- {
		def = p.f.VRegDef(p.f.Operand(def, 1).Reg())
	}
	return def
}

// classifyCopy decides the uniformity of a copy from a physical register, and distinguishes work-item ids and call results.
func (p *machinePolicy) classifyCopy(i mir.InstrID) uniformity.InstrUniformity {
	f := p.f
	source := f.Operand(i, 1).Reg()
	switch {
	case !source.IsPhysical():
		return uniformity.InstrUniformity{}
	case p.st.RegBank(f, source) == SGPRBank:
		return uniformity.InstrUniformity{IsAlwaysUniform: true}
	}
	verdict := uniformity.InstrUniformity{Source: sourcePhysVGPR, Reg: source}
	isAtEntry := f.BlockOf(i) == f.Layout()[0] && (f.BlockOf(p.firstCall) != f.BlockOf(i) || f.ComesBefore(i, p.firstCall))
	switch name, isKernel := f.RegName(source), strings.HasSuffix(CallingConvKeyword(f.IRDefinition().CallingConv), "_kernel"); {
	case isAtEntry && (isKernel || name == "$vgpr31" && !p.st.IsGraphics):
		verdict.Source = sourceWorkItemID
	case !isAtEntry && p.followsCall(i):
		verdict.Source = sourceCallResult
	}
	return verdict
}

func (p *machinePolicy) followsCall(i mir.InstrID) bool {
	for prev := range p.f.InstrsBefore(i) {
		if opcode := p.f.Opcode(prev); opcode != target.COPY {
			return opcode == op.ADJCALLSTACKDOWN || opcode == op.G_SI_CALL || p.f.Desc(prev).Is(target.Call)
		}
	}
	return false
}

// classifyGeneric corresponds to SIInstrInfo::getGenericInstructionUniformity.
func (p *machinePolicy) classifyGeneric(i mir.InstrID) (verdict uniformity.InstrUniformity) {
	f := p.f
	switch opcode := f.Opcode(i); opcode {
	case target.G_INTRINSIC, target.G_INTRINSIC_CONVERGENT, target.G_INTRINSIC_W_SIDE_EFFECTS, target.G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS:
		return p.classifyIntrinsic(i)
	case target.G_ADDRSPACE_CAST:
		return p.classifyAddrSpaceCast(i)
	case target.G_LOAD, target.G_ZEXTLOAD, target.G_SEXTLOAD:
		if p.mayAccessPrivate(i) {
			verdict.Source = sourcePrivateLoad
		}
	default:
		if info := f.Desc(i); info.Is(target.MayStore) && strings.Contains(info.Name, "_ATOMIC") {
			verdict.Source = sourceAtomic
		}
	}
	return verdict
}

func (p *machinePolicy) classifyIntrinsic(i mir.InstrID) uniformity.InstrUniformity {
	intrinsic := IntrinsicOf(p.f, i)
	switch name := intrinsic.Name; {
	case strings.HasPrefix(name, "amdgcn.workitem.id"):
		return uniformity.InstrUniformity{Source: sourceWorkItemIntrinsic}
	case name == "amdgcn.if" || name == "amdgcn.else" || name == "amdgcn.loop":
		return p.classifyMaskedBranch(i)
	case intrinsic.isDivergent && strings.Contains(name, "atomic"):
		return uniformity.InstrUniformity{Source: sourceAtomic}
	case intrinsic.isDivergent:
		return uniformity.InstrUniformity{Source: sourceCrossLaneOp}
	case name == "amdgcn.addrspacecast.nonnull":
		return p.classifyAddrSpaceCast(i)
	default:
		return uniformity.InstrUniformity{IsAlwaysUniform: intrinsic.isAlwaysUniform}
	}
}

func (p *machinePolicy) classifyAddrSpaceCast(i mir.InstrID) (verdict uniformity.InstrUniformity) {
	f := p.f
	if result, source := f.Result(i), f.Operand(i, f.NumExplicitOperands(i)-1).Reg(); p.st.hasGloballyAddressableScratch && result.IsVirtual() && source.IsVirtual() &&
		f.RegType(source).AddressSpace == PrivateAddrSpace && f.RegType(result).AddressSpace == FlatAddrSpace {
		verdict.Source = sourcePrivateCast
	}
	return verdict
}

// mayAccessPrivate reports whether i has no memory operand, or one in the flat or private address space.
func (p *machinePolicy) mayAccessPrivate(i mir.InstrID) bool {
	return p.f.Attrs(i).MemOperands == 0 || p.f.AccessesAddressSpace(i, p.st, FlatAddrSpace, PrivateAddrSpace)
}
