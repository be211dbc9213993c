package logs

// This file splits a log into tokens: lines and whole function dumps.

import (
	"bytes"

	"mirstep/mir/dump"
)

type tokenKind uint8

const (
	lineToken tokenKind = iota
	functionToken
	// A function dump may be interrupted by a banner, or truncated by the end of the log.
	interruptedFunctionToken
	truncatedFunctionToken
)

const (
	attributesComment = "; Function Attrs:"
	machineFooter     = "# End machine code"
)

// splitToken is a bufio.SplitFunc that returns a function dump or a line. If a dump starts on the line of its banner, the banner
// is a token of its own.
func (s *scanner) splitToken(data []byte, atEOF bool) (int, []byte, error) {
	emit := func(kind tokenKind, size int) (int, []byte, error) {
		s.tokenKind, s.searchedBytes = kind, 0
		return size, data[:size], nil
	}
	lineEnd := func(from int) int {
		if n := bytes.IndexByte(data[from:], '\n'); n >= 0 {
			return from + n + 1
		} else if atEOF {
			return len(data)
		}
		return 0
	}
	first := lineEnd(0)
	if first == 0 {
		return 0, nil, nil
	}
	head := data
	if hasPrefix(data, attributesComment) {
		// More comments, such as "; Unknown intrinsic", may precede the definition or the declaration.
		for start := first; ; start = lineEnd(start) {
			if lineEnd(start) == 0 {
				return 0, nil, nil
			}
			head = data[start:]
			if hasPrefix(head, "de") || !hasPrefix(head, "; ") && !buildStatusPattern().Match(data[start:lineEnd(start)]) {
				break
			}
		}
	}
	var lastLine string
	switch {
	case hasPrefix(data, dump.MachineHeaderPrefix):
		lastLine = machineFooter
	case hasPrefix(head, "define "), len(head) < len(data) && len(head) > 0 && !hasPrefix(head, "declare "):
		lastLine = "}\n"
	case data[0] == '*':
		if _, rest, _ := bytes.Cut(data[:first], []byte(" ***")); hasPrefix(rest, "define ") || hasPrefix(rest, attributesComment) {
			return emit(lineToken, first-len(rest))
		}
		fallthrough
	default:
		return emit(lineToken, first)
	}
	from := max(s.searchedBytes, first)
	end, kind := findLineWithPrefix(data, from, lastLine), functionToken
	if end < 0 {
		end, kind = len(data), truncatedFunctionToken
	}
	// The compiler may have crashed within a dump, and the output of another may follow.
	if index := findBanner(data[:end], from); index >= 0 {
		return emit(interruptedFunctionToken, index)
	}
	if kind == truncatedFunctionToken && !atEOF {
		s.searchedBytes = len(data) - len(lastLine) - len("# "+bannerPrefix)
		return 0, nil, nil
	}
	if kind == functionToken && lastLine[0] == '}' {
		end += len(lastLine)
	}
	return emit(kind, end)
}

// findLineWithPrefix returns the offset of the first line at or after from that starts with prefix, or -1.
func findLineWithPrefix(data []byte, from int, prefix string) int {
	for {
		index := bytes.Index(data[from:], []byte(prefix))
		if index < 0 {
			return -1
		}
		from += index
		if data[from-1] == '\n' {
			return from
		}
		from++
	}
}

// findBanner returns the offset of the first bannerPrefix at or after from, or -1.
func findBanner(data []byte, from int) int {
	for {
		index := bytes.Index(data[from:], []byte(bannerPrefix))
		if index < 0 {
			return -1
		}
		from += index
		// Ignore a match within a string literal.
		if start := bytes.LastIndexByte(data[:from], '\n') + 1; bytes.Count(data[start:from], []byte(`"`))%2 == 0 {
			return from
		}
		from++
	}
}
