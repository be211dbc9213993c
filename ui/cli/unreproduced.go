package cli

import (
	"bytes"
	"fmt"
	"io"

	"mirstep/pipeline/compilation"
)

// renderUnreproduced returns a command's output for a pass whose steps are unknown, from the compiler's dumps alone.
// It returns e if the command needs the steps.
func (v *invocation) renderUnreproduced(e *compilation.UnreproducedError) (io.WriterTo, error) {
	d := e.Dumps
	if v.flags.Verify || v.flags.VerifyBehaviour {
		fmt.Fprintf(v.Err, "mirstep: @%s: the steps of %s are not checked\n", d.FunctionLabel(d.Function), d.Title(e.Step))
	}
	match, err := d.Match(e.Step-1, e.Step)
	switch {
	case err != nil:
		return nil, err
	case v.flags.Step != nil:
	case v.command == "trace" && v.flags.JSON:
		record := newPassRecord(d, e.Step, d.Role(e.Step), match, v.flags.Detail)
		record.Notes = append(record.Notes, e.Error())
		return bytes.NewReader(record.appendLine(nil)), nil
	case v.command == "trace" || v.command == "diff":
		heading := fmt.Appendf(nil, "%s\n*** @%s, step %d, %s", e, d.FunctionLabel(d.Function), e.Step, d.Title(e.Step))
		return bytes.NewReader(v.appendDiff(heading, d, e.Step, match)), nil
	case v.command == "run" && e.Result != nil:
		fmt.Fprintf(v.Err, "mirstep: %s; this is the compiler's own result\n", e)
		return e.Result, nil
	case len(v.flags.Arguments) > 1:
		text, err := v.explainInPasses(d)
		return bytes.NewReader(text), err
	}
	if len(v.flags.Into) > 0 {
		return nil, fmt.Errorf("%w\n`mirstep diff -step %d` prints the compiler's change", e, e.Step)
	}
	return nil, fmt.Errorf("%w\n`mirstep diff -step %d` prints the compiler's change, -into %s traces its own steps, and -as-llc takes LLVM 22's instead", e, e.Step, d.Steps[e.Step].Pass)
}
