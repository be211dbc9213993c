package interpreter

// This file decodes an ALU instruction into its operation and the effects of its encoding on the sources and the result.

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// The bits of a source's modifiers, as in LLVM's SISrcMods.
const (
	negBit = 1 << iota
	absBit
	opSelBit
	opSelHighBit
	sextBit

	negHighBit = absBit
	// dstOpSelBit is in the modifiers of src0 of an instruction that is not packed.
	dstOpSelBit = opSelHighBit
)

// compileALU compiles i if its result in each lane is a function of at most three sources of at most 64 bits each.
func (c *compiler) compileALU(i mir.InstrID) (in compiledInstr, isALU bool) {
	info, mnemonic := c.f.Desc(i), mnemonicOf(c.f.Desc(i).Name)
	if !strings.HasPrefix(mnemonic, "V_") && operations()[mnemonic].compute == nil || info.Is(target.MayLoad|target.MayStore) {
		return in, false
	}
	s := lookupSignature(mnemonic)
	if s.compute == nil && (info.Is(target.UnmodeledSideEffects) || strings.HasPrefix(mnemonic, "V_CMPX") ||
		info.Is(target.Convergent) && !isa.HasFlag(info, isa.DPP)) {
		return in, false
	}
	a := &aluInstr{instr: i, decodedOperands: c.decodeOperands(i), compute: s.compute, propagation: s.propagation,
		readsCondition: s.readsCondition, isScalar: isa.HasFlag(info, isa.SALU)}
	if !c.decodeEncoding(a, s, mnemonic) {
		return in, false
	}
	c.decodeOutputModifiers(a, s, mnemonic)
	in = compiledInstr{id: i, displayed: a.results, run: a.run}
	if len(a.results) == 0 {
		in.displayed = a.conditionResults
	}
	return in, true
}

// decodeEncoding reduces a.sources to the inputs of the operation, and sets a.elements. It reports whether aluInstr can
// execute the instruction.
func (c *compiler) decodeEncoding(a *aluInstr, s *signature, mnemonic string) (ok bool) {
	info := c.f.Desc(a.instr)
	isSDWA, isMix := strings.HasSuffix(info.Name, "_sdwa"), strings.Contains(mnemonic, "_MIX")
	var selects []int
	ok = true
	switch {
	case isSDWA:
		// The sources are followed by dst_sel and dst_unused, except in a comparison, and by src0_sel and src1_sel.
		selects, ok = c.popImmediates(&a.decodedOperands, 2*len(a.results)+1+int(boolToBit(info.HasNamedOperand(isa.Src1))))
	case strings.HasSuffix(info.Name, "_dpp") || strings.HasSuffix(info.Name, "_DPP_PSEUDO"):
		ok = c.decodeDPP(a)
	}
	if info.HasNamedOperand(isa.OpSel) && (s.isPacked || isMix) {
		// op_sel_hi, neg_lo and neg_hi duplicate the source modifiers.
		_, ok = c.popImmediates(&a.decodedOperands, len(info.Operands)-1-info.NamedOperandIndex(isa.OpSel))
	}
	if n := len(a.sources) - 1; ok && (isMix && n == 3 ||
		isSDWA && len(a.results) > 0 && sdwaPaddings[selects[1]] == padWithOld && n >= 0) {
		a.old = a.sources[n]
		a.removeSources(n, n+1)
	}
	if s.compute != nil {
		// An implicit definition of a super-register affects only liveness.
		a.results = a.results[:min(len(a.results), 1)]
	}
	isWide := func(o operand) bool { return len(o.cells) > 2 }
	switch {
	case !ok || len(a.results) > 1 || len(a.sources) < s.sourceCount || slices.ContainsFunc(a.results, isWide):
		return false
	case s.compute != nil:
		// The remaining sources are implicit operands that affect only liveness.
		a.removeSources(s.sourceCount, len(a.sources))
	case len(a.sources) > 3 || len(a.results)+len(a.conditionResults) == 0 || isMix || strings.Contains(mnemonic, "_DOT") ||
		slices.ContainsFunc(a.sources, func(o operand) bool { return int(o.index) >= len(info.Operands) }):
		return false
	}
	switch {
	case slices.ContainsFunc(a.sources, isWide):
		return false
	case s.isPacked:
		return c.decodePacked(a, mnemonic)
	case isMix:
		decodeMix(a, mnemonic)
		return true
	}
	a.elements = []element{{width: 64}}
	if s.resultWidth == 16 && len(a.results) > 0 {
		a.elements[0].width, a.padding = 16, c.highHalfPadding(info)
	}
	for n, modifier := range a.modifiers {
		width := s.sourceWidths[n]
		if n == len(a.sources)-1 && a.readsCondition {
			width = 32
		}
		a.elements[0].inputs = append(a.elements[0].inputs, inputSelector{source: n, width: width, inputWidth: width,
			abs: modifier&absBit != 0, neg: modifier&negBit != 0 && (s.hasFloatSources || !isSDWA)})
	}
	if isSDWA {
		return decodeSDWA(a, s, selects)
	}
	return c.decodeOpSel(a)
}

