package isa

import "strings"

// The address spaces that passes refer to (AMDGPUAS in LLVM).
const (
	FlatAddrSpace           = 0
	globalAddrSpace         = 1
	ConstantAddrSpace       = 4
	PrivateAddrSpace        = 5
	Constant32BitAddrSpace  = 6
	BufferResourceAddrSpace = 8
	maxAddrSpace            = 9
)

// IsExtendedGlobalAddrSpace reports whether space lies in global memory. Like the LLVM function of that name, it treats unknown
// address spaces as global.
func IsExtendedGlobalAddrSpace(space int) bool {
	return space == globalAddrSpace || space == ConstantAddrSpace || space == Constant32BitAddrSpace || space > maxAddrSpace
}

// PseudoSourceAddressSpace returns the address space of a pseudo source value: private for the stack, and constant for compiler-generated
// tables.
func (*Subtarget) PseudoSourceAddressSpace(pointer string) (space int, isArea bool) {
	switch area, _, _ := strings.Cut(strings.Replace(pointer, ".", " ", 1), " "); area {
	case "stack", "%stack", "%fixed-stack":
		return PrivateAddrSpace, true
	case "constant-pool", "got", "jump-table", "call-entry":
		return ConstantAddrSpace, true
	}
	return 0, false
}

// PointerSizeInBits returns the pointer size of addressSpace in AMDGPU's data layout.
func (st *Subtarget) PointerSizeInBits(addressSpace int) int {
	if widths := [...]int{64, 64, 32, 32, 64, 32, 32, 160, 128, 192}; uint(addressSpace) < uint(len(widths)) {
		return widths[addressSpace]
	}
	return 64
}
