package regbank

import "mirstep/pipeline"

// The bugs of LLVM 22's regbankselect. Each has one call of ReproduceBug, at the point where LLVM goes wrong.
var (
	bugDebugValue = &pipeline.Bug{Name: "debug-value-unmapped",
		Symptom: "has no mapping for a DBG_VALUE of a register, and gives up on the function"}
	bugBFEResultUndefined = &pipeline.Bug{Name: "bfe64-result-undefined",
		Symptom: "leaves the result of a 64-bit vector bit-field extract of variable width without a definition"}
	bugSExtInRegWrongHalf = &pipeline.Bug{Name: "sext-inreg64-wrong-half",
		Symptom: "makes the high half of a vector G_SEXT_INREG of more than 32 bits from the low half"}
	bugElementOffset = &pipeline.Bug{Name: "element64-drops-offset",
		Symptom: "drops the constant that is added to the scalar index of a 64-bit element"}
	bugLostClass = &pipeline.Bug{Name: "inserted-element-loses-class",
		Symptom: "gives an inserted element a bank in place of its class, which a selected instruction needs"}
)

var bugs = []*pipeline.Bug{bugDebugValue, bugBFEResultUndefined, bugSExtInRegWrongHalf, bugElementOffset, bugLostClass}
