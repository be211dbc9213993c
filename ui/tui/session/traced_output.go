package session

// What the compiler printed during a step, as part of the step's explanation.

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/pipeline/explain"
)

// A RegLink is the name of a register at bytes Start up to End of a line of output.
type RegLink struct {
	Start, End int
	Reg        target.Reg
}

var regPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[%$]\w+`) })

// LinkedState returns the state that the registers of FindRegLinks belong to.
func (s *Session) LinkedState() *mir.Function {
	if dump.ListingOf(s.State()) != nil {
		return s.State()
	}
	return s.timeline.FinalState
}

// FindRegLinks returns the registers that line names: the virtual ones of the function, and the physical ones of its target.
// For a target without a description, those are the ones that the function mentions.
func (s *Session) FindRegLinks(line string) (links []RegLink) {
	for _, match := range regPattern().FindAllStringIndex(line, -1) {
		if r := s.findReg(line[match[0]:match[1]]); r != target.NoReg {
			links = append(links, RegLink{match[0], match[1], r})
		}
	}
	return links
}

// findReg returns the register of LinkedState with name, which includes its sigil, or NoReg.
func (s *Session) findReg(name string) target.Reg {
	state := s.LinkedState()
	if dump.ListingOf(state) != nil {
		return dump.FindReg(state, name)
	} else if name[0] == '%' {
		r, _ := state.FindVReg(name)
		return r
	} else if r, found := state.Target.FindPhysReg(name[1:]); found {
		return r
	}
	if s.physRegsByName == nil {
		s.physRegsByName = map[string]target.Reg{}
		for _, f := range []*mir.Function{s.timeline.Input(), state} {
			for i := range f.AllInstrs() {
				for _, o := range f.Operands(i) {
					if o.Reg().IsPhysical() {
						s.physRegsByName[f.RegName(o.Reg())] = o.Reg()
					}
				}
			}
		}
	}
	return s.physRegsByName[name]
}

// splitOutput returns the lines of output that are not blank. It truncates a line that is too long to wrap within a frame.
func splitOutput(output string) (lines []string) {
	const maxLineBytes = 2000
	for line := range strings.Lines(output) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if len(line) > maxLineBytes {
			line = strings.ToValidUTF8(line[:maxLineBytes], "") + "…"
		}
		if line != "" {
			lines = append(lines, strings.ReplaceAll(line, "\t", "  "))
		}
	}
	return lines
}

// insertOutput returns content with one link for each line of output after its headline.
func insertOutput(content *pipeline.Explanation, output []string) *pipeline.Explanation {
	links := slices.Concat(content.Links[:1], slices.Repeat([]pipeline.Link{{Step: content.Links[0].Step}}, len(output)), content.Links[1:])
	return pipeline.NewExplanation(links, func(index int) pipeline.LinkText {
		if 0 < index && index <= len(output) {
			return pipeline.LinkText{Sentence: output[index-1]}
		}
		return content.Describe(max(index-len(output), 0))
	})
}

func (s *Session) pinWithOutput(title string, content *pipeline.Explanation, output []string) {
	s.pin(title, insertOutput(content, output))
	s.explanation.OutputCount = len(output)
}

func (m *tracedModel) explainStep() Explanation {
	facts := m.timeline.TracedFacts(m.step)
	if facts == nil {
		return Explanation{}
	}
	output := splitOutput(facts.CompilerOutput())
	return Explanation{Content: insertOutput(explain.Step(m.timeline, m.step), output), OutputCount: len(output)}
}

func capitalize(text string) string {
	_, size := utf8.DecodeRuneInString(text)
	return strings.ToUpper(text[:size]) + text[size:]
}
