package pipeline

import (
	"cmp"
	"slices"

	"mirstep/mir"
)

// A Bug is a named defect of LLVM that a pass can reproduce.
type Bug struct {
	Name string
	// Symptom completes the sentence "llc 22 …".
	Symptom string
	// AffectedVersion names the version that has the bug, such as "llc 16". It is empty if LLVM 22 has it.
	AffectedVersion string
}

// Describe returns a sentence with the affected version and the symptom.
func (b *Bug) Describe() string { return cmp.Or(b.AffectedVersion, "llc 22") + " " + b.Symptom }

// AllBugs returns the bugs of passes, without duplicates.
func AllBugs(passes []*Pass) (bugs []*Bug) {
	for _, pass := range passes {
		for _, bug := range pass.Bugs {
			if !slices.Contains(bugs, bug) {
				bugs = append(bugs, bug)
			}
		}
	}
	return bugs
}

// A BugStatus says what a step did where an LLVM bug applies.
type BugStatus uint8

const (
	// BugReproduced means that the step has the bug.
	BugReproduced BugStatus = iota + 1
	// BugAvoided means that the step does not have the bug, and llc 22 triggers it at this instruction.
	BugAvoided
	// BugLatent means that the step does not have the bug, and llc 22 avoids it only because of its worklist order.
	BugLatent
)

// A bugSite identifies where a bug applied, independently of the worklist order.
type bugSite struct {
	bug      *Bug
	ancestor mir.InstrID
}

// ReproduceBug reports whether the pass must reproduce bug. Call it only where the bug has an effect, since it marks the current
// step.
func (r *PassContext) ReproduceBug(bug *Bug) bool {
	isEnabled := slices.Contains(r.bugs, bug)
	if !isEnabled && bug.AffectedVersion != "" {
		return false
	}
	if isEnabled {
		r.reproducedAt = r.currentStep + 1
	}
	if r.ancestors != nil {
		r.bugSites[bugSite{bug, r.ancestors[r.stepInstr]}] = true
	}
	if r.IsRecording() {
		r.mutableExtras().bug, r.mutableExtras().bugStatus = bug, BugReproduced
		if !isEnabled {
			r.mutableExtras().bugStatus = BugLatent
			r.onBugAvoided()
		}
	}
	return isEnabled
}

// IsBugTracked reports whether the sites of bug are recorded. If not, a pass can skip detecting them.
func (r *PassContext) IsBugTracked(bug *Bug) bool {
	return r.ancestors != nil && (r.timeline == nil || !r.timeline.Unit.SkipLLCComparison || r.IsBugEnabled(bug))
}

// IsBugEnabled reports whether bug is enabled, without marking the step. It serves the part of a bug that precedes its effect.
func (r *PassContext) IsBugEnabled(bug *Bug) bool { return slices.Contains(r.bugs, bug) }
