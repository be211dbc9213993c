package dump

import (
	"regexp"
	"strings"

	"mirstep/mir"
)

// declareOtherFunctions turns each definition in module, the indented IR of a MIR file, into a declaration, except that of function.
// An alias and a block address need a definition, so they become a declaration and poison.
func declareOtherFunctions(module, function string) string {
	const linkage = `(?:(private|internal) |(?:available_externally|linkonce|linkonce_odr|weak|weak_odr|external) )?`
	// After the parameters, a declaration takes only these of a definition's attributes.
	definition := regexp.MustCompile(`^  define ` + linkage + `(.*?@(` + irNamePattern + `)\(.*\))((?: (?:local_)?unnamed_addr)?(?: addrspace\(\d+\))?(?: #\d+)?)`)
	trailer := regexp.MustCompile(`(?: (?:section|partition|gc) "| comdat\b| (?:prefix|prologue|personality) | ![a-zA-Z]).*| \{$`)
	alias := regexp.MustCompile(`^  (@` + irNamePattern + `) = .*?\b(?:alias|ifunc) .*@(` + irNamePattern + `)`)
	blockAddress := regexp.MustCompile(`blockaddress\(@(` + irNamePattern + `), %` + irNamePattern + `\)`)
	isKept := func(name string) bool { return mir.UnquoteName(name) == function }

	var out strings.Builder
	isInDroppedBody := false
	for line := range strings.Lines(module) {
		switch {
		case isInDroppedBody:
			isInDroppedBody = line != "  }\n"
			continue
		case strings.HasPrefix(line, "  define "):
			match := definition.FindStringSubmatch(trailer.ReplaceAllString(strings.TrimSuffix(line, "\n"), ""))
			if match == nil || isKept(match[3]) {
				break
			}
			preemption := ""
			if match[1] != "" {
				preemption = "dso_local " // a local linkage implies it
			}
			line, isInDroppedBody = "  declare "+preemption+match[2]+match[4]+"\n", true
		case strings.HasPrefix(line, "  @") && !strings.Contains(line, ` c"`):
			if match := alias.FindStringSubmatch(line); match != nil && !isKept(match[2]) {
				line = "  " + match[1] + " = external global i8\n"
			}
		}
		if strings.Contains(line, "blockaddress(") {
			line = blockAddress.ReplaceAllStringFunc(line, func(text string) string {
				if isKept(blockAddress.FindStringSubmatch(text)[1]) {
					return text
				}
				return "poison"
			})
		}
		out.WriteString(line)
	}
	return out.String()
}
