// Package isa describes the MIPS target: its generated tables, its subtargets, and the target hooks of the shared passes and the
// verifier. It corresponds to LLVM's MipsSubtarget, MipsInstrInfo and MipsRegisterInfo.
package isa

import (
	"cmp"
	"slices"
	"strings"

	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// An ABI determines the calling convention and the pointer size.
type ABI string

// The ABIs.
const (
	O32 ABI = "o32"
	N32 ABI = "n32"
	N64 ABI = "n64"
)

// A Subtarget is a CPU with its features, for one ABI and relocation model (MipsSubtarget in LLVM).
type Subtarget struct {
	*target.Target
	cpu string
	ABI ABI
	// IsNaCl is true for Native Client, which LLVM supported up to version 21.
	IsPIC, IsNaCl, isABICalls bool

	HasMips32r6, HasMips64r6, InMicroMipsMode, InMips16Mode, UseIndirectJumpsHazard bool
	// The pipeline hazards for which the CPU has no interlock.
	HasLoadDelay, HasFPUDelay, HasHiLoDelay bool
}

// CPUs returns the CPU names of LLVM 22 that identify MIPS, which excludes "generic".
func CPUs() []string {
	return slices.DeleteFunc(cpuTable.Names(), func(name string) bool { return name == "generic" })
}

// NewSubtarget resolves the CPU, the features and the ABI of m. It returns an error if one of them is unknown.
func NewSubtarget(m pipeline.TargetMachine) (pipeline.Subtarget, error) {
	architecture, _, _ := strings.Cut(m.Triple, "-")
	st, defaultCPU := &Subtarget{cpu: m.CPU.Value, ABI: O32, IsPIC: m.PIC, IsNaCl: strings.Contains(m.Triple, "-nacl")}, "mips32"
	if strings.Contains(architecture, "n32") || strings.HasSuffix(m.Triple, "abin32") {
		st.ABI, defaultCPU = N32, "mips64"
	} else if strings.Contains(architecture, "64") {
		st.ABI, defaultCPU = N64, "mips64"
	}
	st.ABI = cmp.Or(ABI(m.ABI.Value), st.ABI)
	if !slices.Contains([]ABI{O32, N32, N64}, st.ABI) {
		return nil, m.ABI.Errorf("unknown MIPS ABI '%s': it is one of o32, n32, n64", st.ABI)
	}
	if st.cpu == "" || st.cpu == "generic" {
		st.cpu = defaultCPU
		if strings.Contains(architecture, "r6") {
			st.cpu += "r6"
		}
	}
	cpu, found := cpuTable.Find(st.cpu)
	if !found {
		return nil, m.CPU.Errorf("unknown MIPS CPU '%s': LLVM 22 has mips1 to mips64r6, octeon, p5600 and i6400", st.cpu)
	}
	features, err := pipeline.ResolveFeatures("MIPS", featureTable, cpuTable.Row(cpu), m.Features)
	if err != nil {
		return nil, err
	}
	st.Target = targetsByMode[st.PointerSizeInBits(0)/64]()
	st.HasMips32r6, st.HasMips64r6, st.InMips16Mode = features.Has("mips32r6"), features.Has("mips64r6"), features.Has("mips16")
	st.InMicroMipsMode, st.UseIndirectJumpsHazard = features.Has("micromips") && !st.InMips16Mode, features.Has("use-indirect-jump-hazard") && features.Has("mips32r2")
	st.isABICalls = !features.Has("noabicalls") && (st.ABI != N64 || st.IsPIC || features.Has("sym32"))
	// A CPU without any ISA feature is treated as MIPS32.
	if features.Has("mips1") {
		st.HasLoadDelay, st.HasFPUDelay, st.HasHiLoDelay = !features.Has("mips2"), !features.Has("mips32", "mips4"), !features.Has("mips32", "mips5")
	}
	return st, nil
}

// Description returns the tables for this subtarget.
func (st *Subtarget) Description() *target.Target { return st.Target }

func (st *Subtarget) String() string {
	name := st.cpu + " " + string(st.ABI)
	for n, isEnabled := range []bool{st.InMicroMipsMode, st.InMips16Mode, st.IsPIC} {
		if isEnabled {
			name += []string{" micromips", " mips16", " pic"}[n]
		}
	}
	return name
}

// ApplyParserFixups rewrites hand-written memory operands to the form that llc prints.
func (st *Subtarget) ApplyParserFixups(e *mir.Editor) {
	if e.Header().IsHandWritten() {
		e.CanonicalizeMemOperands(st)
	}
}

// MakeParsable does nothing: llc parses all MIPS MIR that it prints.
func (*Subtarget) MakeParsable(*mir.Editor) {}

// PointerSizeInBits returns the pointer size, which is the same in every address space.
func (st *Subtarget) PointerSizeInBits(int) int {
	if st.ABI == N64 {
		return 64
	}
	return 32
}

// PseudoSourceAddressSpace reports that all pseudo source values are in the default address space.
func (*Subtarget) PseudoSourceAddressSpace(string) (space int, isArea bool) { return 0, false }

// IsReserved reports whether r is reserved (see MipsRegisterInfo::getReservedRegs). $fp counts as reserved: selected code names
// it only in functions that reserve it.
func (st *Subtarget) IsReserved(_ *mir.Function, r target.Reg) bool {
	name := strings.TrimSuffix(st.PhysReg(r).Name, "_64")
	return slices.Contains([]string{"zero", "k0", "k1", "sp", "fp"}, name) || name == "gp" && !st.isABICalls || strings.HasPrefix(name, "msa")
}

var dotProductOpcodes = []target.Opcode{op.DPADD_S_H, op.DPADD_S_W, op.DPADD_S_D, op.DPADD_U_H, op.DPADD_U_W, op.DPADD_U_D}

// FindCommutedOpIndices returns the first two source operands, skipping the accumulator of a dot product. It corresponds to
// MipsInstrInfo::findCommutedOpIndices.
func (*Subtarget) FindCommutedOpIndices(f *mir.Function, i mir.InstrID) (a, b int, commutes bool) {
	a = f.Desc(i).NumDefs
	if slices.Contains(dotProductOpcodes, f.Opcode(i)) {
		a++
	}
	return a, a + 1, f.Desc(i).Is(target.Commutable) && a+1 < len(f.Operands(i)) && f.Operand(i, a).IsReg() && f.Operand(i, a+1).IsReg()
}
