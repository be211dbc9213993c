package target

import (
	"strings"

	"mirstep/mir/adt"
)

// A RegClass identifies a register class (TargetRegisterClass). A class has a lower ID than its subclasses.
type RegClass uint32

// NoRegClass is the class of a generic register, and the result of a query that no class satisfies.
const NoRegClass RegClass = 0

// A RegBank is the name of a register bank, or of the combination of banks that a class spans.
type RegBank string

// RegClassInfo describes a register class.
type RegClassInfo struct {
	Name                   string
	Bits                   int
	Bank                   RegBank
	Allocatable            bool
	LargestLegalSuperClass RegClass // TargetRegisterInfo::getLargestLegalSuperClass
	// AsmName is the name as TableGen spells it, which inline assembly comments use.
	AsmName    string
	subClasses adt.BitSet
}

// RegClassInfo returns the description of c, which may be NoRegClass.
func (t *Target) RegClassInfo(c RegClass) *RegClassInfo { return t.classes.At(int(c)) }

// RegClassContains reports whether c contains the physical register r (TargetRegisterClass::contains).
func (t *Target) RegClassContains(c RegClass, r Reg) bool {
	return r.IsKnownPhysical() && t.classSets.At(t.PhysReg(r).classSetID).Has(int(c))
}

// CommonSubClass returns the largest common subclass of a and b (TargetRegisterInfo::getCommonSubClass).
func (t *Target) CommonSubClass(a, b RegClass) RegClass {
	if a == b {
		return a
	}
	common, _ := t.RegClassInfo(a).subClasses.FirstCommon(t.RegClassInfo(b).subClasses)
	return RegClass(common)
}

// A subRegClassTable relates one class to others through subregister indices.
type subRegClassTable struct {
	bySubReg       map[SubReg]subRegClasses
	superClassSets map[SubReg]int // ID of the set of classes whose subregister at the index is in this class
}

type subRegClasses struct{ withSubReg, subRegClass RegClass }

func decodeSubRegClasses(row Row) subRegClassTable {
	fields := subRegClassTable{map[SubReg]subRegClasses{}, map[SubReg]int{}}
	for text := range strings.FieldsSeq(row[0]) {
		entry := Row(strings.Split(text, ":"))
		fields.bySubReg[SubReg(entry.Int(0))] = subRegClasses{RegClass(entry.Int(1)), RegClass(entry.Int(2))}
	}
	for text := range strings.FieldsSeq(row[1]) {
		entry := Row(strings.Split(text, ":"))
		fields.superClassSets[SubReg(entry.Int(0))] = entry.Int(1)
	}
	return fields
}

func (t *Target) lookupSubRegClasses(c RegClass, index SubReg) subRegClasses {
	if index == NoSubReg || c == NoRegClass {
		return subRegClasses{c, c}
	}
	return t.subRegClasses.At(int(c)).bySubReg[index]
}

// SubRegClass returns the class of subregister index of a register in c (TargetRegisterInfo::getSubRegisterClass).
func (t *Target) SubRegClass(c RegClass, index SubReg) RegClass {
	return t.lookupSubRegClasses(c, index).subRegClass
}

// SubClassWithSubReg returns the largest subclass of c whose registers all have subregister index
// (TargetRegisterInfo::getSubClassWithSubReg).
func (t *Target) SubClassWithSubReg(c RegClass, index SubReg) RegClass {
	return t.lookupSubRegClasses(c, index).withSubReg
}

// MatchingSuperRegClass returns the largest subclass of c whose registers all have subregister index in the class sub
// (TargetRegisterInfo::getMatchingSuperRegClass).
func (t *Target) MatchingSuperRegClass(c RegClass, index SubReg, sub RegClass) RegClass {
	if index == NoSubReg || sub == NoRegClass {
		return t.CommonSubClass(c, sub)
	}
	set, found := t.subRegClasses.At(int(sub)).superClassSets[index]
	if !found {
		return NoRegClass
	}
	common, _ := t.classSets.At(set).FirstCommon(t.RegClassInfo(c).subClasses)
	return RegClass(common)
}

// SatisfiesRegClass reports whether subregister sub of every register in class is in required. sub may be NoSubReg.
func (t *Target) SatisfiesRegClass(class RegClass, sub SubReg, required RegClass) bool {
	if sub != NoSubReg {
		required = t.MatchingSuperRegClass(t.RegClassInfo(class).LargestLegalSuperClass, sub, required)
	}
	return t.RegClassInfo(required).subClasses.Has(int(class))
}

