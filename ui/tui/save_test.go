package tui

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"mirstep/fixtures"
	"mirstep/pipeline/archive"
	"mirstep/pipeline/logs"
)

func TestPickerOpensEachRecordedFixtureInsideItsPass(t *testing.T) {
	t.Setenv("PATH", "")
	d := startApp(t, 160, 48)
	for _, f := range fixtures.Recorded() {
		d.press("ctrl+u "+f.Name).clickOn(f.Title[:30], tea.MouseButtonLeft)
		d.expectScreen("› "+f.ListTracedPasses()[0].Name, "traced", "✓ matches dump", "Stack", "#0 ").press("f")
	}
	d.press("siblings enter").expectScreen("siblings.mir", "not traced").press("e").expectScreen("export:", "not recording")
}

func TestPassThatIsNotTracedSaysHowToRecordIt(t *testing.T) {
	d := startApp(t, 160, 48, "../../fixtures/recordings/spill.mirstep").stepTo("register-coalescer").focusPane(stepsPane)
	d.press("enter").expectPane(whyPane, "no trace of this pass", "mirstep record", "-into register-coalescer")
	d.stepTo("greedy #2").press("s").expectScreen("› greedy #2", "traced")
	startApp(t, 160, 48, "../../fixtures/recordings/spill.mirstep", "-into", "machine-cp#1").expectPane(whyPane, "no trace of this pass", "'machine-cp#1'")
}

func TestSavingARecordingProtectsExistingFiles(t *testing.T) {
	content := readFile(t, "../../fixtures/logs/scale.log")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("in.log", []byte(content), 0o666); err != nil {
		t.Fatal(err)
	}
	d := startApp(t, 80, 24, "in.log")
	expected := d.screen()
	d.press("e").expectScreen("export:", "r recording").press("r enter").expectScreen("Wrote scale.mirstep: 1 function, 0 traced passes.")
	if actual := startApp(t, 80, 24, "scale.mirstep").screen(); actual != expected {
		t.Errorf("the recording shows\n%s\nand the log\n%s", actual, expected)
	}
	d.press("e r in.log enter").expectScreen("in.log is an input").press("e d out enter e r out enter").expectScreen("out exists")
	d.press("n").expectText(readFile(t, "out"), []string{"@@ header"}).press("e r out enter y").expectText(readFile(t, "out"), []string{archive.Signature})
	if readFile(t, "in.log") != content {
		t.Error("the input is overwritten")
	}
}

func TestControlCharactersOfARecordingDoNotReachTheTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\x1b[2J\r\n\u009b"
	fixture, _ := fixtures.Lookup("coalescer")
	r, err := archive.Open("original", bytes.NewReader(fixture.Recording()), int64(len(fixture.Recording())))
	if err != nil {
		t.Fatal(err)
	}
	// Another test shows that the fixture reads without errors.
	f := archive.Function{Function: logs.Function{Name: "f\x1b[2J", Occurrence: 1, Job: logs.Job{Target: hostile}}}
	f.Steps, _ = r.ReadSteps("fibonacci")
	runs, _ := r.ReadRuns()
	f.Traces, _ = r.ReadTraces(runs)
	trace := f.Traces[0]
	trace.Function = f.Name
	for n := range runs {
		runs[n].Function = f.Name
	}
	for n := range f.Steps[1:] {
		f.Steps[n+1].Pass = &logs.Pass{Name: hostile, Argument: f.Steps[n+1].Pass.Argument}
	}
	for n := range trace.Steps {
		trace.Steps[n].Name, trace.Steps[n].Callers, trace.Steps[n].Output = hostile, []string{hostile}, hostile
	}
	for _, call := range trace.Calls {
		call.Function.Frames[0].Function, call.Function.Frames[0].File = hostile, hostile
	}
	var content bytes.Buffer
	w := archive.NewWriter(&content, archive.Metadata{Name: hostile, Origin: archive.LLC, HasSeveralTargets: true, Failure: &logs.Failure{Kind: logs.FailedVerifier, Pass: hostile, Function: f.Name, Message: []string{hostile}}})
	path := filepath.Join(t.TempDir(), "hostile.mirstep")
	for _, err := range []error{w.AddFunction(f), w.Finish(runs), os.WriteFile(path, content.Bytes(), 0o666)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	d := startApp(t, 160, 48, path, "-into", "register-coalescer").expectScreen("traced", "␛]0;title")
	for _, key := range strings.Fields("right w S E 2 3 1 esc esc esc v w f esc p esc e r") {
		view := d.press(key).app.View()
		if strings.ContainsAny(view, "\a\r\u009b") || strings.Contains(view, "\x1b]") || strings.Contains(view, "\x1b[2J") || strings.Count(view, "\n") != 47 {
			t.Fatalf("after %s, the frame has a control character or another height:\n%q", key, view)
		}
	}
}
