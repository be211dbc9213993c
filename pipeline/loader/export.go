package loader

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/mir/verify"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// ExportMIR writes the state after step as a test that llc can read. Its RUN line runs the remaining passes,
// and expects the verifier to fail if the state or llc's result has a verifier error. A state of LLVM IR is written within its
// module.
func ExportMIR(t *pipeline.Timeline, out io.Writer, step pipeline.StepID) error {
	if t.FinalState.IsIR() {
		e := mir.NewEditor(t.NewCursor().Seek(step))
		writer := originOf(t.Unit).File.NewWriter()
		before := writer.WriteTextBefore(out, e.Function.SourceRange())
		_, err := e.WriteTo(out)
		return cmp.Or(before, err, writer.WriteTrailer(out))
	}
	_, err := io.WriteString(out, ExportMIRTest(t, step).String())
	return err
}

// A MIRTest is a state of a machine function as a test for llc.
type MIRTest struct {
	// Command is the command of the RUN line, and Text is the rest of the file.
	Command, Text string
	// ExpectsVerifierError is true if Command succeeds only when llc's machine verifier fails.
	ExpectsVerifierError bool
}

// String returns the file.
func (t MIRTest) String() string { return "# RUN: " + t.Command + "\n" + t.Text }

// ExportMIRTest returns the parts of the file that ExportMIR writes for a machine function.
func ExportMIRTest(t *pipeline.Timeline, step pipeline.StepID) MIRTest {
	e := mir.NewEditor(t.NewCursor().Seek(step))
	var pending []pipeline.WorklistEntry
	if t.Unit.HasWorklist() && !t.Unit.IsTraced() {
		pending = slices.Collect(t.Worklist(step))
	}
	for _, w := range pending {
		if result := e.Result(w.Instr); result.IsVirtual() {
			for _, use := range slices.Collect(e.Uses(result)) {
				insertLegalizingCopies(e, use.Instr)
			}
		}
		insertLegalizingCopies(e, w.Instr)
		insertCarryInCopy(e, w.Instr, t.Unit.Subtarget)
		insertCarryOutCopy(e, w.Instr, t.Unit.Subtarget)
	}
	validity := checkValidity(t.Unit, e.Function)
	// A traced pass may, for example, have removed a branch and not yet inserted its replacement.
	if t.Unit.IsTraced() && step > 0 && (step < t.Last() || t.Err != nil) {
		validity = possiblyInvalid
	}
	serialized, template := serializeStep(t, step)
	text, flags := formatState(t.Unit, e, validity, serialized, template), buildLLCFlags(t.Unit, listRemainingPasses(t, step))
	expectsVerifierError := validity == invalid || validity == valid && failsVerifierAfterPasses(t.Unit, "# RUN: "+formatRunLine(flags, false)+"\n"+text)
	header := fmt.Sprintf("#\n# The function after step %d of %d, in %s.\n", step, t.Last(), t.DescribeConfig())
	if len(pending) > 0 {
		header += "# Copies around the instructions that were still on the worklist keep them legal.\n"
	}
	if len(t.Unit.Config.FlippedRegs) > 0 {
		header += "# A copy's decision was flipped: this is not what LLVM did.\n"
	}
	return MIRTest{Command: formatRunLine(flags, expectsVerifierError), Text: header + text, ExpectsVerifierError: expectsVerifierError}
}

// A DumpCompleter is a Subtarget that knows what llc needs to read a function, beyond what its dump prints.
type DumpCompleter interface {
	CompleteDump(f *mir.Function, standalone *dump.Standalone)
}

// formatWithinFile returns the YAML documents of the IR of file, of state, which is one of its functions, and of the others.
func formatWithinFile(file *mir.File, state *mir.Function) (module, document, others string) {
	var moduleText, documentText strings.Builder
	_, _ = file.Module.WriteTo(&moduleText) // strings.Builder never fails
	_, _ = state.WriteTo(&documentText)
	// llc crashes on a function that the IR defines and the MIR omits.
	for _, other := range file.Functions {
		if other.Name != state.Name && file.Module.HasDefinition(other.Name) {
			others += fmt.Sprintf("---\nname: '%s'\nbody: |\n  bb.0:\n...\n", strings.ReplaceAll(other.Name, "'", "''"))
		}
	}
	return moduleText.String(), documentText.String(), others
}

