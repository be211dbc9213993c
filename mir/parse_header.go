package mir

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mirstep/mir/target"
)

var (
	blockListPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\bblocks['"]?\s*:(?:\s*\[([^\]]*)\]|((?:\s*-\s*['"]?%bb\.[^\n]*)+))`)
	})
	callPositionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b(bb|offset)(['"]?\s*:\s*)['"]?(\w+)['"]?`) })
)

func (p *parser) parseJumpTables() {
	s, _ := findSection(p.f.sections, "jumpTable")
	if s.text == "" {
		return
	}
	for _, match := range blockListPattern().FindAllStringSubmatchIndex(s.text, -1) {
		start, pos := max(match[2], match[4]), max(match[3], match[5])
		table := jumpTable{list: span{start, pos}, isBlockStyle: match[2] < 0}
		p.text, p.pos = p.source.Text[:s.value.start+pos], s.value.start+start
		for ; p.pos < len(p.text); p.pos++ {
			if referenceOffset := p.pos; p.consume("%bb.") {
				number := p.scanNumber("a block number")
				if p.blocksByNumber.get(number) == NoBlock {
					p.source.Failf(referenceOffset, "use of undefined block bb.%d", number)
				}
				table.blocks, table.inputNumbers = append(table.blocks, p.blocksByNumber.get(number)), append(table.inputNumbers, BlockNumber(number))
			}
		}
		p.f.jumpTables = append(p.f.jumpTables, table)
	}
}

// splitYAMLList returns the entries of a YAML list of mappings. Each starts with a newline and a dash, as in block style.
func splitYAMLList(text string) (entries []string) {
	if flow, isFlow := strings.CutPrefix(strings.TrimSpace(text), "["); isFlow {
		for depth, start, n := 0, 0, 0; n < len(flow); n++ {
			if flow[n] == '{' {
				depth++
				if depth == 1 {
					start = n
				}
			} else if flow[n] == '}' {
				depth--
				if depth == 0 {
					entries = append(entries, "\n  - "+flow[start:n+1])
				}
			}
		}
		return entries
	}
	opening := regexp.MustCompile(`\n *-`).FindString(text)
	if opening == "" {
		return nil
	}
	for _, entry := range strings.Split(text, opening)[1:] {
		entries = append(entries, opening+entry)
	}
	return entries
}

// parseCallSites associates each callSites entry with its call. If an entry refers to no call, the list is printed verbatim.
func (p *parser) parseCallSites() {
	s, _ := findSection(p.f.sections, "callSites")
	if !strings.Contains(s.text, "bb") {
		return
	}
	sites := map[int32]string{}
	for _, entry := range splitYAMLList(s.text) {
		fields := map[string]uint64{}
		for _, match := range callPositionPattern().FindAllStringSubmatch(entry, -1) {
			fields[match[1]], _ = strconv.ParseUint(match[3], 0, 31) // llc rejects any other value
		}
		if len(fields) < 2 || fields["bb"] >= uint64(len(p.f.layout)) {
			return
		}
		call := p.f.FirstInstr(p.f.layout[fields["bb"]])
		for offset := fields["offset"]; offset > 0 && call != NoInstr; offset-- {
			call = p.f.NextInstr(call)
		}
		if !p.f.Desc(call).Is(target.Call) {
			return
		}
		sites[p.f.instrs[call].sourceOffset] = entry
	}
	p.f.callSites = sites
}

func (d *Document) parseFunctionInfo() map[string]string {
	info, _ := findSection(d.sections, "machineFunctionInfo")
	return parseScalars(info.text)
}

// checkBooleans rejects a property whose value is not a boolean, as llc does.
func (d *Document) checkBooleans() {
	for _, header := range headerKeys {
		if s, found := findSection(d.sections, header.key); found && header.isBoolean() {
			if _, isBoolean := parseBoolean(s.text); !isBoolean {
				d.source.Failf(s.value.end-len(trimIndent(s.text)), "expected true or false for `%s:`", s.key)
			}
		}
	}
}
