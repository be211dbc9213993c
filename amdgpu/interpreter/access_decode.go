package interpreter

// This file decodes a memory instruction from its name and operands.

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

const addressingSuffixes = `(?:_(?:SADDR|SVS|ST|VBUFFER|OFFSET|OFFEN|IDXEN|BOTHEN|ADDR64|exact|SGPR|IMM|ci|ec|gfx9|t16|agpr))*$`

var (
	// loadStorePattern captures the direction, the 2 and ST64 of a DS instruction with two addresses, the type, D16 and
	// HI.
	loadStorePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:DS|GLOBAL|FLAT|SCRATCH|BUFFER|S|S_BUFFER)_(LOAD|READ|STORE|WRITE)(2?)(ST64)?_([US]?BYTE|[US]?SHORT|DWORD(?:X\d+)?|[BUI]\d+)(_D16)?(_HI)?` + addressingSuffixes)
	})
	// atomicPattern captures the operation in two groups, because a DS instruction has RTN before its type.
	atomicPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:GLOBAL|FLAT|BUFFER)_ATOMIC|DS)_(\w+?)(?:_RTN)?(_[BUIF]\d+)?(?:_SADDR|_VBUFFER|_OFFSET|_OFFEN|_IDXEN|_BOTHEN|_ADDR64|_RTN|_gfx9|_agpr)*$`)
	})
)

// parseAccessSize returns the size in bytes of a type in an opcode's name, such as USHORT, DWORDX4 or B64.
func parseAccessSize(typeName string) int {
	digits, _ := strconv.Atoi(strings.TrimLeft(typeName, "BUIDWORX")) // 0 if there are no digits
	switch {
	case strings.HasSuffix(typeName, "BYTE"):
		return 1
	case strings.HasSuffix(typeName, "SHORT"):
		return 2
	case strings.HasPrefix(typeName, "DWORD"):
		return 4 * max(digits, 1)
	}
	return digits / 8
}

// compileAccess compiles i if it is an atomic, or a load or store without format conversion. Formatted and image accesses
// are opaque.
func (c *compiler) compileAccess(i mir.InstrID) (in compiledInstr, isAccess bool) {
	info := c.f.Desc(i)
	if !info.Is(target.MayLoad|target.MayStore) || !isa.HasFlag(info, isa.DS|isa.SMRD|isa.FLAT|isa.MUBUF) {
		return in, false
	}
	if match := loadStorePattern().FindStringSubmatch(info.Name); match != nil {
		return c.compileLoadStore(i, match)
	}
	if match := atomicPattern().FindStringSubmatch(info.Name); match != nil && info.Is(target.MayLoad) && info.Is(target.MayStore) {
		return c.compileAtomic(i, match[1]+match[2])
	}
	return in, false
}

// decodeAccess decodes the memory operands and the addressing mode of i.
func (c *compiler) decodeAccess(i mir.InstrID) (a memoryAccess) {
	a.instr = i
	addressSpace := isa.FlatAddrSpace
	for _, m := range c.f.MemOperands(i, c.st) {
		addressSpace = m.AddressSpace
		a.pointer, a.isOrdered = cmp.Or(a.pointer, m.Pointer), a.isOrdered || m.IsOrdered()
		a.isInvariant = m.HasFlag("invariant") || m.HasFlag(`"amdgpu-noclobber"`) || addressSpace == isa.ConstantAddrSpace || addressSpace == isa.Constant32BitAddrSpace
	}
	a.addressingMode = c.decodeAddressing(i, addressSpace)
	return a
}

// compileLoadStore compiles a load or store, given the submatches of loadStorePattern.
func (c *compiler) compileLoadStore(i mir.InstrID, match []string) (in compiledInstr, ok bool) {
	isLoad, isPair, isStrided, typeName := match[1] == "LOAD" || match[1] == "READ", match[2] != "", match[3] != "", match[4]
	a, ops, size := c.decodeAccess(i), c.decodeOperands(i), parseAccessSize(typeName)
	registers := c.namedOperands(isa.VData, isa.Data0, isa.Data1)
	if isLoad {
		registers = ops.results
	}
	dwordCount, offsets := (size+3)/4, []int{0}
	if isPair {
		// offset0 and offset1 precede gds, and are in units of the element size.
		immediates, _ := c.popImmediates(&ops, 3) // compileBlock has checked the operand count
		stride := size << (6 * boolToBit(isStrided))
		offsets = []int{int(uint8(immediates[0])) * stride, int(uint8(immediates[1])) * stride}
		if isLoad {
			registers = []operand{registers[0].slice(0, dwordCount), registers[0].slice(dwordCount, dwordCount)}
		}
	}
	if len(registers) != len(offsets) {
		return in, false
	}
	a.extent = slices.Max(offsets) + size
	for n, register := range registers {
		for dwordIndex := range dwordCount {
			a.transfers = append(a.transfers, transfer{register.slice(dwordIndex, 1), offsets[n] + 4*dwordIndex, min(size, 4),
				16 * int(boolToBit(match[6] != ""))})
		}
	}
	a.isSigned = slices.Contains([]string{"SBYTE", "SSHORT", "I8", "I16"}, typeName)
	a.isD16 = isLoad && match[5] != "" && !registers[0].is16Bit
	if a.isD16 {
		a.old = c.compileOperand(c.f.NumExplicitOperands(i) - 1)
	}
	if isLoad {
		return compiledInstr{id: i, displayed: ops.results, observed: ops.sources, run: a.runLoad}, true
	}
	return compiledInstr{id: i, displayed: registers, observed: c.decodeOperands(i).sources, run: a.runStore}, true
}

// compileAtomic compiles an atomic of at most 64 bits. operation is the part of its name that atomicPattern captures.
func (c *compiler) compileAtomic(i mir.InstrID, operation string) (in compiledInstr, ok bool) {
	info, ops, data := c.f.Desc(i), c.decodeOperands(i), c.namedOperands(isa.VData, isa.Data0, isa.Data1)
	if len(ops.results) > 0 && info.NamedOperandIndex(isa.VData) == 0 {
		data = ops.sources[:1] // the result of a buffer atomic is tied to its data
	}
	if len(data) == 0 || isa.HasFlag(info, isa.DS) && !info.HasNamedOperand(addrOperand) {
		return in, false
	}
	a := &atomicAccess{memoryAccess: c.decodeAccess(i), key: equiv.HashString(operation), data: data[0],
		dwordCount: len(data[0].cells), mayBeWaterfalled: isa.HasFlag(info, isa.MUBUF)}
	switch {
	case strings.Contains(operation, "CMPSWAP"):
		a.dwordCount /= 2
		a.data, a.expected, a.isCompareSwap = data[0].slice(0, a.dwordCount), data[0].slice(a.dwordCount, a.dwordCount), true
	case len(data) == 2 && strings.HasPrefix(operation, "CMPSTORE"):
		a.expected, a.isCompareSwap = data[1], true
	case len(data) == 2 && strings.HasPrefix(operation, "CMPST"):
		a.data, a.expected, a.isCompareSwap = data[1], data[0], true
	case len(data) != 1:
		return in, false
	}
	in = compiledInstr{id: i, displayed: data, observed: ops.sources, run: a.run}
	if len(ops.results) > 0 {
		a.result, in.displayed = ops.results[0].slice(0, a.dwordCount), ops.results
	}
	return in, a.dwordCount <= 2
}
