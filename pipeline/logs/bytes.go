package logs

// This file has predicates on bytes and byte slices.

import "slices"

func countLeading(text []byte, predicate func(byte) bool) (n int) {
	for n < len(text) && predicate(text[n]) {
		n++
	}
	return n
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLower(c byte) bool { return c-'a' < 26 }

func isNameByte(c byte) bool {
	return isLower(c|0x20) || isDigit(c) || c == '_' || c == '.' || c == '-' || c == '$'
}

func hasAnyPrefix(text []byte, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return hasPrefix(text, prefix) })
}

func endsWith(text []byte, c byte) bool { return len(text) > 0 && text[len(text)-1] == c }

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}
