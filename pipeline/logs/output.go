package logs

// This file finds what the compiler printed between two dumps.

import (
	"iter"
	"slices"
	"strings"

	"mirstep/mir/dump"
)

// ReadOutput returns the text that the log has between the banner of steps[index], a machine pass, and the dump or banner before it, such as
// warnings and the output of -debug-only. function is the name that steps belong to. Of a longer text, it returns 1 MiB.
func ReadOutput(steps []Step, index int, function string) string {
	const maxSize = 1 << 20
	step := &steps[index]
	log, start := step.Before.log, step.Before.offset+step.Before.size
	// The dump of a loop or a region has no recognizable end, so passes on IR are left out.
	if index == 0 || log == nil || step.After.log != log || step.After.Syntax != dump.Machine {
		return ""
	}
	// A step with a dump has the last banner before that. Otherwise count the banners of its pass since the previous dump.
	hasDump, skippedCount := step.After.span != step.Before.span, 0
	end := min(start+maxSize, log.ScannedBytes())
	if hasDump {
		start, end = max(start, step.After.offset-maxSize), step.After.offset
	}
	for n := index - 1; n > 0 && !hasDump && steps[n].Before.span == step.Before.span; n-- {
		if steps[n].Pass == step.Pass {
			skippedCount++
		}
	}
	if next := slices.IndexFunc(steps[index:], func(s Step) bool { return s.After.span != step.Before.span }); next > 0 {
		end = min(end, steps[index+next].After.offset)
	}
	text, _ := log.readSpan(span{start, max(end-start, 0)}) // reading the dumps reports the error
	output := ""
	for b, before := range splitAtBanners(text) {
		if b.point != afterPass || b.pass != *step.Pass || b.unit != "" && b.unit != moduleUnit && !slices.Contains(ParseUnitFunctions(b.unit), function) {
			continue
		}
		if hasDump {
			output = before
		} else if skippedCount == 0 {
			return before
		}
		skippedCount--
	}
	return output
}

// splitAtBanners yields each banner of text, with the lines before it that belong to no dump. text may start within a dump.
func splitAtBanners(text string) iter.Seq2[banner, string] {
	return func(yield func(banner, string) bool) {
		start, offset, isInDump := 0, 0, true
		for line := range strings.Lines(text) {
			lineStart := offset
			offset += len(line)
			if at := findBanner([]byte(line), 0); at >= 0 {
				b, _, _ := parseBanner(strings.TrimSuffix(line[at:], "\n"))
				if !yield(b, strings.Trim(text[start:lineStart], "\n")) {
					return
				}
				start, isInDump = offset, b.status == fullDump
				continue
			}
			hasAnyPrefix := func(prefixes ...string) bool {
				return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(line, prefix) })
			}
			// A module has no last line of its own, but each of its parts ends in one of these.
			switch {
			case isInDump && hasAnyPrefix(machineFooter):
				start, isInDump = offset, false
			case isInDump && hasAnyPrefix("}", "!", "attributes #", "declare "):
				start = offset
			}
		}
	}
}
