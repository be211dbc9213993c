package dump

// This file converts the syntax of one line of a dump where it differs from MIR's.

import (
	"regexp"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/target"
)

// convertInstr converts the text of one instruction. tgt resolves the register classes of inline assembly.
func convertInstr(line string, tgt *target.Target) string {
	if strings.Contains(line, "INLINEASM") {
		line = convertInlineAsm(line, tgt)
	}
	if strings.Contains(line, "%stack.") {
		line = quoteStackObjectNames(line)
	}
	return line
}

// quoteStackObjectNames quotes each name, as in %stack.0.NAME, that is not an identifier. A dump prints the name of the alloca
// without quotes or escapes.
func quoteStackObjectNames(line string) string {
	var out []byte
	copied := 0
	for pos := 0; pos < len(line) && line[pos] != ';'; pos++ {
		if line[pos] == '"' {
			pos += strings.IndexByte(line[pos+1:], '"') + 1
		}
		if line[pos] != '%' || !strings.HasPrefix(line[pos:], "%stack.") {
			continue
		}
		pos += len("%stack.") + countDigits(line[pos+len("%stack."):])
		if !strings.HasPrefix(line[pos:], ".") {
			pos--
			continue
		}
		name := cutStackObjectName(line[pos+1:])
		if !isIdentifier(name) {
			out, copied = append(append(out, line[copied:pos+1]...), quoteName(name)...), pos+1+len(name)
		}
		pos += len(name)
	}
	if out == nil {
		return line
	}
	return string(out) + line[copied:]
}

// cutStackObjectName returns the name at the start of text. It ends where the next operand, an offset or a comment starts,
// or at the parenthesis that closes a memory operand.
func cutStackObjectName(text string) string {
	depth := 0
	for n := range len(text) {
		switch rest := text[n:]; {
		case rest[0] == '(':
			depth++
		case rest[0] == ')' && depth > 0:
			depth--
		case depth > 0 || !strings.Contains("), ;", rest[:1]):
		case rest[0] == ')' || rest[0] == ';' || rest == " {", strings.HasPrefix(rest, ", "), strings.HasPrefix(rest, " :: "), strings.HasPrefix(rest, " + "), strings.HasPrefix(rest, " - "):
			return text[:n]
		}
	}
	return text
}

func isIdentifier(name string) bool {
	return !strings.ContainsFunc(name, func(c rune) bool {
		return !('a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || strings.ContainsRune("_.$-", c))
	})
}

var nameEscaper = strings.NewReplacer(`\`, `\5C`, `"`, `\22`)

func quoteName(name string) string { return `"` + nameEscaper.Replace(name) + `"` }

// labelPattern splits a label into "bb.N.", the name of the IR block, and the attributes with the colon.
var labelPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(bb\.\d+\.)(.*?)((?: \((?:[a-z-]+-(?:taken|pad|target|entry)|align \d|bbsections |bb_id |call-frame-size ).*\))?:)$`)
})

// convertLabel quotes the name of the IR block in label, unless that is an identifier or already quoted.
func convertLabel(label string) string {
	if isIdentifier(strings.TrimSuffix(label, ":")) {
		return label
	}
	match := labelPattern().FindStringSubmatch(label)
	if match == nil || isIdentifier(match[2]) || strings.HasPrefix(match[2], `"`) && strings.Count(match[2], `"`) == 2 && strings.HasSuffix(match[2], `"`) {
		return label
	}
	return match[1] + quoteName(match[2]) + match[3]
}

// AddDebugLoc adds the source location in the comment of the instruction line, if it has one, to locations.
// The key is the operand of its debug-location, as mir.Module.WithDebugLocs expects.
func AddDebugLoc(locations map[string]mir.SourceLocation, line string) {
	position, found := mir.ParseSourceLocation(findSourceLocation(line))
	if !found {
		return
	}
	code, _, _ := strings.CutLast(line, "; ")
	_, reference, _ := strings.CutLast(code, "debug-location ")
	reference, _, _ = strings.Cut(reference, " :: ")
	locations[reference] = position
}

// AddDebugLocs calls AddDebugLoc for each line of l.
func (l *Listing) AddDebugLocs(locations map[string]mir.SourceLocation) {
	for id := range LineID(len(l.Lines)) {
		AddDebugLoc(locations, l.Text(id))
	}
}
