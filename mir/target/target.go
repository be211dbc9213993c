// Package target describes a target's opcodes, registers, register classes and subregister indices.
//
// A description is a set of generated tables (see mir/tablegen), whose rows are decoded on first use.
// The package also defines the opcodes that all targets share.
package target

import (
	_ "embed"
	"sync"

	"mirstep/mir/adt"
)

// Tables holds a target's generated description. mir/tablegen/describe.h writes them.
type Tables struct {
	Opcodes, Shapes                                    Table
	Registers, SubRegs, Classes, ClassParts, ClassSets Table
	Banks                                              Table
}

var (
	//go:embed tables/opcodes.tsv
	genericOpcodes Table
	//go:embed tables/shapes.tsv
	genericShapes Table
)

// A Target describes the opcodes and registers of one family of CPUs: the tables of TargetInstrInfo and TargetRegisterInfo. It is
// safe for concurrent use.
type Target struct {
	tables                Tables
	opcodes               LazyTable[InstrDesc]
	registers             LazyTable[PhysRegInfo]
	subRegs               LazyTable[SubRegInfo]
	classes               LazyTable[RegClassInfo]
	subRegClasses         LazyTable[subRegClassTable]
	classSets             LazyTable[adt.BitSet]
	commonSuperClassCache sync.Map // results of hasCommonSuperRegClass
	// subRegsByBitRange returns the subregister indices, keyed by bit offset and size.
	subRegsByBitRange func() map[[2]int]SubReg
}

// Generic returns the target that has only the generic opcodes. A function parsed with it keeps every other name as text.
var Generic = sync.OnceValue(func() *Target { return New(Tables{}, 0) })

// New returns the target for tables. mode selects the value in columns that differ between CPUs.
func New(tables Tables, mode int) *Target {
	t := &Target{tables: tables}
	t.opcodes = NewLazyTable(max(tables.Opcodes.IDLimit(), int(GenericOpcodeCount)), func(id int) InstrDesc {
		opcodes, shapes := tables.Opcodes, tables.Shapes
		if Opcode(id).IsGeneric() {
			opcodes, shapes = genericOpcodes, genericShapes
		}
		row := opcodes.Row(id)
		return decodeInstrDesc(row[0], shapes.Row(row.Int(1)), mode)
	})
	t.InstrDesc(0) // the opcode of mir.NoInstr must be cached
	t.classSets = NewLazyTable(tables.ClassSets.IDLimit(), func(id int) adt.BitSet { return tables.ClassSets.Row(id).BitSet(0) })
	t.registers = NewLazyTable(tables.Registers.IDLimit(), func(id int) PhysRegInfo {
		row := tables.Registers.Row(id)
		info := PhysRegInfo{Name: row[0], Class: RegClass(row.Int(1)), classSetID: row.Int(2), units: row.BitSet(3), Constant: row[4] != ""}
		copy(info.paddedName[:], "$"+info.Name)
		return info
	})
	t.subRegs = NewLazyTable(tables.SubRegs.IDLimit(), func(id int) SubRegInfo {
		row := tables.SubRegs.Row(id)
		return SubRegInfo{Name: row[0], Offset: row.Int(1), Bits: row.Int(2)}
	})
	t.subRegsByBitRange = sync.OnceValue(func() map[[2]int]SubReg {
		indices := map[[2]int]SubReg{}
		for index := SubReg(tables.SubRegs.IDLimit()); index > 1; index-- {
			indices[[2]int{t.SubRegInfo(index - 1).Offset, t.SubRegInfo(index - 1).Bits}] = index - 1
		}
		return indices
	})
	t.classes = NewLazyTable(tables.Classes.IDLimit(), func(id int) RegClassInfo {
		if RegClass(id) == NoRegClass {
			return RegClassInfo{}
		}
		row := tables.Classes.Row(id)
		return RegClassInfo{Name: row[0], Bits: row.Int(1), Bank: RegBank(row[2]), Allocatable: row[3] != "",
			subClasses: *t.classSets.At(row.Int(4)), LargestLegalSuperClass: RegClass(row.IntForMode(5, mode)), AsmName: row[6]}
	})
	t.subRegClasses = NewLazyTable(tables.ClassParts.IDLimit(), func(id int) subRegClassTable { return decodeSubRegClasses(tables.ClassParts.Row(id)) })
	return t
}

