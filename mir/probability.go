package mir

import "strconv"

// A BranchProbability is a fixed-point fraction of ProbabilityOne.
type BranchProbability uint32

// The special probabilities.
const (
	ProbabilityOne BranchProbability = 1 << 31
	// Edges with ProbabilityUnknown equally share the remainder of the other edges' probabilities.
	ProbabilityUnknown BranchProbability = 1<<32 - 1
)

// percent rounds the probability to a whole percentage.
func (p BranchProbability) percent() int {
	return int((uint64(p)*100 + uint64(ProbabilityOne)/2) >> 31)
}

// SuccProbability returns the probability of edge n (MachineBasicBlock::getSuccProbability).
func (b *Block) SuccProbability(n int) BranchProbability {
	if p := b.Succs[n].Probability; p != ProbabilityUnknown {
		return p
	} else if len(b.Succs) == 1 {
		return ProbabilityOne
	}
	_, share := sumProbabilities(b.Succs)
	return share
}

// EdgeLabel returns the probability of edge n of b as a percentage, or "" if a dump or IR gives none.
func EdgeLabel(f *Function, b BlockID, n int) string {
	if (f.linePrinter != nil || f.ir != nil) && f.blocks[b].Succs[n].Probability == ProbabilityUnknown {
		return ""
	}
	return strconv.Itoa(f.blocks[b].SuccProbability(n).percent()) + "%"
}

// sumProbabilities returns the sum of the known probabilities, and the share of each edge with ProbabilityUnknown.
func sumProbabilities(edges []Edge) (sum uint64, share BranchProbability) {
	unknownCount := uint64(0)
	for _, edge := range edges {
		if edge.Probability == ProbabilityUnknown {
			unknownCount++
		} else {
			sum += uint64(edge.Probability)
		}
	}
	if unknownCount > 0 && sum < uint64(ProbabilityOne) {
		share = BranchProbability((uint64(ProbabilityOne) - sum) / unknownCount)
	}
	return sum, share
}

// normalizeProbabilities scales the probabilities to sum to ProbabilityOne, rounding as BranchProbability::normalizeProbabilities
// does.
func normalizeProbabilities(edges []Edge) {
	sum, share := sumProbabilities(edges)
	hasUnknown := false
	for n := range edges {
		if edges[n].Probability == ProbabilityUnknown {
			edges[n].Probability, hasUnknown = share, true
		}
	}
	if hasUnknown && sum <= uint64(ProbabilityOne) {
		return
	}
	for n := range edges {
		weight, total := uint64(edges[n].Probability), sum
		if sum == 0 {
			weight, total = 1, uint64(len(edges))
		}
		edges[n].Probability = BranchProbability((weight*uint64(ProbabilityOne) + total/2) / total)
	}
}
