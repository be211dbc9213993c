package pane

import (
	"strings"
	"testing"

	"mirstep/pipeline"
	"mirstep/ui/tui/session"
)

func TestStackRowKeepsLocationWhenNarrow(t *testing.T) {
	row := session.StackRow{Depth: 2, Frame: pipeline.StackFrame{Function: "SIInstrInfo::moveToVALU", File: "/src/AMDGPU/SIInstrInfo.cpp", Line: 7421}}
	for _, test := range []struct {
		width      int
		isSelected bool
		expected   string
	}{
		{60, false, "#2 SIInstrInfo::moveToVALU SIInstrInfo.cpp:7421"},
		{38, false, "#2 moveToVALU SIInstrInfo.cpp:7421"},
		{38, true, "#2 SIInstrInfo::moveToVALU /src/AMDGPU/SIInstrInfo.cpp:7421"},
	} {
		var text strings.Builder
		for _, line := range formatStackRow(row, test.width, test.isSelected) {
			for _, span := range line {
				text.WriteString(span.Text)
			}
		}
		if actual := strings.Join(strings.Fields(text.String()), " "); actual != test.expected {
			t.Errorf("width %d, isSelected %t: row is %q, expected %q", test.width, test.isSelected, actual, test.expected)
		}
	}
}
