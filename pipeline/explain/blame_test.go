package explain_test

import (
	"testing"

	"mirstep/fixtures"
	"mirstep/fixtures/passtest"
	"mirstep/pipeline/explain"
)

func TestBlameSeparatesExclusiveFromShared(t *testing.T) {
	// Both copies cause the multiplication and everything after it. Only the second causes the three instructions before it.
	ranked := explain.RankRootCopies(passtest.RecordTimelines(t, fixtures.All()[2].Source.Text)[0])
	if len(ranked) != 2 || ranked[0].Exclusive != (explain.CostCounts{3}) || ranked[0].Shared != (explain.CostCounts{4}) ||
		ranked[1].Exclusive != (explain.CostCounts{}) || ranked[1].Shared != (explain.CostCounts{4}) {
		t.Errorf("%+v", ranked)
	}
}
