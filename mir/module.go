package mir

import (
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// A Module is the LLVM IR embedded in a MIR file. It is kept as text, with an index of the properties that affect code
// generation.
type Module struct {
	Triple source.LocatedString
	// PIC and HasProfileSummary report the module flags "PIC Level" and "ProfileSummary".
	PIC, HasProfileSummary bool
	text                   string
	functions              map[string]IRDefinition
	// unnamedFunctions holds the numbers of the functions without a name, in order.
	unnamedFunctions []string
	// metadata holds the nodes that are needed to resolve debug locations, keyed by "!N".
	metadata map[string]string
	// debugLocs holds the locations that a dump prints in comments.
	debugLocs map[string]SourceLocation
	// ir is set if the input is an IR file, and not MIR.
	ir *irModule
	// parsedFrom is the argument of ParseModule.
	parsedFrom *source.Buffer
}

// Source returns the text that ParseModule indexed, or nil for any other module.
func (m *Module) Source() *source.Buffer { return m.parsedFrom }

// Module returns the module that f belongs to.
func (f *Function) Module() *Module { return f.module }

// WithFunctionBody returns m with the arguments and body of the named function taken from later.
func (m Module) WithFunctionBody(name string, later Module) Module {
	if definition, found := m.functions[name]; found && later.HasDefinition(name) {
		definition.text = later.functions[name].text
		m.functions = map[string]IRDefinition{name: definition}
	}
	return m
}

// Definition returns the IR definition of the named function, or the zero value.
func (m *Module) Definition(name string) IRDefinition { return m.functions[name] }

// HasDefinition reports whether the module defines the named function.
func (m *Module) HasDefinition(name string) bool {
	_, found := m.functions[name]
	return found
}

// findUnnamedFunction returns the number, such as "0" for @0, of the function without a name that has the given index among those.
// If the module lacks it, the result is index.
func (m *Module) findUnnamedFunction(index int) string {
	if index < len(m.unnamedFunctions) {
		return m.unnamedFunctions[index]
	}
	return strconv.Itoa(index)
}

// UnquoteName returns the IR name at the start of text. It decodes the \XX escapes of a quoted name.
func UnquoteName(text string) string {
	quoted, isQuoted := strings.CutPrefix(text, `"`)
	if !isQuoted {
		name, _, _ := strings.Cut(text, "(")
		return strings.TrimSpace(name)
	}
	quoted, _, _ = strings.Cut(quoted, `"`)
	if !strings.Contains(quoted, `\`) {
		return quoted
	}
	if name, err := strconv.Unquote(`"` + strings.ReplaceAll(quoted, `\`, `\x`) + `"`); err == nil {
		return name
	}
	return quoted
}

// Text returns the IR as the file has it, or "" if it has none.
func (m *Module) Text() string { return m.text }
