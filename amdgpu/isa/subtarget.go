package isa

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirstep/amdgpu/isa/op"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// Generation is a GCN hardware generation (AMDGPUSubtarget::Generation).
type Generation int

// The generations, oldest first.
const (
	SouthernIslands Generation = iota
	SeaIslands
	VolcanicIslands
	GFX9
	GFX10
	GFX11
	GFX12
)

var generationFeatures = []string{"southern-islands", "sea-islands", "volcanic-islands", "gfx9", "gfx10", "gfx11", "gfx12"}

// A Subtarget is a CPU with its features, for one calling convention. It combines LLVM's GCNSubtarget with the parts of
// SIInstrInfo and SIRegisterInfo that passes share.
type Subtarget struct {
	*registerInfo
	cpuName    string
	cpuID      int
	Generation Generation
	Wave       WaveInfo
	// isAMDHSA is true for the amdhsa operating system, and IsGraphics for the shader calling conventions.
	isAMDHSA, IsGraphics bool

	HasAddNoCarry, HasDLInsts, hasTrue16Insts, UseRealTrue16Insts, hasVOP3Literal, hasInv2PiInlineImm, has16BitInsts bool
	hasMAIInsts, HasGFX90AInsts, HasGFX1250Insts, HasFlatGVSMode, NeedsAlignedVGPRs                                  bool
	// Features of the scalar unit.
	HasSALUFloatInsts, HasPseudoScalarTrans, HasScalarMulHiInsts, HasScalarDwordx3Loads, HasSafeSmemPrefetch  bool
	UseFlatForGlobal, hasGloballyAddressableScratch, HasVmemPrefInsts, HasRestrictedSOffset, HasFullRate64Ops bool
	// hasPackedTID is true if a kernel receives its three work-item ids in one VGPR.
	hasPackedTID bool
	// The mechanisms for indirect register indexing.
	HasMovrel, HasVGPRIndexMode bool
}

// WaveInfo holds the registers, classes and opcodes that depend on the wavefront size, like LLVM's LaneMaskConstants.
type WaveInfo struct {
	Size                                                               int
	Exec, VCC                                                          target.Reg
	MaskClass, BoolClass                                               target.RegClass // MaskClass is BoolClass without exec
	MovOpc, MovTermOpc, AndOpc, AndSaveExecOpc, XorTermOpc, CSelectOpc target.Opcode
}

var (
	wave32 = WaveInfo{32, EXEC_LO, VCC_LO, SReg_32_XM0_XEXEC, SReg_32, op.S_MOV_B32, op.S_MOV_B32_term, op.S_AND_B32, op.S_AND_SAVEEXEC_B32, op.S_XOR_B32_term, op.S_CSELECT_B32}
	wave64 = WaveInfo{64, EXEC, VCC, SReg_64_XEXEC, SReg_64, op.S_MOV_B64, op.S_MOV_B64_term, op.S_AND_B64, op.S_AND_SAVEEXEC_B64, op.S_XOR_B64_term, op.S_CSELECT_B64}
)

// CPUs returns the names of the CPUs that LLVM 22 supports.
func CPUs() []string { return cpuTable.Names() }

