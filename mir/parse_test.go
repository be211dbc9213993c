package mir_test

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"mirstep/fixtures/llvmtest"
	"mirstep/mir"
	"mirstep/mir/internal/mirtest"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

func readTestdata(t testing.TB, name string) string {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// reprint parses text, checks its functions if check is set, and prints it.
func reprint(text string, tgt *target.Target, numbering mir.Numbering, check bool) (string, error) {
	file, err := mir.ParseFile(&source.Buffer{Name: "in.mir", Text: text})
	if err != nil {
		return "", err
	}
	var out strings.Builder
	_, _ = file.Module.WriteTo(&out)
	for _, document := range file.Functions {
		f, err := document.Parse(tgt, numbering)
		if err == nil && check {
			err = f.CheckParsedInstrs()
		}
		if err != nil {
			return "", err
		}
		_, _ = f.WriteTo(&out)
	}
	return out.String(), nil
}

func mustReprint(t *testing.T, text string, tgt *target.Target, numbering mir.Numbering) string {
	t.Helper()
	printed, err := reprint(text, tgt, numbering, false)
	if err != nil {
		t.Fatal(err)
	}
	return printed
}

func TestLLCOutputRoundTrips(t *testing.T) {
	for name, targets := range map[string][]*target.Target{"written.llc.mir": {mirtest.GFX900(t), target.Generic()}, "aarch64.llc.mir": {target.Generic()}} {
		for _, tgt := range targets {
			text := readTestdata(t, name)
			llvmtest.ExpectSameText(t, name, mustReprint(t, text, tgt, mir.AsWritten), text)
		}
	}
}

func TestHandWrittenInputPrintsAsLLC(t *testing.T) {
	actual, expected := mustReprint(t, readTestdata(t, "written.mir"), mirtest.GFX900(t), mir.AsLLC), readTestdata(t, "written.llc.mir")
	for name, body := range llvmtest.ExtractBodies(expected) {
		llvmtest.ExpectSameText(t, name, llvmtest.ExtractBodies(actual)[name], body)
	}
	heads := regexp.MustCompile(`(?ms)^name:.*?^liveins:[^\n]*\n(  - [^\n]*\n)*`)
	llvmtest.ExpectSameText(t, "headers", strings.Join(heads.FindAllString(actual, -1), ""), strings.Join(heads.FindAllString(expected, -1), ""))
}

func TestGoldenFileMatchesLLC(t *testing.T) {
	flags := []string{"-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=none"}
	expected := readTestdata(t, "written.llc.mir")
	llvmtest.ExpectSameText(t, "written.llc.mir", llvmtest.MustRunLLC(t, readTestdata(t, "written.mir"), flags...), expected)
	// llc parses mirstep's output to the same functions.
	reparsed := llvmtest.MustRunLLC(t, mustReprint(t, readTestdata(t, "written.mir"), mirtest.GFX900(t), mir.AsWritten), flags...)
	for _, name := range []string{"named", "generic", "bundled", "objects"} {
		renumbered := regexp.MustCompile(`%\d+`)
		llvmtest.ExpectSameText(t, name, renumbered.ReplaceAllString(llvmtest.ExtractBodies(reparsed)[name], "%"), renumbered.ReplaceAllString(llvmtest.ExtractBodies(expected)[name], "%"))
	}
}

func TestNumbersAreKeptByDefault(t *testing.T) {
	actual := mustReprint(t, readTestdata(t, "written.mir"), mirtest.GFX900(t), mir.AsWritten)
	for _, stored := range []string{"%70:vreg_64 = REG_SEQUENCE", "  bb.9 (align 16):", "V_MOV_B32_e32 %stack.7,"} {
		if !strings.Contains(actual, stored) {
			t.Errorf("the output lacks %q", stored)
		}
	}
}

// The list is long enough to be renumbered concurrently with parsing the body.
func TestLongStackObjectListIsRenumberedAsLLC(t *testing.T) {
	var text strings.Builder
	text.WriteString("name: f\nstack:\n")
	for n := range 2000 {
		fmt.Fprintf(&text, "  - { id: %d, size: 4, alignment: 4 }\n", 3*n)
	}
	text.WriteString("body: |\n  bb.0:\n    $vgpr0 = V_MOV_B32_e32 %stack.5997, implicit $exec\n    $vgpr1 = V_MOV_B32_e32 %stack.30, implicit $exec\n")
	_, err := reprint(strings.Replace(text.String(), "id: 300,", "id: x,", 1), mirtest.GFX900(t), mir.AsLLC, false)
	if expected := "in.mir:103:11: expected a stack object's `id:`"; err == nil || !strings.HasPrefix(err.Error(), expected) {
		t.Errorf("got %v, expected %s", err, expected)
	}
	expected := llvmtest.MustRunLLC(t, text.String(), "-mtriple=amdgcn", "-mcpu=gfx900", "-run-pass=none")
	llvmtest.ExpectSameText(t, "f", llvmtest.ExtractBodies(mustReprint(t, text.String(), mirtest.GFX900(t), mir.AsLLC))["f"], llvmtest.ExtractBodies(expected)["f"])
}

func TestParseErrorLocations(t *testing.T) {
	// "‸" marks the expected offset of the error.
	const head = "name: f\nbody: |\n  bb.0:\n    "
	for text, cause := range map[string]string{
		"‸define void @f() {\n}":               "expected a function's key",
		"---\n‸alignment: 1\nbody: |\n  bb.0:": "no `name:`",
		"name: f\n---\nname: ‸f":               "duplicate function name",
		"name: f\n‸name: g":                    "duplicate key",
		"name: f\nbody: |\n  ‸S_ENDPGM 0":      "expected a block label",
		"name: f\nregisters:\n  - { id‸ 0 }":   "expected `key: value`",
		head + "‸S_FROB 0":                     "unknown opcode 'S_FROB'",
		head + "%0:‸vgpr_33 = COPY $vgpr0":     "unknown register class or bank 'vgpr_33'",
		head + "%0:vgpr_32 = COPY $‸vgpr":      "unknown register 'vgpr'",
		head + "%0:vgpr_32 = COPY %0.‸sub":     "unknown subregister index",
		head + "%0:vgpr_32 ‸COPY $vgpr0":       "expected '='",
		head + "%0:vgpr_32 = COPY ‸%1":         "%1 has no class",
		head + "%0:vgpr_32 = COPY %0:‸sreg_32": "was declared as vgpr_32",
		head + "%0:sreg_32 = COPY $m0\n    %1:vgpr_32 = COPY $m0\n    %1:‸sreg_32 = COPY $m0": "was declared as vgpr_32",
		head + "%0:_(s32) = COPY $m0\n    %1:_(s64) = COPY $vcc\n    ‸%1:_(s32) = COPY $m0":   "already has the type s64",
		head + "S_NOP 0, debug-location !1, ‸implicit $exec":                                  "operands must precede debug-location",
		head + "S_NOP 0, implicit $m0, implicit $‸m0-x, implicit $m0":                         "unknown register 'm0-x'",
		head + "S_NOP 0, implicit $m0, implicit $m0‸.sub0, implicit $m0":                      "only a virtual register",
		head + "S_NOP 0, implicit ‸killed-x $m0":                                              "expected a register",
		head + "S_BRANCH ‸%bb.3":                                                              "undefined block bb.3",
		head + "S_NOP 0 ‸1":                                                                   "expected ',' or the end of the line",
		head + "S_NOP ‸99999999999999999999":                                                  "at most 64 bits",
		head + "S_NOP 0 :: ‸(load (s32)":                                                      "unterminated '('",
		head + "BUNDLE ‸{":                                                                    "unterminated instruction bundle",
		head + "‸bb.0:":                                                                       "defined twice",
		head + "‸%0:vgpr_32 = V_MOV_B32_e32 0":                                                "is missing the operand `implicit $exec`",
		head + "‸%0:sreg_32 = S_MUL_I32 1":                                                    "takes 3 operands",
		head + "‸%0:sreg_32 = PHI %0":                                                         "pairs of a register and a block",
	} {
		offset := strings.Index(text, "‸")
		_, err := reprint(strings.Replace(text, "‸", "", 1), mirtest.GFX900(t), mir.AsWritten, true)
		if located, ok := errors.AsType[*source.Error](err); !ok || located.Offset != offset || !strings.Contains(located.Message, cause) {
			t.Errorf("%q: got %v, expected %q at %d", text, err, cause, offset)
		}
	}
}

func TestShapeCachePreservesLines(t *testing.T) {
	lines := "    S_NOP 0" + strings.Repeat(", implicit %1", 70) + "\n    S_NOP 0" + strings.Repeat(", implicit $exec", 70) + ", implicit %2\n" +
		`    %1:sreg_32 = S_MOV_B32 1, debug-location !1
    %1234567:sreg_32 = S_MOV_B32 1
    %12345678:sreg_32 = S_MOV_B32 1
    INLINEASM &"%1 é*+", 0 /* attdialect */, implicit %12345678
    INLINEASM &"%2 é*+", 0 /* attdialect */, implicit %12345678
    %2:sreg_32 = S_MOV_B32 1, debug-location !2
    %1000000001:sreg_32 = COPY %1
    %1000000011:sreg_32 = COPY %2
    %named:sreg_32 = COPY %2
    INLINEASM &"%1 :: ;", 0 /* attdialect */, implicit %named
    INLINEASM &"%2 :: ;", 0 /* attdialect */, implicit %named
    S_NOP 0, implicit %1 :: (load (s32) from %ir.a)
    S_NOP 0, implicit %2 :: (load (s32) from %ir.b)
    S_NOP 0, implicit %2, pre-instr-symbol <mcsymbol a>
    S_NOP 0, implicit %1, pre-instr-symbol <mcsymbol a>
`
	// A shape is cached on its second occurrence. The second function finds the first one's shapes, but has other string IDs.
	actual, err := reprint("name: f\nbody: |\n  bb.0:\n"+lines+lines+"    S_NOP 0, @a\n    S_NOP 0, @a\n---\nname: g\nbody: |\n  bb.0:\n    S_NOP 0, @b\n    S_NOP 0, @a\n"+lines, mirtest.GFX900(t), mir.AsWritten, false)
	if err != nil || strings.Count(actual, lines) != 3 || strings.Count(actual, "@a") != 3 {
		t.Errorf("%v\n%s", err, actual)
	}
}

func TestRegisterEntryCachePreservesEntries(t *testing.T) {
	const entries = `registers:
  - { id: 0, class: sreg_32, preferred-register: '', flags: [  ] }
  - { id: 1, class: sreg_32, preferred-register: '', flags: [  ] }
  - { id: 2, class: vgpr_32, preferred-register: '%0', flags: [  ] }
  - { id: 3, class: vgpr_32, preferred-register: '%0', flags: [  ] }
  - { id: 4, class: vgpr_32, preferred-register: '', flags: [ WWM_REG ] }
  - { id: 5, class: vgpr_32, preferred-register: '', flags: [ WWM_REG ] }
  - { id: 6, class: sgpr, preferred-register: '', flags: [  ] }
  - { id: 7, class: sgpr, preferred-register: '', flags: [  ] }
`
	if actual, err := reprint("name: f\n"+entries+"body: |\n", mirtest.GFX900(t), mir.AsWritten, false); err != nil || !strings.Contains(actual, entries) {
		t.Errorf("%v\n%s", err, actual)
	}
	for _, corruption := range [][3]string{{"id: 1", "id: 0", ":4:5: %0 is listed twice"}, {"[  ]", "[", ":3:61: unterminated '[' in this value"}} {
		_, err := reprint("name: f\n"+strings.Replace(entries, corruption[0], corruption[1], 1)+"body: |\n", mirtest.GFX900(t), mir.AsWritten, false)
		if err == nil || !strings.Contains(err.Error(), corruption[2]) {
			t.Errorf("got %v, expected %s", err, corruption[2])
		}
	}
}

func TestCachedInvalidInstrIsRejectedInEachFunction(t *testing.T) {
	const body = "body: |\n  bb.0:\n    S_NOP 0\n    S_NOP 0, 1\n    S_NOP 0, 1\n"
	file, err := mir.ParseFile(&source.Buffer{Name: "in.mir", Text: "name: f\n" + body + "---\nname: g\n" + body})
	if err != nil {
		t.Fatal(err)
	}
	for n, location := range []string{"in.mir:5:5: S_NOP takes", "in.mir:12:5: S_NOP takes"} {
		f, err := file.Functions[n].Parse(mirtest.GFX900(t), mir.AsWritten)
		if err == nil {
			err = f.CheckParsedInstrs()
		}
		if err == nil || !strings.HasPrefix(err.Error(), location) {
			t.Errorf("got %v, expected %s", err, location)
		}
	}
}

func TestErrorShowsLineAndCaret(t *testing.T) {
	_, err := reprint("name: f\nbody: |\n  bb.0:\n    S_FROB 0\n", mirtest.GFX900(t), mir.AsWritten, true)
	if expected := "in.mir:4:5: unknown opcode 'S_FROB'\n    S_FROB 0\n    ^"; err == nil || err.Error() != expected {
		t.Errorf("got %v, expected %s", err, expected)
	}
}

// FuzzParse checks that every input either prints or gets a located error.
func FuzzParse(f *testing.F) {
	for document := range strings.SplitSeq(readTestdata(f, "written.mir"), "\n---\n") {
		f.Add(document, true)
		f.Add(document, false)
	}
	targets := map[bool]*target.Target{true: mirtest.GFX900(f), false: target.Generic()}
	f.Fuzz(func(t *testing.T, text string, hasTables bool) {
		_, _ = reprint(text, targets[hasTables], mir.AsLLC, true)
		if _, err := reprint(text, targets[hasTables], mir.AsWritten, false); err != nil {
			if _, located := errors.AsType[*source.Error](err); !located || err.Error() == "" {
				t.Errorf("error without a location: %v", err)
			}
		}
	})
}