// highHalfPadding returns what a 16-bit operation writes to the high half of a 32-bit destination. GFX8 and GFX9 write 0,
// except in instructions with op_sel. Those, and later generations, preserve the high half, which LLVM treats as
// undefined.
func (c *compiler) highHalfPadding(info *target.InstrDesc) padding {
	if c.st.Generation <= isa.GFX9 && !info.HasNamedOperand(isa.OpSel) {
		return padWithZero
	}
	return padWithUndefined
}

// decodeOpSel applies the op_sel bits of an instruction that is not packed. Each selects the high half of a 16-bit source
// or result.
func (c *compiler) decodeOpSel(a *aluInstr) (ok bool) {
	e := &a.elements[0]
	for n, modifier := range a.modifiers {
		switch {
		case modifier&opSelBit == 0:
		case e.inputs[n].width != 16:
			return false
		case a.sources[n].is16Bit:
			a.sources[n].shift = 16
		default:
			e.inputs[n].offset = 16
		}
	}
	switch {
	case len(a.modifiers) == 0 || a.modifiers[0]&dstOpSelBit == 0:
	case e.width != 16:
		return false
	case a.results[0].is16Bit:
		a.results[0].shift = 16
	case c.f.Operand(a.instr, 0).Reg().IsPhysical():
		e.offset, a.padding, a.old = 16, padWithOld, a.results[0]
	default:
		e.offset, a.padding = 16, padWithUndefined
	}
	return true
}

// sdwaFields holds the offset and the width of BYTE_0 to BYTE_3, WORD_0, WORD_1 and DWORD.
var sdwaFields = [][2]int{{0, 8}, {8, 8}, {16, 8}, {24, 8}, {0, 16}, {16, 16}, {0, 32}}

// sdwaPaddings is indexed by dst_unused.
var sdwaPaddings = map[int]padding{0: padWithZero, 1: padWithSign, 2: padWithOld}

// decodeSDWA applies selects, which holds the immediates dst_sel, dst_unused, src0_sel and src1_sel that the instruction
// has.
func decodeSDWA(a *aluInstr, s *signature, selects []int) (ok bool) {
	if slices.ContainsFunc(selects, func(n int) bool { return n < 0 || n >= len(sdwaFields) }) {
		return false
	}
	e := &a.elements[0]
	if len(a.results) > 0 {
		if field := sdwaFields[selects[0]]; field[1] < 32 {
			e.offset, e.width, a.padding = field[0], field[1], sdwaPaddings[selects[1]]
		}
		selects = selects[2:]
	}
	for n, selected := range selects[:min(len(selects), len(e.inputs))] {
		input := &e.inputs[n]
		input.offset, input.width = sdwaFields[selected][0], sdwaFields[selected][1]
		input.isSigned = a.modifiers[n]&sextBit != 0 || a.modifiers[n]&negBit != 0 && !s.hasFloatSources
	}
	return true
}

// decodeDPP moves dpp_ctrl, row_mask, bank_mask, bound_ctrl and the old value out of a.sources.
func (c *compiler) decodeDPP(a *aluInstr) (ok bool) {
	controls, ok := c.popImmediates(&a.decodedOperands, 4)
	if !ok || len(a.sources) == 0 {
		return false
	}
	a.dpp = &dpp{controls[0], controls[1], controls[2], controls[3] != 0}
	// The old value precedes src0. A multiply-accumulate without one keeps its addend, and a comparison has none.
	a.old = a.sources[len(a.sources)-1]
	if operandNameOf(c.f, a.instr, int(a.sources[0].index)) == "" {
		a.old = a.sources[0]
		a.removeSources(0, 1)
	}
	return true
}

