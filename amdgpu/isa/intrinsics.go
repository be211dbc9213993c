package isa

import (
	"strings"
	"sync"

	"mirstep/mir"
)

var noIntrinsic = Intrinsic{RsrcArgIndex: -1}

// An Intrinsic is a row of intrinsics.tsv.
type Intrinsic struct {
	Name string
	// isDivergent and isAlwaysUniform correspond to isIntrinsicSourceOfDivergence and isIntrinsicAlwaysUniform.
	isDivergent, isAlwaysUniform bool
	// OperandBanks has one letter per operand, or is empty if regbankselect has no fixed mapping.
	OperandBanks string
	// RsrcArgIndex is the index of the argument that holds an image's resource descriptor, or -1.
	RsrcArgIndex int
}

// intrinsicCache maps the spelling of an intrinsic's name to its *Intrinsic.
var intrinsicCache sync.Map

// IntrinsicOf returns the intrinsic that i calls. The Name of the result is empty if i calls none.
func IntrinsicOf(f *mir.Function, i mir.InstrID) *Intrinsic {
	name := f.IntrinsicName(i)
	if name == "" {
		return &noIntrinsic
	} else if cached, found := intrinsicCache.Load(name); found {
		return cached.(*Intrinsic)
	}
	intrinsic := &Intrinsic{Name: strings.Clone(name), RsrcArgIndex: -1}
	// Hand-written MIR may append the type suffixes of an overloaded intrinsic.
	for base := name; base != ""; base = base[:max(strings.LastIndexByte(base, '.'), 0)] {
		if id, found := intrinsicTable.Find(base); found {
			row := intrinsicTable.Row(id)
			*intrinsic = (Intrinsic{row[0], row[1] == "divergent", row[1] == "uniform", row[2], -1})
			if row[3] != "" {
				intrinsic.RsrcArgIndex = row.Int(3)
			}
			break
		}
	}
	intrinsicCache.Store(strings.Clone(name), intrinsic)
	return intrinsic
}

// normalizeIntrinsicNames removes the type suffixes from intrinsic names.
func normalizeIntrinsicNames(e *mir.Editor) {
	for i := range e.AllInstrs() {
		for n, o := range e.Operands(i) {
			if o.Kind == mir.KindText && strings.HasPrefix(e.Text(o.Text()), "intrinsic(@llvm.") {
				e.SetOperand(mir.OperandRef{Instr: i, Index: n}, e.TextOperand("intrinsic(@llvm."+IntrinsicOf(e.Function, i).Name+")"))
			}
		}
	}
}
