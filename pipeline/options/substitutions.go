package options

// The substitutions that a test defines itself: DEFINE, REDEFINE, %if and %(line) (lit's applySubstitutions).

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirstep/mir/source"
)

// MaxExpandedLineSize is the size limit in bytes of a RUN line that has substitutions, which can double it at each one.
const MaxExpandedLineSize = 1 << 16

// A ConditionEvaluator evaluates the boolean expression of features in a %if.
type ConditionEvaluator func(condition string) (bool, error)

// A substitution is a name, such as %{flags}, and its current value.
type substitution struct {
	name  string
	value splicedText
}

// substitutions holds the definitions so far, in order. They are applied in reverse, so a value can use earlier names.
type substitutions []substitution

var substitutionNamePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}$`) })

// define applies a DEFINE or REDEFINE directive, whose text is `%{name} = value`.
func (s *substitutions) define(d directive) error {
	text := d.text.String()
	name, value, hasValue := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	index := slices.IndexFunc(*s, func(existing substitution) bool { return existing.name == name })
	switch {
	case !hasValue || !substitutionNamePattern().MatchString(name):
		return d.start.Errorf("expected `%%{name} = value` after %s", d.keyword)
	case d.keyword == defineKeyword && index >= 0:
		return d.start.Errorf("%s is already defined: use %s", name, redefineKeyword)
	case d.keyword == redefineKeyword && index < 0:
		return d.start.Errorf("%s is not defined: use %s", name, defineKeyword)
	case index < 0:
		index, *s = len(*s), append(*s, substitution{name: name})
	}
	(*s)[index].value = d.text.slice(len(text)-len(value), len(text)).trimSpace()
	return nil
}

// expand returns the text of the RUN directive d with its conditionals resolved, and then the substitutions applied.
func (s substitutions) expand(d directive, evaluate ConditionEvaluator) (splicedText, error) {
	text := d.text.String()
	if !strings.Contains(text, "%if ") && (len(s) == 0 || !strings.Contains(text, "%{")) {
		return d.text, nil
	}
	tooLong := d.start.Errorf("with its substitutions, this line is longer than the limit of %d KiB", MaxExpandedLineSize>>10)
	if len(text) > MaxExpandedLineSize {
		return nil, tooLong
	}
	line, err := resolveConditionals(d, evaluate)
	if err != nil {
		return nil, err
	}
	text = maskEscapes(line)
	for _, sub := range slices.Backward(s) {
		count := strings.Count(text, sub.name)
		if count == 0 {
			continue
		}
		if len(text)+count*(len(sub.value.String())-len(sub.name)) > MaxExpandedLineSize {
			return nil, tooLong
		}
		var expanded splicedText
		start := 0
		for range count {
			end := start + strings.Index(text[start:], sub.name)
			expanded, start = append(append(expanded, line.slice(start, end)...), sub.value...), end+len(sub.name)
		}
		line = slices.DeleteFunc(append(expanded, line.slice(start, len(text))...), func(piece source.LocatedString) bool { return piece.Value == "" })
		text = maskEscapes(line)
	}
	return line, nil
}

var lineNumberPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%\(line(?: *[-+] *\d{1,9})?\)`) })

// substituteLineNumbers expands %(line), %(line+N) and %(line-N) in one line of a directive.
func substituteLineNumbers(line source.LocatedString) source.LocatedString {
	if strings.Contains(line.Value, "%(line") {
		line.Value = lineNumberPattern().ReplaceAllStringFunc(line.Value, func(match string) string {
			delta, _ := strconv.Atoi(strings.ReplaceAll(match[len("%(line"):len(match)-1], " ", "")) // 0 if there is none
			return strconv.Itoa(line.Source.LineNumberAt(line.Offset) + delta)
		})
	}
	return line
}

// maskEscapes returns the text of line with each "%%" replaced by two bytes that start no substitution.
func maskEscapes(line splicedText) string { return strings.ReplaceAll(line.String(), "%%", "__") }

// resolveConditionals replaces each `%if CONDITION %{ A %} %else %{ B %}` in d by A or B. They may be nested, and %else is optional.
func resolveConditionals(d directive, evaluate ConditionEvaluator) (resolved splicedText, err error) {
	type branch struct{ isElse, isTaken, isOuterTaken bool }
	var open []branch
	text, isTaken := maskEscapes(d.text), true
	for pos := 0; pos < len(text); {
		rest := text[pos:]
		switch {
		case strings.HasPrefix(rest, "%if "):
			condition, _, found := strings.Cut(rest[len("%if "):], "%{")
			if !found {
				return nil, d.start.Errorf("expected %%{ after the condition of %%if")
			}
			isTrue, err := evaluate(condition)
			if err != nil {
				return nil, d.start.Errorf("%%if %s is not a boolean expression of features: %v", strings.TrimSpace(condition), err)
			}
			open, isTaken = append(open, branch{isTaken: isTrue, isOuterTaken: isTaken}), isTaken && isTrue
			pos += len("%if ") + len(condition) + len("%{")
		case strings.HasPrefix(rest, "%}") && len(open) > 0:
			closed := open[len(open)-1]
			open, isTaken = open[:len(open)-1], closed.isOuterTaken
			pos += len("%}")
			if afterElse, hasElse := strings.CutPrefix(strings.TrimLeft(text[pos:], " \t"), "%else"); hasElse && !closed.isElse {
				body, found := strings.CutPrefix(strings.TrimLeft(afterElse, " \t"), "%{")
				if !found {
					return nil, d.start.Errorf("expected %%{ after %%else")
				}
				open, isTaken = append(open, branch{isElse: true, isOuterTaken: isTaken}), isTaken && !closed.isTaken
				pos = len(text) - len(body)
			}
		default:
			literal, _, _ := strings.Cut(rest[1:], "%")
			if isTaken {
				resolved = append(resolved, d.text.slice(pos, pos+1+len(literal))...)
			}
			pos += 1 + len(literal)
		}
	}
	if len(open) > 0 {
		return nil, d.start.Errorf("expected %%} at the end of a branch of %%if")
	}
	return resolved, nil
}
