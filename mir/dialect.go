package mir

// LLVM 23's syntax. The parser maps it to LLVM 22's model, which the passes and the target tables follow, and the printer maps it
// back.

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/target"
)

// A dialect records the syntax of LLVM 23 that a function uses.
type dialect struct {
	// example describes the first such construct, or is "".
	example string
	// hasScalarKinds is set by a type such as i32 or f32, and hasRenamedOpcodes by a name in renamedOpcodes.
	hasScalarKinds, hasRenamedOpcodes bool
}

// note records an example of the dialect, unless there already is one.
func (d *dialect) note(example string) {
	if d.example == "" {
		d.example = example
	}
}

// NewerSyntax describes a construct in the function that LLVM 23 introduced, such as "the type i32", or returns "".
func (f *Function) NewerSyntax() string {
	if frameInfo, _ := findSection(f.sections, "frameInfo"); f.dialect.example == "" && strings.Contains(frameInfo.text, "framePointerPolicy:") {
		return "the key framePointerPolicy"
	}
	return f.dialect.example
}

// HasScalarKinds reports whether the function's types distinguish integers from floating-point values, as i32 and f32 do.
func (f *Function) HasScalarKinds() bool { return f.dialect.hasScalarKinds }

// renamedOpcodes holds LLVM 23's names of the generic opcodes that it renamed.
var renamedOpcodes = map[target.Opcode]string{target.G_CTLZ_ZERO_UNDEF: "G_CTLZ_ZERO_POISON", target.G_CTTZ_ZERO_UNDEF: "G_CTTZ_ZERO_POISON"}

// resolveOpcode is resolveName for an opcode, by its name in LLVM 22 or 23.
func (p *parser) resolveOpcode(name string) target.Opcode {
	if id := p.cache.opcodes.lookup(name); id != target.UnknownBit {
		return target.Opcode(id)
	}
	for opcode, newName := range renamedOpcodes {
		if name == newName {
			p.f.dialect.hasRenamedOpcodes = true
			p.f.dialect.note("the opcode " + name)
			return opcode
		}
	}
	return target.Opcode(p.resolveName(&p.cache.opcodes, "opcode", name))
}

// keepsFloatLiteral reports whether text is a floating-point constant that must not be reformatted as LLVM 22 prints it.
func (p *parser) keepsFloatLiteral(text string) bool {
	typ, literal, _ := strings.Cut(text, " ")
	return slices.Contains(canonicalizedFloatTypes, typ) && (p.f.dialect.example != "" || strings.Contains(literal, "inf") || strings.Contains(literal, "nan"))
}

// addOmittedImmediate gives `%1 = SUBREG_TO_REG %0, %subreg.sub_32` the first source that it has until LLVM 22. Nothing reads the
// value.
func (p *parser) addOmittedImmediate() {
	if len(p.operands) > 2 && p.operands[0].IsDef() && p.operands[1].IsUse() && !p.operands[2].IsReg() {
		p.operands = slices.Insert(p.operands, 1, Imm(0).With(isOmitted))
		p.f.dialect.note("SUBREG_TO_REG without an immediate")
	}
}

// parseSymbolicAsmOperand parses the extra info of inline assembly, such as `sideeffect attdialect`, or the flag of an operand
// group, such as `regdef:VGPR_32` or `reguse tiedto:$0`, if one is next (MIParser::parseSymbolicInlineAsmOperand).
func (p *parser) parseSymbolicAsmOperand() (o Operand, found bool) {
	start, isExtraInfo := p.pos, len(p.operands) == 1
	if !isLowercase(p.peek()) || !isExtraInfo && !slices.Contains(asmKindNames, p.peekName()) {
		return o, false
	}
	words := strings.Fields(strings.ReplaceAll(p.scanBalanced(','), ":", " : "))
	if isExtraInfo {
		o = Imm(p.encodeAsmExtraInfo(start, words))
	} else {
		o = Imm(int64(p.encodeAsmFlag(start, words)))
	}
	o.aux = uint32(p.f.intern(strings.ReplaceAll(strings.Join(words, " "), " : ", ":")))
	p.f.dialect.note("symbolic operands of INLINEASM")
	return o.With(isSymbolic), true
}

// encodeAsmExtraInfo returns the extra-info immediate for words, which are at offset.
func (p *parser) encodeAsmExtraInfo(offset int, words []string) (bits int64) {
	for _, word := range words {
		bit := InlineAsmPropertyBit(word)
		if bit == 0 && word != "attdialect" {
			p.source.Failf(offset, "unknown property '%s' of inline assembly", word)
		}
		bits |= bit
	}
	return bits
}

// encodeAsmFlag returns the flag for words, which are at offset. As in LLVM's parser, the group has one operand.
func (p *parser) encodeAsmFlag(offset int, words []string) InlineAsmFlag {
	group, rest := InlineAsmOperandGroup{Kind: words[0], NumOperands: 1}, words[1:]
	if len(rest) >= 2 && rest[0] == ":" {
		group.Constraint, rest = rest[1], rest[2:]
	}
	if len(rest) == 3 && rest[0] == "tiedto" && rest[1] == ":" {
		index, err := strconv.ParseUint(strings.TrimPrefix(rest[2], "$"), 10, 14)
		group.IsTied, group.TiedTo = err == nil, int(index)
	}
	if len(rest) > 0 && !group.IsTied {
		p.source.Failf(offset, "expected `%s`, optionally followed by `:CONSTRAINT` or `tiedto:$N`", group.Kind)
	}
	return group.Encode(p.f.Target)
}
