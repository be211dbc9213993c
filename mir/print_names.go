package mir

import (
	"mirstep/mir/format"
	"mirstep/mir/target"
)

// OpcodeName returns the name of op, which may be unknown to the target.
func (f *Function) OpcodeName(op target.Opcode) string {
	if op&target.UnknownBit != 0 {
		return f.stringTable[op&^target.UnknownBit]
	}
	if op == target.PHI && f.ir != nil {
		return "phi"
	}
	if f.dialect.hasRenamedOpcodes && renamedOpcodes[op] != "" {
		return renamedOpcodes[op]
	}
	return f.Target.InstrDesc(op).Name
}

// RegName returns the name of r, such as %4 or $noreg (printReg).
func (f *Function) RegName(r target.Reg) string {
	return string(f.AppendRegName(make([]byte, 0, 32), r))
}

// AppendRegName appends the result of RegName to buf.
func (f *Function) AppendRegName(buf []byte, r target.Reg) []byte {
	switch {
	case r.IsVirtual() && f.linePrinter != nil:
		return append(buf, f.stringTable[f.regs[r.Index()].name]...)
	case r.IsVirtual():
		reg := &f.regs[r.Index()]
		if reg.name != 0 {
			return append(append(buf, '%'), f.stringTable[reg.name]...)
		}
		return format.AppendInt32(append(buf, '%'), reg.number)
	case r == target.NoReg:
		return append(buf, "$noreg"...)
	case r&target.UnknownBit != 0:
		return append(append(buf, '$'), f.stringTable[r&^target.UnknownBit]...)
	}
	info := f.Target.CachedPhysReg(r) // avoids a call for the most frequent operand after register allocation
	if info == nil {
		info = f.Target.PhysReg(r)
	}
	return info.AppendName(buf)
}

// RegClassOrBankName returns the class or bank of the virtual register r, or "_" (printRegClassOrBank).
func (f *Function) RegClassOrBankName(r target.Reg) string {
	return f.FormatRegClassOrBank(RegInfo{Class: f.regs[r.Index()].Class, Bank: f.regs[r.Index()].Bank})
}

// FormatRegClassOrBank is like RegClassOrBankName, but for a RegInfo from any state of f.
func (f *Function) FormatRegClassOrBank(reg RegInfo) string {
	switch {
	case reg.Class&target.UnknownBit != 0:
		return f.stringTable[reg.Class&^target.UnknownBit]
	case reg.Class != target.NoRegClass:
		return f.Target.RegClassInfo(reg.Class).Name
	case reg.Bank != 0:
		return f.stringTable[reg.Bank]
	}
	return "_"
}

// SubRegName returns the name of index, which may be unknown to the target.
func (f *Function) SubRegName(index target.SubReg) string {
	if index&target.UnknownBit != 0 {
		return f.stringTable[index&^target.UnknownBit]
	}
	return f.Target.SubRegInfo(index).Name
}

// BlockName returns "bb.N", or the name of an IR block.
func (f *Function) BlockName(b BlockID) string {
	return string(f.AppendBlockName(make([]byte, 0, 32), b))
}

// BlockLabel returns the text after "bb.N" in b's label: its IR name and attributes.
func (f *Function) BlockLabel(b BlockID) string {
	if f.ir != nil {
		return ""
	}
	return f.stringTable[f.blocks[b].Label]
}

// AppendBlockName appends the result of BlockName to buf.
func (f *Function) AppendBlockName(buf []byte, b BlockID) []byte {
	if f.linePrinter != nil {
		return append(buf, f.linePrinter.BlockName(b)...)
	}
	if f.ir != nil {
		return append(buf, f.stringTable[f.blocks[b].Label]...)
	}
	return f.blocks[b].Number.Append(buf)
}
