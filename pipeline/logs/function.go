package logs

// This file assigns dumps to functions and translation units. A log may have several compilations of one name.

import (
	"fmt"
	"slices"
	"strings"
)

// A Function identifies one compilation of a function.
type Function struct {
	Name string
	// Occurrence numbers the compilations of Name, from 1.
	Occurrence int
	Job        Job
}

// Title returns the unique display name of the compilation: "f", then "f (2)".
func (f Function) Title() string {
	if f.Occurrence > 1 {
		return fmt.Sprintf("%s (%d)", f.Name, f.Occurrence)
	}
	return f.Name
}

// placeholderName is the name of a function whose dumps print none.
const placeholderName = "(unnamed)"

// A functionEntry is the index entry of one compilation of a function.
type functionEntry struct {
	name       string
	occurrence int
	unit       *translationUnit
	events     []passEvent
	// hasMachineCode is true once the function has had a machine code dump.
	hasMachineCode bool
	// backEndOffset is one more than the offset of its first dump in the back end, or 0.
	backEndOffset int64
	// moduleDump is the last module dump that defines the function.
	moduleDump span
	// validatedHash is the hash of the latest dump that needed no repair.
	validatedHash uint64
	// anonymous is nil for a function that has a name.
	anonymous *anonymousState
}

func (f *functionEntry) identity() Function { return Function{f.name, f.occurrence, f.unit.job} }

func (f *functionEntry) title() string { return f.identity().Title() }

// A translationUnit is one module as compiled by one compiler process.
type translationUnit struct {
	job Job
	// isAnnounced is true if clang's driver printed the job. Otherwise the unit is inferred from module dumps.
	isAnnounced      bool
	moduleID, triple string
	// firstPass is the pass of the unit's first module dump.
	firstPass      *Pass
	hasMachineCode bool
	// latestByName holds the latest compilation of each function name.
	latestByName map[string]*functionEntry
	anonymousFunctions
}

func (s *scanner) startUnit() {
	s.unit, s.lastFunction = &translationUnit{latestByName: map[string]*functionEntry{}}, nil
}

// startJob switches to the translation unit of job. A job that continues another, such as code generation from bitcode, shares
// its unit.
func (s *scanner) startJob(job Job) {
	s.closeSection()
	s.unit, s.lastFunction = s.jobs[job], nil
	if s.unit == nil {
		s.startUnit()
		s.unit.job, s.unit.isAnnounced, s.jobs[job] = job, true, s.unit
		s.targets[job.Target] = true
	}
}

// initialPasses run once, at the start of clang's optimization pipeline. In a log without machine code, they are the only sign
// that another compilation starts.
var initialPasses = []string{"MemProfRemoveInfo", "Annotation2MetadataPass"}

// readModuleHeader consumes the ModuleID or target triple line of a module dump. It starts a new translation unit if the line
// belongs to a different module.
func (s *scanner) readModuleHeader(line string) {
	unit := s.unit
	if id, found := strings.CutPrefix(line, "; ModuleID = "); found {
		s.section.resolveModuleUnit(id)
		pass := s.internPass(s.section.pass)
		restarts := s.section.point == atStart || pass == unit.firstPass && s.section.point == s.firstDumpPoint &&
			(unit.hasMachineCode || slices.Contains(initialPasses, pass.Name))
		if !unit.isAnnounced && unit.moduleID != "" && (id != unit.moduleID || restarts) {
			s.startUnit()
		}
		if s.unit.moduleID == "" {
			s.unit.moduleID, s.unit.firstPass, s.firstDumpPoint = id, pass, s.section.point
		}
	} else if triple, found := strings.CutPrefix(line, "target triple = "); found && !unit.isAnnounced {
		triple = strings.Trim(triple, `"`)
		if unit.triple != "" && unit.triple != triple {
			s.startUnit()
			s.unit.moduleID, s.unit.firstPass, s.firstDumpPoint = unit.moduleID, s.internPass(s.section.pass), s.section.point
		}
		s.unit.triple = triple
	}
}

// readAttributes sets the target of an inferred unit from the first attribute group that has "target-cpu".
func (s *scanner) readAttributes(line []byte) {
	if unit := s.unit; unit.job.Target == "" && unit.triple != "" {
		if match := cpuAttributePattern().FindSubmatch(line); match != nil {
			unit.job.Target = formatTarget(unit.triple, string(match[1]))
			s.targets[unit.job.Target] = true
		}
	}
}

func (s *scanner) addFunction(name string) *functionEntry {
	f := &functionEntry{name: name, occurrence: len(s.byName[name]) + 1, unit: s.unit}
	s.functions, s.byName[name] = append(s.functions, f), append(s.byName[name], f)
	s.byTitle[f.title()], s.unit.latestByName[name] = f, f
	return f
}

// findTitle returns the title of the latest compilation of name, or name itself if there is none.
func (s *scanner) findTitle(name string) string {
	if f := s.unit.latestByName[name]; f != nil {
		return f.title()
	}
	return name
}

// Functions lists the titles of the functions so far, in the order of their first dumps.
func (l *Log) Functions() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	titles := make([]string, len(l.functions))
	for n, f := range l.functions {
		titles[n] = f.title()
	}
	return titles
}

// Identify returns the function with the given title.
func (l *Log) Identify(title string) (Function, bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if f := l.byTitle[title]; f != nil {
		return f.identity(), true
	}
	return Function{}, false
}

// FindTitle returns this log's title for a function from another run of the same command, or "" if the log does not have it yet.
func (l *Log) FindTitle(other Function) string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, f := range l.byName[other.Name] {
		if !f.unit.isAnnounced || f.unit.job == other.Job {
			return f.title()
		}
	}
	return ""
}

// HasSeveralTargets reports whether the log has compilations for more than one target.
func (l *Log) HasSeveralTargets() bool {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return len(l.targets) > 1
}
