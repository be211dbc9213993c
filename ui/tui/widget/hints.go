package widget

import "mirstep/ui/style"

// A Hint is the label of a key and a short description of its action.
type Hint struct{ Key, Action string }

// Hints is a list of hints, in order of decreasing importance.
type Hints []Hint

// NewHints returns a list with one hint.
func NewHints(key, action string) Hints { return Hints{{key, action}} }

// Add appends a hint.
func (h Hints) Add(key, action string) Hints { return append(h, Hint{key, action}) }

// AddIf appends a hint if condition is true.
func (h Hints) AddIf(condition bool, key, action string) Hints {
	if !condition {
		return h
	}
	return h.Add(key, action)
}

// Line formats the hints as one line.
func (h Hints) Line() style.Line {
	var line style.Line
	for _, hint := range h {
		line = line.Add(style.Accent, hint.Key).Add(style.Dim, " "+hint.Action+"  ")
	}
	return line
}

// Fit returns the longest prefix of h whose line is at most width cells wide.
func (h Hints) Fit(width int) Hints {
	for len(h) > 0 && h.Line().Width() > width {
		h = h[:len(h)-1]
	}
	return h
}
