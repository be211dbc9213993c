package graph

import (
	"slices"
	"sort"
	"sync"

	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/ui/style"
)

// A Scene provides the appearance of the blocks and edges of a Layout in one state. It is queried only for visible elements.
type Scene interface {
	Block(mir.BlockID) (appearance BlockStyle, isPresent bool)
	Edge(Edge) (appearance EdgeStyle, isPresent bool)
}

// A BlockStyle is the content and border of a block's box.
type BlockStyle struct {
	Title, Body style.Line
	Border      style.Style
	IsSelected  bool
}

// An EdgeStyle is the label and appearance of an edge.
type EdgeStyle struct {
	Label string
	Style style.Style
	// IsHeavy selects thick lines, which are distinguishable without color.
	IsHeavy bool
	// IsOnlySuccessor is true if the source block has no other successor in this state, so the label always fits.
	IsOnlySuccessor bool
}

// The directions in which a line leaves a cell.
const (
	up = 1 << iota
	down
	left
	right
)

// lightGlyphs and heavyGlyphs are indexed by a set of directions.
var lightGlyphs, heavyGlyphs = []rune(" │││─╯╮┤─╰╭├─┴┬┼"), []rune(" ┃┃┃━┛┓┫━┗┏┣━┻┳╋")

type cell struct {
	glyph      rune // nonzero for text, which edges do not overwrite
	directions uint8
	// target is the target block of the edge. Lines with the same target merge; other lines cross.
	target  mir.BlockID
	style   style.Style
	isHeavy bool
}

// A canvas is a rectangular region of the drawing. Writes outside the region go to the offscreen cell.
type canvas struct {
	origin    Point
	size      style.Size
	cells     []cell
	offscreen cell
	// segments belong to the current route, and previousSegments to the route drawn before it.
	segments, previousSegments []segment
}

var canvasPool = sync.Pool{New: func() any { return new(canvas) }}

func (c *canvas) cellAt(p Point) *cell {
	x, y := p.X-c.origin.X, p.Y-c.origin.Y
	if x < 0 || x >= c.size.Width || y < 0 || y >= c.size.Height {
		return &c.offscreen
	}
	return &c.cells[y*c.size.Width+x]
}

// findVisibleRoutes returns the routes that intersect rows, except those that do so only in a vertical run outside columns.
func (l *Layout) findVisibleRoutes(rows interval, columns []interval) (routes []*route) {
	for n, routeRows := range l.routeRows {
		if routeRows.end <= rows.start || routeRows.start >= rows.end {
			continue
		}
		if run := l.verticalRuns[n]; rows.start < run.rows.start || rows.end > run.rows.end || contains(columns, run.x) {
			routes = append(routes, &l.routes[n])
		}
	}
	return routes
}

func (l *Layout) drawRegion(scene Scene, routes []*route, origin Point, size style.Size) []style.Line {
	c := canvasPool.Get().(*canvas)
	defer canvasPool.Put(c)
	*c = canvas{origin: origin, size: size, cells: adt.Extend(c.cells[:0], size.Width*size.Height)}
	first := sort.Search(len(l.Blocks), func(n int) bool { return l.Corner(l.Blocks[n]).Y+BoxHeight > origin.Y })
	for _, b := range l.Blocks[first:] {
		if corner := l.Corner(b); corner.Y >= origin.Y+size.Height {
			break
		} else if corner.X+BoxWidth > origin.X && corner.X < origin.X+size.Width {
			if appearance, isPresent := scene.Block(b); isPresent {
				c.drawBlock(corner, appearance)
			}
		}
	}
	for _, r := range routes {
		if appearance, isPresent := scene.Edge(r.Edge); isPresent {
			c.drawRoute(r, appearance)
		}
	}
	return c.toLines()
}

func (c *canvas) drawBlock(corner Point, block BlockStyle) {
	outline, size := style.NewOutline(block.Border, block.IsSelected), style.Size{Width: BoxWidth, Height: BoxHeight}
	for y, row := range outline.DrawBox(size, block.Title, nil, []style.Line{block.Body}) {
		c.drawText(Point{corner.X, corner.Y + y}, row)
	}
}

// drawText writes text starting at position at. A character that may not be one cell wide would shift the row, so it is
// replaced by question marks.
func (c *canvas) drawText(at Point, text style.Line) {
	for _, span := range text {
		for _, glyph := range span.Text {
			cells := 1
			if glyph >= 0x300 && (glyph < 0x2000 || glyph > 0x25ff) {
				glyph, cells = '?', style.Text(style.Plain, string(glyph)).Width()
			}
			for range cells {
				*c.cellAt(at) = cell{glyph: glyph, style: span.Style}
				at.X++
			}
		}
	}
}

