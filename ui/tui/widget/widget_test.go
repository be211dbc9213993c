package widget

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"mirstep/ui/style"
)

var testTheme = style.NewTheme(termenv.TrueColor, true)

func plainText(lines ...style.Line) string { return ansi.Strip(testTheme.Render(lines)) }

func typed(text string) tea.KeyMsg { return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)} }

func pasted(text string) tea.KeyMsg {
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true}
}

func TestPromptEditing(t *testing.T) {
	left, home := tea.KeyMsg{Type: tea.KeyLeft}, tea.KeyMsg{Type: tea.KeyHome}
	for _, test := range []struct {
		name     string
		keys     []tea.KeyMsg
		expected string
	}{
		{"empty text submits the default", nil, "bb.1"},
		{"tab copies the default", []tea.KeyMsg{typed("x"), {Type: tea.KeyTab}, typed("2")}, "bb.12"},
		{"insertion at the cursor", []tea.KeyMsg{typed("S_AD"), left, left, typed("X"), home, typed(">")}, ">S_XAD"},
		{"word deletion", []tea.KeyMsg{typed("pop COPY"), {Type: tea.KeyCtrlW}, typed("PHI")}, "pop PHI"},
		{"pasted control characters", []tea.KeyMsg{pasted("a\x1b[2J\a\u009bb\nc")}, "a[2Jb c"},
	} {
		t.Run(test.name, func(t *testing.T) {
			actual := ""
			prompt := NewPrompt("break on: ", func(text string) tea.Cmd {
				actual = text
				return nil
			})
			prompt.Default = "bb.1"
			for _, key := range test.keys {
				if _, isClosed := prompt.Update(key); isClosed {
					t.Fatalf("key %q closed the prompt", key)
				}
			}
			if _, isClosed := prompt.Update(tea.KeyMsg{Type: tea.KeyEnter}); !isClosed || actual != test.expected {
				t.Errorf("submitted %q (closed: %v), expected %q", actual, isClosed, test.expected)
			}
		})
	}
}

func TestPromptScrollsToCursorAndSanitizesText(t *testing.T) {
	const width = 30
	prompt := NewPrompt("write to: ", nil)
	prompt.Update(pasted(strings.Repeat("directory/", 10) + "\u202eout.mir"))
	actual := plainText(prompt.Footer(width).Fit(width))
	if !strings.HasPrefix(actual, "write to: …") || !strings.Contains(actual, "out.mir") {
		t.Errorf("footer %q does not show the end of the text", actual)
	}
	if strings.ContainsFunc(actual, func(r rune) bool { return unicode.Is(unicode.Bidi_Control, r) }) {
		t.Errorf("footer %q contains a bidirectional control", actual)
	}
}

func TestPickerFilterSupportsCursorMovement(t *testing.T) {
	chosenIndex := -1
	picker := NewPicker("Passes", []PickerItem{{Name: "machine-cse"}, {Name: "machine-sink"}, {Name: "greedy"}}, 0, func(index int) tea.Cmd {
		chosenIndex = index
		return nil
	})
	for _, key := range []tea.KeyMsg{typed("snk"), {Type: tea.KeyLeft}, {Type: tea.KeyLeft}, typed("i"), {Type: tea.KeyEnter}} {
		picker.Update(key)
	}
	if chosenIndex != 1 {
		t.Errorf("chose item %d, expected 1", chosenIndex)
	}
}

func TestPageScrollsAndCloses(t *testing.T) {
	size := style.Size{Width: 30, Height: 5}
	page := NewErrorPage(errors.New("line 0\nline 1\nline 2\nline 3 " + strings.Repeat("x", 50)))
	if actual := ansi.Strip(page.View(testTheme, size)); !strings.Contains(actual, "↓ more") || strings.Contains(actual, "line 3") {
		t.Errorf("first screen:\n%s", actual)
	}
	page.Update(typed("j"))
	actual := ansi.Strip(page.View(testTheme, size))
	if strings.Contains(actual, "↓ more") || strings.Contains(actual, "line 0") || !strings.Contains(actual, "line 3") {
		t.Errorf("after scrolling:\n%s", actual)
	}
	rows := strings.Split(actual, "\n")
	for _, row := range rows {
		if len(rows) != size.Height || ansi.StringWidth(row) != size.Width {
			t.Fatalf("the page is not %v:\n%s", size, actual)
		}
	}
	if _, isClosed := page.Update(tea.KeyMsg{Type: tea.KeyEsc}); !isClosed {
		t.Error("Esc did not close the page")
	}
}

func TestListKeepsCursorVisible(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		itemHeights := make([]int, 1+random.IntN(40))
		for i := range itemHeights {
			itemHeights[i] = 1 + random.IntN(4)
		}
		var list List
		list.Reset(len(itemHeights), 0)
		for range 50 {
			[]func(int){list.MoveBy, list.ScrollBy, list.MoveByHalfPages}[random.IntN(3)](random.IntN(9) - 4)
			height := 1 + random.IntN(12)
			rows := list.Render(height, func(index int) []style.Line {
				item := make([]style.Line, itemHeights[index])
				item[0] = style.Text(style.Plain, fmt.Sprint(index))
				return item
			})
			if row := list.RowOf(list.Cursor()); len(rows) > height || row < 0 || plainText(rows[row]) != fmt.Sprint(list.Cursor()) {
				t.Fatalf("seed %d: item %d is not visible in %d rows:\n%s", seed, list.Cursor(), height, plainText(rows...))
			}
		}
	}
}
