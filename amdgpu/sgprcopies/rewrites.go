package sgprcopies

import (
	"sync"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A rewrite is the action of moveToVALUImpl for one opcode, with the rule that explains it.
type rewrite struct {
	rule  *pipeline.Rule
	apply func(*pass, mir.InstrID)
}

func newPopRule(name, summaryTemplate, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: pipeline.KindPop, SummaryTemplate: summaryTemplate, Description: description}
}

const splitSummary = "was split for the VALU"

var (
	ruleVectorForm     = newPopRule("vector-form", "", "The VALU has the same operation.")
	ruleReversedShift  = newPopRule("reversed-shift", "", "From GFX8 on, vector shifts take the shift amount as src0.")
	ruleBitField       = newPopRule("bit-field", "", "The vector form takes the offset and the width as separate operands.")
	ruleCompare        = newPopRule("compare", "", "A vector comparison defines a lane mask, so each user of SCC now reads that mask.")
	ruleBranch         = newPopRule("branch", "", "The condition is now a lane mask: its AND with exec is written to VCC, which the branch tests.")
	ruleSelect         = newPopRule("select", "", "The condition of a vector select is a lane mask instead of SCC.")
	ruleSelectMask     = newPopRule("select-mask", "was replaced by the lane mask {result}", "Selecting -1 or 0 by a lane mask gives that mask.")
	ruleCarry          = newPopRule("carry", "", "The vector form has its carry-in and carry-out in lane masks.")
	ruleSplit64        = newPopRule("split-64", splitSummary, "The VALU has no 64-bit form. The two 32-bit halves are added to the worklist.")
	ruleSplitInversion = newPopRule("split-inversion", splitSummary, "The VALU has no form that includes the NOT, so the NOT becomes a separate instruction.")
	ruleExpand         = newPopRule("expand", "was expanded to a sequence ending in {opcode}", "The VALU has no equivalent instruction, so a sequence computes the result.")
	ruleVectorResult   = newPopRule("vector-result", "now defines the vector register {result}", "A copy-like instruction keeps its opcode; only the class of its result changes.")
	ruleFoldCopy       = newPopRule("fold-copy", "was erased; its uses now read {result}", "Its source and result are now both VGPRs, so the copy is redundant.")
	rulePhysicalResult = newPopRule("physical-result", "now reads its source through V_READFIRSTLANE_B32",
		"A physical SGPR cannot become a VGPR, so the first active lane is read, even if the value is divergent.")
)

