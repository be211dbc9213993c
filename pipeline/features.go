package pipeline

import (
	"slices"
	"strings"

	"mirstep/mir/adt"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A FeatureSet holds the enabled features of a subtarget, like FeatureBitset.
type FeatureSet struct {
	table   target.Table
	enabled adt.BitSet
}

// ResolveFeatures applies changes to the default features of cpu, like ApplyFeatureFlag in MCSubtargetInfo.cpp. targetName
// appears in errors.
func ResolveFeatures(targetName string, table target.Table, cpu target.Row, changes []source.LocatedString) (*FeatureSet, error) {
	features := &FeatureSet{table: table}
	for id := range cpu.Ints(1) {
		features.enable(id)
	}
	for _, change := range changes {
		id, found := table.Find(strings.TrimLeft(change.Value, "+-"))
		switch {
		case !found && change.Source.Name == CommandLineName:
			return nil, change.Errorf("unknown %s feature '%s'", targetName, change.Value)
		case !found: // a file from another version of LLVM; llc ignores the feature too
		case change.Value[0] == '-':
			features.disable(id)
		default:
			features.enable(id)
		}
	}
	return features, nil
}

// Has reports whether any of the named features is enabled.
func (s *FeatureSet) Has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		id, found := s.table.Find(name)
		return found && s.enabled.Has(id)
	})
}

// enable sets feature id and all features that it implies, like SetImpliedBits.
func (s *FeatureSet) enable(id int) {
	if !s.enabled.Has(id) {
		s.enabled.Add(id)
		for implied := range s.table.Row(id).Ints(1) {
			s.enable(implied)
		}
	}
}

// disable clears feature id and all features that imply it, like ClearImpliedBits.
func (s *FeatureSet) disable(id int) {
	s.enabled.Remove(id)
	for other, row := range s.table.Rows() {
		if s.enabled.Has(other) && row.BitSet(1).Has(id) {
			s.disable(other)
		}
	}
}
