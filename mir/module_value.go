package mir

// This file indexes the IR values that memory operands refer to.

import (
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// An IRValue is an argument or an instruction of the function's IR.
type IRValue struct {
	IsArgument bool
	// text is an argument's type and attributes, or what follows the "=" of an instruction.
	text string
}

// HasAttribute reports whether the value has word as an attribute, such as "inreg", or as a metadata attachment, such as
// "!nonnull".
func (v IRValue) HasAttribute(word string) bool {
	for _, token := range splitTokens(v.text) {
		if token == word {
			return true
		}
	}
	return false
}

// IRDefinition returns the definition of f in the embedded IR (MachineFunction::getFunction).
func (f *Function) IRDefinition() IRDefinition { return f.definition }

// Value returns the value that reference, such as "%ir.p", names.
func (d IRDefinition) Value(reference string) (value IRValue, found bool) {
	if name, isIR := strings.CutPrefix(reference, "%ir."); isIR && d.values != nil {
		value, found = d.values()[UnquoteName(name)]
	}
	return value, found
}

// AllArgumentsHaveAttribute reports whether the function has at least one argument, and all have attribute.
func (d IRDefinition) AllArgumentsHaveAttribute(attribute string) bool {
	arguments := map[string]IRValue{}
	indexArguments(d.text, arguments)
	for _, argument := range arguments {
		if !argument.HasAttribute(attribute) {
			return false
		}
	}
	return len(arguments) > 0
}

// indexValues maps the unquoted names of a definition's arguments and instructions to their text.
func indexValues(text string) map[string]IRValue {
	values := map[string]IRValue{}
	for body := indexArguments(text, values); body != ""; {
		end := source.LineEnd(body, 0)
		// An instruction continues on the next line if a comma precedes or follows the line break.
		for end < len(body) && (strings.HasSuffix(strings.TrimRight(body[:end], " \t"), ",") || strings.HasPrefix(trimIndent(body[end+1:]), ",")) {
			end = source.LineEnd(body, end+1)
		}
		if line := strings.TrimLeft(body[:end], " \t{"); strings.HasPrefix(line, "%") {
			nameEnd := findTokenEnd(line, 0)
			if instr, defines := strings.CutPrefix(trimIndent(line[nameEnd:]), "="); defines {
				values[UnquoteName(line[1:nameEnd])] = IRValue{text: instr}
			}
		}
		body = body[min(end+1, len(body)):]
	}
	return values
}

// indexArguments adds the arguments of a definition to values, and returns the text after their list.
func indexArguments(text string, values map[string]IRValue) (rest string) {
	depth, start, unnamedCount := 0, 0, 0
	isNamed, last, lastOffset := false, "", 0
	for offset, token := range splitTokens(text) {
		isNamed = isNamed || token[0] == '@'
		switch {
		case !isNamed:
		case depth == 1 && (token == "," || token == ")"):
			// A %name without a preceding token is a type.
			name, end := strconv.Itoa(unnamedCount), offset
			if last[0] == '%' && strings.TrimSpace(text[start:lastOffset]) != "" {
				name, end = UnquoteName(last[1:]), lastOffset
			}
			if name == strconv.Itoa(unnamedCount) {
				unnamedCount++
			}
			values[name], start = (IRValue{true, text[start:end]}), offset+1
			if token == ")" {
				return text[start:]
			}
		case strings.Contains("(<[{", token):
			depth++
			if depth == 1 {
				start = offset + 1
			}
		case strings.Contains(")>]}", token):
			depth--
		}
		last, lastOffset = token, offset
	}
	return ""
}

// inferAddressSpace returns the address space of pointer, an IR value, constant or global, from its IR.
func inferAddressSpace(f *Function, pointer string) int {
	text := pointer
	if value, found := f.IRDefinition().Value(pointer); found {
		text = normalizeSpacing(value.text)
	} else if constant, isConstant := strings.CutPrefix(pointer, "`"); isConstant {
		text = "`" + normalizeSpacing(strings.TrimSuffix(constant, "`"))
	} else if strings.HasPrefix(pointer, "@") {
		text = f.module.findGlobalPrefix(pointer)
	}
	switch opcode, rest := cutTopLevel(text, ' '); {
	case opcode == "getelementptr":
		_, text = cutTopLevel(rest, ',')
		fallthrough
	case opcode != "alloca" && pointer != "" && pointer[0] != '@':
		if _, cast, isCast := strings.Cut(text, " to "); isCast {
			text = cast
		}
		_, text, _ = strings.Cut(strings.ReplaceAll(" "+text, "`", " "), " ptr")
		if !strings.HasPrefix(text, " addrspace(") {
			return 0
		}
	}
	_, text, _ = strings.Cut(text, "addrspace(")
	text, _, _ = strings.Cut(text, ")")
	space, _ := strconv.Atoi(text)
	return space
}

// findGlobalPrefix returns the definition of the global variable name, up to "global" or "constant".
func (m *Module) findGlobalPrefix(name string) string {
	name = UnquoteName(name[1:])
	for line := range strings.Lines(m.text) {
		line = trimIndent(line)
		if strings.HasPrefix(line, "@") && UnquoteName(line[1:findTokenEnd(line, 0)]) == name {
			definition, _, _ := strings.Cut(normalizeSpacing(line), " global ")
			definition, _, _ = strings.Cut(definition, " constant ")
			return definition
		}
	}
	return ""
}
