package target

// A Reg is a physical or a virtual register (Register).
type Reg uint32

// NoReg is $noreg.
const NoReg Reg = 0

const (
	// VirtualBit marks a virtual register. The other bits are its index.
	VirtualBit = 1 << 31
	// UnknownBit marks an opcode, register, class or subregister index that the target does not describe. The other bits are the
	// mir.StringID of its name.
	UnknownBit = 1 << 30
)

// VirtualReg returns the virtual register with the given index (Register::index2VirtReg).
func VirtualReg(index int) Reg { return Reg(index) | VirtualBit }

// IsVirtual reports whether r is a virtual register.
func (r Reg) IsVirtual() bool { return r&VirtualBit != 0 }

// IsPhysical reports whether r is a physical register.
func (r Reg) IsPhysical() bool { return r != NoReg && !r.IsVirtual() }

// Index returns the index of a virtual register, for use in side tables (Register::virtRegIndex).
func (r Reg) Index() int { return int(r &^ VirtualBit) }

// IsKnownPhysical reports whether r is a physical register that the target describes.
func (r Reg) IsKnownPhysical() bool { return r != NoReg && r < UnknownBit }
