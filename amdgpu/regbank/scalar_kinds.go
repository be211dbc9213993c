package regbank

// The passes follow LLVM 22, whose scalars have no kind. In a function with LLVM 23's types, such as i32 and f32, a new register
// that copies the type of another keeps its kind. Any other is an integer, or has no kind where an integer would be invalid.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// internNewType returns the ID of t as the type of a new register.
func (b *builder) internNewType(t mir.LLT) mir.StringID {
	if t.Kind == mir.AnyScalar && b.HasScalarKinds() {
		t = t.WithKind(mir.IntegerScalar)
	}
	return b.Intern(t.String())
}

// dropConflictingKinds changes each new integer register in operands to a scalar without a kind, such as s32, if another operand
// has floating-point values of that width. The verifier accepts such a scalar in place of either.
func (b *builder) dropConflictingKinds(opcode target.Opcode, operands []mir.Operand) {
	if !b.HasScalarKinds() || opcode == target.G_BITCAST {
		return
	}
	for _, o := range operands {
		t := b.typeOf(o.Reg())
		isFloatOfSameWidth := func(other mir.Operand) bool {
			otherType := b.typeOf(other.Reg())
			return otherType.Kind > mir.IntegerScalar && otherType.ScalarBits == t.ScalarBits
		}
		if t.Kind == mir.IntegerScalar && o.Reg().Index() >= b.inputRegLimit && slices.ContainsFunc(operands, isFloatOfSameWidth) {
			info := b.RegInfo(o.Reg())
			info.Type = b.Intern(t.WithKind(mir.AnyScalar).String())
			b.SetRegInfo(o.Reg(), info)
		}
	}
}
