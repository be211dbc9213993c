package gcbase

// The canonicalizations that LLVM applies to a function with safepoints before it looks for bases.

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// canonicalize makes the edits that LLVM's runOnFunction makes before insertParsePoints. It folds single-entry phis, sinks an
// icmp to the branch that uses it, and splats the scalar pointer of a vector getelementptr.
func (p *baseFinder) canonicalize() {
	for _, b := range p.Layout() {
		for phi := range p.PHIs(b) {
			if single, isUnique := p.uniqueIncomingValue(phi); isUnique && len(p.Block(b).Preds) == 1 {
				p.BeginStep(ruleSingleEntryPHI, phi)
				p.replacePHI(phi, single)
			}
		}
	}
	for _, b := range p.Layout() {
		last := p.LastInstr(b)
		if p.opcodeName(last) != "br" {
			continue
		}
		compare := p.VRegDef(p.Operand(last, 0).Reg())
		if compare != mir.NoInstr && p.opcodeName(compare) == "icmp" && p.NextInstr(compare) != last && p.countNonDebugUses(p.Result(compare)) == 1 {
			p.BeginStep(ruleSink, compare)
			p.Move(compare, p.InsertPointBefore(last))
		}
	}
	for i := range p.AllInstrs() {
		if p.opcodeName(i) == "getelementptr" && p.Result(i) != target.NoReg && p.IR().ValueType(p.Operand(i, 1)) == mir.GCPointerType {
			p.splatPointerOperand(i)
		}
	}
}

// splatPointerOperand replaces the scalar pointer of gep by a splat if gep has a vector index, so that its base is a vector too.
func (p *baseFinder) splatPointerOperand(gep mir.InstrID) {
	inputs := p.IR().Inputs(gep)
	n := slices.IndexFunc(inputs, p.isVector)
	if n < 0 {
		return
	}
	indices := p.IR().ValueType(inputs[n])
	vectorPrefix, pointer := indices[:strings.LastIndex(indices, "x")+1]+" ", inputs[0]
	typ, at := vectorPrefix+mir.GCPointerType+">", p.InsertPointBefore(gep)
	p.BeginStep(ruleSplat, gep)
	splat := p.IRConstant("splat ("+mir.GCPointerType+" "+p.IR().OperandText(pointer)+")", typ)
	if pointer.IsReg() {
		inserted, splatValue, poison := p.NewValue(p.uniqueName("", ".splatinsert"), typ), p.NewValue(p.uniqueName("", ".splat"), typ), p.IRConstant("poison", typ)
		p.InsertIR(at, "insertelement "+typ+" "+mir.OperandPlaceholder+", "+mir.GCPointerType+" "+mir.OperandPlaceholder+", i64 "+mir.OperandPlaceholder,
			mir.Def(inserted), poison, pointer, p.IRConstant("0", "i64"))
		p.InsertIR(at, "shufflevector "+typ+" "+mir.OperandPlaceholder+", "+typ+" "+mir.OperandPlaceholder+", "+vectorPrefix+"i32> "+mir.OperandPlaceholder,
			mir.Def(splatValue), mir.Use(inserted), poison, p.IRConstant("zeroinitializer", vectorPrefix+"i32>"))
		splat = mir.Use(splatValue)
	}
	p.SetOperand(mir.OperandRef{Instr: gep, Index: 1}, splat)
	p.SetGEPPointerType(gep, typ)
}

func (p *baseFinder) isVector(o mir.Operand) bool { return strings.HasPrefix(p.IR().ValueType(o), "<") }
