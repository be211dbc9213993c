package regbank

// This file declares the rules that label steps, with the text that users see.

import "mirstep/pipeline"

// newLowerRule returns a rule of the kind "lower". An empty summary selects the default, which names the new opcode.
func newLowerRule(name, summary, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: "lower", SummaryTemplate: summary, Description: description}
}

// newCombineRule returns a rule of the kind "combine".
func newCombineRule(name, summary, description string) *pipeline.Rule {
	return &pipeline.Rule{Name: name, Kind: "combine", SummaryTemplate: summary, Description: description}
}

// The rules that assign banks, or that stop the pass.
var (
	ruleBank = &pipeline.Rule{Name: "bank", Kind: "bank", SummaryTemplate: "was assigned register banks",
		Description: "regbankselect uses the banks of the inputs, and whether the SALU supports the operation. It ignores uniformity."}
	ruleAssign = &pipeline.Rule{Name: "bank", Kind: "bank", SummaryTemplate: "was assigned register banks",
		Description: "A uniform value gets sgpr, a divergent s1 vcc, and any other divergent value vgpr, even if only the VALU can compute it."}
	ruleDebug = &pipeline.Rule{Name: "debug", Kind: "bank", SummaryTemplate: "was skipped",
		Description: "Debug information must not affect code generation."}
	ruleNoMapping = &pipeline.Rule{Name: "no-mapping", Kind: "stop", SummaryTemplate: "has no mapping",
		Description: "llc reports an error here, or falls back to SelectionDAG with -global-isel-abort=0."}
	ruleNoRule = &pipeline.Rule{Name: "no-rule", Kind: "stop", SummaryTemplate: "has no rule", Description: ruleNoMapping.Description}
)

// The rules that lower an instruction for its banks.
var (
	ruleRepair = newLowerRule("repair", "had its scalar operands copied",
		"It runs on the VALU, so each operand is copied to the bank that the VALU requires.")
	ruleReadBack = newLowerRule("read-back", "",
		"It is computed in a VGPR. The result is uniform, so it is read from any lane.")
	ruleWiden = newLowerRule("widen", "was widened to s32",
		"The SALU has no s1 or s16 operations, so they are widened to s32.")
	ruleUnpack = newLowerRule("unpack", "was scalarized",
		"The SALU has no packed operations, so each 16-bit element is computed separately.")
	ruleSplit = newLowerRule("split", "was split into 32-bit halves",
		"The operation has no 64-bit form in this bank, so it is applied to 32-bit halves.")
	ruleAbs = newLowerRule("abs", "",
		"The VALU has no integer abs instruction, so it computes smax(x, 0 - x).")
	ruleMultiply = newLowerRule("multiply", "",
		"The multiplication is lowered to operations that the bank of its factors supports.")

	ruleMaskToNumber = newLowerRule("mask-to-number", "became a select",
		"A lane mask cannot be extended, so each lane selects between two constants.")
	ruleConditionToNumber = newLowerRule("condition-to-number", "became a select",
		"A scalar condition cannot be extended, so it selects between two constants.")
	ruleNumberToMask = newLowerRule("number-to-mask", "became a comparison",
		"A truncation cannot define a lane mask, so each lane compares its lowest bit with zero.")

	ruleScalarField = newLowerRule("scalar-field", "became S_BFE",
		"S_BFE takes the offset and the width in one register, so it is selected here.")
	ruleVectorField = newLowerRule("vector-field", "was expanded into shifts",
		"The VALU has no 64-bit bit-field extract, so the field is shifted to bit 0 first.")
	ruleSelects = newLowerRule("selects", "",
		"The index is divergent or the vector is short, so each element gets a comparison and a select.")
	ruleIndexed = newLowerRule("indexed", "",
		"The vector's registers are indexed indirectly, which requires the index in an SGPR.")

	ruleWidenLoad = newLowerRule("widen-load", "was widened",
		"There is no scalar load of this size, and the alignment allows a wider one.")
	ruleSplitLoad = newLowerRule("split-load", "was split",
		"There is no load of this size into this bank, so it is split into smaller loads.")
	ruleVectorBuffer = newLowerRule("vector-buffer-load", "",
		"A scalar buffer load cannot have a VGPR operand, so it becomes a vector buffer load.")
	ruleDropPrefetch = newLowerRule("drop-prefetch", "was erased",
		"The subtarget has no prefetch instruction for this pointer.")
	ruleStack = newLowerRule("stack", "",
		"The stack pointer is an SGPR, so it advances by the maximum size among the lanes.")

	ruleWaterfall = &pipeline.Rule{Name: "waterfall", Kind: "loop", SummaryTemplate: "was wrapped in a waterfall loop",
		Description: "An operand that must be an SGPR is in a VGPR."}
)

// The rules of the combiner in amdgpu-regbanklegalize.
var (
	ruleStayInVGPR = newCombineRule("stay-in-vgpr", "erased; uses replaced by {result}",
		"Its source was read from a VGPR, so that VGPR is used directly, without the SGPR.")
	ruleConditionToMask = newCombineRule("condition-to-mask", "",
		"A COPY cannot convert a scalar condition to a lane mask, so it becomes G_AMDGPU_COPY_VCC_SCC.")
	ruleNoBoolean = newCombineRule("no-boolean", "erased; uses replaced by {result}",
		"G_ANYEXT of a G_TRUNC to s1 is folded to the truncation's source, which removes the s1 from sgpr.")

	// These variants apply if the result register remains, and gets a new definition.
	ruleStayInVGPRRedefined = newCombineRule(ruleStayInVGPR.Name, "now copies from a VGPR", ruleStayInVGPR.Description)
	ruleNoBooleanRedefined  = newCombineRule(ruleNoBoolean.Name, "", ruleNoBoolean.Description)
)
