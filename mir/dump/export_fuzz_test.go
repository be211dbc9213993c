package dump

import (
	"strings"
	"testing"
)

// FuzzSerialized checks that no output of a compiler and no header of a dump makes the export panic.
func FuzzSerialized(f *testing.F) {
	const dumped = MachineHeaderPrefix + "f: IsSSA\nConstant Pool:\n  cp#0: <i32 1, i32 2>, align=8\n\nbb.0.entry:\n  CALL @g, <regmask $a and 3 more...>\n"
	const serialized = "--- |\n  @a = alias void (), ptr @g\n  define internal void @g() #0 {\n  }\n...\n---\nname: f\nbody: |\n  bb.0.entry:\n    CALL @g, csr_64\n...\n"
	if s := FindSerialized(serialized, "f", Parse(dumped)); s == nil || !strings.Contains(s.Text(), "  declare dso_local void @g() #0\n") {
		f.Fatalf("the seed gives %+v", s)
	}
	f.Add(serialized, dumped)
	f.Fuzz(func(t *testing.T, serialized, dumped string) {
		if s := FindSerialized(serialized, "f", Parse(dumped)); s != nil {
			MakeParsable(OmitNewerKeys(s.Text(), 16), "powerpc64")
		}
		if typed := addConstantTypes(dumped); strings.Count(typed, "\n") != strings.Count(dumped, "\n") {
			t.Errorf("%q became %q", dumped, typed)
		}
	})
}
