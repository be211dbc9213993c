package isa

// The MIPS-specific checks of the machine verifier.

import (
	"slices"
	"strings"

	"mirstep/mips/isa/op"
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/mir/verify"
)

var jumpsWithoutHazardBarrier = []target.Opcode{op.JR, op.JR64, op.JALR, op.JALR64, op.JALRPseudo}

// VerifyInstruction reports indirect jumps without a hazard barrier if the subtarget requires one, like
// MipsInstrInfo::verifyInstruction.
func (st *Subtarget) VerifyInstruction(f *mir.Function, i mir.InstrID, report verify.Report) {
	if st.UseIndirectJumpsHazard && slices.Contains(jumpsWithoutHazardBarrier, f.Opcode(i)) {
		report("jump-guard", "%s has no hazard barrier", f.Desc(i).Name)
	}
}

// RequiresDefinition reports whether the verifier tracks the liveness of r. That holds for the argument and result registers, which no
// function reserves.
func (st *Subtarget) RequiresDefinition(r target.Reg) bool {
	name := strings.TrimSuffix(st.PhysReg(r).Name, "_64")
	return len(name) == 2 && (name[0] == 'a' || name[0] == 'v') && name[1] <= '3'
}

// IsPlaceholder returns false: finalize-isel replaces no MIPS register.
func (*Subtarget) IsPlaceholder(target.Reg) bool { return false }
