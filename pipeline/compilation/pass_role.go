package compilation

// Telling apart the runs of a machine pass that runs several times.

import (
	"slices"
	"strings"
	"unicode"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
)

// Each list has the names of a pass under both pass managers.
var (
	allocatorPasses = []string{"greedy", "RAGreedy", "regallocfast", "regallocbasic", "regallocpbqp"}
	rewriterPasses  = []string{"virtregrewriter"}
	// frameLoweringPasses follow the last stage of register allocation.
	frameLoweringPasses = []string{"prologepilog", "PrologEpilogInserter"}
)

// isAnyPass reports whether pass has one of names. It ignores case, hyphens and the suffix "Pass", in which the pass managers and
// the versions of LLVM differ.
func isAnyPass(pass *logs.Pass, names []string) bool {
	own := strings.TrimSuffix(pass.String(), "Pass")
	return slices.ContainsFunc(names, func(name string) bool {
		own := own
		for ; own != "" && name != ""; own, name = strings.TrimPrefix(own[1:], "-"), strings.TrimPrefix(name[1:], "-") {
			if unicode.ToLower(rune(own[0])) != unicode.ToLower(rune(name[0])) {
				return false
			}
		}
		return own == name
	})
}

// findPass returns the index of the first of steps whose pass has one of names, or -1.
func findPass(steps []logs.Step, names []string) int {
	return slices.IndexFunc(steps, func(step logs.Step) bool { return isAnyPass(step.Pass, names) })
}

// Label returns Title with the Role.
func (d *Dumps) Label(id pipeline.StepID) string { return AddRole(d.Title(id), d.Role(id)) }

// AddRole returns text, which ends with the title of a pass, followed by role in parentheses if that is not empty.
func AddRole(text, role string) string {
	if role == "" {
		return text
	}
	return text + " (" + role + ")"
}

// Role returns what distinguishes step id from the other runs of its machine pass: the registers that it allocates, or its position
// relative to register allocation. It returns "" if the passes around it do not show that.
func (d *Dumps) Role(id pipeline.StepID) string {
	if step := &d.Steps[id]; !step.IsRepeated || step.After.Syntax != dump.Machine {
		return ""
	}
	return d.ListRoles()[id]
}

// IsAllocation reports whether step id is a run of a register allocator or of its rewriter.
func (d *Dumps) IsAllocation(id pipeline.StepID) bool {
	return isAnyPass(d.Steps[id].Pass, allocatorPasses) || isAnyPass(d.Steps[id].Pass, rewriterPasses)
}

// ListRoles returns the Role of each step.
func (d *Dumps) ListRoles() []string {
	var allocations, allocators []int
	for id := range d.AllSteps() {
		if d.IsAllocation(id) {
			allocations = append(allocations, int(id))
			if isAnyPass(d.Steps[id].Pass, allocatorPasses) {
				allocators = append(allocators, int(id))
			}
		}
	}
	roles := make([]string, len(d.Steps))
	if len(allocators) == 0 {
		return roles
	}
	firstRoles, hasSeveralRoles := map[*logs.Pass]string{}, map[*logs.Pass]bool{}
	for n, step := range d.Steps {
		switch {
		case !step.IsRepeated || step.After.Syntax != dump.Machine:
			continue
		case n < allocators[0]:
			roles[n] = "pre-RA"
		case n > allocations[len(allocations)-1]:
			roles[n] = "post-RA"
		case !slices.Contains(allocations, n):
			roles[n] = "during RA"
		default:
			// A rewriter belongs to the last allocator before it.
			count, _ := slices.BinarySearch(allocators, n+1)
			roles[n] = d.describeAllocation(allocators, count-1)
		}
		if _, hasRun := firstRoles[step.Pass]; !hasRun {
			firstRoles[step.Pass] = roles[n]
		}
		hasSeveralRoles[step.Pass] = hasSeveralRoles[step.Pass] || roles[n] != firstRoles[step.Pass]
	}
	for n, step := range d.Steps {
		if roles[n] != "" && !hasSeveralRoles[step.Pass] {
			roles[n] = ""
		}
	}
	return roles
}

// describeAllocation returns the registers that the allocator of step allocators[index] allocates, or "".
func (d *Dumps) describeAllocation(allocators []int, index int) string {
	// listFollowingSteps returns the steps between one allocator and the next.
	listFollowingSteps := func(index int) []logs.Step {
		if index+1 < len(allocators) {
			return d.Steps[allocators[index]:allocators[index+1]]
		}
		return d.Steps[allocators[index]:]
	}
	for _, stages := range d.listAllocationStages() {
		findStage := func(index int) int {
			return slices.IndexFunc(stages, func(stage pipeline.AllocationStage) bool {
				return findPass(listFollowingSteps(index), stage.NextPasses) >= 0
			})
		}
		if stage := findStage(index); stage >= 0 {
			return stages[stage].Registers
		}
		// Until frame lowering has run, a stage that is not the last may still lack its next pass.
		last := len(stages) - 1
		if index > 0 && (findStage(index-1) == last-1 || findStage(index-1) >= 0 && findPass(listFollowingSteps(index), frameLoweringPasses) >= 0) {
			return stages[last].Registers
		}
	}
	return ""
}

// listAllocationStages returns the stages of each back end that has several.
func (d *Dumps) listAllocationStages() [][]pipeline.AllocationStage {
	lists := slices.Clone(pipeline.UndescribedAllocationStages)
	for _, t := range d.targets {
		if t.Architectures == nil {
			continue
		}
		generic, _ := t.ResolveSubtarget(pipeline.TargetMachine{Triple: t.Architectures[0]}) // nil on an error
		if allocator, isStaged := generic.(pipeline.StagedAllocator); isStaged {
			lists = append(lists, allocator.AllocationStages())
		}
	}
	return lists
}
