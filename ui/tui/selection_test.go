package tui

import (
	"regexp"
	"strings"

	"mirstep/ui/tui/session"
)

// Helpers that navigate by the content of the screen, so that a test does not depend on the number of rows before its target.

// maxKeyPresses bounds the search for a row that does not exist.
const maxKeyPresses = 200

// pressUntil presses key until isReached returns true. target names the goal in the failure message.
func (d *driver) pressUntil(key, target string, isReached func() bool) *driver {
	d.Helper()
	for range maxKeyPresses {
		if isReached() {
			return d
		}
		d.press(key)
	}
	d.Fatalf("%d presses of %q do not reach %q:\n%s", maxKeyPresses, key, target, d.screen())
	return d
}

var cursorRowPattern = regexp.MustCompile(`▶.*`)

// moveCursorTo presses key until the row under the cursor of pane contains text.
func (d *driver) moveCursorTo(key string, pane session.Focus, text string) *driver {
	d.Helper()
	return d.pressUntil(key, text, func() bool { return strings.Contains(cursorRowPattern.FindString(d.paneText(pane)), text) })
}

// focusPane gives pane the keyboard focus.
func (d *driver) focusPane(pane session.Focus) *driver {
	d.Helper()
	return d.pressUntil("tab", "the pane", func() bool { return d.app.workspace.focus == pane })
}

// selectRow focuses pane and selects its first row that contains text.
func (d *driver) selectRow(pane session.Focus, text string) *driver {
	d.Helper()
	return d.focusPane(pane).press("g").moveCursorTo("j", pane, text)
}

// stepTo steps forwards until the row of the current step contains text.
func (d *driver) stepTo(text string) *driver {
	d.Helper()
	return d.moveCursorTo("l", stepsPane, text)
}

// stepBackTo steps backwards until the row of the current step contains text.
func (d *driver) stepBackTo(text string) *driver {
	d.Helper()
	return d.moveCursorTo("h", stepsPane, text)
}

// selectBlock selects a block of the CFG view by name. The selected block has a heavy border.
func (d *driver) selectBlock(name string) *driver {
	d.Helper()
	title := regexp.MustCompile(`┏ (. )?` + regexp.QuoteMeta(name) + ` `)
	return d.focusPane(viewPane).press("g").pressUntil("j", name, func() bool { return title.MatchString(d.paneText(viewPane)) })
}

// selectRegister presses key, "." or ",", until the named register of the cursor's line is selected, which underlines it.
func (d *driver) selectRegister(key, name string) *driver {
	d.Helper()
	underlined := regexp.MustCompile(`;4m` + regexp.QuoteMeta(name) + `\b`)
	return d.pressUntil(key, name, func() bool { return underlined.MatchString(d.app.View()) })
}

// chooseEntry opens the entry of the current picker whose name starts with prefix.
func (d *driver) chooseEntry(prefix string) *driver {
	d.Helper()
	return d.pressUntil("down", prefix, func() bool { return strings.Contains(d.screen(), "▶ "+prefix) }).press("enter")
}
