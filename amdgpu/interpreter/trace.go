package interpreter

// This file records executed instructions, and the values in the watched lane, in the equiv.Trace.

import (
	"fmt"
	"slices"
	"strings"

	"mirstep/mir/equiv"
)

// recordStep adds the execution of in by the given lanes to the trace.
func (w *wave) recordStep(in *compiledInstr, lanes uint64) {
	t := w.trace
	if t.FirstStep[in.id] == 0 && lanes != 0 {
		t.FirstStep[in.id], t.LastNewInstrStep = int32(t.Steps+1), t.Steps
	}
	t.Steps++
	if t.Watch == nil || t.IsInterrupted() || lanes>>t.Watch.Lane&1 == 0 {
		return
	}
	const maxDisplayed = 4
	var results []string
	for n := range in.displayed[:min(len(in.displayed), maxDisplayed)] {
		results = append(results, w.formatOperand(&in.displayed[n]))
	}
	if results != nil {
		t.Watch.Results[in.id] = strings.Join(results, ", ")
	}
	if t.Watch.Event >= 0 && len(t.Events[t.Watch.Lane]) > t.Watch.Event {
		t.Watch.Instr = in.id
		for n := range in.observed {
			t.Watch.Operands = append(t.Watch.Operands,
				equiv.NamedValue{Name: describeOperand(w.f, in.id, int(in.observed[n].index)), Value: w.formatOperand(&in.observed[n])})
		}
	}
}

// formatOperand returns the value of o in the watched lane, in groups of 64 bits, lowest first.
func (w *wave) formatOperand(o *operand) string {
	var parts []string
	for n := 0; n == 0 || n < len(o.cells); n += 2 {
		part := o.slice(n, 2)
		width := 32 * len(part.cells)
		if part.is16Bit {
			width = 16
		} else if part.isBoolean() {
			width = 1
		}
		parts = append(parts, formatValue(w.read(&part, &w.scratch).at(w.trace.Watch.Lane), width))
	}
	return strings.Join(parts, ":")
}

// formatValue returns v in hexadecimal, with "?" for each digit that has an unknown bit.
func formatValue(v value, width int) string {
	switch {
	case v.unknown == 0:
		return equiv.FormatHex(v.bits)
	case v.unknown&lowBitsMask(width) == lowBitsMask(width):
		return "undefined"
	}
	digits := fmt.Appendf(nil, "%0*x", width/4, v.bits)
	for n := range slices.Backward(digits) {
		if v.unknown&0xf != 0 {
			digits[n] = '?'
		}
		v.unknown >>= 4
	}
	return "0x" + string(digits)
}
