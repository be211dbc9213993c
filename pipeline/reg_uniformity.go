package pipeline

import (
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/uniformity"
)

// A RegUniformity is the uniformity of a register's value, with the reason if it is divergent.
type RegUniformity struct {
	// IsKnown is false without SSA form or a SIMTSubtarget, and for a register that a pass created and erased without a
	// replacement.
	IsKnown, IsDivergent bool

	result *uniformity.Result
	// def is the divergent definition. If isTemporal, it is the branch by which lanes leave the definition's cycle at different times.
	def        mir.InstrID
	isTemporal bool
}

func lookupRegUniformity(result *uniformity.Result, r target.Reg) RegUniformity {
	if result == nil {
		return RegUniformity{}
	}
	return RegUniformity{IsKnown: true, IsDivergent: result.IsDivergent(r), result: result, def: result.DivergentDef(r)}
}

// String returns "uniform", "divergent" or "".
func (v RegUniformity) String() string {
	switch {
	case v.IsDivergent:
		return "divergent"
	case v.IsKnown:
		return "uniform"
	}
	return ""
}

// AppendReason appends why a divergent value is divergent, such as "joins the branch in bb.0".
func (v RegUniformity) AppendReason(buf []byte) []byte {
	if v.isTemporal {
		return append(buf, "is read outside a loop that threads exit in different iterations because of "+v.result.ShortName(v.def)...)
	}
	return v.result.AppendReason(buf, v.def)
}

// DivergentOperand returns the operand on which a divergent value has a data dependence, or NoReg if it diverges for another
// reason.
func (v RegUniformity) DivergentOperand() target.Reg {
	if reason := v.result.Reason(v.def); reason.Kind == uniformity.FromOperand && !v.isTemporal {
		return reason.Reg
	}
	return target.NoReg
}

// Describe is String, followed by the source of divergence if there is one.
func (v RegUniformity) Describe() string {
	if !v.IsDivergent {
		return v.String()
	}
	return "divergent, from " + v.result.DescribeSource(v.def)
}

// DescribePath returns a clause such as ", via %0 → %4" for a divergent value that is not itself a source of divergence, or "".
func (v RegUniformity) DescribePath() string {
	if v.isTemporal {
		return ", via " + v.result.FormatPath(v.def)
	}
	if !v.IsDivergent || v.result.RootSource(v.def) == v.def {
		return ""
	}
	return ", via " + v.result.FormatPath(v.result.Reason(v.def).From)
}
