package uniformity

import (
	"cmp"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
)

// OperationName returns the name of the intrinsic that i calls, or else its opcode.
func OperationName(f *mir.Function, i mir.InstrID) string {
	return cmp.Or(f.IntrinsicName(i), f.OpcodeName(f.Opcode(i)))
}

// DescribeReason completes "the instruction …" for the divergent instruction i.
func (r *Result) DescribeReason(i mir.InstrID) string {
	return string(r.AppendReason(make([]byte, 0, 64), i))
}

// AppendReason appends the result of DescribeReason to buf.
func (r *Result) AppendReason(buf []byte, i mir.InstrID) []byte {
	f, reason := r.f, r.Reason(i)
	switch reason.Kind {
	case FromSource:
		return append(buf, expandTemplate(reason.Source.Description, f, i, reason)...)
	case FromOperand:
		return f.AppendRegName(append(buf, "reads "...), reason.Reg)
	case OnCondition:
		return f.AppendRegName(append(buf, "branches on "...), reason.Reg)
	case AtJoin:
		buf = append(buf, "joins"...)
	case OutsideCycle:
		buf = append(f.AppendRegName(append(buf, "reads "...), reason.Reg), " outside the loop at "...)
		buf = append(f.AppendBlockName(buf, reason.Header), ", which threads exit in different iterations because of"...)
	case InIrreducibleCycle:
		buf = append(f.AppendBlockName(append(buf, "is in the irreducible cycle at "...), reason.Header), ", which threads enter at different blocks after"...)
	default:
		return buf
	}
	return f.AppendBlockName(append(buf, " the branch in "...), f.BlockOf(reason.From))
}

// expandTemplate replaces {reg} and {what} in a text of a Source.
func expandTemplate(template string, f *mir.Function, i mir.InstrID, reason Reason) string {
	if !strings.Contains(template, "{") {
		return template
	}
	return format.Expand(template, "{reg}", f.RegName(reason.Reg), "{what}", OperationName(f, i))
}

// RootSource returns the source of divergence at the start of the chain of reasons of i.
func (r *Result) RootSource(i mir.InstrID) mir.InstrID {
	for r.Reason(i).From != mir.NoInstr {
		i = r.Reason(i).From
	}
	return i
}

// DescribeSource completes "divergent, from …" for the divergent instruction i.
func (r *Result) DescribeSource(i mir.InstrID) string {
	root := r.RootSource(i)
	return expandTemplate(r.Reason(root).Source.Name, r.f, root, r.Reason(root))
}

// ShortName names i by its block if it is a divergent branch, else by its result, else by its operation.
func (r *Result) ShortName(i mir.InstrID) string {
	return string(r.appendShortName(make([]byte, 0, 32), i))
}

func (r *Result) appendShortName(buf []byte, i mir.InstrID) []byte {
	switch f, b := r.f, r.f.BlockOf(i); {
	case r.divergentTerminators[b] == i && len(f.Block(b).Succs) > 1:
		return format.Append(buf, "the branch in ", f.BlockName(b))
	case f.Result(i) != target.NoReg:
		return f.AppendRegName(buf, f.Result(i))
	}
	return append(buf, OperationName(r.f, i)...)
}

// AppendSubject appends a name for i that can start a sentence.
func (r *Result) AppendSubject(buf []byte, i mir.InstrID) []byte {
	start := len(buf)
	buf = r.appendShortName(buf, i)
	if buf[start] != '%' && buf[start] != '$' {
		return buf
	}
	return format.Append(buf, " = ", r.f.OpcodeName(r.f.Opcode(i)))
}

// FormatPath returns the chain from the source of divergence to i, as in "%0 → %4 → the branch in bb.0 → %9".
func (r *Result) FormatPath(i mir.InstrID) string {
	var names []string
	for ; i != mir.NoInstr; i = r.Reason(i).From {
		names = append(names, r.ShortName(i))
	}
	slices.Reverse(names)
	const namesPerEnd = 4
	if len(names) > 2*namesPerEnd+1 {
		names = slices.Concat(names[:namesPerEnd], []string{"…"}, names[len(names)-namesPerEnd:])
	}
	return strings.Join(names, " → ")
}