// AllocatableClass returns the largest allocatable subclass of c (TargetRegisterInfo::getAllocatableClass).
func (t *Target) AllocatableClass(c RegClass) RegClass {
	for sub := range t.RegClassInfo(c).subClasses.All() {
		if t.RegClassInfo(RegClass(sub)).Allocatable {
			return RegClass(sub)
		}
	}
	return NoRegClass
}

// ComposeSubRegIndices returns the index of subregister inner of subregister outer (TargetRegisterInfo::composeSubRegIndices).
func (t *Target) ComposeSubRegIndices(outer, inner SubReg) SubReg {
	if outer == NoSubReg || inner == NoSubReg {
		return outer | inner
	}
	if t.SubRegInfo(outer).Offset == 0 {
		return inner
	}
	return t.SubRegIndexAt(t.SubRegInfo(outer).Offset+t.SubRegInfo(inner).Offset, t.SubRegInfo(inner).Bits)
}

// SubRegIndexAt returns the first subregister index with the given bit offset and size, or NoSubReg.
func (t *Target) SubRegIndexAt(offset, bits int) SubReg {
	return t.subRegsByBitRange()[[2]int{offset, bits}]
}

// SubRegsOverlap reports whether the subregisters a and b of one register share any bits.
func (t *Target) SubRegsOverlap(a, b SubReg) bool {
	if a == NoSubReg || b == NoSubReg {
		return true
	}
	x, y := t.SubRegInfo(a), t.SubRegInfo(b)
	return x.Offset < y.Offset+y.Bits && y.Offset < x.Offset+x.Bits
}

// IsAllocatable reports whether the physical register r is in any allocatable class.
func (t *Target) IsAllocatable(r Reg) bool {
	for class := range t.classSets.At(t.PhysReg(r).classSetID).All() {
		if t.RegClassInfo(RegClass(class)).Allocatable {
			return true
		}
	}
	return false
}

// ShouldRewriteCopySrc reports whether subregister subRegA of class a and subregister subRegB of class b can be the same physical
// register (TargetRegisterInfo::shouldRewriteCopySrc).
func (t *Target) ShouldRewriteCopySrc(a RegClass, subRegA SubReg, b RegClass, subRegB SubReg) bool {
	switch {
	case a == b && subRegA == subRegB:
		return true
	case subRegB == NoSubReg:
		return t.MatchingSuperRegClass(a, subRegA, b) != NoRegClass
	case subRegA == NoSubReg:
		return t.MatchingSuperRegClass(b, subRegB, a) != NoRegClass
	}
	key := [4]uint32{uint32(a), uint32(subRegA), uint32(b), uint32(subRegB)}
	hasCommon, isKnown := t.commonSuperClassCache.Load(key)
	if !isKnown {
		hasCommon = t.hasCommonSuperRegClass(a, subRegA, b, subRegB)
		t.commonSuperClassCache.Store(key, hasCommon)
	}
	return hasCommon.(bool)
}

// hasCommonSuperRegClass reports whether some class has subregisters in a and in b whose subregisters subRegA and subRegB
// coincide (TargetRegisterInfo::getCommonSuperRegClass).
func (t *Target) hasCommonSuperRegClass(a RegClass, subRegA SubReg, b RegClass, subRegB SubReg) bool {
	superClassSets := func(c RegClass) map[SubReg]adt.BitSet {
		all := map[SubReg]adt.BitSet{NoSubReg: t.RegClassInfo(c).subClasses}
		for index, set := range t.subRegClasses.At(int(c)).superClassSets {
			all[index] = *t.classSets.At(set)
		}
		return all
	}
	superClassSetsOfB := superClassSets(b)
	for indexA, setOfA := range superClassSets(a) {
		for indexB, setOfB := range superClassSetsOfB {
			if t.ComposeSubRegIndices(indexA, subRegA) != t.ComposeSubRegIndices(indexB, subRegB) {
				continue
			}
			if common, found := setOfA.FirstCommon(setOfB); found && t.RegClassInfo(RegClass(common)).Bits >= max(t.RegClassInfo(a).Bits, t.RegClassInfo(b).Bits) {
				return true
			}
		}
	}
	return false
}
