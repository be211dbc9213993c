package compilation

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mirstep/mir"
	"mirstep/mir/source"
	"mirstep/pipeline/compiler"
	"mirstep/pipeline/loader"
	"mirstep/pipeline/logs"
)

// A liveRun is the recording of a compiler that mirstep runs.
type liveRun struct {
	*compiler.Recorder
	needsAllFunctions atomic.Bool
	// openMIR and readMIRModule return nil unless the command's input is MIR.
	openMIR       func() (*mir.File, error)
	readMIRModule func() (*mir.Module, error)
}

func (r *liveRun) requestAllFunctions() { r.needsAllFunctions.Store(true) }

func (r *liveRun) steps(title string) (steps []logs.Step, isGrowing bool, err error) {
	return r.Steps(title, r.needsAllFunctions.Load())
}

func (r *liveRun) getMajorVersion() int { return r.MajorVersion() }

// readMIR returns the command's input if that is MIR, or else nil.
func (r *liveRun) readMIR() (*source.Buffer, error) {
	command := r.Command()
	isMIR := slices.Contains(command.Args(), "mir") || slices.ContainsFunc(command.Args(), func(arg string) bool { return strings.TrimLeft(arg, "-") == "x=mir" })
	for _, path := range append(slices.Clip(command.Inputs()), "-") {
		if filepath.Ext(path) != ".mir" && !(isMIR && (path != "-" || command.ReadsStdin())) {
			continue
		}
		content, err := r.OpenInput(path)
		if err != nil {
			return nil, err
		}
		src, err := loader.ReadSource("-", content)
		if err == nil && path != "-" {
			src.Name = path
		}
		return src, err
	}
	return nil, nil
}

func newLiveRun(run *compiler.Recorder) *liveRun {
	r := &liveRun{Recorder: run}
	readMIR := sync.OnceValues(r.readMIR)
	r.openMIR = sync.OnceValues(func() (*mir.File, error) {
		src, err := readMIR()
		if src == nil || err != nil {
			return nil, err
		}
		return mir.ParseFile(src)
	})
	r.readMIRModule = sync.OnceValues(func() (*mir.Module, error) {
		src, err := readMIR()
		if src == nil || err != nil {
			return nil, err
		}
		return new(mir.ParseModule(src)), nil
	})
	return r
}

func (r *liveRun) readModule(function string) (*mir.Module, error) {
	if module, err := r.readMIRModule(); module != nil || err != nil {
		return module, err
	}
	return r.ReadModule(function)
}
