package mir

import (
	"strings"

	"mirstep/mir/source"
)

// ParseIRFile indexes the LLVM IR module in src. The result lists the functions whose GC strategy uses statepoints. Everything
// but their bodies is kept as text.
func ParseIRFile(src *source.Buffer) (file *File, err error) {
	defer source.RecoverError(&err)
	text := src.Text
	if strings.HasPrefix(text, "BC\xc0\xde") {
		src.Failf(0, "this is bitcode: convert it to text with llvm-dis")
	}
	m := &irModule{prototypes: map[string]Prototype{}, groups: map[string][]attribute{}, types: map[string]bool{}}
	file = &File{Source: src, Module: parseModule(src, span{0, len(text)})}
	file.Module.text, file.Module.ir = "", m
	lexer := irLexer{source: src}
	for pos := 0; pos < len(text); pos++ {
		end := source.LineEnd(text, pos)
		line := trimIndent(text[pos:end])
		// Nearly all lines are instructions.
		pos = end
		if line == "" || line[0] == '%' && !strings.Contains(line, "type") {
			continue
		}
		switch keyword := line[:findTokenEnd(line, 0)]; {
		case keyword == "define" || keyword == "declare":
			start := end - len(line)
			name, prototype := lexer.parseFunctionHeader(start)
			if _, repeated := m.prototypes[lexer.text(name)]; repeated {
				lexer.failAt(name, "duplicate function name %s", lexer.text(name))
			}
			m.prototypes[lexer.text(name)], pos = prototype, source.LineEnd(text, lexer.pos)
			if keyword == "define" && needsStatepoints(prototype.attributes) {
				file.Functions = append(file.Functions, &Document{Name: UnquoteName(lexer.text(name)[1:]), source: src, module: &file.Module, nameOffset: start})
			}
		case keyword == "attributes":
			group, attributes := parseAttributeGroup(source.LocatedString{Value: text[end-len(line):], Source: src, Offset: end - len(line)})
			m.groups[group] = append(m.groups[group], attributes...)
		case keyword == "target":
			if tokens := takeTokens((source.LocatedString{Value: line}), 4); tokens[1].Value == "datalayout" {
				m.dataLayout = unquote(tokens[3]).Value
			}
		case keyword[0] == '%' && takeTokens((source.LocatedString{Value: line}), 3)[2].Value == "type":
			m.types[canonicalizeIRName(keyword[1:])] = true
		}
	}
	if len(file.Functions) == 0 {
		src.Failf(0, `no function is defined with gc "statepoint-example" or gc "coreclr"`)
	}
	return file, nil
}

func needsStatepoints(attributes string) bool {
	_, gcName, _ := strings.Cut(normalizeSpacing(attributes), `gc "`)
	return strings.HasPrefix(gcName, `statepoint-example"`) || strings.HasPrefix(gcName, `coreclr"`)
}

// parseFunctionHeader parses the declaration at start, or the definition up to and including its opening brace. It returns the
// token index of the name.
func (l *irLexer) parseFunctionHeader(start int) (name int, p Prototype) {
	l.pos, l.tokens, l.openBrackets = start, l.tokens[:0], l.openBrackets[:0]
	for name = l.lexToken(); l.tokens[name].kind != irGlobal; name = l.lexToken() {
		p.HasLocalLinkage = p.HasLocalLinkage || l.text(name) == "internal" || l.text(name) == "private"
		if l.tokens[name].kind == irEnd {
			l.failAt(0, "expected the function's @name")
		}
	}
	p.ReturnsVoid = l.text(name-1) == "void"
	if len(l.openBrackets) > 0 || l.text(l.lexToken()) != "(" {
		l.failAt(name, "expected the function's parameters after its name")
	}
	for len(l.openBrackets) > 0 {
		l.lexToken()
	}
	text, paramsEnd := l.source.Text, l.pos
	for params := strings.TrimSpace(text[l.tokens[name+1].end : paramsEnd-1]); params != ""; {
		var param string
		param, params = cutTopLevel(params, ',')
		p.Params = append(p.Params, normalizeSpacing(param))
	}
	if l.text(0) == "declare" {
		p.attributes, _ = cutTopLevel(text[paramsEnd:source.LineEnd(text, paramsEnd)], ';')
		return name, p
	}
	for n := l.lexToken(); l.text(n) != "{" || len(l.openBrackets) > 1 || l.text(n-1) == "prefix" || l.text(n-1) == "prologue"; n = l.lexToken() {
		if l.tokens[n].kind == irEnd || l.text(n) == "define" {
			l.failAt(name, "expected this function's body, in braces")
		}
	}
	p.attributes = text[paramsEnd : l.pos-1]
	return name, p
}