// NewSubtarget resolves the CPU and the features of m. It returns an error for an unknown CPU or feature.
func NewSubtarget(m pipeline.TargetMachine) (pipeline.Subtarget, error) {
	st := &Subtarget{cpuName: m.CPU.Value, isAMDHSA: strings.Contains(m.Triple, "amdhsa"),
		IsGraphics: strings.HasPrefix(CallingConvKeyword(m.CallingConv), "amdgpu_") && CallingConvKeyword(m.CallingConv) != "amdgpu_kernel"}
	tripleCPU, isValidTriple := findTripleCPU(m.Triple)
	if !isValidTriple {
		return nil, fmt.Errorf("unknown subarchitecture in the triple %s: expected one such as amdgpu9.42 or amdgpu11", m.Triple)
	}
	st.cpuName = cmp.Or(st.cpuName, tripleCPU)
	if slices.Contains(newerCPUs, st.cpuName) {
		return nil, pipeline.NewerCPUError{CPU: st.cpuName}
	}
	if st.cpuName == "" {
		st.cpuName = "generic"
		if st.isAMDHSA {
			st.cpuName = "generic-hsa"
		}
	}
	var found bool
	st.cpuID, found = cpuTable.Find(st.cpuName)
	if !found {
		return nil, m.CPU.Errorf("unknown AMDGPU CPU '%s': LLVM 22 has tahiti to gfx1251", st.cpuName)
	}
	// Enabling one wavefront size disables the other. The enabled size must not be disabled first: that would also disable every
	// generation feature that implies it.
	hasFeatureText := func(substring string) bool {
		return slices.ContainsFunc(m.Features, func(c source.LocatedString) bool { return strings.Contains(c.Value, substring) })
	}
	for _, size := range []string{"wavefrontsize32", "wavefrontsize64"} {
		if hasFeatureText("+wavefrontsize") && !hasFeatureText(size) {
			m.Features = append([]source.LocatedString{{Value: "-" + size}}, m.Features...)
		}
	}
	features, err := pipeline.ResolveFeatures("AMDGPU", featureTable, cpuTable.Row(st.cpuID), m.Features)
	if err != nil {
		return nil, err
	}
	if st.isAMDHSA {
		st.Generation = SeaIslands
	}
	for generation, name := range generationFeatures {
		if features.Has(name) {
			st.Generation = Generation(generation)
		}
	}
	st.Wave = wave64
	if features.Has("wavefrontsize32") && !features.Has("wavefrontsize64") || !features.Has("wavefrontsize64") && st.Generation >= GFX10 {
		st.Wave = wave32
	}
	st.registerInfo = registerInfoForMode(modeTable.Row(st.cpuID).Int(st.Wave.Size/32 - 1))
	st.HasAddNoCarry, st.HasDLInsts = features.Has("add-no-carry-insts"), features.Has("dl-insts")
	st.hasTrue16Insts, st.UseRealTrue16Insts = features.Has("true16"), features.Has("true16") && features.Has("real-true16")
	st.hasVOP3Literal, st.hasInv2PiInlineImm, st.has16BitInsts = features.Has("vop3-literal"), features.Has("inv-2pi-inline-imm"), features.Has("16-bit-insts")
	st.hasMAIInsts, st.HasGFX90AInsts, st.HasGFX1250Insts = features.Has("mai-insts"), features.Has("gfx90a-insts"), features.Has("gfx1250-insts")
	st.HasFlatGVSMode, st.NeedsAlignedVGPRs = features.Has("flat-gvs-mode"), features.Has("vgpr-align2")
	st.HasSALUFloatInsts, st.HasPseudoScalarTrans, st.HasScalarMulHiInsts = features.Has("salu-float"), features.Has("pseudo-scalar-trans"), st.Generation >= GFX9
	st.HasScalarDwordx3Loads, st.HasSafeSmemPrefetch, st.HasVmemPrefInsts = features.Has("scalar-dwordx3-loads"), features.Has("safe-smem-prefetch"), features.Has("vmem-pref-insts")
	st.hasGloballyAddressableScratch, st.HasRestrictedSOffset = features.Has("globally-addressable-scratch"), features.Has("restricted-soffset")
	st.hasPackedTID = features.Has("packed-tid")
	st.HasFullRate64Ops, st.HasMovrel, st.HasVGPRIndexMode = features.Has("full-rate-64-ops"), features.Has("movrel"), features.Has("vgpr-index-mode")
	// Unless flat-for-global is set explicitly, FLAT instructions access global memory under HSA and on CPUs without ADDR64
	// buffer instructions.
	st.UseFlatForGlobal = features.Has("flat-for-global")
	if !hasFeatureText("flat-for-global") {
		st.UseFlatForGlobal = (st.UseFlatForGlobal || st.isAMDHSA || st.Generation >= VolcanicIslands) && st.Generation > SouthernIslands
	}
	return st, nil
}

// Description returns the tables for this subtarget.
func (st *Subtarget) Description() *target.Target { return st.Target }

func (st *Subtarget) String() string {
	if st.Generation < GFX10 {
		return st.cpuName
	}
	return st.cpuName + " wave" + strconv.Itoa(st.Wave.Size)
}

// DefaultRsrcDataFormat returns the upper 64 bits of the default buffer resource descriptor. It corresponds to
// SIInstrInfo::getDefaultRsrcDataFormat.
func (st *Subtarget) DefaultRsrcDataFormat() uint64 {
	const (
		dataFormat         = 0xf << 44
		addressTranslation = 1 << 56
		uncached           = 2 << 59
		// From GFX10 on: FORMAT is 32_FLOAT, RESOURCE_LEVEL is 1, and OOB_SELECT is 3.
		unifiedFormat = 22<<44 | 1<<56 | 3<<60
	)
	switch {
	case st.Generation >= GFX10:
		return unifiedFormat
	case st.isAMDHSA && st.Generation == VolcanicIslands:
		return dataFormat | addressTranslation | uncached
	case st.isAMDHSA && st.Generation < VolcanicIslands:
		return dataFormat | addressTranslation
	}
	return dataFormat
}
