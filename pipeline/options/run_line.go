package options

// The RUN lines of an LLVM test, as lit parses them. They are never executed: nothing in a file reaches a shell.

import (
	"slices"
	"strings"

	"mirstep/mir/source"
)

// A RunLine is a RUN comment with its continuations.
type RunLine struct {
	// Start is the text of its first line.
	Start    source.LocatedString
	Commands []*Command
}

// A Command is one program invocation in a RUN line.
type Command struct {
	// Operator separates it from the previous command: |, &&, ||, ; or &.
	Operator string
	// Words are unquoted.
	Words     []source.LocatedString
	Redirects []Redirect
}

// A Redirect is an operator such as "2>" and its file. The file of "2>&1" is "&1".
type Redirect struct {
	Operator string
	File     source.LocatedString
}

// ParseRunLines returns the RUN lines of src, with the substitutions that src defines. With an error, it returns the lines before it.
func ParseRunLines(src *source.Buffer, evaluate ConditionEvaluator) (lines []*RunLine, err error) {
	directives, unterminatedErr := listScriptDirectives(src)
	var defined substitutions
	for _, d := range directives {
		if d.keyword != RunKeyword {
			if err := defined.define(d); err != nil {
				return lines, err
			}
			continue
		}
		text, err := defined.expand(d, evaluate)
		if err != nil {
			return lines, err
		}
		line := &RunLine{Start: d.start, Commands: []*Command{{}}}
		line.parse(text)
		lines = append(lines, line)
	}
	return lines, unterminatedErr
}

// An operator precedes those that are its prefix.
var (
	commandOperators  = []string{"&&", "||", "|", ";", "&"}
	redirectOperators = []string{"2>>", "2>", "1>", "&>", ">>", ">", "<"}
)

// parse parses the concatenation of parts, since a word or a quoted string may span two of them.
func (l *RunLine) parse(parts splicedText) {
	joined, partStart := parts.String(), 0
	for rest := strings.TrimLeft(joined, " \t"); rest != ""; rest = strings.TrimLeft(rest, " \t") {
		c, hasPrefix := l.Commands[len(l.Commands)-1], func(operator string) bool { return strings.HasPrefix(rest, operator) }
		position := len(joined) - len(rest)
		for position >= partStart+len(parts[0].Value) {
			partStart, parts = partStart+len(parts[0].Value), parts[1:]
		}
		word := source.LocatedString{Source: parts[0].Source, Offset: parts[0].Offset + position - partStart}
		expectsFile := len(c.Redirects) > 0 && c.Redirects[len(c.Redirects)-1].File.Source == nil
		if n := slices.IndexFunc(redirectOperators, hasPrefix); n >= 0 {
			c.Redirects, rest = append(c.Redirects, Redirect{Operator: redirectOperators[n]}), rest[len(redirectOperators[n]):]
		} else if n := slices.IndexFunc(commandOperators, hasPrefix); n >= 0 && !expectsFile {
			l.Commands, rest = append(l.Commands, &Command{Operator: commandOperators[n]}), rest[len(commandOperators[n]):]
		} else if expectsFile {
			word.Value, rest = cutWord(rest)
			c.Redirects[len(c.Redirects)-1].File = word
		} else {
			word.Value, rest = cutWord(rest)
			c.Words = append(c.Words, word)
		}
	}
}

// cutWord returns the first shell word of text, without quotes and escapes, and the remaining text.
func cutWord(text string) (word, rest string) {
	var out []byte
	var quote byte
	for n := 0; n < len(text); n++ {
		switch c := text[n]; {
		case quote == 0 && n > 0 && strings.IndexByte(" \t|&;<>", c) >= 0:
			return string(out), text[n:]
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\''):
			quote = c
		case c == '\\' && n+1 < len(text) && (quote == 0 || quote == '"' && (text[n+1] == '"' || text[n+1] == '\\')):
			n++
			out = append(out, text[n])
		default:
			out = append(out, c)
		}
	}
	return string(out), ""
}
