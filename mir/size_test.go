package mir

import (
	"testing"
	"unsafe"
)

// The run time on a large function is roughly proportional to these sizes.
func TestTableEntrySizes(t *testing.T) {
	actual := [...]uintptr{unsafe.Sizeof(instr{}), unsafe.Sizeof(Operand{}), unsafe.Sizeof(useLink{}), unsafe.Sizeof(vreg{}), unsafe.Sizeof(edit{})}
	if expected := [...]uintptr{44, 16, 12, 32, 20}; actual != expected {
		t.Errorf("sizes of instr, Operand, useLink, vreg and edit: got %v, expected %v", actual, expected)
	}
}
