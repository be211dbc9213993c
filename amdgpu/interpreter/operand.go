package interpreter

// This file maps machine operands to cells, which store 32 bits of a register each.

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// The IDs of the cells that every program has.
const (
	execLow int32 = iota
	execHigh
	zeroCell
	undefinedCell
	firstCell
)

var execCells = []int32{execLow, execHigh}

// storageKind determines how a register is written, and how it represents a condition.
type storageKind uint8

const (
	// storedInSGPR is written for all lanes, regardless of exec. It represents a condition as a lane mask.
	storedInSGPR storageKind = iota
	// storedInVGPR is written only in the active lanes.
	storedInVGPR
	// storedInSCC is written like storedInSGPR, and represents a condition as 0 or 1.
	storedInSCC
	// storedInVReg1 is written like storedInVGPR, and represents a condition as 0 or 1.
	storedInVReg1
)

// operand is a sequence of cells, or a constant if cells is empty.
type operand struct {
	cells []int32
	// is16Bit is true for a 16-bit operand, which starts at bit shift of its cell.
	is16Bit bool
	shift   uint8
	storage storageKind
	// isPhysicalSGPR is true for a physical SGPR or m0. It holds only one value, which LLVM takes from the first active
	// lane.
	isPhysicalSGPR bool
	constant       uint64
	// constantDwords is the size of the register that could replace the constant, or 0.
	constantDwords int
	// index is the operand's index in its instruction.
	index int16
}

// isBoolean reports whether o represents a condition as 0 or 1, instead of as a lane mask.
func (o *operand) isBoolean() bool { return o.storage >= storedInSCC }

// slice returns the operand that consists of up to count dwords of o, from index start.
func (o *operand) slice(start, count int) operand {
	part := *o
	if start < len(o.cells) {
		part.cells = o.cells[start:min(start+count, len(o.cells))]
	} else {
		part.cells, part.constant = nil, o.constant>>(32*start)
	}
	return part
}

// asUndefined returns an operand of the same size and storage whose value is undefined.
func (o operand) asUndefined() operand {
	o.cells = slices.Repeat([]int32{undefinedCell}, len(o.cells))
	return o
}

// argument is the cell of a 32-bit physical register, which the input initializes.
type argument struct {
	name      string
	seedKey   uint64
	cell      int32
	isPerLane bool
	// isRead is true if a COPY in the entry block reads the register.
	isRead bool
}

// stackObject is a frame index, with the cell that holds its address.
type stackObject struct {
	cell      int32
	address   uint32
	firstUser mir.InstrID
}

// describeOperand returns a label for operand n of i: its register, its name in the descriptor, or its index.
func describeOperand(f *mir.Function, i mir.InstrID, n int) string {
	switch o := f.Operand(i, n); {
	case o.IsReg() && o.SubReg() != target.NoSubReg:
		return f.RegName(o.Reg()) + "." + f.SubRegName(o.SubReg())
	case o.IsReg():
		return f.RegName(o.Reg())
	case operandNameOf(f, i, n) != "":
		return string(operandNameOf(f, i, n))
	}
	return fmt.Sprint("operand ", n)
}

// operandNameOf returns the name of operand n in the descriptor of i, or "".
func operandNameOf(f *mir.Function, i mir.InstrID, n int) target.OperandName {
	if operands := f.Desc(i).Operands; n < len(operands) && !f.Operand(i, n).Is(mir.Implicit) {
		return operands[n].Name
	}
	return ""
}

// allocateCells returns the IDs of count new cells.
func (c *compiler) allocateCells(count int) []int32 {
	c.cellCount += int32(count)
	for len(c.cellIDs) < int(c.cellCount) {
		c.cellIDs = append(c.cellIDs, int32(len(c.cellIDs)))
	}
	return c.cellIDs[int(c.cellCount)-count : c.cellCount : c.cellCount]
}

// compileOperand compiles operand n of the current instruction. A symbol becomes a constant that is derived from its name.
func (c *compiler) compileOperand(n int) operand {
	f, info := c.f, c.f.Desc(c.current)
	o, compiled := f.Operand(c.current, n), operand{index: int16(n)}
	switch r := o.Reg(); {
	case o.IsImm():
		compiled.constant = uint64(o.Imm())
		if n < len(info.Operands) && info.Operands[n].Class != target.NoRegClass {
			compiled.constantDwords = (c.st.RegClassInfo(info.Operands[n].Class).Bits + 31) / 32
		}
		if compiled.constantDwords == 1 {
			compiled.constant = uint64(uint32(o.Imm()))
		}
	case f.IsFrameIndex(o) && strings.HasPrefix(f.Text(o.Text()), "%stack."):
		compiled.cells = []int32{c.stackObjectCell(f.Text(o.Text()))}
	case o.Kind == mir.KindText:
		compiled.constant = equiv.HashString(f.Text(o.Text())) >> 36 << 4
	case r == target.NoReg:
	default:
		compiled = c.compileRegister(r, o.IsUse() && f.BlockOf(c.current) == f.Layout()[0] && f.Opcode(c.current) == target.COPY)
		compiled.index = int16(n)
		if o.SubReg() != target.NoSubReg {
			compiled = c.extractSubReg(compiled, o.SubReg())
		}
	}
	if o.IsUse() && o.Is(mir.Undef) {
		return compiled.asUndefined()
	}
	return compiled
}

