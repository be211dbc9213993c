package mir

import (
	"strings"

	"mirstep/mir/source"
)

// ParseModule indexes the LLVM IR module in src. It keeps neither the text for printing nor debug metadata.
func ParseModule(src *source.Buffer) Module {
	m := parseModule(src, span{0, len(src.Text)})
	m.text, m.metadata, m.parsedFrom = "", nil, src
	return m
}

func parseModule(src *source.Buffer, where span) Module {
	where.end = max(where.start, where.end)
	m := Module{text: where.text(src), functions: map[string]IRDefinition{}, metadata: map[string]string{}}
	groups, tuples := map[string][]attribute{}, map[string]string{}
	open, opening := "", 0
	closeFunction := func(end int) {
		if definition, isOpen := m.functions[open]; isOpen && opening >= 0 {
			definition.text = src.Text[opening:end]
			m.functions[open], opening = definition, -1
		}
	}
	for pos, end := where.start, 0; pos < where.end; pos = end {
		end = min(source.LineEnd(src.Text, pos)+1, where.end)
		text := trimIndent(src.Text[pos:end])
		if text == "" || text[0] == '%' {
			continue
		}
		rest := source.LocatedString{Value: src.Text[end-len(text) : where.end], Source: src, Offset: end - len(text)}
		switch first := text[:findTokenEnd(text, 0)]; {
		case first[0] == '!':
			m.parseMetadata(first, text, tuples)
		case first == "}":
			closeFunction(end)
		case first == "target":
			if tokens := takeTokens(rest, 4); tokens[1].Value == "triple" {
				m.Triple = unquote(tokens[3])
			}
		case first == "attributes":
			name, attributes := parseAttributeGroup(rest)
			groups[name] = append(groups[name], attributes...)
		case first == "define":
			closeFunction(pos)
			name, definition := parseDefinition(rest)
			m.functions[name], open, opening = definition, name, rest.Offset
			if name != "" && strings.Trim(name, decimalDigits) == "" {
				m.unnamedFunctions = append(m.unnamedFunctions, name)
			}
		}
	}
	closeFunction(where.end)
	for name, definition := range m.functions {
		definition.resolveReferences(groups, tuples)
		m.functions[name] = definition
	}
	return m
}

// parseMetadata records the module flags, the nodes of debug locations, and the tuples that start with an integer.
func (m *Module) parseMetadata(name, line string, tuples map[string]string) {
	_, node, _ := strings.Cut(line, "=")
	node = trimIndent(node)
	switch kind, _, _ := strings.Cut(trimIndent(strings.TrimPrefix(node, "distinct")), "("); kind {
	case "!DILocation", "!DISubprogram", "!DILexicalBlock", "!DILexicalBlockFile", "!DIFile":
		m.metadata[name] = node
	default:
		node, _ = cutTopLevel(node, ';')
		m.PIC, m.HasProfileSummary = m.PIC || strings.Contains(node, `!"PIC Level"`), m.HasProfileSummary || strings.Contains(node, `!"ProfileSummary"`)
		if strings.HasPrefix(strings.TrimLeft(node, "!{ \t"), "i") {
			tuples[name] = node
		}
	}
}

// takeTokens returns the first count tokens of s, padded with empty ones.
func takeTokens(s source.LocatedString, count int) []source.LocatedString {
	tokens := make([]source.LocatedString, 0, count)
	for offset, token := range splitTokens(s.Value) {
		tokens = append(tokens, source.LocatedString{Value: token, Source: s.Source, Offset: s.Offset + offset})
		if len(tokens) == count {
			break
		}
	}
	return tokens[:count]
}

// unquote returns the contents of s if it is a string token, and otherwise the zero value.
func unquote(s source.LocatedString) source.LocatedString {
	if !strings.HasPrefix(s.Value, `"`) {
		return source.LocatedString{}
	}
	return source.LocatedString{Value: UnquoteName(s.Value), Source: s.Source, Offset: s.Offset + 1}
}

// resolveReferences resolves the references to attribute groups and metadata, which are defined later in the module.
func (d *IRDefinition) resolveReferences(groups map[string][]attribute, tuples map[string]string) {
	for n, a := range d.attributes {
		if a.name[0] == '#' {
			d.groups = append(d.groups, groups[a.name])
		} else if a.name[0] == '!' {
			d.attributes[n].value.Value = tuples[a.value.Value]
		}
	}
	d.CPU, _ = d.findAttribute(`"target-cpu"`)
	d.Features, _ = d.findAttribute(`"target-features"`)
}

// parseDefinition parses from "define" to the opening brace of the body, which may span several lines.
func parseDefinition(text source.LocatedString) (name string, d IRDefinition) {
	previous := ""
	for offset, token := range splitTokens(text.Value) {
		switch {
		case token[0] == '@':
			end := offset + len(token)
			d.attributes = parseAttributes(source.LocatedString{Value: text.Value[end:], Source: text.Source, Offset: text.Offset + end})
			return UnquoteName(token[1:]), d
		case token == "define" && offset > 0:
			return "", d
		case previous == "cc":
			d.CallingConv = "cc " + token
		case strings.HasPrefix(token, "cc") && len(token) > len("cc") && isDigit(token[len("cc")]):
			d.CallingConv = "cc " + token[len("cc"):]
		case d.CallingConv == "" && isCallingConvKeyword(token):
			d.CallingConv = token
		}
		previous = token
	}
	return "", d
}

// isCallingConvKeyword reports whether token, which precedes a function's name, is a calling convention.
// Each such keyword ends in "cc" or contains an underscore, and few others that can appear there do.
func isCallingConvKeyword(token string) bool {
	switch token {
	case "available_externally", "linkonce_odr", "weak_odr", "extern_weak", "dso_local", "dso_preemptable",
		"dereferenceable_or_null", "x86_fp80", "x86_amx", "x86_mmx", "ppc_fp128":
		return false
	}
	return isLowercase(token[0]) && (strings.HasSuffix(token, "cc") || strings.Contains(token, "_"))
}

// parseAttributeGroup parses `attributes #0 = { … }`.
func parseAttributeGroup(text source.LocatedString) (name string, attributes []attribute) {
	tokens := takeTokens(text, 4)
	if tokens[3].Value != "{" {
		return "", nil
	}
	start := tokens[3].Offset + 1
	return tokens[1].Value, parseAttributes(source.LocatedString{Value: text.Value[start-text.Offset:], Source: text.Source, Offset: start})
}

// parseAttributes parses up to a brace or the next definition. It skips parenthesized text, such as the parameter list.
func parseAttributes(text source.LocatedString) (attributes []attribute) {
	depth, previous := 0, ""
	for offset, token := range splitTokens(text.Value) {
		value := source.LocatedString{Value: token, Source: text.Source, Offset: text.Offset + offset}
		switch {
		case token == "define" || token == "attributes":
			return attributes
		case token == "(":
			depth++
		case token == ")":
			depth--
		case depth > 0 || token == "=":
		case token == "{" || token == "}":
			return attributes
		case previous == "=" && len(attributes) > 0:
			attributes[len(attributes)-1].value = unquote(value)
		case len(token) > 1 && token[0] == '!' && isDigit(token[1]) && len(attributes) > 0:
			attributes[len(attributes)-1].value = value
		default:
			attributes = append(attributes, attribute{name: token})
		}
		previous = token
	}
	return attributes
}
