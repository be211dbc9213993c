package dump

// This file makes a function from a dump acceptable to llc's MIR parser.
//
// A dump refers to IR values, globals, metadata, stack objects and constants that it does not define. Each gets a stub with the
// properties that machine passes query, such as a pointer's attributes, a source location or an object's size.

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir"
)

// A Standalone holds the context that is needed to write a function from a dump as a self-contained MIR file.
type Standalone struct {
	Dump   *Listing
	Module *mir.Module
	// Template is the compiler's own MIR of another state of the function, or nil. It takes precedence over CallMask and FunctionInfo.
	Template *Serialized
	// MajorVersion is the version of LLVM that printed the dump, or 0 if that is unknown.
	MajorVersion int
	// CallMask is the name of the register mask to use where the dump abbreviates one.
	CallMask string
	// FunctionInfo holds the "key: value" lines of machineFunctionInfo.
	FunctionInfo []string
	// PointerMetadata is an attachment without operands that the target's passes look for on a pointer, or "".
	PointerMetadata string
	// FunctionMetadata is an attachment with integer operands that they look for on the function, or "".
	FunctionMetadata string
}

type stubBuilder struct {
	Standalone
	f                       *mir.Function
	arguments, instructions []string
	values                  map[string]string
	globals                 map[string]bool
	// metadata holds the nodes after the fixed ones. nodes maps the reference that each replaces to its number.
	metadata []string
	nodes    map[string]int
	// hasPartialMask is true if a register mask is known only in part.
	hasPartialMask bool
}

// The numbers of the metadata nodes that every module with debug information has.
const (
	versionNode = iota
	unitNode
	fileNode
	subprogramNode
	fixedNodeCount
)

// machinePassAttributes lists the function attributes without a value that machine passes test.
var machinePassAttributes = []string{"optsize", "minsize", "optnone", "noinline", "nounwind", "convergent", "strictfp", "naked"}

const irNamePattern = `(?:"[^"]*"|<badref>|[\w.$-]+)`

// Format returns a module of stubs and the MIR of f. comments has a line for each further loss of meaning.
func (d Standalone) Format(f *mir.Function) (module, document, comments string) {
	var text strings.Builder
	_, _ = f.WriteTo(&text) // a Builder does not fail
	header, body, _ := strings.Cut(text.String(), "\nbody:")
	b := &stubBuilder{Standalone: d, f: f, values: map[string]string{}, globals: map[string]bool{}, nodes: map[string]int{}}
	body = regexp.MustCompile(`(?m)^  bb\..*$`).ReplaceAllStringFunc(body, func(line string) string { return "  " + convertLabel(line[len("  "):]) })
	body = b.rewriteReferences(body)
	// From this version on, llc reads the flags of inline assembly by name. Their numbers depend on its register classes.
	const symbolicInlineAsmVersion = 23
	if d.MajorVersion >= symbolicInlineAsmVersion {
		body = regexp.MustCompile(`&"[^"]*"|, \d+ /\* ([^*\n]+) \*/`).ReplaceAllStringFunc(body, func(text string) string {
			if text[0] == '&' {
				return text
			}
			return ", " + strings.TrimSuffix(text[strings.Index(text, "/* ")+len("/* "):], " */")
		})
	}
	dumpHeader := cmp.Or(f.DumpHeader(), d.Dump.Header())
	if len(f.Layout()) > 0 {
		if completed := addMissingEntries(dumpHeader, body, f.BlockName(f.Layout()[0])); completed != dumpHeader {
			dumpHeader, comments = completed, "# Its last constants, jump tables or frame objects are placeholders, since the trace has them only at a later step.\n"
		}
	}
	header = b.completeHeader(header+"\n", dumpHeader, body)
	if completed := addErasedBlocks(header, body); completed != body {
		body, comments = completed, comments+"# The empty blocks at the end are erased, but the state still refers to them.\n"
	}
	if b.hasPartialMask {
		comments += "# A dump lists only the first registers that a call preserves, so its CustomRegMask is incomplete.\n"
	}
	// Only after register allocation is a physical register live across a call.
	if b.hasPartialMask && f.HasProperty(mir.TracksLiveness) && (f.HasProperty(mir.NoVRegs) || strings.Contains(body, "renamable ")) {
		header = compileKeyPattern(string(mir.TracksLiveness)).ReplaceAllString(header, string(mir.TracksLiveness)+": false")
		comments += "# tracksRegLiveness is cleared, since other registers may be live across such a call.\n"
	}
	return b.formatModule(strings.Contains(body, "ehscope-entry") || strings.Contains(body, "ehfunclet-entry")), header + "body:" + body, comments
}

