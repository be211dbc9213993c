package session

import (
	"fmt"

	"mirstep/mir/dump"
	"mirstep/pipeline"
	"mirstep/ui/style"
)

// appendCount appends count in format if it is positive, separated from earlier counts by a space.
func appendCount(line style.Line, countStyle style.Style, format string, count int) style.Line {
	if count <= 0 {
		return line
	}
	if len(line) > 0 {
		format = " " + format
	}
	return line.Addf(countStyle, format, count)
}

// FormatCounts formats numbers of added, removed and changed items, such as "+1 −2 ~3". It omits those that are not positive.
func FormatCounts(added, removed, changed int) style.Line {
	line := appendCount(nil, style.Added, "+%d", added)
	line = appendCount(line, style.Removed, "−%d", removed)
	return appendCount(line, style.Changed, "~%d", changed)
}

// formatDumpCounts is FormatCounts with moved instructions and with blocks.
func formatDumpCounts(counts dump.Counts) style.Line {
	line := FormatCounts(counts.Added, counts.Removed, counts.Changed)
	line = appendCount(line, style.Accent, "↕%d", counts.Moved)
	line = appendCount(line, style.Added, "+%dbb", counts.AddedBlocks)
	line = appendCount(line, style.Removed, "−%dbb", counts.RemovedBlocks)
	line = appendCount(line, style.Accent, "↕%dbb", counts.MovedBlocks)
	switch {
	case len(line) > 0:
		return line
	case counts.Other == 0 && counts.Header > 0:
		// Only the lines above the first block differ: attributes, properties, frame objects and live-ins.
		return style.Text(style.Dim, "fn info")
	}
	return appendCount(nil, style.Dim, "~%d", counts.Other)
}

// InstrCounts returns the numbers of instructions that Diff adds, removes and changes.
func (s *Session) InstrCounts() style.Line {
	match := dump.MatchOf(s.diff)
	if match == nil {
		return FormatCounts(len(s.diff.Added), len(s.diff.Removed), len(s.diff.Changed))
	}
	line := formatDumpCounts(match.Counts)
	if match.NoiseOnly == 0 {
		return line
	}
	if len(line) > 0 {
		line = line.Add(style.Dim, " · ")
	}
	if s.model.showsNoise() {
		return line.Addf(style.Changed, "%d noise-only, shown", match.NoiseOnly)
	}
	return line.Addf(style.Dim, "%d noise-only, hidden", match.NoiseOnly)
}

// BlockCounts returns the numbers of blocks that Diff adds and removes.
func (s *Session) BlockCounts() style.Line {
	if match := dump.MatchOf(s.diff); match != nil {
		return FormatCounts(match.AddedBlocks, match.RemovedBlocks, 0)
	}
	net := len(s.diff.After.Layout()) - len(s.diff.Before.Layout())
	return FormatCounts(net, -net, 0)
}

// padStepNumber returns step right-aligned to the width of the last step's number.
func (s *Session) padStepNumber(step pipeline.StepID) string {
	return fmt.Sprintf("%*d", len(fmt.Sprint(s.timeline.Last())), step)
}
