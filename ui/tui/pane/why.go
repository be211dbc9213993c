package pane

import (
	"slices"

	"mirstep/pipeline"
	"mirstep/ui/style"
	"mirstep/ui/tui/session"
	"mirstep/ui/tui/widget"
)

// why shows the session's explanation, with one list item per link. Without an explanation it shows the model's summary.
type why struct {
	base
	// rootIndex is the index of the link at which the chain of causes ends.
	rootIndex int
	// regIndex selects a register in a line of the compiler's output.
	regIndex int
}

// NewWhy returns the pane that explains the current step of s, or the user's last question.
func NewWhy(s *session.Session) Pane { return &why{session: s} }

func (p *why) Revision() int { return p.session.Explanation().Revision }

func (p *why) content() *pipeline.Explanation { return p.session.Explanation().Content }

func (p *why) Refresh() {
	p.list, p.regIndex = widget.List{}, 0
	if content := p.content(); content != nil {
		p.list.Reset(len(content.Links), p.session.Explanation().InitialLink)
		p.rootIndex = findRootLink(content.Links)
	}
}

// findRootLink returns the index of the last cause that is not a repetition, or 0 if links contains no cause.
func findRootLink(links []pipeline.Link) int {
	for index, link := range slices.Backward(links) {
		if link.Reason != nil && !link.IsRepeated {
			return index
		}
	}
	return 0
}

func (p *why) Selection() session.Selection {
	if p.content() == nil {
		return session.Selection{}
	}
	if link, found := p.findSelectedRegLink(); found {
		return session.Selection{State: p.session.LinkedState(), Reg: link.Reg, IsRegExplicit: true}
	}
	step := p.content().Links[p.list.Cursor()].Step
	selection := p.session.Model().StepSelection(step)
	selection.Step, selection.LinkIndex = step, p.list.Cursor()
	return selection
}

func (p *why) Move(motion widget.Motion) session.Msg {
	p.regIndex = 0
	return p.base.Move(motion)
}

func (p *why) Activate() session.Msg {
	if p.content() == nil {
		return session.Request{Command: session.Enter}
	}
	if _, found := p.findSelectedRegLink(); found {
		return session.Request{Command: session.InspectRegister, Selection: p.Selection()}
	}
	return session.Request{Command: session.FollowLink, Selection: p.Selection()}
}

// Click follows a link on the first click.
func (p *why) Click(_, y int, _ style.Size, _ bool) session.Msg {
	index, found := p.list.ItemAt(y)
	if !found {
		return nil
	}
	p.list.MoveTo(index)
	if p.content() == nil {
		return nil
	}
	return p.Activate()
}

func (p *why) Render(size style.Size, isFocused bool) widget.Box {
	explanation, textWidth := p.session.Explanation(), size.Width-2
	if explanation.Content == nil {
		title, rows := p.session.Model().Summary(textWidth)
		rows = p.list.RenderText(size, isFocused, rows)
		return widget.Box{Title: widget.Title(title), Note: p.list.ScrollNote(), Rows: rows}
	}
	renderItem := func(index int) []style.Line {
		isSelected := isFocused && index == p.list.Cursor()
		if p.isOutput(index) {
			return widget.AddGutter(p.formatOutput(index, textWidth, isSelected), size.Width, isSelected)
		}
		rows := p.formatLink(index, textWidth, size.Height)
		if index == 0 && !explanation.IsPinned {
			rows = append(p.session.Model().Alerts(textWidth), rows...)
		}
		return widget.AddGutter(rows, size.Width, isSelected)
	}
	box := widget.Box{Title: widget.Title("Why"), Rows: p.list.Render(size.Height, renderItem)}
	if footer := p.formatRootCause(textWidth, size.Height); len(footer) > 0 {
		box.Rows = append(p.list.Render(size.Height-len(footer), renderItem), widget.AddGutter(footer, size.Width, false)...)
	}
	if explanation.IsPinned {
		box.Title = style.Text(style.Accent.WithBold(), explanation.Title)
	}
	box.Note = p.list.ScrollNote()
	return box
}

func (p *why) formatLink(index, width, paneHeight int) (rows []style.Line) {
	const minHeightForRuleDescription = 7
	content, palette := p.content(), p.session.Palette()
	text, indent := content.Describe(index), min(2*content.Links[index].Depth, width/4)
	addParagraph := func(indent int, paragraph style.Line) {
		if len(paragraph) > 0 {
			rows = append(rows, style.Spaces(indent).Join(paragraph).Wrap(width, indent+2)...)
		}
	}
	addParagraph(indent, highlightSentence(text.Sentence, palette))
	for _, detail := range text.Details {
		rows = append(rows, style.Spaces(indent+4).Join(highlightSentence(detail, palette)))
	}
	addParagraph(indent+2, style.Text(style.Warning, text.Warning))
	remarks := text.Remarks
	// The first remark describes the rule. A short pane omits it to leave rows for the causes.
	if len(remarks) > 0 && paneHeight < minHeightForRuleDescription && len(content.Links) > 1 {
		remarks = remarks[1:]
	}
	for _, remark := range remarks {
		addParagraph(indent+2, style.Text(style.Dim, remark))
	}
	addParagraph(max(indent, 2), highlightSentence(text.RootCause, palette))
	return rows
}

// formatRootCause returns the rows that keep the root cause visible at the bottom of the pane, if the list that was just
// rendered ends before it. They leave the list two of height rows, or one if that is the whole headline.
func (p *why) formatRootCause(width, height int) []style.Line {
	const maxRowsPerPart = 2
	maxRows := height - 2
	if p.list.Cursor() == 0 && p.list.RowOf(1) == 1 {
		maxRows++
	}
	if maxRows < 1 || !p.list.HasHiddenRows(p.rootIndex) {
		return nil
	}
	content, palette := p.content(), p.session.Palette()
	formatPart := func(prefix, sentence string, maxRows int) []style.Line {
		if sentence == "" || maxRows < 1 {
			return nil
		}
		return style.Text(style.Dim, prefix).Join(highlightSentence(sentence, palette)).WrapWithin(width, 4, min(maxRows, maxRowsPerPart))
	}
	text := content.Describe(p.rootIndex)
	conclusion := formatPart("⋮ ", text.RootCause, maxRows)
	// The link itself is repeated unless its first rows remain visible above the conclusion.
	row := p.list.RowOf(p.rootIndex)
	if p.rootIndex == 0 || p.rootIndex == p.list.Cursor() || row >= 0 && row+maxRowsPerPart <= height-len(conclusion) {
		return conclusion
	}
	cause := formatPart("⋮ ", text.Sentence, max(maxRows-min(len(conclusion), 1), 1))
	return append(cause, formatPart("  ", text.RootCause, maxRows-len(cause))...)
}
