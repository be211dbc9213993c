package sanitize

import "testing"

func TestStringReplacesControlCharacters(t *testing.T) {
	for input, expected := range map[string]string{
		"%0 = COPY\t$x\n": "%0 = COPY $x\n",
		"\x1b]0;title\a":  "␛]0;title␇",
		"\u009b2J\x7f":    "\ufffd2J\ufffd",
		"a\u202eb → é":    "a\ufffdb → é",
	} {
		if actual := String(input); actual != expected {
			t.Errorf("String(%q) = %q, expected %q", input, actual, expected)
		}
	}
}
