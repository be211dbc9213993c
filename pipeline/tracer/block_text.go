package tracer

import (
	"strconv"
	"strings"
)

// The output of MachineBasicBlock::print.

// splitBlocks splits the texts of consecutive blocks. Only a label starts with "bb.", after any slot index.
func splitBlocks(output string) (blocks []string) {
	start, offset := 0, 0
	for line := range strings.Lines(output) {
		if offset > 0 && strings.HasPrefix(strings.TrimLeft(line, "0123456789B\t"), "bb.") {
			blocks, start = append(blocks, output[start:offset]), offset
		}
		offset += len(line)
	}
	if start < offset {
		blocks = append(blocks, output[start:])
	}
	return blocks
}

// parseBlock returns the label, successors and live-ins of a printed block, and its instructions without the marks of bundles.
func parseBlock(text string) (header string, instrs []string) {
	var lines strings.Builder
	for line := range strings.Lines(text) {
		switch trimmed := strings.TrimLeft(strings.TrimSuffix(line, "\n"), " "); {
		case trimmed == "" || trimmed == "}" || trimmed[0] == ';':
		case line[0] != ' ' || strings.HasPrefix(trimmed, "successors: ") || strings.HasPrefix(trimmed, "liveins: "):
			lines.WriteString(line)
		default:
			instrs = append(instrs, strings.TrimSuffix(trimmed, " {"))
		}
	}
	return lines.String(), instrs
}

// listBlockNumbers returns the number in each reference to a block in text. A block outside the function has the number -1.
func listBlockNumbers(text string) (numbers []int32) {
	for {
		_, rest, found := strings.Cut(text, "%bb.")
		if !found {
			return numbers
		}
		text = strings.TrimLeft(rest, "-0123456789")
		if number, err := strconv.ParseInt(rest[:len(rest)-len(text)], 10, 32); err == nil {
			numbers = append(numbers, int32(number))
		}
	}
}

// FunctionFooterPrefix starts the last line of a printed function.
const FunctionFooterPrefix = "\n# End machine code for function "
