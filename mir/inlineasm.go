package mir

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/target"
)

// An InlineAsmFlag is the immediate that describes one group of operands of inline assembly (InlineAsm::Flag).
type InlineAsmFlag uint32

const (
	asmImmediate = 5
	asmMemory    = 6
)

// NumOperands returns the number of operands in the group.
func (g InlineAsmFlag) NumOperands() int { return int(g & 0xffff >> 3) }

func (g InlineAsmFlag) kind() int    { return int(g & 7) }
func (g InlineAsmFlag) data() int    { return int(g >> 16 & 0x3fff) }
func (g InlineAsmFlag) isTied() bool { return g>>31 != 0 }

// RegClass returns the group's register class constraint, or NoRegClass.
func (g InlineAsmFlag) RegClass() target.RegClass {
	if g.isTied() || g.kind() == asmImmediate || g.kind() == asmMemory {
		return target.NoRegClass
	}
	return target.RegClass(g.data())
}

// InlineAsmFlags yields the operand index and value of each flag of the inline assembly instruction i.
func InlineAsmFlags(f *Function, i InstrID) iter.Seq2[int, InlineAsmFlag] {
	return func(yield func(int, InlineAsmFlag) bool) {
		operands := f.Operands(i)
		for n := 2; n < len(operands) && operands[n].IsImm(); {
			group := InlineAsmFlag(operands[n].Imm())
			if !yield(n, group) {
				return
			}
			n += 1 + group.NumOperands()
		}
	}
}

// InlineAsmString returns the unescaped asm string of i.
func InlineAsmString(f *Function, i InstrID) string {
	return UnquoteName(strings.TrimPrefix(f.Text(f.Operand(i, 0).Text()), "&"))
}

// HasInlineAsmProperty reports whether i is inline assembly with property, such as "sideeffect".
func HasInlineAsmProperty(f *Function, i InstrID, property string) bool {
	return f.Opcode(i).IsInlineAsm() && slices.Contains(strings.Fields(formatInlineAsmProperties(f.Operand(i, 1).Imm())), property)
}

// formatInlineAsmComment returns the comment that llc prints after operand n of i (TargetInstrInfo::createMIROperandComment).
func formatInlineAsmComment(f *Function, i InstrID, n int) string {
	if n == 1 {
		return formatInlineAsmProperties(f.Operand(i, n).Imm())
	}
	for at, group := range InlineAsmFlags(f, i) {
		if at != n {
			continue
		}
		text := asmKindNames[group.kind()]
		if class := group.RegClass(); class != target.NoRegClass && int(class) < f.Target.RegClassLimit() {
			text += ":" + f.Target.RegClassInfo(class).AsmName
		}
		if group.kind() == asmMemory && group.data() < len(asmConstraintNames) {
			text += ":" + asmConstraintNames[group.data()]
		}
		if group.isTied() {
			text += " tiedto:$" + strconv.Itoa(group.data())
		} else if group.kind() < 4 && group>>30&1 != 0 {
			text += " foldable"
		}
		return text
	}
	return ""
}

var (
	asmKindNames       = []string{"", "reguse", "regdef", "regdef-ec", "clobber", "imm", "mem", "mem"}
	asmConstraintNames = strings.Fields("? es i k m o v A Q R S T Um Un Uq Us Ut Uv Uy X Z ZB ZC Zy p ZQ ZR ZS ZT")
	asmPropertyNames   = []struct {
		bit  int64
		name string
	}{{1, "sideeffect"}, {8, "mayload"}, {16, "maystore"}, {32, "isconvergent"}, {2, "alignstack"}, {64, "unwind"}, {intelDialect, "inteldialect"}}
)

const intelDialect = 4

func formatInlineAsmProperties(bits int64) string { return *asmPropertyTexts.At(int(bits & 127)) }

var asmPropertyTexts = target.NewLazyTable(128, func(id int) string {
	bits := int64(id)
	words := make([]string, 0, 8)
	for _, property := range asmPropertyNames {
		if bits&property.bit != 0 {
			words = append(words, property.name)
		}
	}
	if bits&intelDialect == 0 {
		words = append(words, "attdialect")
	}
	return strings.Join(words, " ")
})

// InlineAsmPropertyBit returns the bit of an instruction's ExtraInfo operand for a word such as "sideeffect", or 0.
func InlineAsmPropertyBit(name string) int64 {
	for _, property := range asmPropertyNames {
		if property.name == name {
			return property.bit
		}
	}
	return 0
}

// An InlineAsmOperandGroup is the decoded form of an InlineAsmFlag, in the words that a dump prints.
type InlineAsmOperandGroup struct {
	Kind        string // such as "regdef" or "mem"
	Constraint  string // a register class, a memory constraint, or ""
	NumOperands int
	IsTied      bool
	TiedTo      int // the index of the group of the definition, if IsTied
	IsFoldable  bool
}

// Encode returns the flag of the group. t resolves the register class.
func (g InlineAsmOperandGroup) Encode(t *target.Target) InlineAsmFlag {
	flag := InlineAsmFlag(max(slices.Index(asmKindNames, g.Kind), 0) | g.NumOperands<<3)
	switch {
	case g.IsTied:
		flag |= 1<<31 | InlineAsmFlag(g.TiedTo)<<16
	case flag.kind() == asmMemory:
		flag |= InlineAsmFlag(max(slices.Index(asmConstraintNames, g.Constraint), 0)) << 16
	default:
		class, _ := t.FindRegClass(strings.ToLower(g.Constraint))
		flag |= InlineAsmFlag(class) << 16
	}
	if g.IsFoldable {
		flag |= 1 << 30
	}
	return flag
}
