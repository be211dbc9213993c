package regbank

// This file defines the types and constructors in which legalize_table.go is written. See AMDGPURegBankLegalizeRules.h.

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/pipeline"
)

// typeSet is a set of types, with one bit for each of the constants below. They correspond to UniformityLLTOpPredicateID.
type typeSet uint32

// tySn and tyVnSm are single types. tyPn is a pointer to address space n, tyPtrn any pointer of n bits, and tyBn any type
// of n bits.
const (
	tyS1 typeSet = 1 << iota
	tyS16
	tyS32
	tyS64
	tyS128
	tyV2S16
	tyV4S16
	tyV2S32
	tyV3S32
	tyV4S32
	tyP0
	tyP1
	tyP3
	tyP4
	tyP5
	tyP8
	tyPtr32
	tyPtr64
	tyPtr128
	tyB32
	tyB64
	tyB96
	tyB128
	tyB256
	tyB512

	// tyDword, tyDwordX2 and tyDwordX4 are the types of 32, 64 and 128 bits that rules treat alike (see LLTToBId).
	tyDword   = tyS32 | tyV2S16 | tyPtr32
	tyDwordX2 = tyS64 | tyV2S32 | tyV4S16 | tyPtr64
	tyDwordX4 = tyV4S32 | tyPtr128
)

// classifyType returns the sets that contain t. It takes the role of LLTToId, LLTToBId and isAnyPtr.
func classifyType(t mir.LLT) typeSet {
	sets := typeSetByName(t.WithKind(mir.AnyScalar).String()) | typeSetByName(strconv.Itoa(t.SizeInBits())+" bits")
	if t.IsPointer && t.NumElements == 0 {
		sets |= typeSetByName(strconv.Itoa(t.ScalarBits) + "-bit pointers")
	}
	return sets
}

// typeNames holds the name of each bit of a typeSet.
var typeNames = []string{"s1", "s16", "s32", "s64", "s128", "<2 x s16>", "<4 x s16>", "<2 x s32>", "<3 x s32>", "<4 x s32>", "p0",
	"p1", "p3", "p4", "p5", "p8",
	"32-bit pointers", "64-bit pointers", "128-bit pointers", "32 bits", "64 bits", "96 bits", "128 bits", "256 bits", "512 bits"}

// typeSetByName returns the set with the given name, or 0.
func typeSetByName(name string) typeSet {
	if bit := slices.Index(typeNames, name); bit >= 0 {
		return 1 << bit
	}
	return 0
}

func (t typeSet) String() string {
	var names []string
	for bit, name := range typeNames {
		if t>>bit&1 != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, " | ")
}

// operandAction is the change that a rule makes to a register operand, like RegBankLLTMappingApplyID. The actions from
// widenDst on apply to results, and the earlier ones to sources.
type operandAction uint8

const (
	// keep leaves the operand unchanged.
	keep operandAction = iota
	// toVGPR copies a source in another bank to vgpr.
	toVGPR
	// toVCC converts a condition in sgpr to a lane mask (Vcc).
	toVCC
	// waterfall moves a source in vgpr to sgpr with a waterfall loop (Sgpr32_WF, SgprV4S32_WF).
	waterfall
	// anyExt any-extends a source to s32 (Sgpr32AExt).
	anyExt
	// zeroExt zero-extends a source to s32 (Sgpr32ZExt).
	zeroExt
	// opcodeExt extends a source to s32 with the extension that the opcode requires.
	opcodeExt
	// boolExt extends a boolean to s32 and clears all bits but the lowest (Sgpr32AExtBoolInReg).
	boolExt
	// widenDst computes the result as s32 and truncates it (Sgpr32Trunc).
	widenDst
	// readBack computes a uniform result on the VALU and reads it from any lane (UniInVgprS32, UniInVcc and the like).
	readBack
)

// rule matches an instruction by its first two register operands, like RegBankLegalizeRule. The zero value matches every
// instruction and changes nothing.
type rule struct {
	uniform, divergent      bool
	firstTypes, secondTypes typeSet
	predicates              []predicate
	// actions has one entry for each register operand. The last entry also applies to all further operands.
	actions  []operandAction
	lowering *lowering
}

