package cli

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
	"runtime"
	"slices"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/dump"
	"mirstep/mir/parallel"
	"mirstep/pipeline"
	"mirstep/pipeline/compilation"
)

// The output of `trace -json`: one JSON object per step and line.

// A stepRecord is one line of `trace -json`. docs/commands.md documents the fields.
type stepRecord struct {
	Step       pipeline.StepID   `json:"step"`
	Function   string            `json:"function"`
	Pass       string            `json:"pass"`
	PassRun    int               `json:"passRun,omitzero"`
	Role       string            `json:"role,omitzero"`
	Phase      string            `json:"phase"`
	Kind       pipeline.StepKind `json:"kind"`
	Rule       string            `json:"rule"`
	Target     *string           `json:"target,omitzero"`
	Block      string            `json:"block"`
	Instr      string            `json:"instr"`
	Summary    string            `json:"summary"`
	Causes     []pipeline.StepID `json:"causes"`
	Removed    []string          `json:"removed"`
	Added      []string          `json:"added"`
	Stack      []string          `json:"stack,omitzero"`
	IsScanned  bool              `json:"scanned,omitzero"`
	Output     string            `json:"output,omitzero"`
	Source     string            `json:"source,omitzero"`
	Notes      []string          `json:"notes,omitzero"`
	Bug        string            `json:"bug,omitzero"`
	LLCDiffers bool              `json:"llcDiffers,omitzero"`
	Warning    string            `json:"warning,omitzero"`
}

// replaceInvalidUTF8 makes the encoder write U+FFFD for invalid bytes of the input, instead of failing.
var replaceInvalidUTF8 = jsontext.AllowInvalidUTF8(true)

// appendLine appends the record and a newline to buf.
func (r *stepRecord) appendLine(buf []byte) []byte {
	out := bytes.NewBuffer(buf)
	_ = json.MarshalWrite(out, r, replaceInvalidUTF8) // every field has an encoding, and a Buffer does not fail
	return append(out.Bytes(), '\n')
}

// writeStepRecords writes a record for each of steps, which are rewrites within a pass.
func writeStepRecords(out io.Writer, t *pipeline.Timeline, steps []pipeline.StepID) error {
	// Each stepper holds two states and replays the steps that the others print, so their number is limited.
	const maxSteppers = 4
	idle := make(chan *pipeline.StepDiffer, min(runtime.GOMAXPROCS(0), maxSteppers, 1+len(steps)/(2*parallel.ChunkSize)))
	for range cap(idle) {
		stepper := t.NewStepDiffer()
		defer stepper.Release()
		idle <- stepper
	}
	_, err := parallel.Write(out, slices.Chunk(steps, parallel.ChunkSize), func(buf []byte, chunk []pipeline.StepID) []byte {
		stepper := <-idle
		defer func() { idle <- stepper }()
		for _, id := range chunk {
			buf = newRewriteRecord(t, id, stepper.Diff(id)).appendLine(buf)
		}
		return buf
	})
	return err
}

// newRewriteRecord returns the record of step id within a pass, whose changes are diff.
func newRewriteRecord(t *pipeline.Timeline, id pipeline.StepID, diff *diff.Diff) *stepRecord {
	step := t.Step(id)
	record := &stepRecord{
		Step:       id,
		Function:   t.FinalState.Name,
		Pass:       t.PassGroupOf(id).Name,
		Phase:      t.Groups[step.Group].Name,
		Kind:       step.Rule.Kind,
		Rule:       step.Rule.Name,
		Block:      t.BlockNameAt(id),
		Summary:    t.Summary(id),
		Causes:     appendCauses(nil, t, id),
		Removed:    formatInstrs(diff.Before, diff.Removed, diff.Changed),
		Added:      formatInstrs(diff.After, diff.Added, diff.Changed),
		Notes:      t.FormatNotes(id),
		LLCDiffers: step.BugStatus() == pipeline.BugAvoided,
		Warning:    t.WarningAt(id),
	}
	// The subject of a traced step may be an instruction that it inserts.
	if step.Instr != mir.NoInstr && int(step.Instr) < diff.Before.InstrLimit() {
		record.Instr = diff.Before.InstrText(step.Instr)
	}
	if facts := t.TracedFacts(id); facts != nil {
		record.PassRun, record.IsScanned, record.Output = compilation.TracedPassOf(t.Unit).PassOccurrence, facts.HasScannedEdits(), facts.CompilerOutput()
		record.Stack = []string{}
		for _, frame := range facts.Stack() {
			record.Stack = append(record.Stack, frame.String())
		}
	}
	if position, found := t.SourcePosition(step.Instr); found {
		record.Source = position.String()
	}
	if description := t.DescribeBug(id); description != "" {
		record.Bug, record.Notes = step.Bug().Name, append(record.Notes, description)
	}
	return record
}

// formatInstrs returns the texts of the instructions in lists, each list in the layout order of state.
func formatInstrs(state *mir.Function, lists ...[]mir.InstrID) (texts []string) {
	for _, instrs := range lists {
		if len(instrs) > 1 {
			instrs = slices.Clone(instrs)
			state.SortByPosition(instrs)
		}
		for _, i := range instrs {
			texts = append(texts, state.InstrText(i))
		}
	}
	return texts
}

// newPassRecord returns the record of pass id of a compiler's run. match is nil if the pass leaves the dump unchanged.
func newPassRecord(d *compilation.Dumps, id pipeline.StepID, role string, match *dump.Match, detail diff.Detail) *stepRecord {
	record := &stepRecord{Step: id, Function: d.Function, Pass: d.Steps[id].Pass.String(), Kind: pipeline.WholePass.Kind, Rule: d.Title(id),
		Role: role, Summary: d.Summary(id), Warning: d.DescribeWarnings(id)}
	if function, _ := d.Identify(d.Function); d.HasSeveralTargets() {
		record.Target = &function.Job.Target
	}
	if caveat := d.DescribeAttribution(id); caveat != "" {
		record.Notes = []string{caveat}
	}
	if match == nil {
		return record
	}
	for _, row := range match.Rows {
		if row.Kind != mir.InstrLine || !row.Differs(detail) {
			continue
		}
		if row.Change != diff.Added && row.Change != diff.MovedIn {
			record.Removed = append(record.Removed, match.Before.Text(row.Before))
		}
		if row.Change != diff.Removed && row.Change != diff.MovedOut {
			record.Added = append(record.Added, match.After.Text(row.After))
		}
	}
	return record
}
