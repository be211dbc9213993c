package loader

import (
	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/pipeline"
)

// A functionOrigin is one function of an Input. It implements pipeline.FunctionOrigin.
type functionOrigin struct {
	*Input
	document  *mir.Document
	subtarget pipeline.Subtarget
	numbering mir.Numbering
}

func originOf(u *pipeline.Unit) *functionOrigin { return u.Origin.(*functionOrigin) }

func (o *functionOrigin) Reparse() *mir.Function {
	f, _ := o.parseFunction(o.document, o.subtarget, o.numbering) // PrepareUnit has parsed the same text
	return f
}

func (o *functionOrigin) Module() *mir.Module { return &o.File.Module }

func (o *functionOrigin) CompilerVersion() (major int, isDump bool) {
	if o.dumps.Compiler == nil {
		return 0, false
	}
	return o.dumps.Compiler.MajorVersion(), true
}

// listing returns the dump that the function was converted from, or nil.
func (o *functionOrigin) listing() *dump.Listing {
	if state := o.dumps.States[o.document.Name]; state != nil {
		return state.Dump
	}
	return nil
}