func (c *canvas) drawRoute(r *route, appearance EdgeStyle) {
	c.segments, c.previousSegments = c.previousSegments[:0], c.segments
	for n := 1; n < len(r.points); n++ {
		if from, to, isVisible := c.clip(r.points[n-1], r.points[n]); isVisible {
			c.segments = append(c.segments, segment{from, to, r.To, appearance.Style, appearance.IsHeavy})
		}
	}
	// Thousands of edges to one block can have identical visible segments, which are drawn once.
	if !slices.Equal(c.segments, c.previousSegments) {
		for _, s := range c.segments {
			c.drawSegment(s)
		}
	}
	start, end := r.points[0], r.points[len(r.points)-1]
	if port := c.cellAt(start); port.glyph == '━' {
		port.glyph = '┯'
	} else if port.glyph == '─' {
		port.glyph = '┬'
	}
	if arrow := c.cellAt(end); arrow.glyph == 0 || appearance.IsHeavy {
		*arrow = cell{glyph: '▼', style: appearance.Style}
	}
	if (r.hasLabel || appearance.IsOnlySuccessor) && start.Y+1 >= c.origin.Y && start.X < c.origin.X+c.size.Width {
		c.drawLabel(Point{start.X + 1, start.Y + 1}, style.Text(style.Dim, appearance.Label))
	}
}

// drawLabel writes text unless it would touch other text, because the two would read as one name.
func (c *canvas) drawLabel(at Point, text style.Line) {
	for x, end := at.X-1, at.X+text.Width(); x <= end; x++ {
		if cell := c.cellAt(Point{x, at.Y}); cell != &c.offscreen && cell.glyph != 0 {
			return
		}
	}
	c.drawText(at, text)
}

// A segment is a horizontal or vertical part of a route, with from at its left or top, clipped to one cell outside the canvas.
type segment struct {
	from, to Point
	target   mir.BlockID
	style    style.Style
	isHeavy  bool
}

func (c *canvas) clip(a, b Point) (from, to Point, isVisible bool) {
	end := Point{c.origin.X + c.size.Width, c.origin.Y + c.size.Height}
	from = Point{max(min(a.X, b.X), c.origin.X-1), max(min(a.Y, b.Y), c.origin.Y-1)}
	to = Point{min(max(a.X, b.X), end.X), min(max(a.Y, b.Y), end.Y)}
	return from, to, a != b && from.X < end.X && from.Y < end.Y && to.X >= c.origin.X && to.Y >= c.origin.Y
}

func (c *canvas) drawSegment(s segment) {
	step, backward, forward := Point{1, 0}, uint8(left), uint8(right)
	if s.from.X == s.to.X {
		step, backward, forward = Point{0, 1}, up, down
	}
	for p := s.from; p.X <= s.to.X && p.Y <= s.to.Y; p = (Point{p.X + step.X, p.Y + step.Y}) {
		directions := backward | forward
		if p == s.from {
			directions = forward
		} else if p == s.to {
			directions = backward
		}
		c.cellAt(p).addLine(directions, &s)
	}
}

func (c *cell) addLine(directions uint8, s *segment) {
	// Where edges to different blocks cross, the vertical line is drawn in front.
	if c.target != s.target && c.directions == up|down && directions == left|right || c.glyph != 0 {
		return
	}
	if c.target != s.target && c.directions == left|right && directions == up|down {
		*c = cell{}
	}
	c.directions |= directions
	if !c.isHeavy {
		c.target, c.style, c.isHeavy = s.target, s.style, s.isHeavy
	}
}

func (c *canvas) toLines() []style.Line {
	rows := make([]style.Line, c.size.Height)
	var run []rune
	for y := range rows {
		cells := c.cells[y*c.size.Width : (y+1)*c.size.Width]
		for x, cell := range cells {
			switch {
			case cell.glyph != 0:
				run = append(run, cell.glyph)
			case cell.isHeavy:
				run = append(run, heavyGlyphs[cell.directions])
			default:
				run = append(run, lightGlyphs[cell.directions])
			}
			if x+1 == len(cells) || cells[x+1].style != cell.style {
				rows[y], run = append(rows[y], style.Span{Text: string(run), Style: cell.style}), run[:0]
			}
		}
	}
	return rows
}
