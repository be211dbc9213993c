// Package ssaupdater restores SSA form for a value that has several definitions, as LLVM 22's MachineSSAUpdater.cpp and
// SSAUpdaterImpl.h behave.
//
// A client calls Initialize, calls AddAvailableValue for each definition, and then asks for the register that reaches each use.
// A query builds a dominator tree of only the blocks between the definitions and the use, and places a PHI on each dominance
// frontier. Blocks are visited in LLVM's order, because that order determines the numbers of the new registers.
//
// llc cannot run the updater alone, so the tests of package taildup compare it with LLVM.
package ssaupdater

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
)

// An SSAUpdater finds the definition of one value that reaches a block, and inserts PHIs where several do. It corresponds to
// LLVM's MachineSSAUpdater. Call Initialize for each value; no block may be added to the function after the first call.
type SSAUpdater struct {
	editor *mir.Editor
	class  target.RegClass
	// availableVals holds, by BlockID, the register that is live out of the block, or NoReg if that is not known yet.
	// availableBlocks lists the blocks that have an entry.
	availableVals   []target.Reg
	availableBlocks []mir.BlockID

	// blockInfos is indexed by BlockID. NoBlock is the pseudo entry that dominates all definitions. visitedBlocks lists the
	// entries that the current query has set.
	blockInfos    []blockInfo
	visitedBlocks []mir.BlockID

	// Buffers that queries reuse.
	stack, defBlocks, postOrder []mir.BlockID
	candidatePHIs               []mir.InstrID
}

// New returns an updater that edits through editor.
func New(editor *mir.Editor) *SSAUpdater { return &SSAUpdater{editor: editor} }

// Initialize discards all available values and starts on a new value, whose registers have the given class.
func (s *SSAUpdater) Initialize(class target.RegClass) {
	if s.availableVals == nil {
		s.availableVals, s.blockInfos = s.editor.AllocScratch[target.Reg](s.editor.BlockLimit(), 0), s.editor.AllocScratch[blockInfo](s.editor.BlockLimit(), 0)
	}
	for _, b := range s.availableBlocks {
		s.availableVals[b] = target.NoReg
	}
	s.class, s.availableBlocks = class, s.availableBlocks[:0]
}

// AddAvailableValue records that r holds the value at the end of b.
func (s *SSAUpdater) AddAvailableValue(b mir.BlockID, r target.Reg) {
	s.availableVals[b], s.availableBlocks = r, append(s.availableBlocks, b)
}

// InsertNewDef inserts an instruction that defines a new register of the value's class, and returns that register.
func (s *SSAUpdater) InsertNewDef(at mir.InsertPoint, opcode target.Opcode, sources ...mir.Operand) target.Reg {
	r := s.editor.NewReg(s.class)
	s.editor.Insert(at, mir.Attrs{}, opcode, append(append(make([]mir.Operand, 0, 16), mir.Def(r)), sources...)...)
	return r
}

// GetValueInMiddleOfBlock returns the register that holds the value in b before any definition in b itself.
func (s *SSAUpdater) GetValueInMiddleOfBlock(b mir.BlockID) target.Reg {
	switch {
	case s.availableVals[b] == target.NoReg:
		return s.GetValueAtEndOfBlock(b)
	case len(s.editor.Block(b).Preds) == 0:
		return s.InsertNewDef(s.editor.InsertPointBeforeTerminators(b), target.IMPLICIT_DEF)
	}
	inputs := make([]mir.Operand, 0, 16)
	for _, pred := range s.editor.Block(b).Preds {
		inputs = append(inputs, mir.Use(s.GetValueAtEndOfBlock(pred)), mir.BlockOperand(pred))
	}
	if r := s.GetExistingValueInMiddleOfBlock(b); r != target.NoReg {
		return r
	}
	return s.InsertNewDef(mir.InsertPoint{Block: b, Before: s.editor.FirstInstr(b)}, target.PHI, inputs...)
}

// GetExistingValueInMiddleOfBlock is GetValueInMiddleOfBlock without a search and without new instructions, for debug uses. It
// returns NoReg if no such register is known. It includes LLVM's LookForIdenticalPHI.
func (s *SSAUpdater) GetExistingValueInMiddleOfBlock(b mir.BlockID) target.Reg {
	preds := s.editor.Block(b).Preds
	if s.availableVals[b] == target.NoReg || len(preds) == 0 {
		return target.NoReg
	}
	singleValue := s.availableVals[preds[0]]
	if singleValue != target.NoReg &&
		!slices.ContainsFunc(preds, func(pred mir.BlockID) bool { return s.availableVals[pred] != singleValue }) {
		return singleValue
	}
	for phi := range s.editor.PHIs(b) {
		if s.allIncoming(phi, func(r target.Reg, pred mir.BlockID) bool { return s.availableVals[pred] == r }) {
			return s.editor.Result(phi)
		}
	}
	return target.NoReg
}

// allIncoming reports whether predicate is true for every incoming value of phi.
func (s *SSAUpdater) allIncoming(phi mir.InstrID, predicate func(r target.Reg, pred mir.BlockID) bool) bool {
	for rest := s.editor.Operands(phi)[1:]; len(rest) > 0; rest = rest[2:] {
		if !predicate(rest[0].Reg(), rest[1].Block()) {
			return false
		}
	}
	return true
}

// GetValueAtEndOfBlock returns the register that holds the value at the end of b. It corresponds to LLVM's
// GetValueAtEndOfBlockInternal and SSAUpdaterImpl::GetValue.
func (s *SSAUpdater) GetValueAtEndOfBlock(b mir.BlockID) target.Reg {
	if s.availableVals[b] != target.NoReg {
		return s.availableVals[b]
	}
	order := s.numberPostOrder(s.buildBlockList(b))
	if len(order) == 0 {
		s.insertImplicitDef(b)
		return s.availableVals[b]
	}
	s.findDominators(order)
	s.findPHIPlacement(order)
	s.markBlocksNeedingNewPHI(order)
	s.findAvailableVals(order)
	return s.availableVals[b]
}
