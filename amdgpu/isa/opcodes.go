package isa

import (
	"mirstep/amdgpu/isa/op"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// InstrFlags is a set of the target flags of an opcode (TSFlags), which give its execution unit and encoding.
type InstrFlags uint64

// The flags of LLVM's SIInstrFlags that passes test.
const (
	SALU         InstrFlags = 1 << 0
	VALU         InstrFlags = 1 << 1
	VOP2         InstrFlags = 1 << 8
	VOPC         InstrFlags = 1 << 9
	VOP3         InstrFlags = 1 << 10
	DPP          InstrFlags = 1 << 15
	MUBUF        InstrFlags = 1 << 17
	MTBUF        InstrFlags = 1 << 18
	SMRD         InstrFlags = 1 << 19
	MIMG         InstrFlags = 1 << 20
	VIMAGE       InstrFlags = 1 << 21
	VSAMPLE      InstrFlags = 1 << 22
	FLAT         InstrFlags = 1 << 24
	DS           InstrFlags = 1 << 25
	FlatGlobal   InstrFlags = 1 << 51
	FlatScratch  InstrFlags = 1 << 56
	Atomic       InstrFlags = 3 << 57
	WMMA         InstrFlags = 1 << 59
	NeverUniform InstrFlags = 1 << 61

	Image = MIMG | VIMAGE | VSAMPLE
)

// HasFlag reports whether the opcode has at least one of flags.
func HasFlag(info *target.InstrDesc, flags InstrFlags) bool {
	return InstrFlags(info.TSFlags)&flags != 0
}

// The operand names (AMDGPU::OpName).
const (
	Src0, Src1, Src2             target.OperandName = "src0", "src1", "src2"
	Src0Mods, Src1Mods, Src2Mods target.OperandName = "src0_modifiers", "src1_modifiers", "src2_modifiers"
	Clamp, OMod, OpSel           target.OperandName = "clamp", "omod", "op_sel"
	VData, Data0, Data1          target.OperandName = "vdata", "data0", "data1"
	SBase, SOffset, SAddr, VAddr target.OperandName = "sbase", "soffset", "saddr", "vaddr"
	SRsrc, Rsrc, SSamp, Samp     target.OperandName = "srsrc", "rsrc", "ssamp", "samp"
	ScaleSrc0                    target.OperandName = "scale_src0"
)

// SrcOperandNames lists the three source operands, and srcModifierNames their modifier operands.
var (
	SrcOperandNames  = [3]target.OperandName{Src0, Src1, Src2}
	srcModifierNames = [3]target.OperandName{Src0Mods, Src1Mods, Src2Mods}
)

// The columns of relatives.tsv.
const (
	commutedColumn = iota
	commutedCPUsColumn
	vectorAddressColumn
	addr64Column
	packedColumn
)

// findRelatedOpcode looks up opcode in a column of relatives.tsv. It returns opcode itself and false if there is no entry.
func findRelatedOpcode(opcode target.Opcode, column int) (target.Opcode, bool) {
	if row := relativeTable.Row(int(opcode)); row != nil && row[column] != "" {
		return target.Opcode(row.Int(column)), true
	}
	return opcode, false
}

// CommuteOpcode returns the opcode with src0 and src1 swapped, and whether the subtarget has it. It corresponds to
// SIInstrInfo::commuteOpcode.
func (st *Subtarget) CommuteOpcode(opcode target.Opcode) (target.Opcode, bool) {
	commuted, hasEntry := findRelatedOpcode(opcode, commutedColumn)
	return commuted, !hasEntry || relativeTable.Row(int(opcode)).BitSet(commutedCPUsColumn).Has(st.cpuID)
}

// hasEncoding reports whether the subtarget can encode opcode, which must be a multiply-add with a literal. LLVM tests this with
// pseudoToMCOpcode.
func (st *Subtarget) hasEncoding(opcode target.Opcode) bool {
	return encodableTable.Row(int(opcode)).BitSet(0).Has(st.cpuID)
}

// VAddrOpcode returns the form of a FLAT access without saddr (getGlobalVaddrOp and getFlatScratchInstSVfromSS in LLVM).
func VAddrOpcode(opcode target.Opcode) (target.Opcode, bool) {
	return findRelatedOpcode(opcode, vectorAddressColumn)
}

// Addr64Opcode returns the ADDR64 form of a buffer access, which may be opcode itself (getAddr64Inst and getIfAddr64Inst in
// LLVM).
func Addr64Opcode(opcode target.Opcode) (target.Opcode, bool) {
	return findRelatedOpcode(opcode, addr64Column)
}

func isPackedFP32(opcode target.Opcode) bool {
	_, packed := findRelatedOpcode(opcode, packedColumn)
	return packed
}

// ConstantBusLimit returns the number of SGPRs and literals that one VALU instruction may read, like
// GCNSubtarget::getConstantBusLimit.
func (st *Subtarget) ConstantBusLimit(opcode target.Opcode) int {
	switch opcode {
	case op.V_LSHLREV_B64_e64, op.V_LSHL_B64_e64, op.V_LSHRREV_B64_e64, op.V_LSHR_B64_e64, op.V_ASHRREV_I64_e64, op.V_ASHR_I64_e64:
		return 1
	}
	if st.Generation < GFX10 {
		return 1
	}
	return 2
}

// CostKind returns the cost category of opcode, for blame.
func (st *Subtarget) CostKind(opcode target.Opcode) pipeline.CostKind {
	switch {
	case opcode == op.V_READFIRSTLANE_B32:
		return pipeline.LaneRead
	case opcode == op.SI_WATERFALL_LOOP:
		return pipeline.WaterfallLoop
	case HasFlag(st.InstrDesc(opcode), VALU):
		return pipeline.VectorInstr
	}
	return pipeline.NoCost
}
