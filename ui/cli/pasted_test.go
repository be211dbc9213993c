package cli

import (
	"testing"

	"mirstep/fixtures/llvmtest"
)

func TestInvisibleCharactersAreRemovedOutsideStrings(t *testing.T) {
	const rest = "void @f() gc \"statepoint-example\" {\n  call void @\"a\u00a0b\"()\n  ret void\n}\n"
	expected, _, _ := runMirstep("define "+rest, "run", "-", "-run-pass=base-pointers")
	assertInOrder(t, expected, "@\"a\u00a0b\"")
	for _, opening := range []string{"\x1b[1mdefine\x1b[0m ", "define\u00a0", "\u200bdefine "} {
		actual, diagnostics, _ := runMirstep(opening+rest, "run", "-", "-run-pass=base-pointers")
		llvmtest.ExpectSameText(t, opening, actual+diagnostics, expected)
	}
}
