package compiler

import "testing"

func TestIsSafeArgumentWithoutLandlock(t *testing.T) {
	original := landlockVersion
	defer func() { landlockVersion = original }()
	landlockVersion = func() int { return 0 }
	for word, expected := range map[string]bool{
		"-passes=dot-cfg": false, "-passes=function(instcombine,dot-dom)": false, "dot-cfg-only": false, "-run-pass=dot-machine-cfg": false, "-x86-lvi-load-dot": false,
		"-passes=insert-gcov-profiling": false, "-stats-file=../x": false, "-stats-file=/x": false,
		"-mattr=+dot1-insts,+dotprod": true, "-passes=instcombine": true, "-stats-file=x": true,
	} {
		if IsSafeArgument(word) != expected {
			t.Errorf("Harmless(%q) is not %v", word, expected)
		}
	}
}
