package logs

import (
	"bytes"
	"slices"
)

// A machineChecker validates lines against the layout of MachineFunction::print and MachineBasicBlock::print.
type machineChecker struct {
	sawHeader, inBlocks, inBundle bool
	// hasSlotIndexes is true if each line of the block starts with an optional slot index and a tab.
	hasSlotIndexes bool
	// blankEndsBlock is true where only a block label can follow an empty line. blockEnded is true after such a line.
	blankEndsBlock, blockEnded bool
}

func (c *machineChecker) checkLine(line []byte) ([]byte, string) {
	slot := countLeading(line, isDigit)
	if slot > 0 && hasPrefix(line[slot:], "B") {
		slot++
	} else {
		slot = 0
	}
	whitespace := line[slot : slot+countLeading(line[slot:], isBlank)]
	body := line[slot+len(whitespace):]
	if len(body) == 0 && slot == 0 {
		if c.blockEnded {
			return line, causeSplicedLine
		}
		c.blockEnded = c.blankEndsBlock
		return line, ""
	}
	indent, isValid := 2, true
	switch isLabel := hasPrefix(body, "bb.") && endsWith(body, ':'); {
	case !c.sawHeader:
		c.sawHeader, c.blankEndsBlock = true, true
		return line, ""
	case isLabel:
		*c, indent = machineChecker{sawHeader: true, inBlocks: true, hasSlotIndexes: slot > 0}, 0
	case !c.inBlocks:
		return line, c.checkHeaderLine(line, body)
	case hasPrefix(body, "; predecessors:"):
		indent, isValid = 0, isOperandList(body[len("; predecessors:"):]) && isDigit(body[len(body)-1])
	case hasPrefix(body, "successors:"):
		isValid = isOperandList(body[len("successors:"):]) && (isDigit(body[len(body)-1]) || endsWith(body, ')'))
	case hasPrefix(body, "liveins:"):
		isValid, c.blankEndsBlock = isOperandList(body[len("liveins:"):]), true
	case hasPrefix(body, "; Irreducible loop"):
	case string(body) == "}" && c.inBundle:
		c.inBundle = false
	case len(whitespace) < indent || !isMachineInstr(body):
		return line, causeForeignLine
	case c.blockEnded:
		return line, causeSplicedLine
	default:
		if c.inBundle {
			indent = 4
		}
		c.blankEndsBlock, c.inBundle = true, c.inBundle || bytes.HasSuffix(body, []byte(" {"))
	}
	const spaces = "    "
	switch {
	case !isValid:
	case slot == 0 && string(whitespace) == spaces[:indent], len(whitespace) > 0 && whitespace[0] == '\t' && string(whitespace[1:]) == spaces[:indent]:
		return line, ""
	case c.hasSlotIndexes && len(whitespace) > 0 && (len(whitespace) > indent || whitespace[0] == '\t'):
		return slices.Concat(line[:slot], []byte("\t"+spaces[:indent]), body), ""
	}
	return line, causeForeignLine
}

// checkHeaderLine validates a line before the first block: frame objects, jump tables, the constant pool and live-ins.
func (c *machineChecker) checkHeaderLine(line, body []byte) (cause string) {
	switch {
	case !hasAnyPrefix(line, "Frame Objects:", "  fi#", "Constant Pool:", "  cp#", "Jump Tables:", "%jump-table.", "Function Live Ins:") &&
		!(bytes.Contains(line, []byte("points")) && hasAnyPrefix(body, "save", "restore")) && !hasPrefix(body, "%bb."):
		return causeForeignLine
	case c.blockEnded:
		return causeSplicedLine
	}
	// An empty line follows the jump tables.
	c.blankEndsBlock = !hasAnyPrefix(body, "%jump-table.", "Jump Tables:", "%bb.")
	return ""
}

// isOperandList reports whether each word of text is a basic block or a register.
func isOperandList(text []byte) bool {
	for word := range bytes.FieldsSeq(text) {
		if word[0] != '%' && word[0] != '$' {
			return false
		}
	}
	return true
}

// isMachineInstr reports whether text starts like the output of MachineInstr::print: with defs and " = ", or with an opcode and
// an optional operand.
func isMachineInstr(text []byte) bool {
	if bytes.IndexByte(text, '\r') >= 0 {
		return false
	}
	// Skip the instruction's flags, which are lower case.
	for len(text) > 0 && isLower(text[0]) {
		word := countLeading(text, func(c byte) bool { return isLower(c) || c == '-' })
		if !hasPrefix(text[word:], " ") {
			break
		}
		text = text[word+1:]
	}
	if hasAnyPrefix(text, "%", "$") {
		return bytes.Contains(text, []byte(" = "))
	}
	opcode := countLeading(text, func(c byte) bool { return isNameByte(c) && c != '.' })
	operands := text[opcode:]
	return opcode > 0 && !isDigit(text[0]) && (len(operands) == 0 || operands[0] == ';' || operands[0] == ',' || operands[0] == ' ' && !hasPrefix(operands, "  "))
}
