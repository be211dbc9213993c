package dump

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A NamedListing is a dump of machine code with the name of its function.
type NamedListing struct {
	Function string
	*Listing
}

// ConvertDumpToMIR converts dumps to a MIR file with the same instructions in the same order. tgt resolves the register
// classes of inline assembly.
func ConvertDumpToMIR(sourceName string, module mir.Module, tgt *target.Target, dumps ...NamedListing) (*mir.File, error) {
	var text strings.Builder
	locations := map[string]mir.SourceLocation{}
	for _, d := range dumps {
		d.writeMIR(&text, tgt)
		d.AddDebugLocs(locations)
	}
	file, err := mir.ParseFile(&source.Buffer{Name: sourceName, Text: text.String()})
	if err == nil {
		file.Module = module.WithDebugLocs(locations)
	}
	return file, err
}

func (l NamedListing) writeMIR(text *strings.Builder, tgt *target.Target) {
	fmt.Fprintf(text, "name: '%s'\n", strings.ReplaceAll(l.Function, "'", "''"))
	names := mir.ListDumpProperties(l.Header())
	for _, property := range slices.Sorted(maps.Keys(mir.DumpPropertyNames)) {
		if slices.Contains(names, mir.DumpPropertyNames[property]) {
			fmt.Fprintf(text, "%s: true\n", property)
		}
	}
	text.WriteString("body: |\n")
	for _, block := range l.Blocks {
		text.WriteString("  " + convertLabel(l.Text(block.Label)) + "\n")
		if block.Label+1 == block.End || l.Lines[block.Label+1].Kind != mir.SuccessorsLine {
			text.WriteString("    successors:\n")
		}
		for id := block.Label + 1; id < block.End; id++ {
			line := convertInstr(l.Text(id), tgt)
			// The opening brace of a bundle follows the comment.
			if code, _, commented := strings.CutLast(line, "; "); commented && strings.HasSuffix(line, " {") {
				line = code + " {"
			}
			text.WriteString("    " + line + "\n")
		}
	}
	text.WriteString("...\n")
}

var asmFlagPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\d+:\[([a-z-]+)(?::([\w?]+))?(?: tiedto:\$(\d+))?( foldable)?\]`)
})

// convertInlineAsm encodes the symbolic flag operands of inline assembly, such as "$0:[regdef:GR32]", as immediates.
// Each gets the comment that llc's MIR printer writes, which keeps the names that tgt lacks. Any other line is returned as it is.
func convertInlineAsm(line string, tgt *target.Target) string {
	opcode, quoted, _ := strings.Cut(line, " &")
	end := len(line) - len(quoted) + strings.Index(quoted, " [")
	if strings.HasPrefix(quoted, `"`) {
		end = len(line) - len(quoted) + strings.IndexByte(quoted[1:], '"') + 2
	}
	head, rest := line[:end], line[end:]
	if !strings.HasSuffix(strings.TrimSuffix(opcode, "_BR"), "INLINEASM") || !strings.HasPrefix(rest, " [") {
		return line
	}
	properties, words := int64(0), []string(nil)
	for strings.HasPrefix(rest, " [") && strings.Contains(rest, "]") {
		var word string
		word, rest, _ = strings.Cut(rest[len(" ["):], "]")
		properties, words = properties|mir.InlineAsmPropertyBit(word), append(words, word)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s, %d /* %s */", head, properties, strings.Join(words, " "))
	groups := asmFlagPattern().FindAllStringSubmatchIndex(rest, -1)
	from := 0
	for n, at := range groups {
		part := func(k int) string { return rest[max(at[2*k], 0):max(at[2*k+1], 0)] }
		operands := rest[at[1]:]
		if n+1 < len(groups) {
			operands = rest[at[1]:groups[n+1][0]]
		}
		tiedTo, _ := strconv.Atoi(part(3))
		group := mir.InlineAsmOperandGroup{Kind: part(1), Constraint: part(2), NumOperands: countAsmOperands(operands),
			IsTied: part(3) != "", TiedTo: tiedTo, IsFoldable: part(4) != ""}
		fmt.Fprintf(&out, "%s%d /* %s */", rest[from:at[0]], group.Encode(tgt), rest[at[2]:at[1]-len("]")])
		from = at[1]
	}
	return out.String() + rest[from:]
}

// countAsmOperands counts the operands of one group. They end at metadata, a debug location or an implicit use.
func countAsmOperands(text string) (count int) {
	for _, operand := range strings.Split(text, ",")[1:] {
		operand = strings.TrimSpace(operand)
		if operand == "" || operand[0] == '!' || operand[0] == '<' || strings.HasPrefix(operand, "debug-") || strings.HasPrefix(operand, "implicit ") && count > 0 {
			break
		}
		count++
	}
	return count
}

// FromFunction prints the body of f as a dump, so that it can be matched by content. It also returns the instruction
// on each line, or NoInstr.
func FromFunction(f *mir.Function) (*Listing, []mir.InstrID) {
	buf, instrs := []byte(MachineHeaderPrefix+"\n"), []mir.InstrID{mir.NoInstr}
	addLine := func(indent string, line mir.LineRef) {
		buf, instrs = append(f.AppendLine(append(buf, indent...), line), '\n'), append(instrs, line.Instr)
	}
	for _, b := range f.Layout() {
		addLine("", mir.LineRef{Kind: mir.LabelLine, Block: b})
		if len(f.Block(b).Succs) > 0 {
			addLine("  ", mir.LineRef{Kind: mir.SuccessorsLine, Block: b})
		}
		if len(f.Block(b).LiveIns) > 0 {
			addLine("  ", mir.LineRef{Kind: mir.LiveInsLine, Block: b})
		}
		for i := range f.Instrs(b) {
			addLine("  ", mir.LineRef{Kind: mir.InstrLine, Instr: i})
		}
	}
	return Parse(string(buf)), instrs
}