// lowering replaces an instruction after the operand actions, like LoweringMethodID. Rule labels the step.
type lowering struct {
	*pipeline.Rule
	apply func(*legalizer)
}

// uni returns a rule that matches if the first register is uniform and has a type in t.
func uni(t typeSet) rule { return rule{uniform: true, firstTypes: t} }

// div returns a rule that matches if the first register is divergent and has a type in t.
func div(t typeSet) rule { return rule{divergent: true, firstTypes: t} }

// uniOrDiv returns a rule that matches if the first register has a type in t.
func uniOrDiv(t typeSet) rule { return rule{firstTypes: t} }

// from restricts r to a second register with a type in t.
func (r rule) from(t typeSet) rule {
	r.secondTypes = t
	return r
}

// when restricts r to instructions that satisfy all predicates.
func (r rule) when(predicates ...predicate) rule {
	r.predicates = predicates
	return r
}

// with sets the operand actions of r.
func (r rule) with(actions ...operandAction) rule {
	r.actions = actions
	return r
}

// then sets the lowering of r.
func (r rule) then(l lowering) rule {
	r.lowering = &l
	return r
}

// String describes the uniformity and the types that r matches. It omits the predicates.
func (r *rule) String() string {
	text := r.firstTypes.String()
	if r.uniform {
		text = "uniform " + text
	} else if r.divergent {
		text = "divergent " + text
	}
	if r.secondTypes != 0 {
		text += " from " + r.secondTypes.String()
	}
	return text
}

// matches reports whether r matches the current instruction of l, like PredicateMapping::match and matchUniformityAndLLT.
// firstTypes and isDivergent describe the first register.
func (r *rule) matches(l *legalizer, firstTypes typeSet, isDivergent bool) bool {
	if r.firstTypes != 0 && r.firstTypes&firstTypes == 0 || r.uniform && isDivergent || r.divergent && !isDivergent {
		return false
	}
	return (r.secondTypes == 0 || r.secondTypes&l.typeSetOf(l.secondReg) != 0) &&
		!slices.ContainsFunc(r.predicates, func(p predicate) bool { return !p(l) })
}

// predicate tests the current instruction or the subtarget.
type predicate func(*legalizer) bool

func not(p predicate) predicate           { return func(l *legalizer) bool { return !p(l) } }
func hasMulHi(l *legalizer) bool          { return l.st.HasScalarMulHiInsts }
func hasSALUFloatInsts(l *legalizer) bool { return l.st.HasSALUFloatInsts }
func hasTrue16(l *legalizer) bool         { return l.st.UseRealTrue16Insts }
func hasSMRDx3(l *legalizer) bool         { return l.st.HasScalarDwordx3Loads }
func hasSMRDSmall(l *legalizer) bool      { return l.st.Generation >= isa.GFX12 }
func isSecondUniform(l *legalizer) bool   { return !l.uniformity.IsDivergent(l.secondReg) }
func isAlign16(l *legalizer) bool         { return l.memOperand().Align() >= 16 }

func is8Or16BitMMO(l *legalizer) bool {
	return l.memOperand().SizeInBytes() == 1 || l.memOperand().SizeInBytes() == 2
}

// isScalarLoadLegal reports whether the load can be scalar, and otherwise stores the reason in l.scalarLoadFailure. It
// requires 4-byte alignment, or natural alignment on a subtarget with scalar subword loads.
// It corresponds to the predicates isUL, isAlign4 and isNaturalAligned.
func isScalarLoadLegal(l *legalizer) bool {
	align := int64(4)
	if hasSMRDSmall(l) && l.sizeInBits(l.firstReg) <= 32 {
		align = l.memOperand().SizeInBytes()
	}
	l.scalarLoadFailure = l.checkScalarMemOperand(l.memOperand())
	if l.scalarLoadFailure == "" && l.memOperand().Align() < align {
		l.scalarLoadFailure = failureMisaligned
	}
	return l.scalarLoadFailure == ""
}
