package regbank

// This file is the rule table of amdgpu-regbanklegalize, which corresponds to the RegBankLegalizeRules constructor. The
// first rule of an opcode that matches applies; if none does, LLVM 22 reports a failure.
//
//	uni(tyS16).from(tyS1).when(predicate).with(widenDst, anyExt).then(lowering)
//
// matches if the first register is a uniform s16, the second register is an s1, and predicate holds. It widens the result,
// any-extends all further registers, and then applies lowering. A rule without `with` leaves its operands unchanged.

import (
	"sync"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir/target"
)

// ruleSet holds the rules of a list of opcodes or intrinsics, like SetOfRulesForOpcode.
type ruleSet struct {
	opcodes    []target.Opcode
	intrinsics []string
	rules      []rule
}

// forOpcodes corresponds to addRulesForGOpcs.
func forOpcodes(opcodes []target.Opcode, rules ...rule) ruleSet {
	return ruleSet{opcodes: opcodes, rules: rules}
}

// forIntrinsics corresponds to addRulesForIOpcs.
func forIntrinsics(names []string, rules ...rule) ruleSet {
	return ruleSet{intrinsics: names, rules: rules}
}

// divOnVALU returns the rule for a divergent operation whose operands are all in vgpr.
func divOnVALU(t typeSet) rule { return div(t).with(toVGPR) }

// uniOnVALU returns the rule for a uniform operation that only the VALU supports.
func uniOnVALU(t typeSet) rule { return uni(t).with(readBack, toVGPR) }

