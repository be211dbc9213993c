package compilation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/target"
)

// A Subject is the register, block or stack object that a query names, spelled as in a dump: %9, $scc, %bb.1 or %stack.0.
type Subject string

// ParseSubject normalizes name, which may lack its "%".
func ParseSubject(name string) Subject {
	if strings.HasPrefix(name, "$") {
		return Subject(strings.ToLower(name))
	}
	name = "%" + strings.TrimPrefix(name, "%")
	if numbered := numberedSubjectPattern().FindString(name); numbered != "" {
		return Subject(numbered) // without the name of its IR value
	}
	return Subject(name)
}

var numberedSubjectPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^%(bb|stack|fixed-stack|const|jump-table)\.\d+`)
})

// IsBlock reports whether the subject is a block of machine code.
func (s Subject) IsBlock() bool {
	return strings.HasPrefix(string(s), "%bb.") && !s.IsVirtualRegister()
}

// IsVirtualRegister reports whether the subject is a virtual register, or a value of IR.
func (s Subject) IsVirtualRegister() bool {
	return !s.isPhysicalRegister() && !numberedSubjectPattern().MatchString(string(s))
}

func (s Subject) isPhysicalRegister() bool { return s[0] == '$' }

// NewNotFoundError returns the error for a subject that no dump of compilation has.
func (s Subject) NewNotFoundError(compilation string) error {
	switch {
	case s.IsBlock():
		return fmt.Errorf("no dump of %s has the block %s", compilation, s[1:])
	case s.isPhysicalRegister():
		return fmt.Errorf("no instruction in %s has %s as a definition; it may be live-in, clobbered by a call, or part of a register with another name", compilation, s)
	case s.IsVirtualRegister():
		return fmt.Errorf("no instruction in %s writes %s", compilation, s)
	}
	return fmt.Errorf("no instruction in %s refers to %s", compilation, s)
}

// translateSubject returns llc's name for s, a subject of the .mir file that llc compiles, or "" if the file has no such subject.
// LLVM's MIR parser numbers registers by first mention, and blocks and stack objects by position. note reports a changed name.
func (d *Dumps) translateSubject(s Subject) (renamed Subject, note string) {
	if s.isPhysicalRegister() {
		return "", ""
	}
	file, _ := d.openMIRInput() // llc reports parse errors
	if file == nil {
		return "", ""
	}
	index := slices.IndexFunc(file.Functions, func(document *mir.Document) bool { return document.Name == d.irName() })
	if index < 0 {
		return "", ""
	}
	f, err := file.Functions[index].Parse(target.Generic(), mir.AsWritten)
	if err != nil {
		return "", ""
	}
	names := mir.MapToLLCNames(f)
	if name, found := names[string(s)]; found {
		if name != string(s) {
			note = fmt.Sprintf("%s of the file is %s in llc's dumps; the names below are llc's", s, name)
		}
		return Subject(name), note
	}
	for written, name := range names {
		if name == string(s) {
			return "", fmt.Sprintf("the file has no %s; in llc's dumps that is the file's %s", s, written)
		}
	}
	return "", ""
}

// TranslateSubject returns the name in the dumps for s, a subject of the .mir file that the compiler reads, or else s.
func (r *Replay) TranslateSubject(s Subject) Subject {
	if renamed, _ := r.dumps.translateSubject(s); renamed != "" {
		return renamed
	}
	return s
}
