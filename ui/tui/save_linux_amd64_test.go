package tui

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestSavedRecordingShowsTheSameScreensAsTheCompiler(t *testing.T) {
	const keys = "right S E right esc w esc T esc esc 2 3 1 i V"
	path := filepath.Join(t.TempDir(), "saved.mirstep")
	collectScreens := func(d *driver) (screens []string) {
		for key := range strings.FieldsSeq(keys) {
			// Only a compiler's untraced passes are marked.
			screens = append(screens, strings.ReplaceAll(d.press(key).screen(), "▹", " "))
		}
		return screens
	}
	live := startApp(t, 160, 48, newLLCArgs(t, "-into si-fix-sgpr-copies", scaleIR)...)
	expected := collectScreens(live)
	live.press("esc e r " + path + " enter").expectScreen("1 function, 1 traced pass.")
	t.Setenv("PATH", "")
	for n, actual := range collectScreens(startApp(t, 160, 48, path, "-into", "si-fix-sgpr-copies")) {
		if actual != expected[n] {
			t.Fatalf("after key %d, the recording shows\n%s\nand the compiler\n%s", n, actual, expected[n])
		}
	}
}
