// Package passutil has the helpers that several target-independent passes share.
package passutil

import (
	"fmt"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// RequireClass returns the register class of reg. It aborts the pass for a generic virtual register, whose missing class
// LLVM would dereference.
func RequireClass(r *pipeline.PassContext, reg target.Reg) target.RegClass {
	if r.RegClass(reg) == target.NoRegClass {
		r.AbortUnsupported(r.VRegDef(reg), "%s has no register class; this pass requires selected code", r.RegName(reg))
	}
	return r.RegClass(reg)
}

// BlockNumbers returns the current numbers of blocks, for a message that is formatted after they may have changed.
func BlockNumbers(r *pipeline.PassContext, blocks []mir.BlockID) []mir.BlockNumber {
	numbers := r.AllocScratch[mir.BlockNumber](len(blocks), 0)
	for n, b := range blocks {
		numbers[n] = r.BlockNumberOf(b)
	}
	return numbers
}

// FormatBlockList returns text such as "bb.1, bb.2 and bb.4". It names the first six blocks and counts the rest.
func FormatBlockList(numbers []mir.BlockNumber) string {
	const maxNames = 6
	if len(numbers) == 1 {
		return numbers[0].String()
	}
	var names []string
	for _, number := range numbers[:min(len(numbers), maxNames)] {
		names = append(names, number.String())
	}
	if len(numbers) > maxNames {
		names = append(names, fmt.Sprint(len(numbers)-maxNames, " more"))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
