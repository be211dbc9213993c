package tui

import (
	"io"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

// requestBackgroundColor sends the OSC 11 query. Without a reply, the theme stays dark.
func requestBackgroundColor(terminal io.Writer) tea.Cmd {
	return func() tea.Msg {
		_, _ = io.WriteString(terminal, ansi.RequestBackgroundColor)
		return nil
	}
}

// A backgroundQuery parses the reply to the OSC 11 query, which bubbletea delivers as keys: alt+], then
// "11;rgb:rrrr/gggg/bbbb", then alt+\ or ctrl+g. The queries of lipgloss and termenv are not used, because they block.
type backgroundQuery struct {
	isInReply bool
	reply     string
}

// consume reports whether key is part of the reply. At the end of a valid reply, it calls setDark.
func (q *backgroundQuery) consume(key tea.KeyMsg, setDark func(isDark bool)) (isReply bool) {
	const prefix = "11;rgb"
	switch name := key.String(); {
	case name == "alt+]":
		q.isInReply, q.reply = true, ""
	case !q.isInReply:
		return false
	case name == `alt+\` || name == "ctrl+g":
		q.isInReply = false
		if color := ansi.XParseColor(strings.TrimPrefix(q.reply, "11;")); color != nil {
			_, _, lightness := termenv.ConvertToRGB(termenv.TrueColor.FromColor(color)).Hsl()
			setDark(lightness < 0.5)
		}
	default:
		q.reply += name
		q.isInReply = strings.HasPrefix(prefix, q.reply) || strings.HasPrefix(q.reply, prefix) && key.Type == tea.KeyRunes
		return q.isInReply
	}
	return true
}
