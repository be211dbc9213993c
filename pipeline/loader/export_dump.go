package loader

// Exporting a state that a compiler dumped between two passes.

import (
	"strings"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// A Serializer is the Compiler of a traced pass that can be run again to write MIR itself.
type Serializer interface {
	// SerializeInput and SerializeOutput return the compiler's MIR before and after the pass, or nil if it writes none.
	SerializeInput() *dump.Serialized
	SerializeOutput() *dump.Serialized
}

// A DumpedState is a function as a compiler dumped it.
type DumpedState struct {
	// SourceName is the state's name in errors, and Description the first sentence of the test.
	SourceName, Description string
	dump.NamedListing
	// Module is the function's IR, as far as it is known.
	Module   mir.Module
	Compiler Compiler
	// Serialized is the compiler's own MIR of the state, or nil. Without it, Template may be that of an earlier state.
	Serialized, Template *dump.Serialized
	// IsRejected is true if the compiler's verifier rejected the state.
	IsRejected bool
}

// ExportDump returns state as a test for llc, which runs no pass on it.
func ExportDump(state DumpedState, flags *options.Options, targets []*pipeline.Target) (MIRTest, error) {
	locations := map[string]mir.SourceLocation{}
	state.AddDebugLocs(locations)
	in, err := OpenTraced(TracedFunction{SourceName: state.SourceName, NamedListing: state.NamedListing, Module: state.Module.WithDebugLocs(locations),
		Pass: &pipeline.Pass{IsTraced: true}, Compiler: state.Compiler}, flags, targets)
	if err != nil {
		return MIRTest{}, err
	}
	u, err := in.PrepareUnit(in.Functions[0], in.Config)
	if err != nil {
		return MIRTest{}, err
	}
	validity := checkValidity(u, u.Function)
	if state.IsRejected {
		validity = invalid
	}
	text := formatState(u, mir.NewEditor(u.Function), validity, state.Serialized, state.Template)
	return MIRTest{Command: formatRunLine(buildLLCFlags(u, nil), validity == invalid), Text: "#\n# " + state.Description + "\n" + text, ExpectsVerifierError: validity == invalid}, nil
}

// A validity says whether llc's verifier accepts a state.
type validity uint8

const (
	valid validity = iota
	invalid
	possiblyInvalid
)

// checkValidity verifies state, a state of the function of u. For a compiler's code, an error is certain only if mirstep has the
// description of its target and version.
func checkValidity(u *pipeline.Unit, state *mir.Function) validity {
	switch version, isDump := originOf(u).CompilerVersion(); {
	case !failsVerifier(u, state):
		return valid
	case isDump && u.IsTraced() && (u.Subtarget == nil || version != pipeline.LLVMVersion):
		return possiblyInvalid
	}
	return invalid
}

// formatState returns the state in e as a MIR file, after comments on its origin. It prefers serialized, the compiler's own MIR of
// that state. Otherwise template, its MIR of another state, supplies some of what a dump lacks. Both may be nil.
func formatState(u *pipeline.Unit, e *mir.Editor, validity validity, serialized, template *dump.Serialized) string {
	var module, document, trailer, comments string
	version, isDump := originOf(u).CompilerVersion()
	if serialized != nil {
		template = serialized
		if own, err := openSerialized(originOf(u).Input, serialized); err == nil {
			u, e = own, mir.NewEditor(own.Function)
			comments = "# The compiler wrote it under " + serialized.Flag + ". The module's other functions are declarations.\n"
		}
	}
	// llc prints some syntax that its MIR parser rejects.
	e.DropAnnotations("mmra")
	if u.Subtarget != nil {
		u.Subtarget.MakeParsable(e)
	}
	if listing := originOf(u).listing(); listing == nil {
		module, document, trailer = formatWithinFile(originOf(u).File, e.Function)
	} else {
		standalone := dump.Standalone{Dump: listing, Module: &originOf(u).File.Module, Template: template, MajorVersion: version}
		if completer, has := u.Subtarget.(DumpCompleter); has {
			completer.CompleteDump(e.Function, &standalone)
		}
		module, document, comments = standalone.Format(e.Function)
		comments = "# It comes from a dump, so its IR and metadata are stubs, and the types of its constants are inferred.\n" + comments
	}
	document, losses := dump.MakeParsable(document, u.Triple)
	if isDump && version < pipeline.LLVMVersion {
		document = dump.OmitNewerKeys(document, version)
	}
	if validity == possiblyInvalid {
		document = dump.SkipVerifier(document)
		losses += "# The state may be invalid machine code. failedISel is set only so that llc reads it without running its verifier.\n"
	}
	return comments + losses + module + document + trailer
}

// openSerialized parses serialized with the target and the options of in, and keeps its numbering.
func openSerialized(in *Input, serialized *dump.Serialized) (*pipeline.Unit, error) {
	own, err := Open(&source.Buffer{Name: in.File.Source.Name, Text: serialized.Text()}, in.options.WithoutPasses(), in.targets)
	if err != nil {
		return nil, err
	}
	return own.PrepareUnit(own.Functions[0], pipeline.PassConfig{Numbering: mir.AsWritten})
}

// serializeStep returns the compiler's own MIR of the state after step of a traced pass or, for a state within the pass,
// that of its input as a template. Both are nil for any other timeline.
func serializeStep(t *pipeline.Timeline, step pipeline.StepID) (serialized, template *dump.Serialized) {
	serializer, canSerialize := CompilerOf(t.Unit).(Serializer)
	switch {
	case !canSerialize:
		return nil, nil
	case step == 0:
		return serializer.SerializeInput(), nil
	case step == t.Last() && t.Err == nil:
		serialized = serializer.SerializeOutput()
	}
	if serialized == nil {
		template = serializer.SerializeInput()
	}
	return serialized, template
}

// formatRunLine returns the command of a test's RUN line.
func formatRunLine(flags []string, expectsVerifierError bool) string {
	if expectsVerifierError {
		return "not --crash llc " + strings.Join(flags, " ") + " -verify-machineinstrs %s -o -"
	}
	return "llc " + strings.Join(flags, " ") + " %s -o -"
}
