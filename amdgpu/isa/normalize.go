package isa

// Conversions between the MIR that llc prints and the MIR that it parses.

import (
	"slices"

	"mirstep/mir"
)

// ApplyParserFixups normalizes a function as llc's MIR parser does: it rewrites hand-written memory operands and intrinsic names
// to their printed form, and narrows implicit $vcc to $vcc_lo in wave32.
func (st *Subtarget) ApplyParserFixups(e *mir.Editor) {
	if e.Header().IsHandWritten() {
		e.CanonicalizeMemOperands(st)
		normalizeIntrinsicNames(e)
	}
	if st.Wave.Size == 32 {
		for i := range e.AllInstrs() {
			if e.Attrs(i).Flags&mir.BundledPred == 0 {
				st.FixImplicitOperands(e, i)
			}
		}
	}
}

// MakeParsable widens the implicit $vcc_lo operands of wave32 to $vcc, which llc's MIR parser requires.
func (st *Subtarget) MakeParsable(e *mir.Editor) {
	for i := range e.AllInstrs() {
		for n, o := range e.Operands(i) {
			expected := e.Desc(i).ImplicitUses
			if o.IsDef() {
				expected = e.Desc(i).ImplicitDefs
			}
			if o.Is(mir.Implicit) && o.Reg() == VCC_LO && slices.Contains(expected, VCC) {
				e.SetReg(mir.OperandRef{Instr: i, Index: n}, VCC)
			}
		}
	}
}

// FixImplicitOperands replaces the implicit $vcc operands of i by $vcc_lo in wave32. It corresponds to
// SIInstrInfo::fixImplicitOperands.
func (st *Subtarget) FixImplicitOperands(e *mir.Editor, i mir.InstrID) {
	for n, o := range e.Operands(i) {
		if o.Is(mir.Implicit) && o.Reg() == VCC && !e.Opcode(i).IsInlineAsm() {
			e.SetReg(mir.OperandRef{Instr: i, Index: n}, st.Wave.VCC)
		}
	}
}
