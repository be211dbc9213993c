// Package graph draws control-flow graphs in character cells.
//
// Like SpiderMonkey's iongraph, the layout is layered, preserves block order and does not minimize crossings, so it is fast
// and predictable. An edge between adjacent layers runs in the channel between them. A longer edge takes a bypass on the
// right, and a back edge takes a bypass on the left.
package graph

import (
	"cmp"
	"slices"

	"mirstep/mir"
	"mirstep/mir/adt"
)

// The size of a block's box, and the width of the grid column that contains it, in cells.
const (
	BoxWidth    = 21
	BoxHeight   = 3
	columnWidth = BoxWidth + 2
)

// An Edge is a control-flow edge.
type Edge struct{ From, To mir.BlockID }

// A Point is the position of a cell.
type Point struct{ X, Y int }

// A Layout positions the blocks and edges of all states of a function, so that no block moves between steps.
type Layout struct {
	// Blocks lists the blocks in drawing order, row by row.
	Blocks []mir.BlockID
	nodes  []node // by BlockID
	routes []route
	// routeRows is the range of rows that each route spans. It is separate from routes because every frame scans it.
	routeRows    []interval
	verticalRuns []verticalRun // by route
	// Min and Max are the inclusive bounds of the drawing.
	Min, Max Point
}

// A node is the position of a block.
type node struct {
	layer, column int
	corner        Point
	outRoutes     []int   // indices of routes
	usedPorts     [3]bool // left, center, right
}

// A verticalRun is the range of rows in which a route is only a vertical line in column x.
type verticalRun struct {
	x    int
	rows interval
}

// A route is the path of an edge: a polyline from its source block to its target block.
type route struct {
	Edge
	isBackEdge bool
	portX      int // the column at which the edge leaves its source block
	// hasLabel is false if several edges share a port.
	hasLabel bool
	bypassX  int // the column of the bypass, if the edge spans several layers
	points   []Point
}

// New computes the layout of a graph. blocks is in function layout order, with the entry block first.
func New(blocks []mir.BlockID, edges []Edge) *Layout {
	l := &Layout{Blocks: blocks}
	if len(blocks) == 0 {
		return l
	}
	l.nodes = make([]node, slices.Max(blocks)+1)
	for n, edge := range edges {
		l.routes = append(l.routes, route{Edge: edge})
		l.nodes[edge.From].outRoutes = append(l.nodes[edge.From].outRoutes, n)
	}
	layers := l.assignLayers()
	l.assignBypasses(l.assignColumns(layers))
	l.assignPorts()
	l.assignRows(layers)
	l.Blocks = slices.Concat(layers...)
	return l
}

// Corner returns the top left cell of a block's box.
func (l *Layout) Corner(b mir.BlockID) Point { return l.nodes[b].corner }

func (l *Layout) centerX(b mir.BlockID) int { return l.nodes[b].column*columnWidth + BoxWidth/2 }

// assignLayers marks the back edges by depth-first search, and puts each block in a layer below all its predecessors
// through forward edges.
func (l *Layout) assignLayers() (layers [][]mir.BlockID) {
	type visit struct {
		block mir.BlockID
		next  int
	}
	var postOrder []mir.BlockID
	var visited, onStack adt.BitSet
	for _, root := range l.Blocks {
		for stack := []visit{{block: root}}; len(stack) > 0 && (len(stack) > 1 || stack[0].next > 0 || !visited.Has(int(root))); {
			top := &stack[len(stack)-1]
			visited.Add(int(top.block))
			onStack.Add(int(top.block))
			if out := l.nodes[top.block].outRoutes; top.next < len(out) {
				r := &l.routes[out[top.next]]
				top.next, r.isBackEdge = top.next+1, onStack.Has(int(r.To))
				if !visited.Has(int(r.To)) {
					stack = append(stack, visit{block: r.To})
				}
				continue
			}
			onStack.Remove(int(top.block))
			postOrder, stack = append(postOrder, top.block), stack[:len(stack)-1]
		}
	}
	for _, b := range slices.Backward(postOrder) {
		for _, n := range l.nodes[b].outRoutes {
			if r := l.routes[n]; !r.isBackEdge {
				l.nodes[r.To].layer = max(l.nodes[r.To].layer, l.nodes[b].layer+1)
			}
		}
	}
	for _, b := range l.Blocks {
		for len(layers) <= l.nodes[b].layer {
			layers = append(layers, nil)
		}
		layers[l.nodes[b].layer] = append(layers[l.nodes[b].layer], b)
	}
	return layers
}

