package isa

import (
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// RegFileSet is a set of register files.
type RegFileSet uint8

// The register files. A class whose RegFileSet equals one of these constants contains registers of that file only, which LLVM
// tests with isSGPRClass, isVGPRClass and isAGPRClass.
const (
	SGPR RegFileSet = 1 << iota
	VGPR
	AGPR
)

// HasVectorRegisters reports whether the set contains VGPRs or AGPRs, like SIRegisterInfo::hasVectorRegisters.
func (f RegFileSet) HasVectorRegisters() bool { return f&(VGPR|AGPR) != 0 }

var regFilesByBank = map[target.RegBank]RegFileSet{"sgpr": SGPR, "vgpr": VGPR, "agpr": AGPR, "vcc": VGPR, "av": AGPR | VGPR, "vs": VGPR | SGPR}

// regClassInfo holds the register files of a class, and the class of the same size in each file.
type regClassInfo struct {
	regFiles         RegFileSet
	sgpr, vgpr, agpr target.RegClass
}

func decodeRegClassInfo(tables *target.Target, id, mode int) regClassInfo {
	if target.RegClass(id) == target.NoRegClass {
		return regClassInfo{}
	}
	row := equivalentTable.Row(id)
	return regClassInfo{regFilesByBank[tables.RegClassInfo(target.RegClass(id)).Bank],
		target.RegClass(row.IntForMode(0, mode)), target.RegClass(row.IntForMode(1, mode)), target.RegClass(row.IntForMode(2, mode))}
}

// ClassRegFiles returns the register files that the registers of class c belong to.
func (ri *registerInfo) ClassRegFiles(c target.RegClass) RegFileSet {
	return ri.classInfos.At(int(c)).regFiles
}

// EquivalentClass returns the class in file with the same size as c. It corresponds to getEquivalentSGPRClass,
// getEquivalentVGPRClass and getEquivalentAGPRClass in SIRegisterInfo.
func (ri *registerInfo) EquivalentClass(c target.RegClass, file RegFileSet) target.RegClass {
	switch info := ri.classInfos.At(int(c)); file {
	case SGPR:
		return info.sgpr
	case AGPR:
		return info.agpr
	default:
		return info.vgpr
	}
}

// SubRegFromChannel returns the subregister index that covers count 32-bit channels, starting at channel first. It corresponds to
// SIRegisterInfo::getSubRegFromChannel.
func (ri *registerInfo) SubRegFromChannel(first, count int) target.SubReg {
	if count == 1 && first < 4 {
		return [...]target.SubReg{Sub0, Sub1, Sub2, Sub3}[first]
	}
	return ri.SubRegIndexAt(32*first, 32*count)
}

// PhysSubReg returns the subregister of the physical register r at index, or NoReg if there is none. The index must cover whole
// 32-bit channels.
func (ri *registerInfo) PhysSubReg(r target.Reg, index target.SubReg) target.Reg {
	name, subReg := ri.PhysReg(r).Name, ri.SubRegInfo(index)
	// The name of a tuple lists its members. Special register pairs such as vcc have a _lo and a _hi member.
	members := strings.Split(name, "_")
	if last := name[len(name)-1]; last < '0' || last > '9' {
		members = []string{name + "_lo", name + "_hi"}
	}
	first, end := subReg.Offset/32, (subReg.Offset+subReg.Bits)/32
	if end > len(members) {
		return target.NoReg
	}
	return ri.PhysRegByName(strings.Join(members[first:end], "_"))
}

// The register banks of GlobalISel. VCCBank holds booleans as lane masks, with one bit per lane.
const (
	SGPRBank target.RegBank = "sgpr"
	VGPRBank target.RegBank = "vgpr"
	AGPRBank target.RegBank = "agpr"
	VCCBank  target.RegBank = "vcc"
)

// RegBank returns the register bank of r, or the bank that its class implies, or "" if it has neither.
func (st *Subtarget) RegBank(f *mir.Function, r target.Reg) target.RegBank {
	class := f.RegClass(r)
	switch {
	case class == target.NoRegClass && r.IsVirtual():
		return target.RegBank(f.Text(f.RegBankID(r)))
	case class == target.NoRegClass:
		return ""
	case st.ClassRegFiles(class) == AGPR:
		return AGPRBank
	case st.ClassRegFiles(class) != SGPR:
		return VGPRBank
	case r.IsVirtual() && f.RegType(r).Matches(mir.Scalar(1)):
		return VCCBank
	}
	return SGPRBank
}
