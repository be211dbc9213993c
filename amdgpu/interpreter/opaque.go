package interpreter

// This file executes instructions without semantics, as uninterpreted functions of their operands.

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// opaqueInstr is an instruction of which only the mnemonic and the operands are known.
type opaqueInstr struct {
	instr mir.InstrID
	decodedOperands
	// key is a hash of the mnemonic, the modifiers, and the registers in which a call or return passes values.
	key uint64
	// laneMaskIndex is the index of a source of which each lane reads only its own bit, or -1.
	laneMaskIndex int
	// isScalar is true if the sources are read from the first active lane, as for a scalar instruction without a vector
	// form.
	isScalar bool
}

// compileOpaque compiles i so that each result is a function of the mnemonic and the sources.
func (c *compiler) compileOpaque(i mir.InstrID) compiledInstr {
	q := c.decodeOpaque(i)
	return compiledInstr{id: i, displayed: q.results, run: func(w *wave) {
		keys := q.hashInputs(w)
		for remaining := w.lanesToCompute(keys.isPerLane); remaining != 0; remaining &= remaining - 1 {
			keys.lanes[firstLane(remaining)] = w.recordOpaqueCall(i, keys.lanes[firstLane(remaining)])
		}
		q.writeResults(w, keys)
	}}
}

func (c *compiler) decodeOpaque(i mir.InstrID) *opaqueInstr {
	f, info, mnemonic := c.f, c.f.Desc(i), mnemonicOf(c.f.Desc(i).Name)
	q := &opaqueInstr{instr: i, decodedOperands: c.decodeOperands(i)}
	if f.Opcode(i).IsInlineAsm() {
		// The flag before each operand group encodes a register class, which a pass may change.
		for n := range mir.InlineAsmFlags(f, i) {
			if index := slices.IndexFunc(q.sources, func(o operand) bool { return int(o.index) == n }); index >= 0 {
				q.removeSources(index, index+1)
			}
		}
	}
	if info.Is(target.Call) && info.NumDefs > 0 {
		q.results = q.results[1:] // skip the return address
	}
	q.key = equiv.HashCombine(equiv.HashString(mnemonic), uint64(q.omod)<<1|boolToBit(q.clamp))
	for n, source := range q.sources {
		q.key = equiv.HashCombine(q.key, uint64(q.modifiers[n])<<8|uint64(n))
		if o := f.Operand(i, int(source.index)); info.Is(target.Call|target.Return) && o.Reg().IsPhysical() &&
			(o.Is(mir.Implicit) || int(source.index) >= len(info.Operands)) {
			q.key = equiv.HashCombine(q.key, uint64(o.Reg()))
		}
	}
	q.laneMaskIndex = slices.IndexFunc(q.sources, func(source operand) bool {
		o := f.Operand(i, int(source.index))
		return o.Is(mir.Implicit) && (o.Reg() == isa.VCC || o.Reg() == isa.VCC_LO) && isa.HasFlag(info, isa.VALU) ||
			source.index == 0 && (mnemonic == "SI_KILL_I1_TERMINATOR" || mnemonic == "SI_DEMOTE_I1")
	})
	q.isScalar = strings.HasPrefix(mnemonic, "S_") && isa.HasFlag(info, isa.SALU) && !info.Is(target.Call|target.Return) &&
		!slices.ContainsFunc(q.sources, func(o operand) bool {
			return o.cells != nil && int(o.index) >= f.NumExplicitOperands(i) && !o.isPhysicalSGPR
		})
	return q
}

// recordOpaqueCall records key, the hash of an execution of the opaque instruction i, and returns it. The returned key is
// unknown if i is changed and the other version has no equal execution.
func (w *wave) recordOpaqueCall(i mir.InstrID, key value) value {
	t := w.trace
	if !t.Changed.Has(int(i)) {
		return key
	}
	t.OpaqueCalls = append(t.OpaqueCalls, key.bits)
	if unknown := w.unknownMaskFor(equiv.NoSemantics); unknown != 0 && !t.OtherCalls[key.bits] {
		key.unknown = unknown
		t.AddOrigin(equiv.NoSemantics, i)
	}
	return key
}

// evaluateOpaque returns the 64 bits at index of the result that the input assigns to key.
func (w *wave) evaluateOpaque(key value, index uint64) value {
	return value{uint64(w.input.Value(key.bits+2*index)) | uint64(w.input.Value(key.bits+2*index+1))<<32, key.toMask().unknown}
}

// evaluateOpaqueCondition returns the condition that the input assigns to key.
func (w *wave) evaluateOpaqueCondition(key value) value {
	return value{w.input.Bits(key.bits), key.toMask().unknown}.and(1)
}

// readSourceDword returns the dword at dwordIndex of source n, as the instruction reads it.
func (q *opaqueInstr) readSourceDword(w *wave, n, dwordIndex int) *laneValues {
	v := &w.sources[0]
	if n == q.laneMaskIndex {
		return w.unpackMask(w.readMask(&q.sources[n]), v)
	}
	part := q.sources[n].slice(dwordIndex, 1)
	w.read(&part, v)
	if q.isScalar {
		v.broadcast(v.at(firstLane(w.exec)))
	}
	return v
}

// forEachSourceDword calls visit for each dword of the sources. A constant has as many dwords as the register that it can
// replace.
func (q *opaqueInstr) forEachSourceDword(w *wave, visit func(*laneValues)) {
	for n := range q.sources {
		count := max(len(q.sources[n].cells), q.sources[n].constantDwords, 1)
		if n == q.laneMaskIndex {
			count = 1
		}
		for dwordIndex := range count {
			visit(q.readSourceDword(w, n, dwordIndex))
		}
	}
}

// hashInputs returns each lane's hash of the instruction and its sources.
func (q *opaqueInstr) hashInputs(w *wave) *laneValues {
	// The hash is a sum, so that a uniform dword is hashed only once.
	keys, uniformSum, position := &w.sources[2], value{bits: q.key}, uint64(0)
	add := func(sum, x value) value {
		hash := mixValues(value{bits: equiv.HashCombine(q.key, position)}, x.truncate().zeroExtend())
		return value{sum.bits + hash.bits, sum.unknown | hash.unknown}
	}
	keys.broadcast(value{})
	q.forEachSourceDword(w, func(v *laneValues) {
		position++
		if v.isPerLane {
			w.combineLanes(keys, v, add)
		} else {
			uniformSum = add(uniformSum, v.lanes[0])
		}
	})
	return w.mapLanes(keys, func(sum value) value { return value{sum.bits + uniformSum.bits, sum.unknown | uniformSum.unknown} })
}

// writeResults writes the results that the input assigns to each lane's key.
func (q *opaqueInstr) writeResults(w *wave, keys *laneValues) {
	index := uint64(0)
	for n := range q.results {
		for start := 0; start < len(q.results[n].cells); start += 2 {
			w.result.broadcast(value{bits: index})
			w.combineLanes(&w.result, keys, func(index, key value) value { return w.evaluateOpaque(key, index.bits) })
			part := q.results[n].slice(start, 2)
			w.write(&part, &w.result, w.exec)
			index++
		}
	}
	for n := range q.conditionResults {
		var conditions value
		for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
			conditions = conditions.merge(w.evaluateOpaqueCondition(keys.at(firstLane(remaining))).shiftLeft(firstLane(remaining)))
		}
		w.writeCondition(&q.conditionResults[n], conditions)
	}
}
