package session

import (
	"fmt"
	"strings"
	"time"
)

// A Query is text to search for. If it contains no upper-case letter, it matches case-insensitively.
type Query string

// Index returns the byte offset of the first match in text, or -1.
// A query that is a numbered register does not match a longer number: "%1" does not match "%12".
func (q Query) Index(text string) int {
	if q == "" {
		return -1
	}
	if strings.ToLower(string(q)) == string(q) {
		text = strings.ToLower(text)
	}
	isNumberedReg := q[0] == '%' && isDigit(q[len(q)-1])
	for end := 0; ; {
		offset := strings.Index(text[end:], string(q))
		if offset < 0 {
			return -1
		}
		end += offset + len(q)
		if !isNumberedReg || end == len(text) || !isDigit(text[end]) {
			return end - len(q)
		}
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// A SearchSpace is a list of texts. A search starts after the item at Start and wraps around.
type SearchSpace struct {
	// Name is a plural noun for the items.
	Name       string
	Len, Start int
	Text       func(index int) string
	Select     func(index int) Msg
}

// SetQuery sets the search text of the current session.
func (c *Controller) SetQuery(query Query) { c.session.query = query }

// Search selects the next item of space that matches the query. The texts come from the state on screen, so the search
// runs on the event loop, in time slices that are shorter than a frame.
func (c *Controller) Search(space SearchSpace, direction Direction) Msg {
	const (
		timeSlice          = 4 * time.Millisecond
		itemsPerClockCheck = 64
	)
	s, query, revision := c.session, c.session.query, c.session.revision
	job, distance := c.replaceJob("Searching"), 0
	job.readsScreen = true
	var runSlice Callback
	runSlice = func() Msg {
		if c.job != job {
			return nil
		}
		if c.session != s || s.revision != revision { // space refers to a state that is no longer on screen
			c.CancelJob()
			return nil
		}
		for deadline := time.Now().Add(timeSlice); distance < space.Len; {
			distance++
			if index := (space.Start + int(direction)*distance + space.Len) % space.Len; query.Index(space.Text(index)) >= 0 {
				c.job = nil
				return space.Select(index)
			}
			if distance%itemsPerClockCheck == 0 && time.Now().After(deadline) {
				job.reportProgress(distance, space.Len)
				return Task(func() Msg { return runSlice })
			}
		}
		c.job = nil
		return Status(fmt.Sprintf("%q not found in the %s.", query, space.Name))
	}
	return runSlice()
}
