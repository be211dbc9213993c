package gcbase

import (
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
)

// arenas allocate the many short lists and step facts of the pass.
type arenas struct {
	nodeLists   *adt.Arena[latticeNode]
	indices     *adt.Arena[int32]
	changes     *adt.Arena[stateChange]
	instrLists  *adt.Arena[mir.InstrID]
	regLists    *adt.Arena[target.Reg]
	rangeLists  *adt.Arena[liveRange]
	inputLists  *adt.Arena[meetInput]
	derivations *adt.Arena[derivationFacts]
	discoveries *adt.Arena[discoveryFacts]
	meets       *adt.Arena[meetFacts]
	insertions  *adt.Arena[insertionFacts]
}

func newArenas(f *mir.Function) arenas {
	return arenas{
		nodeLists:   f.Arena[latticeNode](),
		indices:     f.Arena[int32](),
		changes:     f.Arena[stateChange](),
		instrLists:  f.Arena[mir.InstrID](),
		regLists:    f.Arena[target.Reg](),
		rangeLists:  f.Arena[liveRange](),
		inputLists:  f.Arena[meetInput](),
		derivations: f.Arena[derivationFacts](),
		discoveries: f.Arena[discoveryFacts](),
		meets:       f.Arena[meetFacts](),
		insertions:  f.Arena[insertionFacts](),
	}
}
