// Package format formats counts, integers and message templates with few allocations.
package format

import (
	"strconv"
	"strings"
)

// Count returns n followed by noun, which is pluralized unless n is 1.
func Count(n int, noun string) string {
	switch {
	case n == 1 || noun == "":
	case strings.HasSuffix(noun, "s"):
		noun += "es"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Append appends parts to buf.
func Append(buf []byte, parts ...string) []byte {
	for _, part := range parts {
		buf = append(buf, part...)
	}
	return buf
}

// Expand replaces placeholders in template. pairs alternates placeholders, such as "{name}", and their values. Unlike
// strings.Replacer, it builds no lookup table.
func Expand(template string, pairs ...string) string {
	return string(AppendExpanded(make([]byte, 0, 160), template, pairs...))
}

// AppendExpanded appends the result of Expand to buf.
func AppendExpanded(buf []byte, template string, pairs ...string) []byte {
	for open := strings.IndexByte(template, '{'); open >= 0; open = strings.IndexByte(template, '{') {
		name, text := "{", "{"
		for n := 0; n < len(pairs); n += 2 {
			if strings.HasPrefix(template[open:], pairs[n]) {
				name, text = pairs[n], pairs[n+1]
			}
		}
		buf, template = append(append(buf, template[:open]...), text...), template[open+len(name):]
	}
	return append(buf, template...)
}
