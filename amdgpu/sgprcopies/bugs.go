package sgprcopies

import "mirstep/pipeline"

// The bugs of LLVM in this pass. Each is a call of ReproduceBug at the point where it takes effect.
var (
	bugXnor64VectorNot = &pipeline.Bug{Name: "xnor64-vector-not",
		Symptom: "leaves S_NOT_B64 reading a VGPR"}
	bugCount64ExtraOperand = &pipeline.Bug{Name: "count64-extra-operand",
		Symptom: "gives V_ADD_CO_U32_e32 a clamp operand that it does not have"}
	bugAbsDiffScalarSrc1 = &pipeline.Bug{Name: "absdiff-scalar-src1",
		Symptom: "leaves an SGPR or constant in src1 of a VOP2 subtraction"}
	bugUnalignedVReg64 = &pipeline.Bug{Name: "unaligned-vreg64",
		Symptom: "creates a plain vreg_64 where this CPU needs an aligned class"}
	bugWidePhysicalCopy = &pipeline.Bug{Name: "wide-physical-copy",
		Symptom: "reads a register that is not 32 bits wide with a single V_READFIRSTLANE_B32"}
	bugSkippedCopy = &pipeline.Bug{Name: "skipped-copy",
		Symptom: "skips the VGPR-to-SGPR copy that comes next, and leaves it in the code"}
	bugTrue16NarrowOperand = &pipeline.Bug{Name: "true16-narrow-operand",
		Symptom: "leaves a 16-bit VGPR in a 32-bit operand"}
	bugFMAC16ScalarAddend = &pipeline.Bug{Name: "fmac16-scalar-addend",
		Symptom: "leaves an SGPR in the addend of a 16-bit V_FMAC, which is tied to the result"}
	bugSelect64Wave32 = &pipeline.Bug{Name: "select64-wave32",
		Symptom: "gives V_CNDMASK_B64_PSEUDO a 32-bit lane mask, which it does not take"}
	bugCopyBesideSource = &pipeline.Bug{Name: "copy-beside-its-source",
		Symptom: "makes a copy scalar although its user also reads the source, which exceeds the constant bus limit"}
	bugXnorConstantCrash = &pipeline.Bug{Name: "xnor-constant-crash",
		Symptom: "treats an immediate source of XNOR as a register, which usually causes a crash or a hang"}
	bugReusedAddress = &pipeline.Bug{Name: "reused-address",
		Symptom: "scores a copy with a stale pointer to an erased instruction, whose address a new one has reused"}
	bugScanLosesBlock = &pipeline.Bug{Name: "scan-loses-block",
		Symptom: "hangs when a waterfall loop moves the copy that it is scanning to another block"}
	bugKillInLoop = &pipeline.Bug{Name: "kill-in-loop",
		Symptom: "moves a register's definition out of a loop, and leaves a killed flag on its use inside"}

	bugSingleSweep = &pipeline.Bug{Name: "single-sweep", AffectedVersion: "a draft patch",
		Symptom: "sweeps the function once in reverse post-order, and never processes instructions that are queued at an earlier position"}
	bugPhysicalCopyDropped = &pipeline.Bug{Name: "physical-copy-dropped", AffectedVersion: "llc 16",
		Symptom: "turns the copy of a VGPR to a physical SGPR into IMPLICIT_DEF, so the value is lost"}
)

var bugs = []*pipeline.Bug{bugXnor64VectorNot, bugCount64ExtraOperand, bugAbsDiffScalarSrc1, bugUnalignedVReg64, bugWidePhysicalCopy, bugSkippedCopy,
	bugTrue16NarrowOperand, bugFMAC16ScalarAddend, bugSelect64Wave32, bugCopyBesideSource, bugXnorConstantCrash, bugKillInLoop, bugReusedAddress, bugScanLosesBlock, bugSingleSweep, bugPhysicalCopyDropped}
