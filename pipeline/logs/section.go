package logs

import (
	"slices"
	"strings"
)

// A section is a banner and the text up to the next one.
type section struct {
	banner
	isOpen    bool
	start     int64
	functions []*functionEntry
	// isModule is true if the text is a whole module. isFragment is true if it has instructions outside any function.
	isModule, isFragment bool
	// awaitsMachineCode is true if the banner is from MachineFunctionPrinterPass. hasLinePrefix is true if other text precedes
	// the banner on its line.
	awaitsMachineCode, hasLinePrefix bool
	anonymousDumps                   []anonymousDump
}

// cleared returns an empty section that reuses the storage of s.functions.
func (s section) cleared() section { return section{functions: s.functions[:0]} }

// resolveModuleUnit sets the unit of b to moduleUnit if it names the module with the given identifier, which is in quotes.
func (b *banner) resolveModuleUnit(quotedID string) {
	if b.isLegacyChangeReport && quotedID == "'"+b.unit+"'" {
		b.unit = moduleUnit
	}
}

// unreportedPasses maps a pass to the loop or region passes that follow it. The legacy pass manager's -print-changed does not report
// those, so their changes show in the next dump.
var unreportedPasses = map[string]Pass{"loop-simplify": {Name: "loop passes"}, "lcssa": {Name: "loop passes"}, "unify-loop-exits": {Name: "region passes"}}

// addUnreportedPasses records the passes that run after that of b without a banner.
func (s *scanner) addUnreportedPasses(b banner) {
	pass, found := unreportedPasses[b.pass.Argument]
	if f := s.unit.latestByName[b.unit]; found && f != nil && b.isLegacyChangeReport && s.validatesDumps {
		f.events = append(f.events, passEvent{pass: s.internPass(pass), status: missingDump})
	}
}

// readBanner starts a section for the banner at text[index:].
func (s *scanner) readBanner(text []byte, index int) {
	b, rest, found := parseBanner(strings.TrimSuffix(string(text[index:]), "\n"))
	prefix, _ := findLinePrefix(text)
	isEmpty := s.section.isOpen && len(s.section.functions) == 0
	switch {
	case !found && endsWith(text, '\n'):
		s.rejectLine(text, "this banner is incomplete: other output is spliced into it")
		return
	case !found:
		return
	case strings.Contains(b.pass.Name+rest, bannerPrefix), isEmpty && s.section.awaitsMachineCode && !s.section.isFragment:
		s.rejectLine(text, causeInterleaved)
	case isEmpty && s.section.hasLinePrefix && len(prefix) > 0:
		s.rejectLine(text, causeInconsistentPrefix)
	}
	// A pass reports an error before its "After" banner.
	s.diagnostics.ParseLine("")
	if b.point == afterPass {
		s.diagnostics.SetDefaultLocation(b.pass.Name, "")
	}
	s.closeSection()
	b.resolveModuleUnit(s.unit.moduleID)
	s.section, s.verifierBanner = section{banner: b, isOpen: true, start: s.offset + int64(len(text)), awaitsMachineCode: rest == ":", hasLinePrefix: len(prefix) > 0}, ""
	s.bannerCount, s.machineHeader = s.bannerCount+1, nil
	if b.status != fullDump {
		s.closeSection()
	}
}

// closeSection ends the current section. If that has no dump of a whole function, it records the pass as an event without one.
func (s *scanner) closeSection() {
	if dumps := s.section.anonymousDumps; len(dumps) > 0 {
		for n, f := range s.assignModuleDumps(dumps) {
			s.addDump(f, passEvent{s.internPass(s.section.pass), dumps[n].Dump, s.section.point, fullDump})
		}
	}
	section := s.section
	s.section = section.cleared()
	defer s.addUnreportedPasses(section.banner)
	text := span{section.start, s.offset - section.start}
	for _, f := range section.functions {
		if section.isModule {
			f.moduleDump = text
		}
	}
	if !section.isOpen || len(section.functions) > 0 || section.status == ignoredPass || section.status == fullDump && !section.isFragment {
		return
	}
	event := passEvent{pass: s.internPass(section.pass), point: section.point, status: section.status}
	s.hasAllPasses = s.hasAllPasses || event.status == omittedUnchanged
	if event.status == fullDump {
		event.status, event.Dump = fragmentDump, Dump{log: s.Log, span: text}
	}
	for _, f := range s.findAffectedFunctions(section.banner, event.status) {
		f.events = append(f.events, event)
	}
}

// findAffectedFunctions returns the functions that the pass of b ran on, given that it has no whole-function dump.
func (s *scanner) findAffectedFunctions(b banner, status dumpStatus) (functions []*functionEntry) {
	if b.unit == moduleUnit {
		if status == omittedUnchanged {
			return slices.DeleteFunc(slices.Clone(s.functions), func(f *functionEntry) bool { return f.hasMachineCode || f.unit != s.unit })
		}
		return nil
	}
	names := ParseUnitFunctions(b.unit)
	for _, name := range names {
		if f := s.unit.latestByName[name]; f != nil {
			functions = append(functions, f)
		}
	}
	// Before LLVM 18, the unit of a loop pass does not name the function.
	namesFunction := strings.Contains(b.unit, " in function ") && names[0] != ""
	switch {
	case len(functions) > 0:
	case status == fragmentDump && namesFunction:
		return []*functionEntry{s.addFunction(names[0])}
	case status == fragmentDump && s.lastFunction == nil:
		s.lastFunction = s.addFunction(placeholderName)
		fallthrough
	case s.lastFunction != nil && (status == fragmentDump || b.unit == ""):
		return []*functionEntry{s.lastFunction}
	}
	return functions
}
