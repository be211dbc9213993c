package verify

// The checks of generic instructions and generic virtual registers.

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

func (v *Verifier) typeOf(o mir.Operand) mir.LLT {
	if !o.Reg().IsVirtual() {
		return mir.LLT{}
	}
	return v.f.RegType(o.Reg())
}

// sizeInBits returns the size of t, or 0 if it is unknown.
func (v *Verifier) sizeInBits(t mir.LLT) int {
	if t.IsPointer && v.rules != nil {
		t = t.WithPointerSize(v.rules)
	}
	return t.SizeInBits()
}

// checkTypes checks that each virtual register of i has a class, type and bank as the function's properties require, and that
// operands with the same type index have the same type.
func (v *Verifier) checkTypes(i mir.InstrID) {
	f, desc := v.f, v.f.Desc(i)
	// LLVM does not check a target's own generic opcodes.
	isGeneric := desc.Is(target.PreISelOpcode) && f.Opcode(i).IsGeneric()
	var typeByIndex [target.GenericTypeCount]mir.StringID
	for n, o := range f.Operands(i) {
		r := o.Reg()
		if r.IsPhysical() && isGeneric && n < len(desc.Operands) {
			v.report("type", "a generic instruction cannot have the physical register %s", f.RegName(r))
		}
		if !r.IsVirtual() {
			continue
		}
		reg := f.RegInfo(r)
		switch {
		case reg.Class != target.NoRegClass:
		case v.isSelected:
			v.report("class", "%s has no register class in a selected function", f.RegName(r))
		case reg.Type == 0:
			v.report("type", "%s has neither a register class nor a type", f.RegName(r))
		case v.regBankSelected && reg.Bank == 0:
			v.report("bank", "%s has no register bank in a regBankSelected function", f.RegName(r))
		}
		if n >= len(desc.Operands) || !isGeneric {
			continue
		}
		switch index, isTyped := desc.Operands[n].Type.GenericTypeIndex(); {
		case !isTyped:
		case reg.Type == 0:
			v.report("type", "%s has no type", f.RegName(r))
		case typeByIndex[index] == 0:
			typeByIndex[index] = reg.Type
		case !f.TypesMatch(typeByIndex[index], reg.Type):
			v.report("type", "%s is %s where %s is expected", f.RegName(r), f.Text(reg.Type), f.Text(typeByIndex[index]))
		}
	}
	if len(v.errors) == 0 && len(f.Operands(i)) > 1 && (isGeneric || f.Opcode(i) == target.COPY) {
		if message := v.verifyPreISelGenericInstruction(i); message != "" {
			v.report("type", "%s %s", desc.Name, message)
		}
	}
}

// verifyPreISelGenericInstruction returns the opcode-specific type constraint that i violates, or "". It also checks COPY.
func (v *Verifier) verifyPreISelGenericInstruction(i mir.InstrID) string {
	f := v.f
	operands := f.Operands(i)[:f.NumExplicitOperands(i)]
	result, source := v.typeOf(operands[0]), v.typeOf(operands[min(1, len(operands)-1)])
	resultBits, sourceBits := v.sizeInBits(result), v.sizeInBits(source)
	require := func(condition bool, message string) string {
		if condition {
			return ""
		}
		return message
	}
	allHaveType := func(operands []mir.Operand, t mir.LLT) bool {
		return !slices.ContainsFunc(operands, func(o mir.Operand) bool { return o.IsReg() && !v.typeOf(o).Matches(t) })
	}
	// Without a target, the size of a pointer is unknown.
	sizesMatch := func(a, b int) bool { return a == b || a == 0 || b == 0 }
	isNonPointerCast := !result.IsPointer && !source.IsPointer && result.NumElements == source.NumElements
	switch f.Opcode(i) {
	case target.COPY:
		if result != (mir.LLT{}) && source != (mir.LLT{}) {
			return require(result.Matches(source), "must have matching types")
		}
		return require(result == source || sizesMatch(v.copyOperandSize(operands[0]), v.copyOperandSize(operands[1])), "must have matching sizes")
	case target.G_PHI:
		return require(allHaveType(operands, result), "needs incoming values of its result's type")
	case target.G_SEXT, target.G_ZEXT, target.G_ANYEXT, target.G_FPEXT:
		return require(isNonPointerCast && resultBits > sourceBits, "must extend a non-pointer type to a larger one")
	case target.G_TRUNC, target.G_FPTRUNC:
		return require(isNonPointerCast && resultBits < sourceBits, "must truncate a non-pointer type to a smaller one")
	case target.G_BITCAST:
		return require(result != source && result.IsPointer == source.IsPointer && sizesMatch(resultBits, sourceBits), "must change the type and keep the size")
	case target.G_LOAD, target.G_SEXTLOAD, target.G_ZEXTLOAD, target.G_STORE:
		return require(source.IsPointer && source.NumElements == 0 && f.Attrs(i).MemOperands != 0, "needs a pointer and a memory operand")
	case target.G_PTR_ADD:
		return require(result.IsPointer && !v.typeOf(operands[2]).IsPointer, "needs a pointer and a non-pointer offset")
	case target.G_INTTOPTR, target.G_PTRTOINT:
		return require(result.IsPointer != source.IsPointer && result.IsPointer == (f.Opcode(i) == target.G_INTTOPTR), "must convert between a pointer and an integer")
	case target.G_CONSTANT, target.G_FCONSTANT:
		return require(result.NumElements == 0 && sizesMatch(resultBits, f.ConstantBitWidth(operands[1])), "needs a constant of its result's size")
	case target.G_ICMP, target.G_FCMP:
		return require(result.NumElements == v.typeOf(operands[2]).NumElements, "needs as many result elements as operand elements")
	case target.G_MERGE_VALUES, target.G_BUILD_VECTOR, target.G_CONCAT_VECTORS:
		return require(allHaveType(operands[1:], source) && sizesMatch(resultBits, sourceBits*(len(operands)-1)) &&
			(result.NumElements == 0) == (f.Opcode(i) == target.G_MERGE_VALUES), "needs sources of one type that cover its result")
	case target.G_UNMERGE_VALUES:
		parts := operands[:len(operands)-1]
		return require(allHaveType(parts, result) && sizesMatch(resultBits*len(parts), v.sizeInBits(v.typeOf(operands[len(parts)]))), "needs results of one type that cover its source")
	}
	return ""
}

// copyOperandSize returns the size in bits of an operand of a COPY, or 0 if LLVM's answer depends on more than the register.
func (v *Verifier) copyOperandSize(o mir.Operand) int {
	if t := v.typeOf(o); t != (mir.LLT{}) && o.SubReg() == target.NoSubReg {
		// A target may hold an s1 in a register of any size, such as a mask with one bit per thread.
		if t.ScalarBits == 1 {
			return 0
		}
		return v.sizeInBits(t)
	}
	if o.SubReg() != target.NoSubReg || !v.f.Target.HasTables() {
		return 0
	}
	return v.f.Target.RegClassInfo(v.f.RegClass(o.Reg())).Bits
}