// rewrites maps each opcode that can move to the VALU to its rewrite. It corresponds to the switch in moveToVALUImpl.
var rewrites = sync.OnceValue(func() map[target.Opcode]rewrite {
	table := map[target.Opcode]rewrite{
		op.S_MOV_B32: {ruleVectorForm, (*pass).convertMove},
		op.S_ADD_I32: {ruleVectorForm, moveScalarAddSub(op.V_ADD_U32_e64, op.V_ADD_CO_U32_e32)},
		op.S_SUB_I32: {ruleVectorForm, moveScalarAddSub(op.V_SUB_U32_e64, op.V_SUB_CO_U32_e32)},

		op.S_LSHL_B32: {ruleReversedShift, convertShift(op.V_LSHL_B32_e32, op.V_LSHLREV_B32_e64)},
		op.S_LSHR_B32: {ruleReversedShift, convertShift(op.V_LSHR_B32_e32, op.V_LSHRREV_B32_e64)},
		op.S_ASHR_I32: {ruleReversedShift, convertShift(op.V_ASHR_I32_e32, op.V_ASHRREV_I32_e64)},
		op.S_LSHL_B64: {ruleReversedShift, convertShift(op.V_LSHL_B64_e64, op.V_LSHLREV_B64_e64)},
		op.S_LSHR_B64: {ruleReversedShift, convertShift(op.V_LSHR_B64_e64, op.V_LSHRREV_B64_e64)},
		op.S_ASHR_I64: {ruleReversedShift, convertShift(op.V_ASHR_I64_e64, op.V_ASHRREV_I64_e64)},

		op.S_SEXT_I32_I8:   {ruleBitField, convertWithImms(op.V_BFE_I32_e64, 0, 8)},
		op.S_SEXT_I32_I16:  {ruleBitField, convertWithImms(op.V_BFE_I32_e64, 0, 16)},
		op.S_BFE_I32:       {ruleBitField, convertBitFieldExtract(op.V_BFE_I32_e64)},
		op.S_BFE_U32:       {ruleBitField, convertBitFieldExtract(op.V_BFE_U32_e64)},
		op.S_BCNT1_I32_B32: {ruleVectorForm, convertWithImms(op.V_BCNT_U32_B32_e64, 0)},

		op.S_CBRANCH_SCC0: {ruleBranch, convertBranch(op.S_CBRANCH_VCCZ)},
		op.S_CBRANCH_SCC1: {ruleBranch, convertBranch(op.S_CBRANCH_VCCNZ)},
		op.S_CSELECT_B32:  {ruleSelect, (*pass).lowerSelect},
		op.S_CSELECT_B64:  {ruleSelect, (*pass).lowerSelect},

		op.S_UADDO_PSEUDO:  {ruleCarry, convertCarryOp(op.V_ADD_CO_U32_e64)},
		op.S_USUBO_PSEUDO:  {ruleCarry, convertCarryOp(op.V_SUB_CO_U32_e64)},
		op.S_ADD_CO_PSEUDO: {ruleCarry, convertCarryOp(op.V_ADDC_U32_e64)},
		op.S_SUB_CO_PSEUDO: {ruleCarry, convertCarryOp(op.V_SUBB_U32_e64)},

		op.S_LSHL1_ADD_U32: {ruleVectorForm, convertShiftAdd(1)},
		op.S_LSHL2_ADD_U32: {ruleVectorForm, convertShiftAdd(2)},
		op.S_LSHL3_ADD_U32: {ruleVectorForm, convertShiftAdd(3)},
		op.S_LSHL4_ADD_U32: {ruleVectorForm, convertShiftAdd(4)},

		op.S_AND_B64:   {ruleSplit64, splitScalar64BitBinaryOp(op.S_AND_B32)},
		op.S_OR_B64:    {ruleSplit64, splitScalar64BitBinaryOp(op.S_OR_B32)},
		op.S_XOR_B64:   {ruleSplit64, splitScalar64BitBinaryOp(op.S_XOR_B32)},
		op.S_NAND_B64:  {ruleSplit64, splitScalar64BitBinaryOp(op.S_NAND_B32)},
		op.S_NOR_B64:   {ruleSplit64, splitScalar64BitBinaryOp(op.S_NOR_B32)},
		op.S_ANDN2_B64: {ruleSplit64, splitScalar64BitBinaryOp(op.S_ANDN2_B32)},
		op.S_ORN2_B64:  {ruleSplit64, splitScalar64BitBinaryOp(op.S_ORN2_B32)},
		op.S_NOT_B64:   {ruleSplit64, splitScalar64BitUnaryOp(op.S_NOT_B32)},
		op.S_BREV_B64:  {ruleSplit64, splitScalar64BitUnaryOp(op.S_BREV_B32)},
		op.S_XNOR_B64:  {ruleSplitInversion, (*pass).splitScalar64BitXnor},

		op.S_XNOR_B32:  {ruleSplitInversion, (*pass).lowerScalarXnor},
		op.S_NAND_B32:  {ruleSplitInversion, splitScalarNotBinop(op.S_AND_B32)},
		op.S_NOR_B32:   {ruleSplitInversion, splitScalarNotBinop(op.S_OR_B32)},
		op.S_ANDN2_B32: {ruleSplitInversion, splitScalarBinOpN2(op.S_AND_B32)},
		op.S_ORN2_B32:  {ruleSplitInversion, splitScalarBinOpN2(op.S_OR_B32)},

		op.S_ABS_I32:            {ruleExpand, (*pass).lowerScalarAbs},
		op.S_ABSDIFF_I32:        {ruleExpand, (*pass).lowerScalarAbsDiff},
		op.S_BCNT1_I32_B64:      {ruleExpand, (*pass).splitScalar64BitBCNT},
		op.S_FLBIT_I32_B64:      {ruleExpand, splitScalar64BitCountOp(op.V_FFBH_U32_e32)},
		op.S_FF1_I32_B64:        {ruleExpand, splitScalar64BitCountOp(op.V_FFBL_B32_e32)},
		op.S_BFE_I64:            {ruleExpand, (*pass).splitScalar64BitBFE},
		op.S_BFE_U64:            {ruleExpand, (*pass).abortNoVALUForm},
		op.S_BFM_B64:            {ruleExpand, (*pass).abortNoVALUForm},
		op.S_MUL_U64:            {ruleExpand, (*pass).splitScalarSMulU64},
		op.S_MUL_U64_U32_PSEUDO: {ruleExpand, splitScalarSMulPseudo(op.V_MUL_HI_U32_e64)},
		op.S_MUL_I64_I32_PSEUDO: {ruleExpand, splitScalarSMulPseudo(op.V_MUL_HI_I32_e64)},
		op.S_PACK_LL_B32_B16:    {ruleExpand, movePackToVALU(isa.Lo16, isa.Lo16)},
		op.S_PACK_LH_B32_B16:    {ruleExpand, movePackToVALU(isa.Lo16, isa.Hi16)},
		op.S_PACK_HL_B32_B16:    {ruleExpand, movePackToVALU(isa.Hi16, isa.Lo16)},
		op.S_PACK_HH_B32_B16:    {ruleExpand, movePackToVALU(isa.Hi16, isa.Hi16)},
		op.S_CVT_HI_F32_F16:     {ruleExpand, (*pass).lowerCvtHiF32F16},

		op.S_MINIMUM_F32: {ruleVectorForm, convertMinimumMaximum(true16Form{true16: op.V_MINIMUM_F32_e64, fake16: op.V_MINIMUM_F32_e64})},
		op.S_MAXIMUM_F32: {ruleVectorForm, convertMinimumMaximum(true16Form{true16: op.V_MAXIMUM_F32_e64, fake16: op.V_MAXIMUM_F32_e64})},
		op.S_MINIMUM_F16: {ruleVectorForm, convertMinimumMaximum(true16Form{true16: op.V_MINIMUM_F16_t16_e64, fake16: op.V_MINIMUM_F16_fake16_e64})},
		op.S_MAXIMUM_F16: {ruleVectorForm, convertMinimumMaximum(true16Form{true16: op.V_MAXIMUM_F16_t16_e64, fake16: op.V_MAXIMUM_F16_fake16_e64})},
	}
	for _, opcode := range copyLikeOpcodes {
		table[opcode] = rewrite{ruleVectorResult, (*pass).moveCopyLikeToVALU}
	}
	for _, form := range valuOpcodes {
		table[form[0]] = rewrite{ruleVectorForm, func(p *pass, i mir.InstrID) { p.convertToVALU(i, form[1], p.cloneSources(i)...) }}
	}
	for _, form := range valuOpcodesF16 {
		table[form.scalar] = rewrite{ruleVectorForm, func(p *pass, i mir.InstrID) { p.convertToVALU(i, p.selectTrue16Opcode(form), p.cloneSources(i)...) }}
	}
	for _, form := range pseudoScalarOpcodesF16 {
		table[form.scalar] = rewrite{ruleVectorForm, func(p *pass, i mir.InstrID) { p.convertPseudoScalarF16(i, p.selectTrue16Opcode(form)) }}
	}
	for _, form := range compareOpcodes {
		table[form[0]] = rewrite{ruleCompare, func(p *pass, i mir.InstrID) { p.convertCompare(i, form[1]) }}
	}
	for _, form := range compareOpcodesF16 {
		table[form.scalar] = rewrite{ruleCompare, func(p *pass, i mir.InstrID) { p.convertCompare(i, p.selectTrue16Opcode(form)) }}
	}
	return table
})

func (p *pass) abortNoVALUForm(i mir.InstrID) {
	p.AbortUnsupported(i, "LLVM 22 has no rule that moves this %s to the VALU", p.Desc(i).Name)
}
