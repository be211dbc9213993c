package loader

// MIR and IR as they are pasted: coloured, indented, quoted, or cut out of a dump.

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"mirstep/mir"
	"mirstep/mir/dump"
	"mirstep/mir/source"
	"mirstep/pipeline"
	"mirstep/pipeline/options"
)

// quoteBytes holds the characters with which email and Markdown indent and quote a line.
const quoteBytes = " \t>"

// pasteArtifactPattern matches what terminals and browsers add to copied text: a colour code, a no-break space, a zero-width space
// or a byte-order mark. It also matches a string, in which those are content.
var pasteArtifactPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"[^"\n]*"|'[^'\n]*'|\x1b\[[0-9;]*[mK]|[\x{a0}\x{200b}\x{feff}]`)
})

// removePasteArtifacts returns text without the artifacts of pasteArtifactPattern. A no-break space becomes a space.
func removePasteArtifacts(text string) string {
	if !hasPasteArtifact(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		if hasPasteArtifact(line) {
			line = pasteArtifactPattern().ReplaceAllStringFunc(line, replacePasteArtifact)
		}
		out.WriteString(line)
	}
	return out.String()
}

func hasPasteArtifact(text string) bool {
	return slices.ContainsFunc([]string{"\x1b[", "\u00a0", "\u200b", "\ufeff"}, func(artifact string) bool { return strings.Contains(text, artifact) })
}

func replacePasteArtifact(match string) string {
	switch {
	case match[0] == '"' || match[0] == '\'':
		return match
	case match == "\u00a0":
		return " "
	}
	return ""
}

// findQuotePrefix returns the prefix with which text is indented or quoted as a whole, or "".
func findQuotePrefix(text string) string {
	// A selection often starts after the first line's prefix. Indentation after that line may be the text's own.
	_, laterLines, _ := strings.Cut(text, "\n")
	if prefix := findCommonPrefix(laterLines); strings.Contains(prefix, ">") && !strings.ContainsAny(text[:1], quoteBytes) {
		return prefix
	}
	return findCommonPrefix(text)
}

// findCommonPrefix returns the longest prefix of quoteBytes that all lines of text have, other than those with no further text.
func findCommonPrefix(text string) (prefix string) {
	isFirst := true
	for line := range strings.Lines(text) {
		content := strings.TrimLeft(line, quoteBytes)
		if strings.TrimSpace(content) == "" {
			continue
		}
		if isFirst {
			prefix, isFirst = line[:len(line)-len(content)], false
		}
		for !strings.HasPrefix(line, prefix) {
			prefix = prefix[:len(prefix)-1]
		}
		if prefix == "" {
			break
		}
	}
	return prefix
}

// trimLinePrefixes removes prefix from each line of text. From a line that lacks it, it removes any quoteBytes.
func trimLinePrefixes(text, prefix string) string {
	var out strings.Builder
	out.Grow(len(text))
	for line := range strings.Lines(text) {
		rest, found := strings.CutPrefix(line, prefix)
		if !found {
			rest = strings.TrimLeft(line, quoteBytes)
		}
		out.WriteString(rest)
	}
	return out.String()
}

var (
	slotIndexPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\d+B\s+`) })
	// dumpSyntaxPattern matches a line that MachineFunction::print writes, and the MIR printer does not.
	dumpSyntaxPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^[ \t]*(\d+B\s|; predecessors: |Function Live Ins:|Frame Objects:|Constant Pool:|Jump Tables:|# End machine code|INLINEASM.* \[(att|intel)dialect\])`)
	})
)

// startsDumpFragment reports whether line, without its indentation, can be the first of a dump that lacks its header.
func startsDumpFragment(line string) bool {
	return line != "" && strings.IndexByte("0123456789FCJ", line[0]) >= 0 && dumpSyntaxPattern().MatchString(line)
}

// isIgnoredLine reports whether line, without its indentation, is empty, a YAML comment or a Markdown fence.
func isIgnoredLine(line string) bool {
	return line == "" || line[0] == '#' || strings.HasPrefix(line, "```")
}

// parseDumpFragment returns the blocks or instructions in src as a dump, or nil unless they were cut out of one.
func parseDumpFragment(src *source.Buffer) *dump.Listing {
	for line := range strings.Lines(src.Text) {
		if line = strings.TrimSpace(line); isIgnoredLine(line) || line[0] == ';' {
			continue
		} else if !isFragmentLine(line) || !dumpSyntaxPattern().MatchString(src.Text) {
			return nil
		}
		return dump.Parse(restoreDumpLayout(src.Text))
	}
	return nil
}

// restoreDumpLayout returns text with a header, a label before its first instruction, and the indentation of
// MachineFunction::print. It drops the slot indexes.
func restoreDumpLayout(text string) string {
	var out strings.Builder
	out.WriteString(dump.MachineHeaderPrefix + mir.BareBodyName + ":\n")
	inBlocks := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		slotIndex := slotIndexPattern().FindString(line)
		line = line[len(slotIndex):]
		switch isLabel := strings.HasPrefix(line, "bb."); {
		case isIgnoredLine(line):
			continue
		case isLabel || strings.HasPrefix(line, "; predecessors:"):
			inBlocks = inBlocks || isLabel
		case inBlocks:
			out.WriteString("  ")
		case slotIndex != "" || mir.IsBodyLine(line) && !strings.HasPrefix(line, "Function Live Ins:"):
			out.WriteString("bb.0:\n  ")
			inBlocks = true
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}

// openDumpFragment is Open for listing, which was parsed from src.
func openDumpFragment(src *source.Buffer, listing *dump.Listing, flags *options.Options, targets []*pipeline.Target) (*Input, error) {
	dumps := DumpSet{Name: src.Name + ", as MIR", Listings: []dump.NamedListing{{Function: mir.BareBodyName, Listing: listing}},
		States: map[string]*dump.CompilerState{mir.BareBodyName: {Dump: listing}}, runLineSource: src}
	dumps.Target, dumps.Description = DetectTarget(listing, targets)
	return OpenDumps(dumps, flags, targets)
}
