package compilation

import (
	"testing"

	"mirstep/mir/target"
)

func TestRegistersOverlapByName(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		expected bool
	}{
		{"$eax", "$al", true},
		{"$al", "$ah", false},
		{"$w1", "$x0_x1", true},
		{"$d16", "$d15_d16", true},
		{"$f10_f", "$f10_d", true},
		{"$f10_d", "$f11_d", false},
		{"$vgpr0_lo16", "$vgpr0_vgpr1", true},
		{"$vgpr0_lo16", "$vgpr1_lo16", false},
		{"$ac0_64", "$ac1_64", false},
	} {
		if actual := registersOverlap(c.a, c.b, target.Generic()); actual != c.expected {
			t.Errorf("%s and %s: got %v", c.a, c.b, actual)
		}
	}
}