// assignColumns puts each block below its leftmost predecessor if that column is free. It returns the right edge of each layer.
func (l *Layout) assignColumns(layers [][]mir.BlockID) (right []int) {
	var hasPreferredColumn adt.BitSet
	for _, layer := range layers {
		slices.SortStableFunc(layer, func(a, b mir.BlockID) int { return cmp.Compare(l.nodes[a].column, l.nodes[b].column) })
		nextColumn := 0
		for _, b := range layer {
			node := &l.nodes[b]
			node.column = max(node.column, nextColumn)
			nextColumn = node.column + 1
			for _, n := range node.outRoutes {
				if to := l.routes[n].To; !l.routes[n].isBackEdge && (!hasPreferredColumn.Has(int(to)) || node.column < l.nodes[to].column) {
					hasPreferredColumn.Add(int(to))
					l.nodes[to].column = node.column
				}
			}
		}
		right = append(right, (nextColumn-1)*columnWidth+BoxWidth-1)
	}
	return right
}

// channelRange returns the channels in which a route starts and ends. Channel n lies above layer n.
func (l *Layout) channelRange(r *route) (start, end int) {
	return l.nodes[r.From].layer + 1, l.nodes[r.To].layer
}

// assignBypasses routes the edges that do not connect adjacent layers. Edges to the same block share one bypass on each side.
// Shorter bypasses are nested inside longer ones.
func (l *Layout) assignBypasses(layerRight []int) {
	type bypass struct {
		first, last int
		isBackEdge  bool
		routes      []int
	}
	var bypasses []bypass
	bypassesByTarget := map[mir.BlockID]*[2]int{}
	for n := range l.routes {
		r := &l.routes[n]
		start, end := l.channelRange(r)
		if start == end {
			continue
		}
		if bypassesByTarget[r.To] == nil {
			bypassesByTarget[r.To] = new([2]int)
		}
		index := &bypassesByTarget[r.To][0]
		if r.isBackEdge {
			index = &bypassesByTarget[r.To][1]
		}
		if *index == 0 {
			bypasses = append(bypasses, bypass{first: end, last: end, isBackEdge: r.isBackEdge})
			*index = len(bypasses)
		}
		shared := &bypasses[*index-1]
		shared.first, shared.last, shared.routes = min(shared.first, start), max(shared.last, start), append(shared.routes, n)
	}
	slices.SortStableFunc(bypasses, func(a, b bypass) int { return cmp.Compare(a.last-a.first, b.last-b.first) })
	left, right := make([]int, len(layerRight)+1), make([]int, len(layerRight)+1)
	for layer, x := range layerRight {
		right[layer], right[layer+1] = max(right[layer], x), x
	}
	for _, bypass := range bypasses {
		outerX := right[bypass.first : bypass.last+1]
		if bypass.isBackEdge {
			outerX = left[bypass.first : bypass.last+1]
		}
		x := slices.Max(outerX) + 2
		for n := range outerX {
			outerX[n] = x
		}
		if bypass.isBackEdge {
			x = -x
		}
		for _, n := range bypass.routes {
			l.routes[n].bypassX = x
		}
	}
	l.Min.X, l.Max.X = -slices.Max(left), slices.Max(right)
}

// firstTurnX returns the column in which r continues vertically after it leaves its source block.
func (l *Layout) firstTurnX(r *route) int {
	if start, end := l.channelRange(r); start != end {
		return r.bypassX
	}
	return l.centerX(r.To)
}

