package equiv

import (
	"fmt"
	"strings"

	"mirstep/mir"
)

// A Difference is the first observable behaviour of a lane that differs between the two versions.
type Difference struct {
	Input *Input
	Lane  int
	// Outcomes holds what the earlier and the later version do.
	Outcomes [2]Outcome
	// Inputs are the lane's arguments.
	Inputs []NamedValue
	// NonUniformInstr is the text of an instruction of the earlier version that requires a uniform operand and got a divergent
	// one.
	NonUniformInstr string

	events mismatch
}

// An Outcome is what one version does. Instr is NoInstr if it has no corresponding event.
type Outcome struct {
	Instr    mir.InstrID
	Text     string
	Operands []NamedValue
}

// EventIndex returns the index of the lane's event by which both versions have reached the difference. It is negative if neither
// version has such an event.
func (d *Difference) EventIndex() int { return max(d.events[0], d.events[1]) }

// Inspect runs program to collect the values of one lane, up to the event with the given index, or to the end of the run if event
// is negative.
func Inspect(program Program, f *mir.Function, in *Input, lane, event int) *Trace {
	maxSteps := runStepLimit(f)
	if event >= 0 {
		maxSteps *= MaxLanes
	}
	t := new(Trace).reset(f, maxSteps, Undefined)
	t.Watch = &Watch{Lane: lane, Event: event, Results: map[mir.InstrID]string{}}
	program.Run(in, t)
	return t
}

// describeDifference fills in the instructions and values of the difference that the last run found.
func (p *versionPair) describeDifference(d *Difference) {
	for n, v := range p.versions() {
		t, otherEvent := Inspect(v.program, v.f, d.Input, d.Lane, d.events[n]), d.events[1-n]
		switch w := t.Watch; {
		case w.Instr != mir.NoInstr:
			d.Outcomes[n] = Outcome{w.Instr, v.formatInstr(w.Instr), w.Operands}
		case otherEvent != noEvent && p.versions()[1-n].trace.Events[d.Lane][otherEvent].Kind == Store:
			d.Outcomes[n].Text = "no store to that address at this point"
		case v.trace.Ended:
			d.Outcomes[n].Text = "the function has returned"
		default:
			d.Outcomes[n].Text = fmt.Sprintf("no further event within %d steps", v.trace.Steps)
		}
		if n == 0 {
			d.Inputs = t.Watch.Inputs
			if t.Divergent != mir.NoInstr {
				d.NonUniformInstr = v.f.InstrText(t.Divergent)
			}
		}
	}
}

// IsReproducedBy reports whether the version other also differs from before on the input of d.
func (d *Difference) IsReproducedBy(before, other *mir.Function, interpret Interpreter) bool {
	p, err := newVersionPair(before, other, interpret, interpret)
	if err != nil {
		return false
	}
	difference, _ := p.checkInput(d.Input)
	return difference != nil
}

func formatValues(values []NamedValue) string {
	const maxValues = 12
	parts := make([]string, 0, maxValues+1)
	for _, v := range values[:min(len(values), maxValues)] {
		parts = append(parts, v.Name+" = "+v.Value)
	}
	if len(values) > maxValues {
		parts = append(parts, "…")
	}
	return strings.Join(parts, ", ")
}

// Summary names the input and the lane of d.
func (d *Difference) Summary() string {
	return fmt.Sprintf("differs on input %d, in SIMD lane %d", d.Input.Number, d.Lane)
}

// Details returns lines that show what each version does, the operand values that differ, and the input.
func (d *Difference) Details() (lines []string) {
	for n, name := range []string{"before", "after "} {
		own, other := d.Outcomes[n].Operands, d.Outcomes[1-n].Operands
		var differing []NamedValue
		for k, operand := range own {
			if len(own) != len(other) || operand.Value != other[k].Value {
				differing = append(differing, operand)
			}
		}
		lines = append(lines, name+": "+d.Outcomes[n].Text)
		if len(differing) > 0 {
			lines = append(lines, "        with "+formatValues(differing))
		}
	}
	lines = append(lines, "input:  "+strings.TrimPrefix(formatValues(d.Inputs)+", seeded memory", ", "))
	if d.NonUniformInstr != "" {
		lines = append(lines, "The earlier version may itself be wrong: it has a divergent value where a uniform one is required, in "+d.NonUniformInstr)
	}
	return lines
}

func (d *Difference) String() string { return d.Summary() + "\n  " + strings.Join(d.Details(), "\n  ") }
