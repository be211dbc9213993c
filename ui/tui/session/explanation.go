package session

import "mirstep/pipeline"

// An Explanation is the content of the Why pane.
type Explanation struct {
	// Content is nil if the pane shows Model.Summary instead.
	Content *pipeline.Explanation
	// IsPinned is true if the explanation stays while the user follows its links. Otherwise it explains the current step.
	IsPinned bool
	// Title is set if the explanation is pinned.
	Title string
	// OutputCount is the number of links after the headline that are lines of the compiler's output.
	OutputCount int
	// InitialLink is the index of the link that is selected first.
	InitialLink int
	// Revision changes whenever Content is replaced.
	Revision int
	// jumpDepth is the length of the jump stack at the time of pinning.
	jumpDepth int
}

// Explanation returns the content of the Why pane.
func (s *Session) Explanation() Explanation { return s.explanation }

// pin shows content in the Why pane until the user steps or goes back.
func (s *Session) pin(title string, content *pipeline.Explanation) {
	s.explanation = Explanation{Content: content, IsPinned: true, Title: title, Revision: s.explanation.Revision + 1, jumpDepth: len(s.jumpStack)}
}

// pinAndFocus pins content and moves the focus to the Why pane.
func (s *Session) pinAndFocus(title string, content *pipeline.Explanation) Msg {
	s.pin(title, content)
	return FocusExplanation
}

// unpin shows the explanation of the current step.
func (s *Session) unpin() {
	revision := s.explanation.Revision + 1
	s.explanation = s.model.explainStep()
	s.explanation.Revision = revision
}
