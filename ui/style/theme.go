package style

import (
	"io"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// A Style is the semantic role of a span. A Theme maps it to colors.
type Style struct {
	Token      chroma.TokenType
	Background Background
	Bold       bool
	Underline  bool
}

// WithBold returns s in bold.
func (s Style) WithBold() Style {
	s.Bold = true
	return s
}

// Styles of the user interface.
var (
	Plain   = Style{}
	Dim     = Style{Token: chroma.Comment}
	Border  = Style{Token: chroma.LineTable}
	Accent  = Style{Token: chroma.GenericHeading}
	Added   = Style{Token: chroma.GenericInserted}
	Removed = Style{Token: chroma.GenericDeleted}
	Changed = Style{Token: chroma.GenericEmph}
	Warning = Style{Token: chroma.GenericError, Bold: true}
	Badge   = Style{Token: chroma.Background, Background: AccentBackground, Bold: true}
	Cursor  = Style{Token: chroma.Background, Background: AccentBackground}
)

// Styles of MIR and LLVM IR tokens.
var (
	Keyword  = Style{Token: chroma.Keyword}
	Opcode   = Style{Token: chroma.NameFunction}
	Number   = Style{Token: chroma.LiteralNumber}
	Label    = Style{Token: chroma.NameLabel}
	Symbol   = Style{Token: chroma.LiteralStringSymbol}
	Register = Style{Token: chroma.NameVariable}
)

// Banks contains the styles that distinguish the register banks of a target.
var Banks = [...]Style{
	{Token: chroma.NameVariableGlobal},
	{Token: chroma.NameVariableInstance},
	{Token: chroma.NameVariableClass},
	{Token: chroma.NameVariableMagic},
}

// A Background is the background color of a span.
type Background uint8

// The backgrounds. The token backgrounds emphasize part of a row that has AddedBackground or RemovedBackground.
// Terminals with 16 colors or none show AddedTokenBackground and the values after it in reverse video.
const (
	NoBackground Background = iota
	SelectedBackground
	AddedBackground
	RemovedBackground
	MovedBackground
	AddedTokenBackground
	RemovedTokenBackground
	MatchBackground
	AccentBackground
)

// An adaptiveColor has one value for dark terminals and one for light terminals.
type adaptiveColor struct{ dark, light string }

var tokenColors = map[chroma.TokenType]adaptiveColor{
	chroma.Background:           {"#10141c", "#ffffff"},
	chroma.Comment:              {"#7f889c", "#6b7280"},
	chroma.LineTable:            {"#4a5266", "#aab0bc"},
	chroma.GenericHeading:       {"#7aa2f7", "#2458c6"},
	chroma.GenericInserted:      {"#86d68a", "#17762f"},
	chroma.GenericDeleted:       {"#f7808e", "#c4202c"},
	chroma.GenericEmph:          {"#e6c36a", "#8f6400"},
	chroma.GenericError:         {"#ff7a85", "#c4202c"},
	chroma.Keyword:              {"#9a93c9", "#6f5aa8"},
	chroma.NameFunction:         {"bold #dfe4f0", "bold #1f2430"},
	chroma.LiteralNumber:        {"#c3d98a", "#4d6d0a"},
	chroma.NameLabel:            {"#8fb0ff", "#2458c6"},
	chroma.LiteralStringSymbol:  {"#a5b8c9", "#46627a"},
	chroma.NameVariable:         {"#7fd1c7", "#0b6f66"},
	chroma.NameVariableGlobal:   {"#5fcdf0", "#00699b"},
	chroma.NameVariableInstance: {"#ffab66", "#b34d00"},
	chroma.NameVariableClass:    {"#f28fd6", "#a8288a"},
	chroma.NameVariableMagic:    {"#c9a4ff", "#7436d1"},
}

var backgroundColors = map[Background]adaptiveColor{
	SelectedBackground:     {"#2f3650", "#dde4f7"},
	AddedBackground:        {"#16291f", "#e8f8ec"},
	RemovedBackground:      {"#311c23", "#fdecee"},
	MovedBackground:        {"#1a2338", "#eaf1ff"},
	AddedTokenBackground:   {"#22573a", "#aee9bd"},
	RemovedTokenBackground: {"#6b2b38", "#f9bcc2"},
	MatchBackground:        {"#5a4d1c", "#fbe98f"},
	AccentBackground:       {"#7aa2f7", "#2458c6"},
}

// indexedBackgroundColors replaces backgroundColors on 256-color terminals, whose palette would round those to gray.
var indexedBackgroundColors = map[Background]adaptiveColor{
	SelectedBackground: {"237", "253"}, AddedTokenBackground: {"22", "157"}, RemovedTokenBackground: {"52", "217"}, MatchBackground: {"58", "228"}, AccentBackground: {"111", "26"},
}

func (s adaptiveColor) resolve(isDark bool) string {
	if isDark {
		return s.dark
	}
	return s.light
}

// A Theme renders lines as text with ANSI escape sequences.
type Theme struct {
	profile     termenv.Profile
	isDark      bool
	renderer    *lipgloss.Renderer
	chromaStyle *chroma.Style
	// sequences caches the escape sequence of each style. Calling lipgloss for every span would dominate the frame time.
	sequences map[Style]string
}

// NewTheme returns the theme for a terminal's color profile. Without colors it still uses bold, underline and reverse video.
func NewTheme(profile termenv.Profile, isDark bool) *Theme {
	entries := chroma.StyleEntries{}
	for token, color := range tokenColors {
		entries[token] = color.resolve(isDark)
	}
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(min(profile, termenv.ANSI))
	return &Theme{profile, isDark, renderer, chroma.MustNewStyle("mirstep", entries), map[Style]string{}}
}

// WithBackground returns the theme for the same terminal with a dark or a light background.
func (t *Theme) WithBackground(isDark bool) *Theme { return NewTheme(t.profile, isDark) }

func (t *Theme) toLipgloss(s Style) lipgloss.Style {
	result := t.renderer.NewStyle().Bold(s.Bold).Underline(s.Underline)
	if s.Token != 0 {
		entry := t.chromaStyle.Get(s.Token)
		result = result.Bold(s.Bold || entry.Bold == chroma.Yes)
		// The 16-color palette has no near-white or near-black that is legible on every background.
		if t.profile < termenv.ANSI || t.profile == termenv.ANSI && s.Token != chroma.NameFunction && s.Background != AccentBackground {
			result = result.Foreground(lipgloss.Color(entry.Colour.String()))
		}
	}
	switch {
	case t.profile == termenv.TrueColor:
		return result.Background(lipgloss.Color(backgroundColors[s.Background].resolve(t.isDark)))
	case t.profile == termenv.ANSI256:
		return result.Background(lipgloss.Color(indexedBackgroundColors[s.Background].resolve(t.isDark)))
	case s.Background == SelectedBackground:
		return result.Bold(true)
	}
	return result.Reverse(s.Background >= AddedTokenBackground)
}

// RenderBox is Outline.DrawBox for content that is already rendered and is width-2 cells wide.
func (t *Theme) RenderBox(outline Outline, width int, title, note Line, content string) string {
	// lipgloss has no border titles, so it draws only the other three sides.
	sides := t.renderer.NewStyle().Border(outline.Border, false, true, true).BorderForeground(t.toLipgloss(outline.Style).GetForeground())
	return t.Render([]Line{outline.DrawTop(width, title, note)}) + "\n" + sides.Render(content)
}

// Render returns lines as newline-separated text with escape sequences.
func (t *Theme) Render(lines []Line) string {
	var out strings.Builder
	for n, line := range lines {
		if n > 0 {
			out.WriteByte('\n')
		}
		activeSequence := ""
		for _, span := range line {
			sequence, isCached := t.sequences[span.Style]
			if !isCached {
				sequence, _, _ = strings.Cut(t.toLipgloss(span.Style).Render("x"), "x")
				t.sequences[span.Style] = sequence
			}
			if sequence != activeSequence {
				out.WriteString(resetSequence + sequence)
				activeSequence = sequence
			}
			out.WriteString(span.Text)
		}
		out.WriteString(resetSequence)
	}
	return out.String()
}

const resetSequence = "\x1b[m"