// rewriteReferences replaces each reference in text to something that a dump does not define.
func (b *stubBuilder) rewriteReferences(text string) string {
	rewrites := []struct {
		pattern string
		replace func(match []string) string
	}{
		{`&"[^"]*"`, func(match []string) string { return match[0] }}, // inline assembly strings are not rewritten
		{`(%?bb\.\d+|%stack\.\d+)\.(?:[\w.$-]+|"[^"]*")`, func(match []string) string { return match[1] }},
		{` \(%ir-block\.` + irNamePattern + `\)|%ir-block\.` + irNamePattern + `, `, nil},
		{`ir-block-address-taken %ir-block\.` + irNamePattern, func([]string) string { return "machine-block-address-taken" }},
		{`%ir\.` + irNamePattern, func(match []string) string { return b.addValue(match[0]) }},
		{"`[^`\n]*`", func([]string) string { return "`ptr poison`" }},
		{`@` + irNamePattern, func(match []string) string { return b.addGlobal(match[0]) }},
		{`blockaddress\(@` + irNamePattern + `, %ir-block\.` + irNamePattern + `\)`, func([]string) string { return b.addGlobal("@blockaddress") }},
		{`<regmask[^>]*>`, func(match []string) string { return b.formatRegisterMask(match[0]) }},
		{`debug-location (!\d+|<0x\w+>)`, func(match []string) string { return "debug-location " + b.addLocation(match[1]) }},
		{`debug-location (?:distinct )?!DILocation\(line: (\d+)(?:, column: (\d+))?.*?\)( ::| \{|\n)`, func(match []string) string {
			return "debug-location " + b.addNode(strings.TrimSuffix(match[0], match[3]), formatLocation(match[1], cmp.Or(match[2], "0"))) + match[3]
		}},
		{`(DBG_LABEL) ("[^"\n]*")`, func(match []string) string {
			return match[1] + " " + b.addNode("label"+match[2], fmt.Sprintf("!DILabel(scope: !%d, name: %s, file: !%d, line: 1)", subprogramNode, match[2], fileNode))
		}},
		{`!("[^"\n]*")`, func(match []string) string {
			return b.addNode(match[0], fmt.Sprintf("!DILocalVariable(name: %s, scope: !%d)", match[1], subprogramNode))
		}},
		{`, !(?:tbaa|alias\.scope|noalias|noalias\.addrspace|range) (?:!\d+|<0x\w+>)|,? (?:pcsections|heap-alloc-marker) (?:!\d+|<0x\w+>)|, (?:!\d+|<0x\w+>)`, nil},
	}
	// One pass over the text, so that no rewrite sees the result of another.
	patterns, alternatives := make([]*regexp.Regexp, len(rewrites)), make([]string, len(rewrites))
	for n, rewrite := range rewrites {
		patterns[n], alternatives[n] = regexp.MustCompile("^(?:"+rewrite.pattern+")$"), rewrite.pattern
	}
	return regexp.MustCompile(strings.Join(alternatives, "|")).ReplaceAllStringFunc(text, func(text string) string {
		for n, pattern := range patterns {
			if match := pattern.FindStringSubmatch(text); match != nil && rewrites[n].replace != nil {
				return rewrites[n].replace(match)
			}
		}
		return ""
	})
}

