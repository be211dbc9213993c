package sgprcopies

import (
	"mirstep/amdgpu/isa/op"
	"mirstep/mir/target"
)

// valuOpcodes pairs scalar opcodes with the vector opcodes that take the same sources in the same order. The tables in this file
// correspond to SIInstrInfo::getVALUOp.
var valuOpcodes = [][2]target.Opcode{
	{op.S_ADD_U32, op.V_ADD_CO_U32_e32}, {op.S_ADDC_U32, op.V_ADDC_U32_e32}, {op.S_ADD_U64_PSEUDO, op.V_ADD_U64_PSEUDO},
	{op.S_SUB_U32, op.V_SUB_CO_U32_e32}, {op.S_SUBB_U32, op.V_SUBB_U32_e32}, {op.S_SUB_U64_PSEUDO, op.V_SUB_U64_PSEUDO},
	{op.S_MUL_I32, op.V_MUL_LO_U32_e64}, {op.S_MUL_HI_U32, op.V_MUL_HI_U32_e64}, {op.S_MUL_HI_I32, op.V_MUL_HI_I32_e64},
	{op.S_AND_B32, op.V_AND_B32_e64}, {op.S_OR_B32, op.V_OR_B32_e64}, {op.S_XOR_B32, op.V_XOR_B32_e64}, {op.S_NOT_B32, op.V_NOT_B32_e32},
	{op.S_MIN_I32, op.V_MIN_I32_e64}, {op.S_MIN_U32, op.V_MIN_U32_e64}, {op.S_MAX_I32, op.V_MAX_I32_e64}, {op.S_MAX_U32, op.V_MAX_U32_e64},
	{op.S_BFM_B32, op.V_BFM_B32_e64}, {op.S_BREV_B32, op.V_BFREV_B32_e32},
	{op.S_FF1_I32_B32, op.V_FFBL_B32_e32}, {op.S_FLBIT_I32_B32, op.V_FFBH_U32_e32}, {op.S_FLBIT_I32, op.V_FFBH_I32_e64},

	{op.S_CVT_F32_I32, op.V_CVT_F32_I32_e64}, {op.S_CVT_F32_U32, op.V_CVT_F32_U32_e64},
	{op.S_CVT_I32_F32, op.V_CVT_I32_F32_e64}, {op.S_CVT_U32_F32, op.V_CVT_U32_F32_e64}, {op.S_CVT_PK_RTZ_F16_F32, op.V_CVT_PKRTZ_F16_F32_e64},
	{op.S_CEIL_F32, op.V_CEIL_F32_e64}, {op.S_FLOOR_F32, op.V_FLOOR_F32_e64}, {op.S_TRUNC_F32, op.V_TRUNC_F32_e64}, {op.S_RNDNE_F32, op.V_RNDNE_F32_e64},
	{op.S_ADD_F32, op.V_ADD_F32_e64}, {op.S_SUB_F32, op.V_SUB_F32_e64}, {op.S_MUL_F32, op.V_MUL_F32_e64},
	{op.S_MIN_F32, op.V_MIN_F32_e64}, {op.S_MAX_F32, op.V_MAX_F32_e64},
	{op.S_FMAC_F32, op.V_FMAC_F32_e64}, {op.S_FMAMK_F32, op.V_FMAMK_F32}, {op.S_FMAAK_F32, op.V_FMAAK_F32},
	{op.V_S_EXP_F32_e64, op.V_EXP_F32_e64}, {op.V_S_LOG_F32_e64, op.V_LOG_F32_e64}, {op.V_S_RCP_F32_e64, op.V_RCP_F32_e64},
	{op.V_S_RSQ_F32_e64, op.V_RSQ_F32_e64}, {op.V_S_SQRT_F32_e64, op.V_SQRT_F32_e64},
}

// A true16Form gives the vector opcode of a scalar one for subtargets with 16-bit registers (true16), and for the others
// (fake16).
type true16Form struct{ scalar, true16, fake16 target.Opcode }

func (p *pass) selectTrue16Opcode(form true16Form) target.Opcode {
	if p.st.UseRealTrue16Insts {
		return form.true16
	}
	return form.fake16
}

var valuOpcodesF16 = []true16Form{
	{op.S_CVT_F32_F16, op.V_CVT_F32_F16_t16_e64, op.V_CVT_F32_F16_fake16_e64},
	{op.S_CVT_F16_F32, op.V_CVT_F16_F32_t16_e64, op.V_CVT_F16_F32_fake16_e64},
	{op.S_CEIL_F16, op.V_CEIL_F16_t16_e64, op.V_CEIL_F16_fake16_e64},
	{op.S_FLOOR_F16, op.V_FLOOR_F16_t16_e64, op.V_FLOOR_F16_fake16_e64},
	{op.S_TRUNC_F16, op.V_TRUNC_F16_t16_e64, op.V_TRUNC_F16_fake16_e64},
	{op.S_RNDNE_F16, op.V_RNDNE_F16_t16_e64, op.V_RNDNE_F16_fake16_e64},
	{op.S_ADD_F16, op.V_ADD_F16_t16_e64, op.V_ADD_F16_fake16_e64},
	{op.S_SUB_F16, op.V_SUB_F16_t16_e64, op.V_SUB_F16_fake16_e64},
	{op.S_MUL_F16, op.V_MUL_F16_t16_e64, op.V_MUL_F16_fake16_e64},
	{op.S_MIN_F16, op.V_MIN_F16_t16_e64, op.V_MIN_F16_fake16_e64},
	{op.S_MAX_F16, op.V_MAX_F16_t16_e64, op.V_MAX_F16_fake16_e64},
	{op.S_FMAC_F16, op.V_FMAC_F16_t16_e64, op.V_FMAC_F16_fake16_e64},
}

