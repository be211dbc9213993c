package pane

// The lines of the Why pane that the compiler printed. Their registers are links.

import (
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
)

// isOutput reports whether the link at index is a line of the compiler's output.
func (p *why) isOutput(index int) bool {
	return 0 < index && index <= p.session.Explanation().OutputCount
}

// findSelectedRegLink returns the selected register of the line of output under the cursor.
func (p *why) findSelectedRegLink() (link session.RegLink, found bool) {
	if !p.isOutput(p.list.Cursor()) {
		return link, false
	}
	links := p.session.FindRegLinks(p.content().Describe(p.list.Cursor()).Sentence)
	if len(links) == 0 {
		return link, false
	}
	return links[wrapIndex(p.regIndex, len(links))], true
}

// SelectRegister implements RegisterSelector.
func (p *why) SelectRegister(delta int) (hasRegisters bool) {
	p.regIndex += delta
	_, hasRegisters = p.findSelectedRegLink()
	return hasRegisters
}

// formatOutput underlines the registers of the line of output at index. If isSelected is true, it highlights the selected one.
func (p *why) formatOutput(index, width int, isSelected bool) []style.Line {
	text := p.content().Describe(index).Sentence
	links, end := p.session.FindRegLinks(text), 0
	var line style.Line
	for linkIndex, link := range links {
		linkStyle := p.session.Palette().RegStyle(p.session.LinkedState(), link.Reg)
		linkStyle.Underline = true
		if isSelected && linkIndex == wrapIndex(p.regIndex, len(links)) {
			linkStyle.Bold, linkStyle.Background = true, style.MatchBackground
		}
		line, end = line.Add(style.Plain, text[end:link.Start]).Add(linkStyle, text[link.Start:link.End]), link.End
	}
	rows := line.Add(style.Plain, text[end:]).Wrap(max(width-4, 1), 2)
	for i, row := range rows {
		rows[i] = style.Text(style.Dim, "  │ ").Join(row)
	}
	return rows
}
