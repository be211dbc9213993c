package traced

import (
	"slices"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// A snapshot holds the earlier state of everything that a range of edits has touched. Comparing it with the function gives
// the net effect of those edits.
type snapshot struct {
	f *mir.Function
	// The lists are in the order in which their elements were first touched.
	instrs []savedInstr
	blocks []savedBlock
	regs   []savedReg
	header string
	// IDs from these limits on were created by the edits.
	instrLimit, blockLimit, regLimit int

	instrIndices map[mir.InstrID]int
	blockIndices map[mir.BlockID]int
	regIndices   map[target.Reg]int
}

type savedInstr struct {
	pipeline.StepSubject
	attrs            mir.Attrs
	operands         []mir.Operand
	existed, isMoved bool
}

type savedBlock struct {
	id mir.BlockID
	mir.Block
	existed, isMoved bool
}

type savedReg struct {
	reg target.Reg
	mir.RegInfo
}

func newSnapshot(f *mir.Function) *snapshot {
	return &snapshot{f: f, instrIndices: map[mir.InstrID]int{}, blockIndices: map[mir.BlockID]int{}, regIndices: map[target.Reg]int{}}
}

// reset starts a range of edits at the current state. It deletes keys one by one, since clearing a map takes time in
// proportion to its largest size.
func (s *snapshot) reset() {
	for _, saved := range s.instrs {
		delete(s.instrIndices, saved.Instr)
	}
	for _, saved := range s.blocks {
		delete(s.blockIndices, saved.id)
	}
	for _, saved := range s.regs {
		delete(s.regIndices, saved.reg)
	}
	s.instrs, s.blocks, s.regs, s.header = s.instrs[:0], s.blocks[:0], s.regs[:0], s.f.DumpHeader()
	s.instrLimit, s.blockLimit, s.regLimit = s.f.InstrLimit(), s.f.BlockLimit(), s.f.NumVirtRegs()
}

// newSubject returns instruction i as it is in f.
func newSubject(f *mir.Function, i mir.InstrID) pipeline.StepSubject {
	return pipeline.StepSubject{Instr: i, Block: f.BlockOf(i), BlockNumber: f.Block(f.BlockOf(i)).Number, Opcode: f.Opcode(i), Reg: f.Result(i)}
}

// A snapshotList holds the snapshots of nested ranges of edits. It is empty if the replay is not recorded.
type snapshotList []*snapshot

// saveInstr must be called before i changes, or after it is created.
func (list snapshotList) saveInstr(i mir.InstrID) {
	for _, s := range list {
		if _, isSaved := s.instrIndices[i]; !isSaved {
			s.instrIndices[i] = len(s.instrs)
			s.instrs = append(s.instrs, savedInstr{StepSubject: newSubject(s.f, i), attrs: s.f.Attrs(i), operands: slices.Clone(s.f.Operands(i)),
				existed: int(i) < s.instrLimit && s.f.HasInstr(i)})
			continue
		}
		// An instruction that is removed and inserted again has moved.
		if !s.f.HasInstr(i) {
			s.instrs[s.instrIndices[i]].isMoved = true
		}
	}
}

func (list snapshotList) markMoved(i mir.InstrID) {
	for _, s := range list {
		s.instrs[s.instrIndices[i]].isMoved = true
	}
}

// saveBlock must be called before b changes, or after it is created.
func (list snapshotList) saveBlock(b mir.BlockID) {
	for _, s := range list {
		if _, isSaved := s.blockIndices[b]; !isSaved {
			s.blockIndices[b] = len(s.blocks)
			s.blocks = append(s.blocks, savedBlock{id: b, Block: *s.f.Block(b), existed: int(b) < s.blockLimit && s.f.HasBlock(b)})
			continue
		}
		if !s.f.HasBlock(b) {
			s.blocks[s.blockIndices[b]].isMoved = true
		}
	}
}

func (list snapshotList) markBlockMoved(b mir.BlockID) {
	for _, s := range list {
		s.blocks[s.blockIndices[b]].isMoved = true
	}
}

// saveReg must be called before the class, bank or type of r changes.
func (list snapshotList) saveReg(r target.Reg) {
	for _, s := range list {
		if _, isSaved := s.regIndices[r]; !isSaved && r.Index() < s.regLimit {
			s.regIndices[r] = len(s.regs)
			s.regs = append(s.regs, savedReg{r, s.f.RegInfo(r)})
		}
	}
}

// A changeKind is the net effect of a range of edits on one instruction. A lower value makes a better subject of a step.
type changeKind uint8

const (
	erased changeKind = iota
	changed
	inserted
	moved
	temporary // inserted and erased again
	unchanged
)

func (s *snapshot) classify(saved *savedInstr) changeKind {
	switch i := saved.Instr; {
	case !s.f.HasInstr(i) && saved.existed:
		return erased
	case !s.f.HasInstr(i):
		return temporary
	case !saved.existed:
		return inserted
	case s.f.Opcode(i) != saved.Opcode || s.f.Attrs(i) != saved.attrs || !slices.Equal(s.f.Operands(i), saved.operands):
		return changed
	case saved.isMoved:
		return moved
	}
	return unchanged
}

// findSubject returns the first instruction with the lowest changeKind, or else the first block, that the edits touched.
func (s *snapshot) findSubject() (subject pipeline.StepSubject) {
	best := unchanged
	for n := range s.instrs {
		if kind := s.classify(&s.instrs[n]); kind < best {
			best, subject = kind, s.instrs[n].StepSubject
		}
	}
	switch {
	case best == inserted:
		// It may have been incomplete when it was saved.
		return newSubject(s.f, subject.Instr)
	case best == temporary:
		subject.Opcode, subject.Reg = s.f.Opcode(subject.Instr), s.f.Result(subject.Instr)
	case best != unchanged:
		return subject
	case len(s.regs) > 0:
		subject = newSubject(s.f, s.f.VRegDef(s.regs[0].reg))
		subject.Reg = s.regs[0].reg
	case len(s.blocks) > 0:
		subject.Block, subject.BlockNumber = s.blocks[0].id, s.blocks[0].Number
	case len(s.instrs) > 0:
		return s.instrs[0].StepSubject
	}
	return subject
}