// HasTables reports whether the target has target-specific tables, unlike Generic.
func (t *Target) HasTables() bool { return t.tables.Opcodes != "" }

// InstrDesc returns the descriptor of op (MCInstrInfo::get). That of an unknown opcode is variadic and has no name.
func (t *Target) InstrDesc(op Opcode) *InstrDesc {
	if op&UnknownBit != 0 {
		return &unknownInstrDesc
	}
	return t.opcodes.At(int(op))
}

// PhysRegInfo describes a physical register.
type PhysRegInfo struct {
	Name       string
	Class      RegClass // TargetRegisterInfo::getPhysRegBaseClass
	Constant   bool     // TargetRegisterInfo::isConstantPhysReg
	classSetID int
	units      adt.BitSet
	// paddedName is a zero-padded prefix of "$name". Copying a fixed length needs no call and no branch.
	paddedName [16]byte
}

// PhysReg returns the description of the physical register r.
func (t *Target) PhysReg(r Reg) *PhysRegInfo { return t.registers.At(int(r)) }

// RegsOverlap reports whether a and b are equal, or are physical registers that share a register unit
// (TargetRegisterInfo::regsOverlap).
func (t *Target) RegsOverlap(a, b Reg) bool {
	if a == b || !a.IsKnownPhysical() || !b.IsKnownPhysical() {
		return a == b
	}
	_, shared := t.PhysReg(a).units.FirstCommon(t.PhysReg(b).units)
	return shared
}

// A SubReg is a subregister index.
type SubReg uint32

// NoSubReg is the whole register.
const NoSubReg SubReg = 0

// SubRegInfo describes a subregister index.
type SubRegInfo struct {
	Name         string
	Offset, Bits int
}

// SubRegInfo returns the description of index.
func (t *Target) SubRegInfo(index SubReg) *SubRegInfo { return t.subRegs.At(int(index)) }

// PhysRegByName returns the physical register with the given name, which has no "$", or NoReg.
func (t *Target) PhysRegByName(name string) Reg {
	r, _ := t.FindPhysReg(name)
	return r
}

// FindOpcode returns the generic or target-specific opcode with the given name.
func (t *Target) FindOpcode(name string) (op Opcode, found bool) {
	id, found := genericOpcodes.findSorted(name)
	if !found {
		id, found = t.tables.Opcodes.findSorted(name)
	}
	return Opcode(id), found
}

// FindPhysReg returns the physical register with the given name, which has no "$".
func (t *Target) FindPhysReg(name string) (r Reg, found bool) {
	id, found := t.tables.Registers.findSorted(name)
	return Reg(id), found
}

// FindSubReg returns the subregister index with the given name.
func (t *Target) FindSubReg(name string) (index SubReg, found bool) {
	id, found := t.tables.SubRegs.Find(name)
	return SubReg(id), found
}

// FindRegClass returns the register class with the given lower-case name.
func (t *Target) FindRegClass(name string) (c RegClass, found bool) {
	id, found := t.tables.Classes.Find(name)
	return RegClass(id), found
}

// HasRegBank reports whether the target has a register bank with the given name.
func (t *Target) HasRegBank(name string) bool {
	_, found := t.tables.Banks.Find(name)
	return found
}

// RegClassLimit returns one more than the highest register class.
func (t *Target) RegClassLimit() int { return len(t.classes.decoded) }

// SubRegLimit returns one more than the highest subregister index.
func (t *Target) SubRegLimit() int { return len(t.subRegs.decoded) }

// CachedInstrDesc is InstrDesc for an opcode that InstrDesc has already been called with. Unlike InstrDesc, it is inlined.
func (t *Target) CachedInstrDesc(op Opcode) *InstrDesc {
	if op&UnknownBit == 0 {
		return t.opcodes.decoded[op].Load()
	}
	return &unknownInstrDesc
}

// CachedPhysReg returns the result of an earlier PhysReg(r), or nil. Unlike PhysReg, it is inlined.
func (t *Target) CachedPhysReg(r Reg) *PhysRegInfo { return t.registers.peek(int(r)) }

// AppendName appends "$" and the register's name to buf.
func (info *PhysRegInfo) AppendName(buf []byte) []byte {
	if len(info.Name) < len(info.paddedName) {
		return append(buf, info.paddedName[:]...)[:len(buf)+1+len(info.Name)]
	}
	return append(append(buf, '$'), info.Name...)
}
