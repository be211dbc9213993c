package sgprcopies

import (
	"slices"

	"mirstep/amdgpu/isa"
	"mirstep/amdgpu/isa/op"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	ruleWaterfall = newPopRule("waterfall", "was wrapped in a waterfall loop",
		"An operand that must be an SGPR is in a VGPR. The loop runs the instruction once per distinct value in the active lanes.")
	remarkWaterfall = &pipeline.Remark{Name: pipeline.WaterfallRemarkName, Format: "The loop is over %s."}
)

// generateWaterfallLoop wraps the instructions from first to last in a loop that runs once for each distinct value of operands
// among the active lanes. All operands belong to one instruction. It corresponds to loadMBUFScalarOperandsFromVGPR
// (generateWaterFallLoop in LLVM 23) and emitLoadScalarOpsFromVGPRLoop.
//
//	before:     save exec, and SCC if it is live
//	header:     read the operands from the first active lane; restrict exec to the lanes with the same values
//	body:       the instructions; remove those lanes from exec; branch to the header while any lane remains
//	remainder:  restore SCC and exec
func (p *pass) generateWaterfallLoop(first, last mir.InstrID, operands ...mir.OperandRef) {
	p.SetRule(ruleWaterfall)
	user, wave := operands[0].Instr, p.st.Wave
	b, exec := p.builderAt(p.InsertPointBefore(first), user), mir.Use(wave.Exec)
	var savedSCC mir.Operand
	if p.isSCCLiveAt(user) {
		savedSCC = b.emitValue(isa.SReg_32, op.S_CSELECT_B32, mir.Imm(1), immZero)
	}
	savedExec := b.emitValue(wave.MaskClass, wave.MovOpc, exec)
	for i := first; i != p.NextInstr(user); i = p.NextInstr(i) {
		p.clearKillFlagsOfUses(i)
	}
	header, body, remainder := p.splitBlockForLoop(first, last)

	loop := laneMatcher{p.builderAt(mir.InsertPoint{Block: header}, user), mir.Use(target.NoReg)}
	for _, ref := range operands {
		p.AddNote(remarkWaterfall, p.OperandAt(ref))
		p.SetOperand(ref, p.OperandAt(ref).WithReg(loop.readAndCompare(p.OperandAt(ref))).With(mir.Killed))
	}
	loopEntryExec := p.NewReg(wave.MaskClass)
	p.SetRegInfo(loopEntryExec, mir.RegInfo{Class: wave.MaskClass, Hint: loop.matchMask.Reg()})
	loop.emitDef(loopEntryExec, wave.AndSaveExecOpc, loop.matchMask.With(mir.Killed))

	b.insertPoint = mir.InsertPoint{Block: body}
	b.emitDef(wave.Exec, wave.XorTermOpc, exec, mir.Use(loopEntryExec))
	b.emit(op.SI_WATERFALL_LOOP, mir.BlockOperand(header))

	b.insertPoint = mir.InsertPoint{Block: remainder, Before: p.FirstInstr(remainder)}
	if savedSCC.IsReg() {
		b.emit(op.S_CMP_LG_U32, savedSCC.With(mir.Killed), immZero)
	}
	b.emitDef(wave.Exec, wave.MovOpc, savedExec)
}

// splitBlockForLoop moves the instructions from first to last into a new loop, and those after them into a new remainder block.
func (p *pass) splitBlockForLoop(first, last mir.InstrID) (header, body, remainder mir.BlockID) {
	block, idoms := p.BlockOf(first), p.immediateDominators()
	header = p.NewBlockAfter(block)
	body = p.NewBlockAfter(header)
	remainder = p.NewBlockAfter(body)
	addEdge := func(from, to mir.BlockID) {
		p.AddSuccessor(from, mir.Edge{To: to, Probability: mir.ProbabilityUnknown})
	}
	p.TransferSuccessorsAndUpdatePHIs(block, remainder)
	addEdge(header, body)
	addEdge(body, header)
	addEdge(body, remainder)
	p.SpliceTail(p.NextInstr(last), remainder)
	p.SpliceTail(first, body)
	addEdge(block, header)

	// LLVM updates the immediate dominator of the direct successors only, so its tree does not show that the remainder dominates
	// the join blocks beyond them. That prevents some initializations of M0 from merging.
	for _, edge := range p.Block(remainder).Succs {
		if edge.To != block && idoms[edge.To] == block {
			idoms[edge.To] = remainder
		}
	}
	p.idoms = append(idoms, block, header, body)
	return header, body, remainder
}

