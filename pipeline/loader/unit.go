package loader

import (
	"errors"
	"iter"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/parallel"
	"mirstep/mir/source"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// MapUnits calls work for each function of the input in parallel, and yields the results in file order.
func (in *Input) MapUnits[T any](work func(*pipeline.Unit) (T, error)) iter.Seq2[T, error] {
	// In real programs, one function is often as large as dozens of its neighbors together.
	const resultsPerWorker = 24
	return parallel.MapAhead(in.Functions, resultsPerWorker, func(d *mir.Document) (result T, err error) {
		unit, err := in.PrepareUnit(d, in.Config)
		if err != nil {
			return result, err
		}
		return work(unit)
	})
}

// PrepareUnit parses function d and selects its passes.
func (in *Input) PrepareUnit(d *mir.Document, config pipeline.PassConfig) (*pipeline.Unit, error) {
	if replay := in.deferred[d]; replay != nil {
		r, err := replay()
		if err != nil {
			return nil, err
		}
		return r.PrepareUnit(r.Functions[0], config)
	}
	if in.isTraced {
		config = in.Config
	}
	subtarget, subtargetErr := in.resolveSubtarget(in.File.Module.Definition(d.Name))
	if subtargetErr != nil && !isNewerCPUError(subtargetErr) {
		return nil, subtargetErr
	}
	f, err := in.parseFunction(d, subtarget, config.Numbering)
	if err != nil {
		return nil, err
	}
	u := &pipeline.Unit{Function: f, Subtarget: subtarget, Passes: in.passes, NoPassErr: in.noPassErr, Config: config, Target: in.target, Triple: in.triple,
		Unoptimized: in.options.Unoptimized, Settings: in.options.Settings, Origin: &functionOrigin{in, d, subtarget, config.Numbering}}
	u.NewerSyntax = f.NewerSyntax()
	if hasNewerTriple(in.target, in.triple) {
		u.NewerSyntax = "the triple " + in.triple
	}
	needsDefaultPass := len(in.options.Passes) == 0 && len(in.passes) == 0 && in.noPassErr == nil
	switch {
	case subtargetErr != nil:
		u.Target = nil
		if !in.isTraced && (needsDefaultPass || len(u.Passes) > 0) {
			u.Passes, u.NoPassErr = nil, subtargetErr
		}
	case needsDefaultPass:
		u.Passes, u.NoPassErr = in.selectDefaultPass(f)
	}
	if len(u.Passes) > 0 && !in.isTraced {
		// The default pass must not keep a valid test of another pass, or another release's instructions, from opening.
		if err := explainVersionMismatch(f.CheckParsedInstrs(), u); err != nil && needsDefaultPass && (in.RunLineNumber > 0 || u.NewerSyntax != "") {
			u.Passes, u.NoPassErr = nil, err
		} else if err != nil {
			return nil, err
		}
	}
	return u, nil
}

// explainVersionMismatch adds a hint to err, which is about an instruction that the target's tables do not describe, if the input
// of u is from a newer LLVM than those.
func explainVersionMismatch(err error, u *pipeline.Unit) error {
	if located, found := errors.AsType[*source.Error](err); found && u.NewerSyntax != "" {
		return located.WithHint("%s, and `mirstep -- llc …` records your llc's", u.VersionNote())
	}
	return err
}

func (in *Input) parseFunction(d *mir.Document, subtarget pipeline.Subtarget, numbering mir.Numbering) (*mir.Function, error) {
	description := target.Generic()
	if subtarget != nil {
		description = subtarget.Description()
	}
	if in.isTraced {
		return in.parseTraced(d, description)
	}
	f, err := d.Parse(description, numbering)
	if err != nil {
		return nil, err
	}
	if state := in.dumps.States[d.Name]; state != nil {
		dump.RestoreState(f, *state)
	}
	if subtarget != nil && numbering == mir.AsLLC {
		subtarget.ApplyParserFixups(mir.NewEditor(f))
	}
	return f, nil
}
