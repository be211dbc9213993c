package compilation

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/pipeline/logs"
	"mirstep/pipeline/options"
)

// A compilationPair is a recording whose steps are the passes that two compilations have in common.
type compilationPair [2]*Compilation

// LoadPair loads two compilations for a pass-by-pass comparison. The caller must close the result.
func LoadPair(specs [2]InputSpec, stdin io.Reader, opts *options.Options, targets []*pipeline.Target) (*Compilation, error) {
	var sides compilationPair
	var stdinCopy bytes.Buffer // the part of stdin that the first compilation has read, for the second
	inputs := [2]io.Reader{stdin, stdin}
	if specs[0].Compiler != specs[1].Compiler {
		inputs = [2]io.Reader{io.TeeReader(stdin, &stdinCopy), &stdinCopy}
	}
	for n, spec := range specs {
		sideOptions := *opts
		_, side, err := Load(spec, inputs[n], &sideOptions, targets)
		if err == nil && side == nil {
			err = fmt.Errorf("%s is MIR, not a log: pass two -llc to compare what they do with it", spec.Path)
		}
		if err != nil {
			if n > 0 {
				sides[0].Close()
			}
			return nil, err
		}
		sides[n], opts.Function = side, sideOptions.Function
	}
	left, right := sides[0], sides[1]
	c := newCompilation(left.Name+" │ "+right.Name, &sides, opts, targets)
	for _, c.SideNames = range [][]string{{left.ShortName(), right.ShortName()}, {left.Name, right.Name}, {"the first", "the second"}} {
		if c.SideNames[0] != c.SideNames[1] {
			break
		}
	}
	return c, nil
}

// Functions lists the functions that both sides have.
func (c *compilationPair) Functions() []string {
	inRight := map[string]bool{}
	for _, name := range c[1].Functions() {
		inRight[name] = true
	}
	return slices.DeleteFunc(c[0].Functions(), func(name string) bool { return !inRight[name] })
}

func (c *compilationPair) Identify(title string) (logs.Function, bool) { return c[1].Identify(title) }

func (c *compilationPair) HasSeveralTargets() bool { return c[1].HasSeveralTargets() }

func (c *compilationPair) InputFiles() []string {
	return append(c[0].InputFiles(), c[1].InputFiles()...)
}

func (c *compilationPair) Busy() bool { return c[0].Busy() || c[1].Busy() }

func (c *compilationPair) Progress() (text, hungFunction string) {
	if c[0].Busy() {
		return c[0].Progress()
	}
	return c[1].Progress()
}

func (c *compilationPair) Failure() *logs.Failure {
	var selected *logs.Failure
	for _, side := range c {
		if failure := side.Failure(); failure != nil && (selected == nil || failure.IsPartial() && !selected.IsPartial()) {
			failure.Message, selected = append([]string{"(" + side.Name + ")"}, failure.Message...), failure
		}
	}
	return selected
}

func (c *compilationPair) forEachSide(do func(*Compilation)) {
	do(c[0])
	do(c[1])
}

func (c *compilationPair) Stop()                { c.forEachSide((*Compilation).Stop) }
func (c *compilationPair) Close()               { c.forEachSide((*Compilation).Close) }
func (c *compilationPair) requestAllFunctions() { c.forEachSide((*Compilation).requestAllFunctions) }

func (c *compilationPair) getMajorVersion() int { return 0 }

func (c *compilationPair) readModule(string) (*mir.Module, error) { return nil, nil }

func (c *compilationPair) newEmptyError() error {
	for _, side := range c {
		if len(side.Functions()) == 0 {
			return side.newEmptyError()
		}
	}
	return fmt.Errorf("%s and %s have no function in common", c[0].Name, c[1].Name)
}

// lastPass labels the final dumps if the two sides end with different passes.
var lastPass = &logs.Pass{Name: "the last pass"}

// steps waits for both sides to finish, since later passes can change how earlier ones align.
func (c *compilationPair) steps(function string) ([]logs.Step, bool, error) {
	left, isLeftGrowing, leftErr := c[0].steps(function)
	right, isRightGrowing, rightErr := c[1].steps(function)
	if isLeftGrowing || isRightGrowing || c.Busy() {
		return nil, true, nil
	}
	// The passes that a partial recording lacks would appear as differences, or hide some.
	err := cmp.Or(leftErr, rightErr)
	failure := c.Failure()
	if failure.IsPartial() {
		err = cmp.Or(err, error(failure))
	}
	if err != nil {
		return nil, false, fmt.Errorf("nothing is compared, since a recording is incomplete: %w", err)
	} else if len(left) == 0 || len(right) == 0 {
		return nil, false, nil
	}
	// Between versions, a pass may have kept only its long name or only its short one.
	shortNames := map[string]string{}
	keys := func(steps []logs.Step) (keys []string) {
		for _, step := range steps {
			if shortNames[step.Pass.Name] == "" {
				shortNames[step.Pass.Name] = step.Pass.String()
			}
			keys = append(keys, fmt.Sprint(shortNames[step.Pass.Name], step.After.Syntax))
		}
		return keys
	}
	var steps []logs.Step
	var next [2]int
	add := func(pass logs.Step, a, b int) {
		step := logs.Step{Pass: pass.Pass, Occurrence: pass.Occurrence, IsRepeated: pass.IsRepeated, Before: left[a].After, After: right[b].After}
		for _, unpaired := range slices.Concat(left[next[0]:a], right[next[1]:b]) {
			if unpaired.HasChanges() && !slices.Contains(step.MergedPasses, unpaired.Pass) {
				step.MergedPasses = append(step.MergedPasses, unpaired.Pass)
			}
		}
		// Do not attribute the changes of unpaired passes to a common pass that changes nothing.
		if len(step.MergedPasses) > 0 && !left[a].HasChanges() && !right[b].HasChanges() && pass.Pass != lastPass {
			step.Pass = &logs.Pass{Name: c.nameUnpairedPasses([2][]logs.Step{left[next[0]:a], right[next[1]:b]})}
			step.MergedPasses, step.IsRepeated = nil, false
		}
		steps, next = append(steps, step), [2]int{a + 1, b + 1}
	}
	for b, a := range dump.AlignKeys(keys(left), keys(right)) {
		if a != dump.NoLine && !left[a].LacksDump && !right[b].LacksDump {
			add(right[b], int(a), b)
		}
	}
	// A compiler that fails has no last pass.
	if failure == nil && slices.ContainsFunc(slices.Concat(left[next[0]:], right[next[1]:]), func(s logs.Step) bool { return s.HasChanges() }) || len(steps) == 0 {
		left, right = append(slices.Clip(left), left[len(left)-1]), append(slices.Clip(right), right[len(right)-1])
		add(logs.Step{Pass: lastPass}, len(left)-1, len(right)-1)
	}
	return steps, false, nil
}

// nameUnpairedPasses names the passes that change the function on each side, between two passes that both sides have.
func (c *compilationPair) nameUnpairedPasses(sides [2][]logs.Step) string {
	var lists [2]string
	for n, steps := range sides {
		var names []string
		for _, step := range steps {
			if name := step.Pass.String(); step.HasChanges() && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		lists[n] = cmp.Or(strings.Join(names, ", "), "no pass")
	}
	return lists[0] + " │ " + lists[1]
}