// failsVerifier reports whether llc 22's verifier rejects state, a state of the function of u.
func failsVerifier(u *pipeline.Unit, state *mir.Function) bool {
	return slices.ContainsFunc(verify.New(state, u.Subtarget).VerifyFunction(), func(f verify.VerifierError) bool { return f.Check != verify.MissedByLLVM })
}

// failsVerifierAfterPasses reports whether llc 22, with its own order and bugs, turns an exported test into code that its
// verifier rejects.
func failsVerifierAfterPasses(u *pipeline.Unit, test string) bool {
	if version, _ := originOf(u).CompilerVersion(); u.IsTraced() && (u.Subtarget == nil || version != pipeline.LLVMVersion) {
		return false // the built-in passes and the verifier do not model that llc
	}
	in, err := ReopenAsLLC(u, &source.Buffer{Name: originOf(u).document.Name, Text: test})
	if err != nil {
		return false
	}
	reopened, err := in.PrepareUnit(in.Functions[0], in.Config)
	return err == nil && reopened.Run() == nil && failsVerifier(reopened, reopened.Function)
}

// listRemainingPasses returns the passes with which llc continues from the state after step.
func listRemainingPasses(t *pipeline.Timeline, step pipeline.StepID) (passes []string) {
	u := t.Unit
	// llc cannot run instruction selection, whose input has no machine code, on MIR.
	if len(t.Input().Layout()) == 0 && u.IsTraced() {
		return nil
	}
	// Only a built-in pass with a worklist can resume from an intermediate state.
	if (step < t.Last() || step == 0 && len(u.Passes) > 0) && (step == 0 || u.HasWorklist() && !u.IsTraced() || t.PassGroupOf(step).Last == step) {
		for _, group := range t.Groups {
			if group.Parent < 0 && (group.Last > step || step == 0) && !pipeline.FindPass(u.Passes, source.LocatedString{Value: group.Name}).IsMirstepOnly {
				passes = append(passes, group.Name)
			}
		}
	}
	// A traced pass that is not registered has only a display name, which -run-pass does not accept.
	return slices.DeleteFunc(passes, func(name string) bool { return name != strings.ToLower(name) || strings.Contains(name, " ") })
}

// buildLLCFlags returns the flags with which llc runs passes on a state of the function of u.
func buildLLCFlags(u *pipeline.Unit, passes []string) []string {
	options := *originOf(u).options
	options.CPU.Value = cmp.Or(originOf(u).File.Module.Definition(originOf(u).document.Name).CPU.Value, options.CPU.Value)
	flags := options.FormatFlags(u.Triple, cmp.Or(strings.Join(passes, ","), "none"))
	if len(u.Passes) > 0 && u.Passes[0].IsMirstepOnly {
		flags = slices.DeleteFunc(flags, func(flag string) bool { return strings.HasPrefix(flag, "-"+u.Passes[0].Options[0].Name+"=") })
	}
	// The values come from a file, and lit passes a RUN line to a shell.
	shellSafe := regexp.MustCompile(`^[a-z-]+=[\w.,+-]+$`)
	flags = slices.DeleteFunc(flags, func(flag string) bool { return !shellSafe.MatchString(flag) })
	if options.Unoptimized {
		flags = append(flags, "-O0")
	}
	return flags
}

// ReopenAsLLC opens the function of u in src, another file, as llc would with that file's RUN line.
func ReopenAsLLC(u *pipeline.Unit, src *source.Buffer) (*Input, error) {
	origin := originOf(u)
	return Open(src, &options.Options{Function: origin.document.Name, AsLLC: true}, origin.targets)
}