func (p *pass) immediateDominators() []mir.BlockID {
	if p.idoms == nil {
		p.idoms = analysis.ImmediateDominators(p.Function)
	}
	return p.idoms
}

// A laneMatcher builds the mask of the lanes whose operands equal those of the first active lane.
type laneMatcher struct {
	builder
	// matchMask stays $noreg for the 16-bit register of bugTrue16NarrowOperand, for which LLVM emits no comparison.
	matchMask mir.Operand
}

// readAndCompare returns an SGPR with the first active lane of source, and restricts matchMask to the lanes with that value.
func (m *laneMatcher) readAndCompare(source mir.Operand) target.Reg {
	fullReg := mir.Use(source.Reg())
	channelCount := m.sizeInBits(m.RegClass(source.Reg())) / 32
	if channelCount == 1 {
		sgpr := m.emitReadFirstLane(fullReg)
		m.emitComparison(op.V_CMP_EQ_U32_e64, sgpr, fullReg)
		return sgpr.Reg()
	}
	var channels []mir.Operand
	subRegSource := fullReg.With(source.Flags & mir.Undef)
	for n := 0; n < channelCount; n += 2 {
		channels = append(channels, m.emitReadFirstLane(subRegSource.WithSubReg(m.st.SubRegFromChannel(n, 1))), m.emitReadFirstLane(subRegSource.WithSubReg(m.st.SubRegFromChannel(n+1, 1))))
		pair, vgpr := m.NewReg(isa.SGPR_64), fullReg
		m.emitRegSequence(pair, channels[n:]...)
		if channelCount > 2 {
			vgpr = subRegSource.WithSubReg(m.st.SubRegFromChannel(n, 2))
		}
		m.emitComparison(op.V_CMP_EQ_U64_e64, mir.Use(pair), vgpr)
	}
	sgpr := m.NewReg(m.equivalentClass(source.Reg(), isa.SGPR))
	m.emitRegSequence(sgpr, channels...)
	return sgpr
}

func (m *laneMatcher) emitComparison(compareOpcode target.Opcode, sgpr, vgpr mir.Operand) {
	mask := m.emitValue(m.st.Wave.MaskClass, compareOpcode, sgpr, vgpr)
	if m.matchMask.Reg() != target.NoReg {
		mask = m.emitValue(m.st.Wave.MaskClass, m.st.Wave.AndOpc, m.matchMask, mask)
	}
	m.matchMask = mask
}

// isSCCLiveAt reports whether SCC is read at or after start, before it is redefined.
func (p *pass) isSCCLiveAt(start mir.InstrID) bool {
	for i := start; i != mir.NoInstr; i = p.NextInstr(i) {
		if use := p.FindUseOperand(i, isa.SCC); use >= 0 && !p.Operand(i, use).Is(mir.Undef) && !p.Opcode(i).IsDebug() {
			return true
		}
		// The register mask of every call clobbers SCC.
		if p.FindDefOperand(i, isa.SCC) >= 0 || p.Desc(i).Is(target.Call) {
			return false
		}
	}
	return slices.ContainsFunc(p.Block(p.BlockOf(start)).Succs, func(edge mir.Edge) bool {
		return slices.ContainsFunc(p.Block(edge.To).LiveIns, func(live mir.LiveIn) bool { return live.Reg == isa.SCC })
	})
}
