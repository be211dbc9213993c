package gcbase

// Tracing a pointer back to its base defining value (BDV).

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// defaultBaseNames maps each merge opcode to the name that the base of an unnamed merge gets.
var defaultBaseNames = map[string]string{"phi": "base_phi", "select": "base_select", "extractelement": "base_ee", "insertelement": "base_ie", "shufflevector": "base_sv"}

const isBaseValueMetadata = "!is_base_value"

// findBasePointer returns the base of pointer, and the step that found it as a cause for later steps. The steps are about the
// definition of pointer, or about user if it has none. With solveLattice, it corresponds to LLVM's findBasePointer.
func (p *baseFinder) findBasePointer(pointer mir.Operand, user mir.InstrID, cause pipeline.Cause) (mir.Operand, pipeline.Cause) {
	subject := p.VRegDef(pointer.Reg())
	if subject == mir.NoInstr {
		subject = user
	}
	p.BeginStep(ruleBase, subject, cause)
	bdv := p.findBaseDefiningValue(pointer)
	if p.knownBase(bdv) == (mir.Operand{}) {
		p.SetRule(ruleDerive)
		p.describeDerivation(pointer, bdv, mir.Operand{})
		p.solveLattice(bdv.Reg())
		p.BeginStep(ruleBase, subject)
	}
	if bdv.IsReg() {
		p.AddCause(pipeline.Cause{Step: p.info(bdv.Reg()).baseStep, Reason: reasonEarlierStep})
	}
	base := p.knownBase(bdv)
	p.describeDerivation(pointer, bdv, base)
	p.SetDecidingStep(pointer.Reg())
	return base, pipeline.Cause{Step: p.CurrentStep(), Reason: reasonEarlierStep}
}

// knownBase returns the base of bdv, or the zero operand if that is not known yet. It serves the purpose of LLVM's findBaseOrBDV
// and isKnownBase.
func (p *baseFinder) knownBase(bdv mir.Operand) mir.Operand {
	if !bdv.IsReg() {
		return bdv
	}
	return p.info(bdv.Reg()).base
}

// findBaseDefiningValue returns the BDV of pointer, and caches it for every value on the way. The BDV of every constant is null,
// because no collector moves an object that a constant points to. It corresponds to LLVM's findBaseDefiningValue,
// findBaseDefiningValueCached and findBaseDefiningValueOfVector.
func (p *baseFinder) findBaseDefiningValue(pointer mir.Operand) mir.Operand {
	var buffer [8]target.Reg
	chain, bdv := buffer[:0], pointer
	for bdv.IsReg() {
		if cached := p.info(bdv.Reg()).bdv; cached != (mir.Operand{}) {
			bdv = cached
			break
		}
		chain = append(chain, bdv.Reg())
		source, isDerived := p.findSourcePointer(bdv.Reg())
		if !isDerived {
			break
		}
		bdv = source
	}
	if !bdv.IsReg() && p.isVector(pointer) {
		bdv = p.IRConstant("zeroinitializer", p.IR().ValueType(pointer))
	} else if !bdv.IsReg() {
		bdv = p.IRConstant("null", mir.GCPointerType)
	}
	for _, r := range chain {
		p.info(r).bdv = bdv
	}
	return bdv
}

// findSourcePointer returns the pointer that r is derived from by one offset or cast. If r is a BDV instead, it returns r and
// false, and records r as its own base unless it is a merge (LLVM's setKnownBase
// and isOriginalBaseResult).
func (p *baseFinder) findSourcePointer(r target.Reg) (source mir.Operand, isDerived bool) {
	def, self := p.VRegDef(r), mir.Use(r)
	switch name := p.opcodeName(def); {
	case def == mir.NoInstr:
	case name == "getelementptr", name == "freeze" && !p.ReproduceBug(bugFreeze):
		return stripFlags(p.Operand(def, 1)), true
	case p.isIntrinsicCall(def, getBaseIntrinsic):
		return stripFlags(p.Operand(def, 2)), true
	case name == "bitcast" || name == "addrspacecast":
		source = stripFlags(p.Operand(def, 1))
		if name == "addrspacecast" {
			source = p.stripPointerCasts(source, true)
		}
		if source.IsReg() && p.IR().ValueType(source) != p.IR().ValueType(self) {
			p.AbortUnsupported(def, "cannot cast a %s, which has no base, to a GC pointer", p.IR().ValueType(source))
		}
		return source, true
	case p.isIntrinsicCall(def, "@llvm.experimental.gc.relocate"):
		p.AbortUnsupported(def, "this function already has statepoints")
	case defaultBaseNames[name] != "":
		if p.isVector(self) || !strings.Contains(p.IR().Template(def), isBaseValueMetadata) {
			return self, false
		}
	case name == "alloca" && p.ReproduceBug(bugAlloca):
		p.AbortUnsupported(def, "LLVM has no rule for the base of an alloca, and crashes")
	}
	p.info(r).base = self
	return self, false
}

// stripPointerCasts returns the value that o equals after removing casts, all-zero offsets and calls with a returned argument. If
// stopAtGCPointer is true, it stops at the first GC pointer.
func (p *baseFinder) stripPointerCasts(o mir.Operand, stopAtGCPointer bool) mir.Operand {
	for def := p.VRegDef(o.Reg()); def != mir.NoInstr && !p.isVector(o) && !(stopAtGCPointer && p.IR().IsGCPointer(o)); def = p.VRegDef(o.Reg()) {
		sourceIndex := -1
		switch name, inputs := p.opcodeName(def), p.IR().Inputs(def); {
		case name == "bitcast" || name == "addrspacecast",
			name == "getelementptr" && !slices.ContainsFunc(inputs[1:], func(index mir.Operand) bool { return !p.isConstant(index, "0", "zeroinitializer") }):
			sourceIndex = 0
		case p.isCall(def):
			_, prototype, _ := p.IR().Callee(def)
			isReturned := func(param string) bool { return slices.Contains(strings.Fields(param), "returned") }
			if n := slices.IndexFunc(prototype.Params, isReturned); n >= 0 && n+1 < len(inputs) {
				sourceIndex = n + 1
			}
		}
		if sourceIndex < 0 {
			break
		}
		o = stripFlags(p.IR().Inputs(def)[sourceIndex])
	}
	return o
}