// addValue adds a stub for the pointer that reference names, with the same inreg attribute and PointerMetadata. It returns the
// stub's reference.
func (b *stubBuilder) addValue(reference string) string {
	if name, known := b.values[reference]; known {
		return name
	}
	name := fmt.Sprint("pointer", len(b.values))
	b.values[reference] = "%ir." + name
	switch value, _ := b.f.IRDefinition().Value(reference); {
	case value.IsArgument && value.HasAttribute("inreg"):
		b.arguments = append(b.arguments, "ptr inreg %"+name)
	case value.IsArgument:
		b.arguments = append(b.arguments, "ptr %"+name)
	case value.HasAttribute(b.PointerMetadata):
		b.instructions = append(b.instructions, "%"+name+" = freeze ptr poison, "+b.PointerMetadata+" !{}")
	default:
		b.instructions = append(b.instructions, "%"+name+" = freeze ptr poison")
	}
	return b.values[reference]
}

func (b *stubBuilder) addGlobal(reference string) string {
	b.globals[reference] = true
	return reference
}

func (b *stubBuilder) addNode(key, node string) string {
	if _, known := b.nodes[key]; !known {
		b.nodes[key], b.metadata = fixedNodeCount+len(b.metadata), append(b.metadata, node)
	}
	return fmt.Sprint("!", b.nodes[key])
}

func (b *stubBuilder) addLocation(reference string) string {
	position := b.Module.DebugLocs()[reference]
	return b.addNode(reference, formatLocation(strconv.Itoa(position.Line), strconv.Itoa(position.Column)))
}

// formatLocation returns a distinct node, since locations that differ only in their scopes must not become equal.
func formatLocation(line, column string) string {
	return fmt.Sprintf("distinct !DILocation(line: %s, column: %s, scope: !%d)", line, column, subprogramNode)
}

// formatRegisterMask converts mask, such as "<regmask $r4 $r5 and 9 more...>".
func (b *stubBuilder) formatRegisterMask(mask string) string {
	if b.Template != nil && b.Template.masks[mask] != "" {
		return b.Template.masks[mask]
	}
	registers, rest, isAbbreviated := strings.Cut(mask[len("<regmask"):len(mask)-len(">")], " and ")
	// A mask that preserves most registers comes from interprocedural register allocation, not from a calling convention.
	omittedCount, _ := strconv.Atoi(strings.TrimSuffix(rest, " more..."))
	if isAbbreviated && b.CallMask != "" && omittedCount < b.f.Target.PhysRegLimit()/2 {
		return b.CallMask
	}
	b.hasPartialMask = b.hasPartialMask || isAbbreviated
	return "CustomRegMask(" + strings.Join(strings.Fields(registers), ",") + ")"
}

// formatModule returns the YAML document of the stubs. hasEHScopes gives the function a personality that allows those.
func (b *stubBuilder) formatModule(hasEHScopes bool) string {
	definition, name := b.f.IRDefinition(), `@"`+regexp.MustCompile(`[^ !#-\[\]-~]`).ReplaceAllStringFunc(b.f.Name, func(text string) (escaped string) {
		for _, c := range []byte(text) {
			escaped += fmt.Sprintf(`\%02X`, c)
		}
		return escaped
	})+`"`
	var lines []string
	// Numbered globals must be in ascending order.
	for _, global := range slices.SortedFunc(maps.Keys(b.globals), func(x, y string) int { return cmp.Or(len(x)-len(y), strings.Compare(x, y)) }) {
		if _, err := strconv.Atoi(global[1:]); err == nil || mir.UnquoteName(global[1:]) != b.f.Name {
			lines = append(lines, global+" = external global i8")
		}
	}
	suffix, attributes := "", ""
	if list := definition.FormatAttributes(machinePassAttributes...); list != "" {
		suffix, attributes = " #0", "attributes #0 = { "+list+" }"
	}
	if hasEHScopes {
		suffix, lines = suffix+" personality ptr @__CxxFrameHandler3", append(lines, "declare i32 @__CxxFrameHandler3(...)")
	}
	if len(b.metadata) > 0 {
		suffix += fmt.Sprint(" !dbg !", subprogramNode)
	}
	var sizes []string
	for _, size := range definition.MetadataIntegers(b.FunctionMetadata) {
		sizes = append(sizes, fmt.Sprint("i32 ", size))
	}
	if node := fmt.Sprint("!", fixedNodeCount+len(b.metadata)); sizes != nil {
		suffix, lines = suffix+" "+b.FunctionMetadata+" "+node, append(lines, node+" = !{"+strings.Join(sizes, ", ")+"}")
	}
	lines = append(lines, fmt.Sprintf("define %s %s(%s)%s {", strings.TrimSpace(definition.CallingConv+" void"), name, strings.Join(b.arguments, ", "), suffix))
	for _, instruction := range append(b.instructions, "unreachable") {
		lines = append(lines, "  "+instruction)
	}
	lines = append(lines, "}")
	if attributes != "" {
		lines = append(lines, attributes)
	}
	if len(b.metadata) > 0 {
		lines = append(lines, fmt.Sprintf("!llvm.module.flags = !{!%d}", versionNode), fmt.Sprintf("!llvm.dbg.cu = !{!%d}", unitNode))
		for number, node := range append([]string{
			versionNode:    `!{i32 2, !"Debug Info Version", i32 3}`,
			unitNode:       fmt.Sprintf("distinct !DICompileUnit(language: DW_LANG_C, file: !%d, emissionKind: FullDebug)", fileNode),
			fileNode:       fmt.Sprintf(`!DIFile(filename: "%s", directory: "")`, b.findSourceFile()),
			subprogramNode: fmt.Sprintf("distinct !DISubprogram(name: %s, file: !%d, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !%d)", name[1:], fileNode, unitNode),
		}, b.metadata...) {
			lines = append(lines, fmt.Sprintf("!%d = %s", number, node))
		}
	}
	return "--- |\n  " + strings.Join(lines, "\n  ") + "\n...\n"
}