// decodePacked creates an element for each half. op_sel and neg apply to the low half, and op_sel_hi and neg_hi to the
// high half.
func (c *compiler) decodePacked(a *aluInstr, mnemonic string) (ok bool) {
	if len(a.results) == 0 {
		return false
	}
	width := 16 * len(a.results[0].cells)
	a.elements = []element{{width: width}, {offset: width, width: width}}
	for n, modifier := range a.modifiers {
		if !c.f.Desc(a.instr).HasNamedOperand(isa.Src0Mods) {
			modifier = opSelHighBit
		}
		// A 32-bit constant is replicated to both halves of a 64-bit source.
		if source := &a.sources[n]; width == 32 && source.cells == nil {
			source.constant = uint64(uint32(source.constant)) * (1<<32 + 1)
		}
		for half, masks := range [2][2]int64{{opSelBit, negBit}, {opSelHighBit, negHighBit}} {
			a.elements[half].inputs = append(a.elements[half].inputs,
				inputSelector{source: n, offset: width * int(boolToBit(modifier&masks[0] != 0)), width: width, inputWidth: width,
					neg: modifier&masks[1] != 0, isPackedElement: true})
		}
	}
	if mnemonic == "V_PK_MOV_B32" {
		// Each half comes from a separate source, whose op_sel selects it.
		a.elements[0].inputs, a.elements[1].inputs = a.elements[0].inputs[:1], a.elements[0].inputs[1:]
	}
	return true
}

// decodeMix decodes V_FMA_MIX and V_MAD_MIX. op_sel_hi makes a source an f16, and op_sel selects its half.
func decodeMix(a *aluInstr, mnemonic string) {
	e := element{width: 64}
	if strings.Contains(mnemonic, "_MIXLO") {
		e.width, a.padding = 16, padWithOld
	} else if strings.Contains(mnemonic, "_MIXHI") {
		e.offset, e.width, a.padding = 16, 16, padWithOld
	}
	for n, modifier := range a.modifiers {
		input := inputSelector{source: n, width: 32, inputWidth: 32, abs: modifier&absBit != 0, neg: modifier&negBit != 0}
		if modifier&opSelHighBit != 0 {
			input.isF16, input.width, input.offset = true, 16, 16*int(boolToBit(modifier&opSelBit != 0 && !a.sources[n].is16Bit))
		}
		e.inputs = append(e.inputs, input)
	}
	a.elements = []element{e}
}

// omodFactors is indexed by omod.
var omodFactors = [4]float64{1, 2, 4, 0.5}

// decodeOutputModifiers applies omod and clamp to a.compute. It makes the instruction opaque if it has no semantics with
// those modifiers.
func (c *compiler) decodeOutputModifiers(a *aluInstr, s *signature, mnemonic string) {
	if a.clamp && s.saturated != nil {
		a.compute, a.clamp, a.propagation = s.saturated, false, propagation{}
	}
	hasModifiers := a.clamp || a.omod != 0
	if a.compute == nil || hasModifiers && s.resultType == nil {
		info := c.f.Desc(a.instr)
		commuted, _ := c.st.CommuteOpcode(c.f.Opcode(a.instr))
		key := equiv.HashCombine(equiv.HashString(mnemonic), uint64(a.omod)<<1|boolToBit(a.clamp))
		a.compute, a.isOpaque, a.propagation = newOpaqueFunc(key, info.Is(target.Commutable) &&
			commuted == c.f.Opcode(a.instr)), true, propagation{}
	} else if hasModifiers {
		compute, typ, factor, clamp := a.compute, s.resultType, omodFactors[a.omod&3], a.clamp
		a.propagation, a.compute = propagation{}, func(x, y, z uint64) (uint64, bool) {
			bits, condition := compute(x, y, z)
			result := typ.decode(bits) * factor
			if clamp {
				result = clampToUnit(result)
			}
			return typ.encode(result), condition
		}
	}
}
