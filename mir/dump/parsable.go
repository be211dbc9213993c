package dump

// This file removes from a function's MIR what llc prints but cannot read back.

import (
	"regexp"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// commonRewrites apply to every target.
var commonRewrites = []target.MIRRewrite{
	{Pattern: `(?m)^  scavengeFI:.*\n`},
	{Pattern: `(CFI_INSTRUCTION \w+ )<mcsymbol [^>\n]*>`, Replacement: "$1"},
	// The parser reads a constant expression but not a global. This one folds to the global.
	{Pattern: `(?m)^(    value: +')ptr (@.*)'$`, Replacement: "${1}ptr getelementptr (i8, ptr $2, i32 0)'"},
	{Pattern: `(?m)^callSites:\n(?: .*\n)+`, Comment: "Its callSites are omitted, since llc reads them only under -emit-call-site-info."},
	{Pattern: `target-flags\([^)\n]*<unknown[^)\n]*\) `, Comment: "Target flags that have no name in MIR are omitted, which changes the relocations."},
	{Pattern: `(?m)^(    value: +).*(\n    alignment:.*\n    isTargetSpecific: +)true`, Replacement: "${1}i32 0${2}false",
		Comment: "Target-specific constants are 0, since llc cannot read them."},
}

// MakeParsable returns document, the MIR of one function for triple, as llc accepts it. comments has a line for each loss of meaning.
func MakeParsable(document, triple string) (parsable, comments string) {
	for _, rewrite := range slices.Concat(commonRewrites, target.FindArchitecture(triple).MIRRewrites) {
		if !regexp.MustCompile(rewrite.Condition).MatchString(document) {
			continue
		}
		pattern, isRewritten := regexp.MustCompile(rewrite.Pattern), false
		// A list of live-ins has the syntax of operands, and no rewrite applies to it.
		parts := regexp.MustCompile(`(?m)^    liveins:.*$`).FindAllStringIndex(document, -1)
		var out strings.Builder
		start := 0
		for _, liveIns := range append(parts, []int{len(document), len(document)}) {
			rewritten := pattern.ReplaceAllString(document[start:liveIns[0]], rewrite.Replacement)
			isRewritten = isRewritten || rewritten != document[start:liveIns[0]]
			out.WriteString(rewritten + document[liveIns[0]:liveIns[1]])
			start = liveIns[1]
		}
		document = out.String()
		if isRewritten && rewrite.Comment != "" {
			comments += "# " + rewrite.Comment + "\n"
		}
	}
	return document, comments
}

// OmitNewerKeys removes from document, a function as mirstep prints it for LLVM 22, the keys that an llc of majorVersion may not know.
func OmitNewerKeys(document string, majorVersion int) string {
	// An older parser computes these properties.
	const firstVersionWithProperties = 20
	return regexp.MustCompile(`(?m)^\w+: +(?:true|false|\[\])\n`).ReplaceAllStringFunc(document, func(line string) string {
		name, value, _ := strings.Cut(line, ":")
		isKept := strings.TrimSpace(value) == "true" // any other value is the default
		if slices.Contains([]mir.Property{mir.NoPHIs, mir.IsSSA, mir.NoVRegs}, mir.Property(name)) {
			isKept = majorVersion >= firstVersionWithProperties
		}
		if isKept {
			return line
		}
		return ""
	})
}

// SkipVerifier returns document with failedISel set. That is the only property under which llc's MIR parser does not run the verifier.
// It omits the properties that the parser would check, so that it computes them.
func SkipVerifier(document string) string {
	document = regexp.MustCompile(`(?m)^(?:failedISel:.*|(?:noPhis|isSSA|noVRegs): +true)\n`).ReplaceAllString(document, "")
	return strings.Replace(document, "\nbody:", "\nfailedISel:      true\nbody:", 1)
}
