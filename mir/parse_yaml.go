package mir

import (
	"errors"
	"iter"
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// parseScalar returns a YAML scalar without its quotes, padding and comments.
func parseScalar(text string) string {
	for text = strings.TrimSpace(text); strings.HasPrefix(text, "#"); {
		text = strings.TrimSpace(text[source.LineEnd(text, 0):])
	}
	switch quoted := text[:findQuoteEnd(text, 0)]; {
	case strings.HasPrefix(quoted, "'"):
		return strings.ReplaceAll(quoted[1:len(quoted)-1], "''", "'")
	case strings.HasPrefix(text, `"`):
		if unquoted, err := strconv.Unquote(quoted); err == nil {
			return unquoted
		}
		return text
	}
	for n := 1; n < len(text); n++ {
		if text[n] == '#' && text[n-1] <= ' ' {
			return strings.TrimSpace(text[:n])
		}
	}
	return text
}

// findQuoteEnd returns the end of the quoted scalar at start, or start if there is none or it is not closed.
func findQuoteEnd(text string, start int) int {
	if start == len(text) || text[start] != '\'' && text[start] != '"' {
		return start
	}
	quote := text[start]
	for pos := start + 1; pos < len(text); pos++ {
		switch {
		case quote == '"' && text[pos] == '\\', quote == '\'' && strings.HasPrefix(text[pos:], "''"):
			pos++
		case text[pos] == quote:
			return pos + 1
		}
	}
	return start
}

// cutKey parses the optionally quoted key at text[start:], and returns the offset after its colon.
func cutKey(text string, start int) (key string, end int, found bool) {
	end = findQuoteEnd(text, start)
	if end > start {
		key = text[start+1 : end-1]
	} else {
		for end < len(text) && isNameByte(text[end]) {
			end++
		}
		key = text[start:end]
	}
	if rest, hasColon := strings.CutPrefix(trimIndent(text[end:]), ":"); hasColon && key != "" {
		return key, len(text) - len(rest), true
	}
	return "", end, false
}

// parseBoolean parses the spellings that LLVM's yaml::parseBool accepts.
func parseBoolean(text string) (value, isBoolean bool) {
	switch parseScalar(text) {
	case "true", "True", "TRUE", "yes", "Yes", "YES", "y", "Y", "on", "On", "ON":
		return true, true
	case "false", "False", "FALSE", "no", "No", "NO", "n", "N", "off", "Off", "OFF":
		return false, true
	}
	return false, false
}

// parseScalars returns the scalar values of a mapping and of those nested in it, in block or flow style, by key.
func parseScalars(text string) map[string]string {
	values, key := map[string]string{}, ""
	for pos := 0; pos < len(text); {
		switch c := text[pos]; {
		case c == '#':
			pos = source.LineEnd(text, pos)
		case c <= ' ':
			pos++
		case strings.IndexByte(",{}[]", c) >= 0:
			key = ""
			pos++
		default:
			if next, end, isKey := cutKey(text, pos); isKey {
				key, pos = next, end
				continue
			}
			end := max(findQuoteEnd(text, pos), pos+1)
			for end < len(text) && !endsYAMLValue[text[end]] {
				end++
			}
			values[key] = parseScalar(text[pos:end])
			key, pos = "", end
		}
	}
	return values
}

// A yamlField is one key and value of a yamlMapping.
type yamlField struct {
	key, value string
	valueSpan  span // the value's range in the source
}

// A yamlMapping is one item of a YAML list of mappings.
type yamlMapping struct {
	fields    []yamlField
	wholeSpan span
}

func (it yamlMapping) field(key string) yamlField {
	for _, f := range it.fields {
		if f.key == key {
			return f
		}
	}
	return yamlField{valueSpan: it.wholeSpan}
}

// parseNumberField parses the value of f in any base that LLVM's YAML parser accepts. what names it in errors.
func parseNumberField(s *source.Buffer, f yamlField, what string) int32 {
	number, err := strconv.ParseUint(f.value, 0, 64)
	if errors.Is(err, strconv.ErrSyntax) {
		s.Failf(f.valueSpan.start, "expected %s", what)
	} else if number > maxNumber {
		s.Failf(f.valueSpan.start, "%s exceeds the limit of %d", what, maxNumber)
	}
	return int32(number)
}

// parseMappings yields the mappings of list, in flow style (`- { id: 0, class: gpr }`) or block style. Each is valid until the
// next is yielded.
func parseMappings(s *source.Buffer, list span) iter.Seq[yamlMapping] {
	return func(yield func(yamlMapping) bool) {
		text := s.Text[:list.end]
		var it yamlMapping
		flush := func() bool {
			more := len(it.fields) == 0 || yield(it)
			it.fields = it.fields[:0]
			return more
		}
		for pos := list.start; pos < len(text); {
			switch c := text[pos]; {
			case c == '#':
				pos = source.LineEnd(text, pos)
			case c == '-' || c == '{':
				if !flush() {
					return
				}
				it.wholeSpan.start = pos
				pos++
			case c == '}':
				pos++
				it.wholeSpan.end = pos
			case c <= ' ' || c == ',' || c == '[' || c == ']':
				pos++
			default:
				f := parseField(s, text, pos)
				it.fields, it.wholeSpan.end, pos = append(it.fields, f), f.valueSpan.end, f.valueSpan.end
			}
		}
		flush()
	}
}

func parseField(s *source.Buffer, text string, start int) yamlField {
	key, pos, found := cutKey(text, start)
	if !found {
		s.Failf(pos, "expected `key: value` in this list")
	}
	f := yamlField{key: key}
	pos = len(text) - len(trimIndent(text[pos:]))
	end, plain, depth := pos, true, 0
	for ; end < len(text); end++ {
		c := text[end]
		if !endsYAMLValue[c] {
			continue
		}
		if c == '\'' || c == '"' {
			closing := strings.IndexByte(text[end+1:], c)
			if closing < 0 {
				s.Failf(end, "unterminated quoted string")
			}
			end, plain = end+closing+1, false
		} else if c == '[' {
			depth++
		} else if depth == 0 {
			break
		} else if c == ']' {
			depth--
		}
	}
	if depth > 0 {
		s.Failf(pos, "unterminated '[' in this value")
	}
	for end > pos && (text[end-1] == ' ' || text[end-1] == '\t') {
		end--
	}
	f.valueSpan, f.value = span{pos, end}, text[pos:end]
	if f.value == "''" {
		f.value = ""
	} else if !plain && f.value[0] != '[' {
		f.value = parseScalar(f.value)
	}
	return f
}

var endsYAMLValue = [256]bool{',': true, '}': true, '[': true, ']': true, '\n': true, '#': true, '\'': true, '"': true}
