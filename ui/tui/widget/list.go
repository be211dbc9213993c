package widget

import (
	"slices"

	"mirstep/ui/style"
)

// A List is a cursor and a scroll position over items of any height. It renders only the visible items, so the cost of a
// frame does not depend on the item count. The zero value is an empty list.
type List struct {
	itemCount, cursor int
	// top is the index of the first visible item.
	top int
	// rowItems is the index of the item on each row of the last frame.
	rowItems []int
	// isLastItemClipped is true if the last frame ended inside an item.
	isLastItemClipped bool
	needsCentering    bool
}

// A Motion moves the cursor of a list.
type Motion func(*List)

// Reset sets the item count and the cursor.
func (l *List) Reset(itemCount, cursor int) {
	l.itemCount = itemCount
	l.MoveTo(cursor)
	l.top = min(l.top, l.cursor)
}

// Len returns the item count.
func (l *List) Len() int { return l.itemCount }

// Cursor returns the index of the selected item, or 0 if the list is empty.
func (l *List) Cursor() int { return l.cursor }

// MoveTo selects the item nearest to index.
func (l *List) MoveTo(index int) { l.cursor = max(0, min(index, l.itemCount-1)) }

// MoveBy moves the cursor by delta items.
func (l *List) MoveBy(delta int) { l.MoveTo(l.cursor + delta) }

// MoveByHalfPages moves the cursor by count times half the number of visible items.
func (l *List) MoveByHalfPages(count int) {
	visibleCount := 0
	if len(l.rowItems) > 0 {
		visibleCount = l.rowItems[len(l.rowItems)-1] - l.rowItems[0] + 1
	}
	l.MoveBy(count * max(1, visibleCount/2))
}

// SetPageSize sets the number of visible items of a list that is not drawn by Render.
func (l *List) SetPageSize(itemCount int) { l.rowItems = append(l.rowItems[:0], 0, itemCount-1) }

// ScrollBy moves both the view and the cursor by delta items.
func (l *List) ScrollBy(delta int) {
	l.top = max(0, l.top+delta)
	l.MoveBy(delta)
}

// Center makes the next frame scroll the cursor to the middle of the view.
func (l *List) Center() { l.needsCentering = true }

// ItemAt returns the index of the item on a row of the last frame.
func (l *List) ItemAt(row int) (index int, found bool) {
	if row < 0 || row >= len(l.rowItems) {
		return 0, false
	}
	return l.rowItems[row], true
}

// RowOf returns the first row of the item at index in the last frame, or -1 if the item was not visible.
func (l *List) RowOf(index int) int { return slices.Index(l.rowItems, index) }

// HasHiddenRows reports whether the last frame ended before the end of the item at index.
func (l *List) HasHiddenRows(index int) bool {
	if len(l.rowItems) == 0 {
		return false
	}
	lastVisible := l.rowItems[len(l.rowItems)-1]
	return lastVisible < index || lastVisible == index && l.isLastItemClipped
}

// ScrollNote returns a note for the box title if the last frame ended before the end of the list.
func (l *List) ScrollNote() style.Line {
	if !l.HasHiddenRows(l.itemCount - 1) {
		return nil
	}
	return moreBelowNote
}

var moreBelowNote = style.Text(style.Dim, "↓ more")

// Render returns at most height rows. It scrolls by the minimum that keeps the cursor and a margin around it visible.
// renderItem must return at least one row.
func (l *List) Render(height int, renderItem func(index int) []style.Line) []style.Line {
	l.rowItems = l.rowItems[:0]
	if l.itemCount == 0 || height <= 0 {
		return nil
	}
	cache := map[int][]style.Line{}
	itemRows := func(index int) []style.Line {
		if cache[index] == nil {
			cache[index] = renderItem(index)
		}
		return cache[index]
	}
	// findTop returns the first item of a view whose last item is at index.
	findTop := func(index int) int {
		rowCount := len(itemRows(index))
		for ; index > 0 && rowCount+len(itemRows(index-1)) <= height; index-- {
			rowCount += len(itemRows(index - 1))
		}
		return index
	}
	if l.needsCentering {
		l.top, l.needsCentering = l.cursor-height/2, false
	}
	margin := min(2, (height-1)/2)
	minTop := min(findTop(min(l.cursor+margin, l.itemCount-1)), l.cursor)
	l.top = max(min(l.top, l.cursor-margin), minTop, 0)
	if l.top+height >= l.itemCount {
		l.top = min(l.top, findTop(l.itemCount-1))
	}
	var rows []style.Line
	for index := l.top; index < l.itemCount && len(rows) < height; index++ {
		item := itemRows(index)
		l.isLastItemClipped = len(rows)+len(item) > height
		for _, row := range item[:min(len(item), height-len(rows))] {
			rows, l.rowItems = append(rows, row), append(l.rowItems, index)
		}
	}
	return rows
}

// RenderRows is Render for items of one row. It adds the gutter, in which it marks the cursor if showsCursor is true.
func (l *List) RenderRows(size style.Size, showsCursor bool, renderRow func(index int) style.Line) []style.Line {
	return l.Render(size.Height, func(index int) []style.Line {
		return AddGutter([]style.Line{renderRow(index)}, size.Width, showsCursor && index == l.cursor)
	})
}

// RenderText makes rows the items of the list, and renders them like RenderRows.
func (l *List) RenderText(size style.Size, showsCursor bool, rows []style.Line) []style.Line {
	l.Reset(len(rows), l.cursor)
	return l.RenderRows(size, showsCursor, func(index int) style.Line { return rows[index] })
}

// AddGutter prefixes the rows of one item with a one-cell gutter and fits them to width, in place.
// If isSelected is true, the gutter contains the cursor and the rows are highlighted.
func AddGutter(rows []style.Line, width int, isSelected bool) []style.Line {
	for i, row := range rows {
		gutter := " "
		if isSelected && i == 0 {
			gutter = "▶"
		}
		rows[i] = style.Text(style.Accent, gutter).Join(row).Fit(width)
		if isSelected {
			rows[i].SetBackground(style.SelectedBackground)
		}
	}
	return rows
}