// stackObjectCell returns the cell with the address of the named stack object, which it allocates on first use.
func (c *compiler) stackObjectCell(name string) (cell int32) {
	digits, _, _ := strings.Cut(strings.TrimPrefix(name, "%stack."), ".")
	number, _ := strconv.Atoi(digits) // the MIR parser has validated it
	object := c.stackObjects[number]
	if object == nil {
		object = &stackObject{cell: c.allocateCells(1)[0], address: stackObjectAddress(number), firstUser: c.current}
		c.stackObjects[number] = object
	}
	return object.cell
}

// compileRegister returns the operand for r, and allocates its cells on first use. isArgument is true if a COPY in the
// entry block reads r.
func (c *compiler) compileRegister(r target.Reg, isArgument bool) (o operand) {
	if r.IsPhysical() {
		return c.compilePhysReg(r, isArgument)
	}
	class := c.st.RegClassInfo(c.f.RegClass(r))
	if c.virtRegCells[r.Index()] == nil {
		c.virtRegCells[r.Index()] = c.allocateCells((max(class.Bits, 1) + 31) / 32)
	}
	o.cells, o.is16Bit = c.virtRegCells[r.Index()], class.Bits == 16
	if class.Name == "vreg_1" {
		o.storage = storedInVReg1
	} else if c.st.RegFiles(c.f, r).HasVectorRegisters() {
		o.storage = storedInVGPR
	}
	return o
}

// extractSubReg returns the subregister of superReg at index.
func (c *compiler) extractSubReg(superReg operand, index target.SubReg) operand {
	subReg := c.st.SubRegInfo(index)
	part := superReg.slice(subReg.Offset/32, (subReg.Bits+31)/32)
	part.is16Bit, part.shift = subReg.Bits == 16, uint8(subReg.Offset%32)
	return part
}

const stackPointer = "sgpr32"

// placeholderRegs maps the registers that finalize-isel replaces to those of the calling convention.
var placeholderRegs = map[string]string{"sp_reg": stackPointer, "fp_reg": "sgpr33",
	"private_rsrc_reg_lo": "sgpr0", "private_rsrc_reg_hi": "sgpr1", "private_rsrc_reg_2": "sgpr2", "private_rsrc_reg_3": "sgpr3"}

// initialValueKey returns the key of the initial value of the named 32-bit physical register. The key must be equal before
// and after finalize-isel.
func (c *compiler) initialValueKey(name string) uint64 {
	// If an SGPR above the stack registers is read but not live-in, it is part of the scratch descriptor that
	// finalize-isel reserved.
	const firstUnusedSGPR = 36
	if number, err := strconv.Atoi(strings.TrimPrefix(name, "sgpr")); err == nil && number >= firstUnusedSGPR {
		r := c.st.PhysRegByName(name)
		if !slices.ContainsFunc(c.f.Block(c.f.Layout()[0]).LiveIns, func(in mir.LiveIn) bool { return c.st.RegsOverlap(in.Reg, r) }) {
			name = fmt.Sprint("sgpr", number%4)
		}
	}
	return equiv.HashString("$" + cmp.Or(placeholderRegs[name], name))
}

// compilePhysReg is compileRegister for a physical register. Registers that overlap share cells.
func (c *compiler) compilePhysReg(r target.Reg, isArgument bool) (o operand) {
	name, isHigh := strings.CutSuffix(c.st.PhysReg(r).Name, "_hi16")
	name, o.is16Bit = strings.CutSuffix(name, "_lo16")
	if isHigh {
		o.is16Bit, o.shift = true, 16
	}
	parts := []string{name}
	switch isNumbered := strings.Trim(name[len(name)-1:], "0123456789") == ""; {
	case strings.HasPrefix(name, "sgpr_null"):
		return o
	case name == "scc":
		o.storage = storedInSCC
	case isNumbered:
		parts = strings.Split(name, "_")
		o.isPhysicalSGPR = name[0] != 'v' && name[0] != 'a'
		if !o.isPhysicalSGPR {
			o.storage = storedInVGPR
		}
	case c.st.RegClassInfo(c.f.RegClass(r)).Bits > 32:
		parts = []string{name + "_lo", name + "_hi", name + "_2", name + "_3"}[:min(c.st.RegClassInfo(c.f.RegClass(r)).Bits/32, 4)]
	}
	for _, part := range parts {
		if execIndex := slices.Index([]string{"exec_lo", "exec_hi"}, part); execIndex >= 0 {
			o.cells = append(o.cells, execCells[execIndex])
			continue
		}
		if _, found := c.argumentIndexes[part]; !found {
			c.argumentIndexes[part], c.arguments = len(c.arguments), append(c.arguments,
				argument{"$" + part, c.initialValueKey(part), c.allocateCells(1)[0], o.storage == storedInVGPR, isArgument})
		}
		o.cells = append(o.cells, c.arguments[c.argumentIndexes[part]].cell)
	}
	o.cells = slices.Clip(o.cells)
	return o
}
