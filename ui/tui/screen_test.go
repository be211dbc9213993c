package tui

import (
	"os"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"mirstep/ui/style"
)

func TestNarrowScreenStacksPanes(t *testing.T) {
	startApp(t, 80, 24, examplePath("1-scale")).stepTo("pop S_LSHL_B32").
		expectScreen("step 4/7", "−  %8:sreg_32 = S_LSHL_B32", "\n", "+  %20:vgpr_32", "~− %9", "~+ %9", "Steps", "Worklist", "Why", "q quit")
}

func TestControlCharactersAreSanitized(t *testing.T) {
	d := startApp(t, 100, 30, writeInput(t, "name: \"a\\x1b]0;x\\a\"\nbody: |\n  bb.0.\a:\n    CALL &\"\x1b]0;title\a\u009b\"\n"))
	for _, keys := range []string{"1", "3", "f"} {
		d.press(keys)
		if frame := d.app.View(); strings.Contains(frame, "\x1b]") || strings.ContainsAny(frame, "\a\u009b") {
			t.Errorf("control character in the frame after key %s: %q", keys, frame)
		}
	}
}

func TestThemeChangesOnlyColors(t *testing.T) {
	d := startApp(t, 100, 30, examplePath("1-scale")).stepTo("pop S_LSHL_B32")
	dark := d.app.View()
	for _, key := range []tea.KeyMsg{{Type: tea.KeyRunes, Runes: []rune("]"), Alt: true}, parseKey("11;rgb:ffff/fafa/eeee"), {Type: tea.KeyCtrlG}} {
		d.send(key)
	}
	if light := d.app.View(); !strings.Contains(d.terminal.String(), ansi.RequestBackgroundColor) || light == dark || ansi.Strip(light) != ansi.Strip(dark) {
		t.Error("the terminal's answer should change the colorSequence, and nothing else")
	}
	d.app.theme = style.NewTheme(termenv.Ascii, true)
	if strings.Contains(d.app.View(), "38;") || d.screen() != ansi.Strip(dark) {
		t.Error("without colorSequence, the text should be the same")
	}
}

func TestManualListsEveryKey(t *testing.T) {
	manual, err := os.ReadFile("../../docs/screen.md")
	if err != nil || !strings.Contains(string(manual), formatKeyTable()) {
		t.Errorf("docs/screen.md does not contain the expected table (%v):\n%s", err, formatKeyTable())
	}
}

func formatKeyTable() string {
	table := "| keys | action |\n| --- | --- |\n"
	for _, group := range listKeyGroups() {
		for _, b := range group.bindings {
			table += "| `" + strings.Join(b.labels(), "` `") + "` | " + b.help + " |\n"
		}
	}
	return table
}