// findSourceFile returns the most frequent file among the debug locations. A stub keeps a location's line and column, but not its
// scope.
func (b *stubBuilder) findSourceFile() (file string) {
	counts := map[string]int{}
	for _, position := range b.Module.DebugLocs() {
		counts[position.File]++
	}
	for _, candidate := range slices.Sorted(maps.Keys(counts)) {
		if counts[candidate] > counts[file] && !strings.ContainsAny(candidate, `"\`) {
			file = candidate
		}
	}
	return file
}

// completeHeader adds to header the YAML keys that correspond to dumpHeader, the dump's lines before the first block.
func (b *stubBuilder) completeHeader(header, dumpHeader, body string) string {
	setKey := func(name, text string) {
		if printed := compileKeyPattern(name); printed.MatchString(header) {
			header = printed.ReplaceAllLiteralString(header, text)
		} else {
			header += text + "\n"
		}
	}
	for _, section := range b.f.ConvertDumpHeader(addConstantTypes(dumpHeader)) {
		if section.Key == "jumpTable" {
			section.Value = "\n  kind: " + b.findJumpTableKind() + section.Value
		}
		setKey(section.Key, section.Key+":"+section.Value)
	}
	if strings.Contains(body, "DBG_INSTR_REF") || strings.Contains(body, "DBG_PHI") {
		setKey("debugInstrRef", "debugInstrRef: true")
	}
	if regexp.MustCompile(`(?i)ADJ\w*CALL|CALLSEQ|ADJ\w*STACK`).MatchString(body) {
		setKey("frameInfo", "frameInfo:\n  adjustsStack: true\n  hasCalls: true")
	}
	if len(b.FunctionInfo) > 0 {
		setKey("machineFunctionInfo", "machineFunctionInfo:\n  "+strings.Join(b.FunctionInfo, "\n  "))
	}
	for _, name := range []string{"frameInfo", "machineFunctionInfo"} {
		if b.Template != nil && b.Template.findKey(name) != "" {
			// The blocks, frame objects and virtual registers of another state may not exist in this one.
			setKey(name, regexp.MustCompile(`\n( +)\w+:(?:.*%.*|(?:\n {4,}.*%.*)+(?:\n {4,}.*)*)`).ReplaceAllString(b.Template.findKey(name), ""))
		}
	}
	return header
}

// findJumpTableKind returns the kind of the function's jump tables, which a dump does not print.
func (b *stubBuilder) findJumpTableKind() string {
	if b.Template != nil {
		if _, kind, found := strings.Cut(b.Template.findKey("jumpTable"), "kind:"); found {
			return strings.Fields(kind + " block-address")[0]
		}
	}
	return "block-address"
}
