package logs

import "bytes"

// An irChecker validates lines against the layout of AssemblyWriter::printFunction.
type irChecker struct{ inBody, blockEnded bool }

func (c *irChecker) checkLine(line []byte) ([]byte, string) {
	indent := countLeading(line, isBlank)
	body := line[indent:]
	switch {
	case bytes.IndexByte(line, '\r') >= 0:
		return line, causeForeignLine
	case !c.inBody && hasPrefix(line, "; "):
		return line, ""
	case !c.inBody:
		c.inBody = hasPrefix(line, "define ") && endsWith(line, '{')
		if c.inBody {
			return line, ""
		}
		return line, causeForeignLine
	case len(body) == 0 && !c.blockEnded:
		c.blockEnded = true
		return line, ""
	case indent == 0 && isIRLabel(line), hasAnyPrefix(body, ";", "uselistorder") && !bytes.Contains(body, []byte(attributesComment)):
		c.blockEnded = false
		return expandTabs(line), ""
	case len(body) > 0 && indent == 0 && string(line) != "}":
		return line, causeForeignLine
	case c.blockEnded:
		return line, causeSplicedLine
	case indent == 0:
		return line, ""
	case string(line[:indent]) == "  ":
		if word := countLeading(body, isLower); body[0] == '%' && bytes.Contains(body, []byte(" = ")) || body[0] == ']' ||
			word > 0 && (word == len(body) || body[word] == ' ' || body[word] == ',') {
			return line, ""
		}
	case indent < 4 && line[0] != '\t':
	case hasAnyPrefix(body, "#dbg_", "to label ", "cleanup", "catch ", "filter ") || bytes.Contains(body, []byte(", label ")):
		return append(expandTabs(line[:indent:indent]), body...), ""
	}
	return line, causeForeignLine
}

// expandTabs replaces each tab by the eight spaces that it stands for. LLVM prints no tabs in IR.
func expandTabs(text []byte) []byte {
	if bytes.IndexByte(text, '\t') < 0 {
		return text
	}
	return bytes.ReplaceAll(text, []byte("\t"), []byte("        "))
}

func isIRLabel(line []byte) bool {
	name := countLeading(line, isNameByte)
	if hasPrefix(line, `"`) {
		name = bytes.IndexByte(line[1:], '"') + 2
	}
	comment, found := bytes.CutPrefix(line[name:], []byte(":"))
	return name > 0 && found && (len(comment) == 0 || hasPrefix(bytes.TrimLeft(comment, " \t"), "; "))
}