func ruleTable() []ruleSet {
	return []ruleSet{
		forOpcodes(opcodeList(target.G_ADD, target.G_SUB),
			uni(tyS16).with(widenDst, anyExt),
			uni(tyV2S16).then(unpackV2S16),
			uni(tyS32|tyS64),
			divOnVALU(tyS16|tyS32|tyS64|tyV2S16)),
		forOpcodes(opcodeList(target.G_UADDO, target.G_USUBO),
			uni(tyS32).with(keep, widenDst, keep),
			divOnVALU(tyS32)),
		forOpcodes(opcodeList(target.G_UADDE, target.G_USUBE),
			uni(tyS32).with(keep, widenDst, keep, keep, boolExt),
			div(tyS32).with(toVGPR, toVCC, toVGPR, toVGPR, toVCC)),
		forOpcodes(opcodeList(target.G_MUL),
			divOnVALU(tyS32)),
		forOpcodes(opcodeList(target.G_UMULH, target.G_SMULH),
			uni(tyS32).when(hasMulHi),
			uniOnVALU(tyS32),
			divOnVALU(tyS32)),
		forOpcodes(opcodeList(target.G_AND, target.G_OR, target.G_XOR),
			uni(tyS1).with(widenDst, anyExt),
			div(tyS1).with(toVCC),
			uni(tyS16|tyDword|tyDwordX2),
			divOnVALU(tyS16|tyDword),
			divOnVALU(tyDwordX2).then(splitTo32)),
		forOpcodes(opcodeList(target.G_SHL, target.G_LSHR, target.G_ASHR),
			uni(tyS16).with(widenDst, opcodeExt, zeroExt),
			uni(tyV2S16).then(unpackV2S16),
			uni(tyS32|tyS64),
			divOnVALU(tyS16|tyS32|tyS64|tyV2S16)),
		forOpcodes(opcodeList(target.G_SMIN, target.G_SMAX, target.G_UMIN, target.G_UMAX),
			uni(tyS16).with(widenDst, opcodeExt),
			uni(tyV2S16).then(unpackV2S16),
			uni(tyS32),
			divOnVALU(tyS16|tyS32|tyV2S16)),
		forOpcodes(opcodeList(target.G_ABS),
			uni(tyS16).with(widenDst, opcodeExt)),
		forOpcodes(opcodeList(target.G_FSHR),
			uniOnVALU(tyS32),
			divOnVALU(tyS32)),
		forOpcodes(opcodeList(target.G_UBFX, target.G_SBFX),
			uni(tyS32|tyS64).then(scalarBFE),
			divOnVALU(tyS32),
			divOnVALU(tyS64).then(vectorBFE)),
		forOpcodes(opcodeList(target.G_BITREVERSE, target.G_ASSERT_ZEXT, target.G_ASSERT_SEXT),
			uni(tyS32|tyS64),
			divOnVALU(tyS32|tyS64)),

		// Booleans. G_CONSTANT, G_IMPLICIT_DEF and G_FREEZE of other types need no rule.
		forOpcodes(opcodeList(target.G_IMPLICIT_DEF),
			uni(tyS1).with(widenDst)),
		forOpcodes(opcodeList(target.G_CONSTANT),
			uni(tyS1).with(widenDst).then(uniCstExt)),
		forOpcodes(opcodeList(target.G_FREEZE),
			div(tyS1).with(toVCC)),
		forOpcodes(opcodeList(target.G_ICMP),
			uni(tyS1).from(tyS32).with(widenDst, keep),
			div(tyS1).from(tyS32|tyS64).with(toVCC, toVGPR)),
		forOpcodes(opcodeList(target.G_FCMP),
			uniOnVALU(tyS1).from(tyS32),
			divOnVALU(tyS1).from(tyS32)),
		forOpcodes(opcodeList(target.G_IS_FPCLASS),
			uniOnVALU(tyS1).from(tyS16|tyS32|tyS64),
			divOnVALU(tyS1).from(tyS16|tyS32|tyS64)),
		forOpcodes(opcodeList(target.G_BRCOND),
			uni(tyS1).with(boolExt),
			div(tyS1).with(toVCC)),
		forOpcodes(opcodeList(target.G_SELECT),
			uni(tyS16|tyDword|tyDwordX2).with(keep, boolExt, keep),
			div(tyS16|tyDword).with(toVGPR, toVCC, toVGPR),
			div(tyDwordX2).with(toVGPR, toVCC, toVGPR).then(splitTo32)),

		// Extensions and truncations.
		forOpcodes(opcodeList(target.G_ANYEXT),
			uni(tyS16|tyS32|tyS64).from(tyS1),
			div(tyS16|tyS32|tyS64).from(tyS1).with(toVCC).then(vccExtToSel),
			uni(tyS64).from(tyS32).then(ext32To64),
			divOnVALU(tyS64).from(tyS32).then(ext32To64),
			uni(tyS32).from(tyS16),
			divOnVALU(tyS32).from(tyS16)),
		forOpcodes(opcodeList(target.G_ZEXT, target.G_SEXT),
			uni(tyS16).from(tyS1).with(widenDst, boolExt).then(uniExtToSel),
			uni(tyS32|tyS64).from(tyS1).with(keep, boolExt).then(uniExtToSel),
			div(tyS16|tyS32|tyS64).from(tyS1).with(toVCC).then(vccExtToSel),
			uni(tyS64).from(tyS32).then(ext32To64),
			divOnVALU(tyS64).from(tyS32).then(ext32To64),
			uniOrDiv(tyS64).from(tyS16).with(keep, opcodeExt).then(ext32To64),
			uni(tyS32).from(tyS16),
			divOnVALU(tyS32).from(tyS16)),
		forOpcodes(opcodeList(target.G_TRUNC),
			uni(tyS1).from(tyS16|tyS32|tyS64).when(isSecondUniform),
			divOnVALU(tyS1).from(tyS16|tyS32|tyS64).when(not(isSecondUniform)).then(vgprToVccCopy),
			uni(tyS16).from(tyS32),
			divOnVALU(tyS16).from(tyS32),
			uni(tyS32).from(tyS64),
			divOnVALU(tyS32).from(tyS64),
			uni(tyV2S16).from(tyV2S32),
			divOnVALU(tyV2S16).from(tyV2S32)),
		forOpcodes(opcodeList(target.G_SEXT_INREG),
			uni(tyS32|tyS64),
			divOnVALU(tyS32),
			divOnVALU(tyS64).then(splitTo32SExtInReg)),

		// Pointers.
		forOpcodes(opcodeList(target.G_PTR_ADD),
			uni(tyPtr32|tyPtr64),
			divOnVALU(tyPtr32|tyPtr64)),
		forOpcodes(opcodeList(target.G_INTTOPTR),
			uni(tyPtr32|tyPtr64|tyPtr128),
			divOnVALU(tyPtr32|tyPtr64|tyPtr128)),
		forOpcodes(opcodeList(target.G_PTRTOINT),
			uni(tyS32|tyS64|tyS128),
			divOnVALU(tyS32|tyS64|tyS128)),
		forOpcodes(opcodeList(target.G_PTRMASK),
			uni(tyP1|tyP3),
			divOnVALU(tyP1|tyP3)),
		forOpcodes(opcodeList(target.G_FRAME_INDEX, op.G_AMDGPU_WAVE_ADDRESS), uni(tyP5)),
		forOpcodes(opcodeList(target.G_BLOCK_ADDR), uni(tyP0)),
		forOpcodes(opcodeList(target.G_GLOBAL_VALUE), uni(tyP0|tyP1|tyP3|tyP4|tyP8)),

		// Loads and stores. A vector load from a uniform global or constant pointer keeps the pointer in sgpr.
		forOpcodes(opcodeList(target.G_LOAD),
			divOnVALU(tyS16).from(tyP0|tyP1|tyP3|tyP4|tyP5).when(hasTrue16),
			divOnVALU(tyB32|tyB64|tyB96|tyB128).from(tyP0|tyP1|tyP3|tyP4|tyP5),
			divOnVALU(tyB256|tyB512).from(tyP1|tyP4).then(splitLoad),
			divOnVALU(tyS32).from(tyPtr128),
			uniOnVALU(tyS16).from(tyP3).when(hasTrue16).with(readBack, keep),
			uniOnVALU(tyB32|tyB64|tyB96|tyB128).from(tyP3),
			uni(tyS16).from(tyP1|tyP4).when(hasTrue16, hasSMRDSmall, isScalarLoadLegal).with(widenDst, keep),
			uni(tyS16).from(tyP1|tyP4).when(hasTrue16, isScalarLoadLegal).with(widenDst, keep).then(widenMMOToS32),
			uni(tyS16).from(tyP1|tyP4).when(hasTrue16).with(readBack, keep),
			uni(tyB32).from(tyP1|tyP4).when(not(hasSMRDSmall), is8Or16BitMMO, isScalarLoadLegal).then(widenMMOToS32),
			uni(tyB96).from(tyP1|tyP4).when(not(hasSMRDx3), isAlign16, isScalarLoadLegal).then(widenLoad),
			uni(tyB96).from(tyP1|tyP4).when(not(hasSMRDx3), isScalarLoadLegal).then(splitLoad),
			uni(tyB32|tyB64|tyB96|tyB128|tyB256|tyB512).from(tyP1|tyP4).when(isScalarLoadLegal),
			uni(tyB32|tyB64|tyB96|tyB128).from(tyP1|tyP4).with(readBack, keep),
			uni(tyB256|tyB512).from(tyP1|tyP4).with(readBack, keep).then(splitLoad)),
		forOpcodes(opcodeList(target.G_ZEXTLOAD, target.G_SEXTLOAD),
			divOnVALU(tyS32).from(tyP0|tyP1|tyP3|tyP4|tyP5),
			uniOnVALU(tyS32).from(tyP3),
			uni(tyS32).from(tyP1|tyP4).when(hasSMRDSmall, isScalarLoadLegal),
			uni(tyS32).from(tyP1|tyP4).when(isScalarLoadLegal).then(widenMMOToS32),
			uni(tyS32).from(tyP1|tyP4).with(readBack, keep)),
		forOpcodes(opcodeList(target.G_STORE),
			uniOrDiv(tyS16).from(tyP1).when(hasTrue16, isSecondUniform).with(toVGPR, keep),
			uniOrDiv(tyS16).from(tyP0|tyP1|tyPtr32).when(hasTrue16).with(toVGPR),
			uniOrDiv(tyB32|tyB64|tyB96|tyB128).from(tyP1).when(isSecondUniform).with(toVGPR, keep),
			uniOrDiv(tyB32|tyB64|tyB96|tyB128).from(tyP0|tyP1|tyPtr32).with(toVGPR)),
		forOpcodes(opcodeList(op.G_AMDGPU_BUFFER_LOAD, op.G_AMDGPU_BUFFER_LOAD_FORMAT, op.G_AMDGPU_TBUFFER_LOAD_FORMAT),
			uni(tyDword|tyDwordX2|tyV3S32|tyDwordX4).with(readBack, waterfall, toVGPR, toVGPR, waterfall),
			div(tyDword|tyDwordX2|tyV3S32|tyDwordX4).with(toVGPR, waterfall, toVGPR, toVGPR, waterfall)),
		forOpcodes(opcodeList(op.G_AMDGPU_BUFFER_LOAD_UBYTE, op.G_AMDGPU_BUFFER_LOAD_SBYTE, op.G_AMDGPU_BUFFER_LOAD_USHORT,
			op.G_AMDGPU_BUFFER_LOAD_SSHORT),
			uni(tyDword).with(readBack, waterfall, toVGPR, toVGPR, waterfall),
			div(tyDword).with(toVGPR, waterfall, toVGPR, toVGPR, waterfall)),
		forOpcodes(opcodeList(op.G_AMDGPU_BUFFER_STORE),
			uniOrDiv(tyS32).with(toVGPR, keep, toVGPR, toVGPR, keep)),

		// Floating-point arithmetic.
		forOpcodes(opcodeList(target.G_FADD, target.G_FMUL, target.G_STRICT_FADD, target.G_STRICT_FMUL),
			uni(tyS16|tyS32).when(hasSALUFloatInsts),
			uni(tyV2S16).when(hasSALUFloatInsts).then(scalarizeToS16),
			uniOnVALU(tyS16|tyS32|tyS64|tyV2S16),
			divOnVALU(tyS16|tyS32|tyS64|tyV2S16)),
		forOpcodes(opcodeList(target.G_FMA, target.G_FNEG, target.G_FABS),
			uni(tyS16|tyS32).when(hasSALUFloatInsts),
			uni(tyV2S16).when(hasSALUFloatInsts).then(scalarizeToS16),
			uniOnVALU(tyS16|tyS32|tyS64|tyV2S16|tyV2S32),
			divOnVALU(tyS16|tyS32|tyS64|tyV2S16|tyV2S32)),
		forOpcodes(opcodeList(target.G_FSUB, target.G_STRICT_FSUB),
			uni(tyS16|tyS32).when(hasSALUFloatInsts),
			uniOnVALU(tyS16|tyS32),
			divOnVALU(tyS16|tyS32)),
		forOpcodes(opcodeList(target.G_FMAD, op.G_AMDGPU_FMED3),
			uniOnVALU(tyS16|tyS32),
			divOnVALU(tyS16|tyS32)),
		forOpcodes(opcodeList(target.G_FLDEXP),
			uniOnVALU(tyS16|tyS32|tyS64),
			divOnVALU(tyS16|tyS32|tyS64)),
		forOpcodes(opcodeList(target.G_FCANONICALIZE),
			uniOnVALU(tyS16|tyS32|tyS64|tyV2S16|tyV2S32),
			divOnVALU(tyS16|tyS32|tyS64|tyV2S16|tyV2S32)),
		forOpcodes(opcodeList(target.G_FPTOUI),
			uni(tyS32).from(tyS32).when(hasSALUFloatInsts),
			uniOnVALU(tyS32).from(tyS32)),
		forOpcodes(opcodeList(target.G_UITOFP),
			uni(tyS32).from(tyS32).when(hasSALUFloatInsts),
			uniOnVALU(tyS32).from(tyS32),
			divOnVALU(tyS32).from(tyS32)),
		forOpcodes(opcodeList(target.G_FPEXT),
			uni(tyS32).from(tyS16).when(hasSALUFloatInsts),
			uniOnVALU(tyS32).from(tyS16),
			divOnVALU(tyS32).from(tyS16),
			uniOnVALU(tyS64).from(tyS32),
			divOnVALU(tyS64).from(tyS32)),
		forOpcodes(opcodeList(target.G_FPTRUNC),
			uni(tyS16).from(tyS32).when(hasSALUFloatInsts),
			uniOnVALU(tyS16).from(tyS32),
			divOnVALU(tyS16).from(tyS32),
			uniOnVALU(tyS32).from(tyS64),
			divOnVALU(tyS32).from(tyS64),
			uniOnVALU(tyV2S16).from(tyV2S32),
			divOnVALU(tyV2S16).from(tyV2S32)),

		forOpcodes(opcodeList(target.G_BR, target.G_FENCE), rule{}),
		forOpcodes(opcodeList(target.G_READSTEADYCOUNTER, target.G_READCYCLECOUNTER), uni(tyS64)),
		forIntrinsics([]string{"amdgcn.s.getpc"}, uni(tyS64)),
		forIntrinsics([]string{"amdgcn.end.cf"}, uniOrDiv(tyS32)),
		forIntrinsics([]string{"amdgcn.if.break"}, uni(tyS32).with(keep, toVCC, keep)),
		forIntrinsics([]string{"amdgcn.mbcnt.lo", "amdgcn.mbcnt.hi"}, divOnVALU(tyS32)),
		forIntrinsics([]string{"amdgcn.readfirstlane"}, uni(tyS32).with(keep, toVGPR)),
		forIntrinsics([]string{"amdgcn.mul.u24", "amdgcn.mul.i24"},
			uniOnVALU(tyS32|tyS64),
			divOnVALU(tyS32|tyS64)),
		forIntrinsics([]string{"amdgcn.mulhi.u24", "amdgcn.mulhi.i24", "amdgcn.fmul.legacy"},
			uniOnVALU(tyS32),
			divOnVALU(tyS32)),
	}
}

// ruleIndex returns the rules of ruleTable by opcode and by intrinsic name.
var ruleIndex = sync.OnceValues(func() (byOpcode map[target.Opcode][]rule, byIntrinsic map[string][]rule) {
	byOpcode, byIntrinsic = map[target.Opcode][]rule{}, map[string][]rule{}
	for _, set := range ruleTable() {
		for _, opcode := range set.opcodes {
			byOpcode[opcode] = set.rules
		}
		for _, name := range set.intrinsics {
			byIntrinsic[name] = set.rules
		}
	}
	return byOpcode, byIntrinsic
})
