// Package regbank implements GlobalISel's register bank selection for AMDGPU, with the behaviour of LLVM 22.
//
// The input is legalized generic MIR in SSA form. In the output every virtual register has a bank or a class: sgpr holds
// one value for all lanes, vgpr and agpr hold one value per lane, and vcc holds one boolean per lane (a lane mask). LLVM
// has two implementations:
//
//   - regbankselect (RegBankSelect.cpp, AMDGPURegisterBankInfo.cpp) derives an instruction's banks from the banks of
//     its inputs. select.go is the pass, select_table.go its opcode table, and the other select_*.go files the callbacks.
//   - amdgpu-regbankselect (assign.go) derives banks from uniformity analysis. amdgpu-regbanklegalize (legalize.go) then
//     makes each instruction legal for its banks, with the rules in legalize_table.go.
//
// The remaining files are shared: builder.go inserts instructions, and explain.go records the reason for each bank.
//
// Virtual registers are created in the same order as in LLVM, so their numbers are equal. The bugs of LLVM in bugs.go
// are reproduced only on request; docs/register-banks.md lists the other differences.
package regbank

import (
	"mirstep/mir"
	"mirstep/pipeline"
)

// The names of the passes in -run-pass.
const (
	selectName   = "regbankselect"
	assignName   = "amdgpu-regbankselect"
	legalizeName = "amdgpu-regbanklegalize"
)

var (
	// RegBankSelect is the regbankselect pass.
	RegBankSelect = &pipeline.Pass{
		Name:              selectName,
		IsApplicable:      needsBanks,
		Run:               runRegBankSelect,
		Bugs:              bugs,
		Options:           []pipeline.Option{optFastMode, optGreedyMode, optMFMAVGPRForm, optDivergentIndexing, optVGPRIndexMode},
		DescribeRootCause: describeMappingRootCause,
		FindWarnings:      findWarnings,
		NeedsUniformity:   true,
		NeedsInputCopy:    true,
		AlternativePasses: []string{assignName, legalizeName},
		VariantName:       "old",
	}
	// AMDGPURegBankSelect is the amdgpu-regbankselect pass.
	AMDGPURegBankSelect = &pipeline.Pass{
		Name:              assignName,
		Run:               runAMDGPURegBankSelect,
		DescribeRootCause: describeUniformityRootCause,
		NeedsInputCopy:    true,
		AlternativePasses: []string{selectName},
		VariantName:       "new",
	}
	// AMDGPURegBankLegalize is the amdgpu-regbanklegalize pass.
	AMDGPURegBankLegalize = &pipeline.Pass{
		Name:              legalizeName,
		Run:               runAMDGPURegBankLegalize,
		DescribeRootCause: describeUniformityRootCause,
	}
	// MachineUniformityPrinter is the print-machine-uniformity pass.
	MachineUniformityPrinter = &pipeline.Pass{
		Name:              "print-machine-uniformity",
		Run:               printUniformity,
		DescribeRootCause: describeUniformityRootCause,
	}
)

// The llc options that affect regbankselect.
var (
	optFastMode          = pipeline.NewBoolOption("regbankselect-fast", true, "")
	optGreedyMode        = pipeline.NewBoolOption("regbankselect-greedy", false, "")
	optMFMAVGPRForm      = pipeline.NewBoolOption("amdgpu-mfma-vgpr-form", false, "keep MFMA accumulators in VGPRs")
	optDivergentIndexing = pipeline.NewBoolOption("amdgpu-use-divergent-register-indexing", false,
		"index vectors with a waterfall loop instead of selects")
	optVGPRIndexMode = pipeline.NewBoolOption("amdgpu-vgpr-index-mode", false, "index vectors with GPR index mode instead of movrel")
)

// needsBanks reports whether f is between legalization and register bank selection.
func needsBanks(f *mir.Function) bool {
	return f.HasProperty(mir.Legalized) && !f.HasProperty(mir.RegBankSelected) && !f.HasProperty(mir.Selected)
}

// checkPreconditions aborts unless the function is legalized (RegBankSelect::checkFunctionIsLegal) and in SSA form. It
// returns false if the pass must skip the function.
func checkPreconditions(r *pipeline.PassContext, pass string) bool {
	// GlobalISel has already failed on this function, and LLVM falls back to SelectionDAG.
	if r.HasProperty(mir.FailedISel) {
		r.OverrideProperties(mir.SetRegBankSelected)
		return false
	}
	if !r.HasProperty(mir.Legalized) {
		r.AbortUnsupported(mir.NoInstr, "%s requires legalized MIR, but the function lacks `legalized: true`", pass)
	}
	requireSSA(r, pass)
	return true
}

// requireSSA aborts the named pass if the function is not in SSA form.
func requireSSA(r *pipeline.PassContext, pass string) {
	if !r.HasProperty(mir.IsSSA) {
		r.AbortUnsupported(mir.NoInstr, "%s requires SSA form, but the function is not in SSA form", pass)
	}
}
