package sgprcopies

// The traversal that finds the SALU instructions that depend on a VGPR-to-SGPR copy.

import (
	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// visitMarks holds the ids of the last traversals that visited an instruction and that added it to a chain.
type visitMarks struct{ visited, inChain int32 }

// analyzeVGPRToSGPRCopy records copyInstr for scoring, with the instructions that depend on it in the current state of the
// function.
func (s *scorer) analyzeVGPRToSGPRCopy(copyInstr mir.InstrID, causes ...pipeline.Cause) {
	if s.analyzed.Has(int(copyInstr)) {
		return
	}
	s.analyzed.Add(int(copyInstr))
	s.marks = adt.Extend(s.marks, s.InstrLimit())
	s.traversalID++
	chain, svCopies, uncounted := s.spanBuffers[0][:0], s.spanBuffers[1][:0], s.spanBuffers[2][:0]
	stack := append(s.stack, copyInstr)
	for len(stack) > 0 {
		i := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if s.marks[i].visited == s.traversalID {
			continue
		}
		s.marks[i].visited = s.traversalID
		if s.Opcode(i) == target.REG_SEQUENCE && s.isVGPR(s.Operand(i, 0)) || s.copyKindOf(i) == sgprToVGPRCopy && !s.tryChangeVGPRtoSGPRinCopy(i) {
			svCopies = svCopies.add(s.svCopyInstrs.assignIndex(i))
			continue
		}
		if s.marks[i].inChain != s.traversalID {
			uncounted = uncounted.add(s.uncountedInstrs.assignIndex(i))
		}
		first := len(stack)
		stack = s.appendUsers(stack, i)
		for _, user := range stack[first:] {
			if s.marks[user].inChain != s.traversalID && isa.HasFlag(s.Desc(user), isa.SALU) {
				s.marks[user].inChain = s.traversalID
				chain = chain.add(s.chainInstrs.assignIndex(user))
			}
		}
	}
	s.stack, s.spanBuffers = stack, [3]spanList{chain, svCopies, uncounted}
	s.copies = s.copyListArena.Push(s.copies, s.copyArena.New(v2sCopyInfo{instr: copyInstr, causes: causes, mostSharedKey: -1,
		chain: s.spanArena.Concat(chain), svCopies: s.spanArena.Concat(svCopies), uncounted: s.spanArena.Concat(uncounted)}))
}

// appendUsers appends the instructions that read the scalar result of i, or the SCC value that it defines.
func (s *scorer) appendUsers(users []mir.InstrID, i mir.InstrID) []mir.InstrID {
	info, result := s.Desc(i), s.Result(i)
	if isa.HasFlag(info, isa.SALU) && info.Is(target.Comparison) || s.Opcode(i) == target.COPY && result == isa.SCC {
		for next := range s.InstrsAfter(i) {
			if s.FindDefOperand(next, isa.SCC) >= 0 {
				break
			}
			if s.FindUseOperand(next, isa.SCC) >= 0 {
				users = append(users, next)
			}
		}
	} else if result.IsVirtual() && s.regFiles(result) == isa.SGPR && !isa.HasFlag(info, isa.VALU) {
		for user := range s.UseInstrs(result) {
			users = append(users, user)
		}
	}
	return users
}