// assignPorts assigns each edge to the left, center or right port of its source block. Edges enter a block at its center,
// so only an edge that goes straight down may use the center port; any other could overlap an incoming edge.
func (l *Layout) assignPorts() {
	const offset = 6
	for n := range l.routes {
		r := &l.routes[n]
		ports, centerX := &l.nodes[r.From].usedPorts, l.centerX(r.From)
		side := cmp.Compare(l.firstTurnX(r), centerX)
		if ports[1+side] && !ports[1-side] {
			side = -side
		}
		r.portX, r.hasLabel, ports[1+side] = centerX+side*offset, true, true
	}
	for _, b := range l.Blocks {
		if out := l.nodes[b].outRoutes; len(out) > len(l.nodes[b].usedPorts) {
			for _, n := range out {
				l.routes[n].hasLabel = false
			}
		}
	}
}

// A bus is the horizontal line in a channel that is shared by all edges to column targetX.
type bus struct{ targetX, left, right, track int }

type busKey struct{ channel, targetX int }

// assignRows assigns tracks to the buses of each channel, and from that computes the row of each layer and the points of each route.
func (l *Layout) assignRows(layers [][]mir.BlockID) {
	buses, inChannel := map[busKey]*bus{}, make([][]*bus, len(layers)+1)
	extendBus := func(channel, from, targetX int) {
		b := buses[busKey{channel, targetX}]
		if b == nil {
			b = &bus{targetX: targetX, left: targetX, right: targetX}
			buses[busKey{channel, targetX}], inChannel[channel] = b, append(inChannel[channel], b)
		}
		b.left, b.right = min(b.left, from), max(b.right, from)
	}
	for n := range l.routes {
		r := &l.routes[n]
		start, end := l.channelRange(r)
		extendBus(start, r.portX, l.firstTurnX(r))
		if start != end {
			extendBus(end, r.bypassX, l.centerX(r.To))
		}
	}
	// A channel consists of one row for edge labels, its tracks, and one row for arrowheads.
	tops, y := make([]int, len(inChannel)), 0
	for channel, members := range inChannel {
		if len(members) > 0 {
			tops[channel], y = y+1, y+assignTracks(members)+2
		}
		if channel < len(layers) {
			for _, b := range layers[channel] {
				l.nodes[b].corner = Point{l.nodes[b].column * columnWidth, y}
			}
			y += BoxHeight
		}
	}
	l.Max.Y = y - 1
	row := func(channel, targetX int) int { return tops[channel] + buses[busKey{channel, targetX}].track }
	for n := range l.routes {
		r := &l.routes[n]
		start, end := l.channelRange(r)
		targetX, out := l.centerX(r.To), row(start, l.firstTurnX(r))
		r.points = []Point{{r.portX, l.Corner(r.From).Y + BoxHeight - 1}, {r.portX, out}, {l.firstTurnX(r), out}}
		if start != end {
			r.points = append(r.points, Point{r.bypassX, row(end, targetX)}, Point{targetX, row(end, targetX)})
		}
		r.points = append(r.points, Point{targetX, l.Corner(r.To).Y - 1})
		rows := interval{r.points[0].Y, r.points[0].Y}
		for _, p := range r.points {
			rows = interval{min(rows.start, p.Y), max(rows.end, p.Y+1)}
		}
		turn, last := r.points[3], r.points[len(r.points)-1]
		l.routeRows, l.verticalRuns = append(l.routeRows, rows), append(l.verticalRuns, verticalRun{turn.X, interval{min(out, last.Y) + 1, max(r.points[0].Y, turn.Y)}})
	}
}

// assignTracks gives overlapping buses different tracks, and returns the number of tracks.
func assignTracks(buses []*bus) int {
	slices.SortStableFunc(buses, func(a, b *bus) int { return cmp.Or(cmp.Compare(a.left, b.left), cmp.Compare(b.right, a.right)) })
	var trackEnds []int
	for _, b := range buses {
		if b.left == b.right {
			continue
		}
		b.track = slices.IndexFunc(trackEnds, func(end int) bool { return end < b.left-1 })
		if b.track < 0 {
			b.track, trackEnds = len(trackEnds), append(trackEnds, 0)
		}
		trackEnds[b.track] = b.right
	}
	return len(trackEnds)
}
