package logs

import (
	"cmp"
	"strings"
)

// A Pass identifies a pass by the names that a log prints.
type Pass struct {
	Name string
	// Argument is the command-line name (PassInfo::getPassArgument), or "" if the log does not print it.
	Argument string
}

// String returns Argument, or Name if there is none.
func (p *Pass) String() string { return cmp.Or(p.Argument, p.Name) }

// A banner is the line that precedes a dump. The legacy pass manager (PMTopLevelManager::schedulePass) and the new one
// (PrintIRInstrumentation, TextChangeReporter) print these forms:
//
//	*** IR Dump After Early CSE (early-cse) ***
//	# *** IR Dump Before Tail Duplication (tailduplication) ***:
//	*** IR Dump After Machine code sinking (machine-sink) on f omitted because no change ***
//	; *** IR Dump After LICMPass on loop %for.body in function f ***
type banner struct {
	pass  Pass
	point dumpPoint
	// unit is the IR unit that the pass ran on, or "" if the banner does not name it.
	unit   string
	status dumpStatus
	// isLegacyChangeReport is true for a banner from -print-changed in the legacy pass manager. Until LLVM 22, that reports only
	// machine passes. LLVM 23 adds function and module passes on IR, and names a module by its identifier.
	isLegacyChangeReport bool
}

const bannerPrefix = "*** IR "

// moduleUnit is the unit of a module pass.
const moduleUnit = "[module]"

// parseBanner parses a line that starts with bannerPrefix. rest is the text after the closing "***".
func parseBanner(line string) (b banner, rest string, found bool) {
	text, found := strings.CutPrefix(line, bannerPrefix)
	if !found {
		return b, "", false
	}
	text, rest, found = strings.Cut(text, " ***")
	if !found {
		return b, "", false
	}
	switch {
	case strings.HasPrefix(text, "Dump At Start"):
		return banner{point: atStart}, rest, true
	case strings.HasPrefix(text, "Dump Before "):
		b.point, text = beforePass, strings.TrimPrefix(text, "Dump Before ")
	case strings.HasPrefix(text, "Dump After "):
		text = strings.TrimPrefix(text, "Dump After ")
	case strings.HasPrefix(text, "Pass ") && strings.HasSuffix(text, " invalidated"):
		return banner{pass: Pass{Name: text[len("Pass ") : len(text)-len("invalidated")-1]}, status: missingDump}, rest, true
	default:
		return banner{status: ignoredPass}, rest, true
	}
	for _, suffix := range []struct {
		text  string
		sight dumpStatus
	}{{" omitted because no change", omittedUnchanged}, {" filtered out", missingDump}, {" (invalidated)", missingDump}} {
		if trimmed, hasSuffix := strings.CutSuffix(text, suffix.text); hasSuffix {
			text, b.status = trimmed, suffix.sight
		}
	}
	// A banner without a dump also omits the empty parentheses of a pass that has no argument.
	b.pass, b.unit = parsePassAndUnit(text)
	b.isLegacyChangeReport = b.pass.Argument != "" && b.unit != ""
	if b.unit == "" && b.status != fullDump && strings.Contains(text, " on ") {
		name, unit, _ := strings.CutLast(text, " on ")
		b.pass, b.unit = Pass{Name: name}, unit
	}
	if name, hasFunction := strings.CutPrefix(strings.TrimSpace(rest), "(function: "); hasFunction {
		b.unit = strings.TrimSuffix(name, ")")
	}
	return b, rest, true
}

// parsePassAndUnit parses "Name (argument)", "Name (argument) on unit" and "NamePass on unit".
func parsePassAndUnit(text string) (pass Pass, unit string) {
	name, unit, hasUnit := strings.Cut(text, " on ")
	hasArgument := strings.Contains(text, ") on ") || strings.HasSuffix(text, ")") && !strings.HasPrefix(unit, "(")
	if isClassName := !strings.Contains(name, " ") || strings.HasSuffix(name, ">"); hasUnit && isClassName && !hasArgument {
		// -print-pass-numbers adds a prefix such as "12-".
		return Pass{Name: strings.TrimLeft(name, "0123456789-")}, unit
	}
	name, unit, hasUnit = strings.Cut(text, ") on ")
	if hasUnit {
		name += ")"
	}
	if title, flag, found := strings.CutLast(name, " ("); found && strings.HasSuffix(flag, ")") {
		return Pass{title, strings.TrimSuffix(flag, ")")}, unit
	}
	return Pass{Name: name}, unit
}

// ParseUnitFunctions returns the names of the functions in an IR unit: a function, a loop or a call graph SCC. It returns nil for
// a module.
func ParseUnitFunctions(unit string) []string {
	if _, name, isLoop := strings.Cut(unit, " in function "); isLoop {
		return []string{name}
	}
	if list, isSCC := strings.CutPrefix(unit, "("); isSCC {
		return strings.Split(strings.TrimSuffix(list, ")"), ", ")
	}
	if unit == "" || unit == moduleUnit {
		return nil
	}
	return []string{unit}
}
