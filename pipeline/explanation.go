package pipeline

import (
	"strings"

	"mirstep/mir/diff"
	"mirstep/mir/dump"
)

// An Explanation is a headline and the tree of its causes. The links are data; Describe formats one on demand.
type Explanation struct {
	describe func(n int) LinkText
	// TableHeader holds the lines between the headline and the rows of a table.
	TableHeader []string
	// Links[0] is the headline. The rest follow in depth-first order.
	Links []Link
}

// A Link is one cause in an explanation.
type Link struct {
	Cause
	// Effect is the step that the cause led to. It is 0 for the headline, and for the causes of something that no step did.
	Effect StepID
	// Depth increases only where an effect has several causes, so that a linear chain is not indented.
	Depth int
	// IsRepeated marks a step whose causes an earlier link already lists.
	IsRepeated bool
	// Row is the row of a diff of a compiler's dumps that the link refers to, or nil.
	Row *diff.Row[dump.LineID]
	// InnerTimeline is the timeline that Step belongs to, if that is the replay of a compiler's pass.
	InnerTimeline *Timeline
}

// A LinkText is the formatted text of a Link.
type LinkText struct {
	Sentence string
	// Details are short lines, such as a table, that must not be reflowed.
	Details []string
	// Remarks hold the description of the step's rule, and its notes.
	Remarks []string
	// Warning reports an LLVM bug or a miscompile.
	Warning string
	// RootCause states the origin of the value at the end of a chain.
	RootCause string
}

// NewStepList returns an explanation that is a flat list of steps. describe formats steps[n].
func NewStepList(headline string, steps []StepID, describe func(n int, id StepID) LinkText) *Explanation {
	e := &Explanation{Links: make([]Link, 1, 1+len(steps))}
	for _, id := range steps {
		e.Links = append(e.Links, Link{Step: id})
	}
	e.describe = func(n int) LinkText {
		if n == 0 {
			return LinkText{Sentence: headline, Details: e.TableHeader}
		}
		return describe(n-1, steps[n-1])
	}
	return e
}

// NewStatement returns an explanation that has only a headline and detail lines.
func NewStatement(headline string, details ...string) *Explanation {
	e := NewStepList(headline, nil, nil)
	e.TableHeader = details
	return e
}

// NewSentenceList returns an explanation whose lines link to no step.
func NewSentenceList(headline string, lines []string) *Explanation {
	return NewStepList(headline, make([]StepID, len(lines)), func(n int, _ StepID) LinkText { return LinkText{Sentence: lines[n]} })
}

// Describe formats Links[n].
func (e *Explanation) Describe(n int) LinkText { return e.describe(n) }

// String returns the whole explanation as indented text.
func (e *Explanation) String() string { return string(e.Append(nil)) }

// Append appends the result of String to text.
func (e *Explanation) Append(text []byte) []byte {
	const maxDepth = 12
	indent := strings.Repeat("  ", maxDepth+2)
	appendLine := func(depth int, content string) {
		if content != "" {
			text = append(append(append(text, indent[:2*depth]...), content...), '\n')
		}
	}
	for n, link := range e.Links {
		content, depth := e.Describe(n), min(link.Depth, maxDepth)
		appendLine(depth, content.Sentence)
		for _, details := range [...][]string{content.Remarks, content.Details, {content.Warning}} {
			for _, detail := range details {
				appendLine(depth+2, detail)
			}
		}
		appendLine(max(depth, 1), content.RootCause)
	}
	return text
}

// NewExplanation returns an explanation of links, where describe formats the nth.
func NewExplanation(links []Link, describe func(n int) LinkText) *Explanation {
	return &Explanation{Links: links, describe: describe}
}

// EditLast applies edit to the text of the last link whenever that is formatted, and returns e.
func (e *Explanation) EditLast(edit func(*LinkText)) *Explanation {
	describe := e.describe
	e.describe = func(n int) LinkText {
		text := describe(n)
		if n == len(e.Links)-1 {
			edit(&text)
		}
		return text
	}
	return e
}
