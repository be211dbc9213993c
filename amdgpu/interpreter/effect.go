package interpreter

// This file implements instructions with side effects, whose operands are recorded as observable events.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
)

// modelledEffectPattern matches the instructions that are fully modelled by observing their operands.
var modelledEffectPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(EXP(_ROW)?(_DONE)?|S_SENDMSG(HALT)?|S_BARRIER(_SIGNAL_IMM|_WAIT)?|WAVE_BARRIER|ATOMIC_FENCE|S_NOP|S_ENDPGM|SI_RETURN(_TO_EPILOG)?|SI_CALL|SI_TCRETURN(_GFX)?|SI_CS_CHAIN_TC_W(32|64)(_DVGPR)?)$`)
})

// compileSideEffect compiles i so that its sources are observable. Its results depend only on the number of earlier side
// effects.
func (c *compiler) compileSideEffect(i mir.InstrID) compiledInstr {
	info, mnemonic, q := c.f.Desc(i), mnemonicOf(c.f.Desc(i).Name), c.decodeOpaque(i)
	isModelled, kind := modelledEffectPattern().MatchString(mnemonic), equiv.Effect
	if info.Is(target.Call) || mnemonic == "ATOMIC_FENCE" || strings.Contains(mnemonic, "_BARRIER") ||
		mir.HasInlineAsmProperty(c.f, i, "maystore") {
		kind = equiv.Barrier
	}
	// Two instructions without semantics can be compared by their registers only if their mnemonics and immediates are
	// equal.
	operation := value{bits: q.key}
	for _, source := range q.sources {
		if source.cells == nil && source.constantDwords == 0 {
			operation.bits = equiv.HashCombine(operation.bits, source.constant)
		}
	}
	in := compiledInstr{id: i, displayed: q.results, observed: q.sources}
	if len(q.results) == 0 {
		in.displayed = slices.DeleteFunc(slices.Clone(q.sources), func(o operand) bool { return o.cells == nil })
	}
	in.run = func(w *wave) {
		if !isModelled && w.exec != 0 && w.recordOpaqueCall(i, operation).unknown != 0 {
			w.trace.Abort()
			return
		}
		if w.trace.Tracked == 0 {
			w.emitEvent(kind, q.hashInputs(w), 0, &zeroLaneValues)
		} else {
			// Each dword is a separate event, so that an unknown bit does not hide differences in other bits.
			keys := &w.sources[2]
			keys.broadcast(value{bits: q.key})
			w.emitEvent(kind, keys, 0, &zeroLaneValues)
			q.forEachSourceDword(w, func(v *laneValues) { w.emitEvent(equiv.Effect, keys, 0, v) })
		}
		if kind == equiv.Barrier {
			w.memory.epoch++
		}
		if len(q.results)+len(q.conditionResults) > 0 {
			q.writeResults(w, q.nextResultKeys(w))
		}
	}
	return in
}

// nextResultKeys counts an execution of q, and returns a new key for each lane's results. A scalar result must be uniform,
// and a vector result must not depend on which other lanes are active in a waterfall loop.
func (q *opaqueInstr) nextResultKeys(w *wave) *laneValues {
	keys := &w.sources[2]
	if slices.ContainsFunc(q.results, func(o operand) bool { return o.storage == storedInSGPR }) || len(q.results) == 0 {
		w.executionCounts[q.key]++
		keys.broadcast(value{bits: equiv.HashCombine(q.key, w.executionCounts[q.key])})
		return keys
	}
	keys.isPerLane = true
	for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
		lane := firstLane(remaining)
		w.effectCounts[lane]++
		keys.lanes[lane] = value{bits: equiv.HashCombine(q.key+uint64(lane%w.distinctResultCount), w.effectCounts[lane])}
	}
	if common, isUniform := findUniformValue(keys, w.exec); isUniform {
		keys.broadcast(common)
	}
	return keys
}

// emitDwordEvents adds an event for each dword of o in each active lane. keys identifies the operation.
func (w *wave) emitDwordEvents(kind equiv.EventKind, keys *laneValues, o *operand) {
	for n := 0; n == 0 || n < len(o.cells); n++ {
		part := o.slice(n, 1)
		w.emitEvent(kind, keys, uint64(n), w.read(&part, &w.sources[0]))
	}
}

// emitEvent adds an event with the low 32 bits of v to each active lane.
func (w *wave) emitEvent(kind equiv.EventKind, keys *laneValues, keyOffset uint64, v *laneValues) {
	for remaining := w.exec; remaining != 0; remaining &= remaining - 1 {
		lane := firstLane(remaining)
		x := v.at(lane).truncate()
		w.trace.AddEvent(lane, equiv.Event{Key: keys.at(lane).bits + keyOffset, Bits: x.bits, Unknown: x.unknown, Size: 4, Kind: kind})
	}
}
