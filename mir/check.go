package mir

import (
	"fmt"
	"iter"
	"slices"

	"mirstep/mir/source"
	"mirstep/mir/target"
)

// CheckInstrs returns the first error that prevents passes from running on f: a name that the target lacks, or operands that do
// not match their instruction's descriptor.
func (f *Function) CheckInstrs() error { return f.checkInstrs(f.AllInstrs()) }

// CheckParsedInstrs is CheckInstrs for a function that has not been edited. It checks only one instruction of each shape.
func (f *Function) CheckParsedInstrs() error { return f.checkInstrs(slices.Values(f.firstOfShape)) }

func (f *Function) checkInstrs(instrs iter.Seq[InstrID]) error {
	if f.unknownNameErr != nil {
		return f.unknownNameErr
	}
	if f.ir != nil {
		return nil // the IR parser has checked the operands
	}
	for i := range instrs {
		if mismatch := DescribeOperandMismatch(f, i); mismatch != "" {
			return f.ErrorAt(i, "%s %s", f.Desc(i).Name, mismatch)
		}
	}
	return nil
}

// UnknownNameError returns an error for the first name that the function's target lacks, or nil.
func (f *Function) UnknownNameError() *source.Error { return f.unknownNameErr }

// HasOnlyKnownNames reports whether the target describes the opcode, registers, classes and subregister indices of i.
func HasOnlyKnownNames(f *Function, i InstrID) bool {
	if f.Opcode(i)&target.UnknownBit != 0 || f.ir != nil {
		return false
	}
	return f.unknownNameErr == nil || !slices.ContainsFunc(f.Operands(i), func(o Operand) bool {
		return o.Reg()&target.UnknownBit != 0 || o.SubReg()&target.UnknownBit != 0 || f.RegClass(o.Reg())&target.UnknownBit != 0
	})
}

// DescribeOperandMismatch returns how the operands of i violate its descriptor, or "" if they do not.
func DescribeOperandMismatch(f *Function, i InstrID) string {
	desc, operands, explicit := f.Desc(i), f.Operands(i), f.NumExplicitOperands(i)
	// The operand of a CFI directive contains commas, so it is parsed as several.
	if f.Opcode(i) == target.CFI_INSTRUCTION {
		return ""
	}
	// A register mask or metadata may follow the explicit operands of any opcode.
	for explicit > len(desc.Operands) && operands[explicit-1].Kind == KindText && !desc.Is(target.Variadic) {
		explicit--
	}
	if explicit < len(desc.Operands) || explicit > len(desc.Operands) && !desc.Is(target.Variadic) {
		return fmt.Sprintf("takes %d operands, results included, but has %d", len(desc.Operands), explicit)
	}
	for n := range desc.Operands {
		switch o, expected := operands[n], desc.Operands[n].Type; {
		case n < desc.NumDefs && !o.IsDef():
			return fmt.Sprintf("requires a register definition as operand %d", n)
		case !o.IsReg() && (expected == target.RegisterOperand && o.Kind != KindText || expected.IsGeneric()):
			return fmt.Sprintf("requires a register as operand %d", n)
		case expected == target.ImmediateOperand && o.IsReg():
			return fmt.Sprintf("requires an immediate as operand %d", n)
		}
	}
	if !desc.Is(target.Variadic|target.Call) && !startsWithImplicitOperands(desc, operands[explicit:]) {
		if missing := DescribeMissingImplicitOperand(f, i); missing != "" {
			return missing
		}
	}
	if !desc.Is(target.Variadic) && desc.NumDefs < explicit && operands[desc.NumDefs].IsDef() {
		return "has too many explicit definitions"
	}
	switch f.Opcode(i) {
	case target.COPY:
		if !operands[1].IsReg() {
			return "requires a register as its source"
		}
	case target.PHI, target.G_PHI:
		if !areRegPairs(operands[1:explicit], KindBlock) {
			return "requires pairs of a register and a block"
		}
	case target.INLINEASM, target.INLINEASM_BR:
		if len(operands) < 2 || operands[0].Kind != KindText || !operands[1].IsImm() {
			return "requires an asm string and an extra-info immediate"
		}
	case target.EXTRACT_SUBREG, target.INSERT_SUBREG, target.SUBREG_TO_REG:
		if last := len(desc.Operands) - 1; operands[last].Kind != KindSubReg && f.Target.HasTables() || !operands[last-1].IsReg() {
			return "requires a register and a subregister index as its last operands"
		}
	case target.REG_SEQUENCE:
		if !areRegPairs(operands[1:explicit], KindSubReg) || explicit == 1 {
			return "requires pairs of a register and a subregister index"
		}
	}
	return ""
}

// DescribeMissingImplicitOperand names the first implicit operand of its descriptor that i lacks, or returns "".
func DescribeMissingImplicitOperand(f *Function, i InstrID) string {
	desc := f.Desc(i)
	for _, r := range desc.ImplicitDefs {
		if f.FindDefOperand(i, r) < 0 {
			return "is missing the operand `implicit-def " + f.RegName(r) + "`"
		}
	}
	for _, r := range desc.ImplicitUses {
		if f.FindUseOperand(i, r) < 0 {
			return "is missing the operand `implicit " + f.RegName(r) + "`"
		}
	}
	return ""
}

// startsWithImplicitOperands reports whether operands begins with the implicit operands of desc, in order.
func startsWithImplicitOperands(desc *target.InstrDesc, operands []Operand) bool {
	if len(operands) < len(desc.ImplicitDefs)+len(desc.ImplicitUses) {
		return false
	}
	for n, r := range desc.ImplicitDefs {
		if operands[n].Reg() != r || !operands[n].IsDef() {
			return false
		}
	}
	for n, r := range desc.ImplicitUses {
		if o := operands[len(desc.ImplicitDefs)+n]; o.Reg() != r || o.IsDef() {
			return false
		}
	}
	return true
}

func areRegPairs(operands []Operand, second OperandKind) bool {
	for n := 0; n < len(operands); n += 2 {
		if !operands[n].IsReg() || n+1 == len(operands) || operands[n+1].Kind != second {
			return false
		}
	}
	return true
}
