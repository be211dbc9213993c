package graph

import (
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/ui/style"
)

// An interval is the half-open range [start, end) on one axis.
type interval struct{ start, end int }

func contains(intervals []interval, at int) bool {
	return slices.ContainsFunc(intervals, func(b interval) bool { return b.start <= at && at < b.end })
}

// A Window selects the visible columns and rows of a drawing. The gap between two intervals is folded into a dotted line,
// so that distant blocks can be visible together.
type Window struct{ columns, rows []interval }

// NewWindow returns a window without folds whose top left cell is origin.
func NewWindow(origin Point, size style.Size) Window {
	return Window{[]interval{{origin.X, origin.X + size.Width}}, []interval{{origin.Y, origin.Y + size.Height}}}
}

// WindowAround returns a window that contains as many of blocks as fit in size. Earlier blocks take priority.
func (l *Layout) WindowAround(blocks []mir.BlockID, size style.Size) Window {
	const maxBlocks = 64
	var columns, rows []interval
	for _, b := range blocks[:min(len(blocks), maxBlocks)] {
		// The one-cell margin contains the ends of the block's edges.
		corner := l.Corner(b)
		moreColumns := append(slices.Clip(columns), interval{corner.X - 1, corner.X + BoxWidth + 1})
		moreRows := append(slices.Clip(rows), interval{corner.Y - 1, corner.Y + BoxHeight + 1})
		if len(rows) == 0 || measureIntervals(mergeIntervals(moreColumns, 0)) <= size.Width && measureIntervals(mergeIntervals(moreRows, 0)) <= size.Height {
			columns, rows = moreColumns, moreRows
		}
	}
	return Window{expandIntervals(columns, interval{l.Min.X - 1, l.Max.X + 2}, size.Width), expandIntervals(rows, interval{l.Min.Y, l.Max.Y + 1}, size.Height)}
}

// mergeIntervals sorts intervals, extends each by margin on both sides, and merges those that are at most one cell apart.
func mergeIntervals(intervals []interval, margin int) (merged []interval) {
	for _, b := range slices.SortedFunc(slices.Values(intervals), func(a, b interval) int { return a.start - b.start }) {
		if last := len(merged) - 1; last >= 0 && b.start-margin <= merged[last].end+1 {
			merged[last].end = max(merged[last].end, b.end+margin)
		} else {
			merged = append(merged, interval{b.start - margin, b.end + margin})
		}
	}
	return merged
}

// measureIntervals returns the number of cells that intervals occupy, including one for each fold.
func measureIntervals(intervals []interval) int {
	total := len(intervals) - 1
	for _, b := range intervals {
		total += b.end - b.start
	}
	return total
}

// expandIntervals extends intervals evenly, within drawing, until they fill available cells. A drawing that fits is centered.
func expandIntervals(intervals []interval, drawing interval, available int) []interval {
	if slack := available - (drawing.end - drawing.start); slack >= 0 {
		return []interval{{drawing.start - slack/2, drawing.start - slack/2 + available}}
	}
	expand := func(margin int) []interval {
		all := mergeIntervals(intervals, margin)
		all[0].start, all[len(all)-1].end = max(all[0].start, drawing.start), min(all[len(all)-1].end, drawing.end)
		return all
	}
	margin := 0
	for measureIntervals(expand(margin+1)) <= available {
		margin++
	}
	all := expand(margin)
	all[len(all)-1].end += available - measureIntervals(all)
	return all
}

// ToLayout converts window coordinates to layout coordinates.
func (w Window) ToLayout(cell Point) Point {
	toLayoutAxis := func(intervals []interval, offset int) int {
		for len(intervals) > 1 && offset > intervals[0].end-intervals[0].start {
			offset, intervals = offset-(intervals[0].end-intervals[0].start)-1, intervals[1:]
		}
		return intervals[0].start + offset
	}
	return Point{toLayoutAxis(w.columns, cell.X), toLayoutAxis(w.rows, cell.Y)}
}

// Contains reports whether cell, in layout coordinates, is visible.
func (w Window) Contains(cell Point) bool {
	return contains(w.columns, cell.X) && contains(w.rows, cell.Y)
}

// Draw renders the part of scene that is visible in w.
func (l *Layout) Draw(scene Scene, w Window) (lines []style.Line) {
	for n, rows := range w.rows {
		if n > 0 {
			lines = append(lines, style.Text(style.Dim, strings.Repeat("┈", measureIntervals(w.columns))))
		}
		strip, routes := make([]style.Line, rows.end-rows.start), l.findVisibleRoutes(rows, w.columns)
		for k, columns := range w.columns {
			for y, line := range l.drawRegion(scene, routes, Point{columns.start, rows.start}, style.Size{Width: columns.end - columns.start, Height: len(strip)}) {
				if k > 0 {
					strip[y] = strip[y].Add(style.Dim, "┊")
				}
				strip[y] = append(strip[y], line...)
			}
		}
		lines = append(lines, strip...)
	}
	return lines
}
