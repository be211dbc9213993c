package graph

import (
	"math/rand/v2"
	"slices"
	"testing"

	"mirstep/mir"
	"mirstep/ui/style"
)

// An unlabeledScene contains every block and edge, without text.
type unlabeledScene struct{}

func (unlabeledScene) Block(mir.BlockID) (BlockStyle, bool) { return BlockStyle{}, true }

func (unlabeledScene) Edge(e Edge) (EdgeStyle, bool) {
	return EdgeStyle{IsHeavy: (e.From+e.To)%5 == 0}, true
}

// newRandomLayout returns a chain of blocks with random forward and back edges, many of which lead to the last block.
func newRandomLayout(random *rand.Rand) *Layout {
	last := mir.BlockID(3 + random.IntN(20))
	blocks, edges := []mir.BlockID{last}, []Edge(nil)
	for b := last - 1; b > 0; b-- {
		blocks = append(blocks, b)
		for _, to := range []mir.BlockID{b + 1, last, 1 + random.N(last)}[:1+random.IntN(3)] {
			if !slices.Contains(edges, Edge{b, to}) {
				edges = append(edges, Edge{b, to})
			}
		}
	}
	slices.Reverse(blocks)
	return New(blocks, edges)
}

func collectRunes(line style.Line) (all []rune) {
	for _, span := range line {
		all = append(all, []rune(span.Text)...)
	}
	return all
}

func TestWindowMatchesFullDrawing(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		l := newRandomLayout(random)
		size := style.Size{Width: l.Max.X - l.Min.X + 1, Height: l.Max.Y - l.Min.Y + 1}
		fullDrawing := l.Draw(unlabeledScene{}, NewWindow(l.Min, size))
		for range 20 {
			x, y := random.IntN(size.Width), random.IntN(size.Height)
			windowSize := style.Size{Width: 1 + random.IntN(size.Width-x), Height: 1 + random.IntN(size.Height-y)}
			for n, line := range l.Draw(unlabeledScene{}, NewWindow(Point{l.Min.X + x, l.Min.Y + y}, windowSize)) {
				if actual, expected := string(collectRunes(line)), string(collectRunes(fullDrawing[y+n])[x:x+windowSize.Width]); actual != expected {
					t.Fatalf("seed %d, row %d from column %d:\n%s\nexpected, from the full drawing:\n%s", seed, y+n, x, actual, expected)
				}
			}
		}
	}
}