var pseudoScalarOpcodesF16 = []true16Form{
	{op.V_S_EXP_F16_e64, op.V_EXP_F16_t16_e64, op.V_EXP_F16_fake16_e64},
	{op.V_S_LOG_F16_e64, op.V_LOG_F16_t16_e64, op.V_LOG_F16_fake16_e64},
	{op.V_S_RCP_F16_e64, op.V_RCP_F16_t16_e64, op.V_RCP_F16_fake16_e64},
	{op.V_S_RSQ_F16_e64, op.V_RSQ_F16_t16_e64, op.V_RSQ_F16_fake16_e64},
	{op.V_S_SQRT_F16_e64, op.V_SQRT_F16_t16_e64, op.V_SQRT_F16_fake16_e64},
}

var compareOpcodes = [][2]target.Opcode{
	{op.S_CMP_EQ_I32, op.V_CMP_EQ_I32_e64}, {op.S_CMP_EQ_U32, op.V_CMP_EQ_U32_e64},
	{op.S_CMP_LG_I32, op.V_CMP_NE_I32_e64}, {op.S_CMP_LG_U32, op.V_CMP_NE_U32_e64},
	{op.S_CMP_GT_I32, op.V_CMP_GT_I32_e64}, {op.S_CMP_GT_U32, op.V_CMP_GT_U32_e64},
	{op.S_CMP_GE_I32, op.V_CMP_GE_I32_e64}, {op.S_CMP_GE_U32, op.V_CMP_GE_U32_e64},
	{op.S_CMP_LT_I32, op.V_CMP_LT_I32_e64}, {op.S_CMP_LT_U32, op.V_CMP_LT_U32_e64},
	{op.S_CMP_LE_I32, op.V_CMP_LE_I32_e64}, {op.S_CMP_LE_U32, op.V_CMP_LE_U32_e64},
	{op.S_CMP_EQ_U64, op.V_CMP_EQ_U64_e64}, {op.S_CMP_LG_U64, op.V_CMP_NE_U64_e64},
	{op.S_CMP_EQ_F32, op.V_CMP_EQ_F32_e64}, {op.S_CMP_NEQ_F32, op.V_CMP_NEQ_F32_e64},
	{op.S_CMP_LG_F32, op.V_CMP_LG_F32_e64}, {op.S_CMP_NLG_F32, op.V_CMP_NLG_F32_e64},
	{op.S_CMP_GT_F32, op.V_CMP_GT_F32_e64}, {op.S_CMP_NGT_F32, op.V_CMP_NGT_F32_e64},
	{op.S_CMP_GE_F32, op.V_CMP_GE_F32_e64}, {op.S_CMP_NGE_F32, op.V_CMP_NGE_F32_e64},
	{op.S_CMP_LT_F32, op.V_CMP_LT_F32_e64}, {op.S_CMP_NLT_F32, op.V_CMP_NLT_F32_e64},
	{op.S_CMP_LE_F32, op.V_CMP_LE_F32_e64}, {op.S_CMP_NLE_F32, op.V_CMP_NLE_F32_e64},
	{op.S_CMP_O_F32, op.V_CMP_O_F32_e64}, {op.S_CMP_U_F32, op.V_CMP_U_F32_e64},
}

var compareOpcodesF16 = []true16Form{
	{op.S_CMP_EQ_F16, op.V_CMP_EQ_F16_t16_e64, op.V_CMP_EQ_F16_fake16_e64},
	{op.S_CMP_NEQ_F16, op.V_CMP_NEQ_F16_t16_e64, op.V_CMP_NEQ_F16_fake16_e64},
	{op.S_CMP_LG_F16, op.V_CMP_LG_F16_t16_e64, op.V_CMP_LG_F16_fake16_e64},
	{op.S_CMP_NLG_F16, op.V_CMP_NLG_F16_t16_e64, op.V_CMP_NLG_F16_fake16_e64},
	{op.S_CMP_GT_F16, op.V_CMP_GT_F16_t16_e64, op.V_CMP_GT_F16_fake16_e64},
	{op.S_CMP_NGT_F16, op.V_CMP_NGT_F16_t16_e64, op.V_CMP_NGT_F16_fake16_e64},
	{op.S_CMP_GE_F16, op.V_CMP_GE_F16_t16_e64, op.V_CMP_GE_F16_fake16_e64},
	{op.S_CMP_NGE_F16, op.V_CMP_NGE_F16_t16_e64, op.V_CMP_NGE_F16_fake16_e64},
	{op.S_CMP_LT_F16, op.V_CMP_LT_F16_t16_e64, op.V_CMP_LT_F16_fake16_e64},
	{op.S_CMP_NLT_F16, op.V_CMP_NLT_F16_t16_e64, op.V_CMP_NLT_F16_fake16_e64},
	{op.S_CMP_LE_F16, op.V_CMP_LE_F16_t16_e64, op.V_CMP_LE_F16_fake16_e64},
	{op.S_CMP_NLE_F16, op.V_CMP_NLE_F16_t16_e64, op.V_CMP_NLE_F16_fake16_e64},
	{op.S_CMP_O_F16, op.V_CMP_O_F16_t16_e64, op.V_CMP_O_F16_fake16_e64},
	{op.S_CMP_U_F16, op.V_CMP_U_F16_t16_e64, op.V_CMP_U_F16_fake16_e64},
}
