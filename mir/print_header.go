package mir

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/mir/target"
)

// formatJumpTables returns written, the jumpTable section, with current block numbers and without erased blocks.
func formatJumpTables(f *Function, written string) string {
	var text []byte
	copied := 0
	for _, table := range f.jumpTables {
		if slices.EqualFunc(table.blocks, table.inputNumbers, func(b BlockID, n BlockNumber) bool { return f.HasBlock(b) && f.blocks[b].Number == n }) {
			continue
		}
		text, copied = append(append(text, written[copied:table.list.start]...), ' '), table.list.end
		if table.isBlockStyle {
			text = append(text, "[ "...)
		}
		indent := table.list.start - strings.LastIndexByte(written[:table.list.start], '\n')
		lineStart, first := len(text)-indent, true
		for _, b := range table.blocks {
			if !f.HasBlock(b) {
				continue
			}
			if !first {
				text = appendFlowSeparator(text, &lineStart, indent)
			}
			text, first = append(f.AppendBlockName(append(text, "'%"...), b), '\''), false
		}
		text = append(text, ' ')
		if table.isBlockStyle {
			text = append(text, ']')
		}
	}
	return string(text) + written[copied:]
}

// formatCallSites returns the callSites section with each call's current position. A cloned call has the entry of its original.
func formatCallSites(f *Function) string {
	var text strings.Builder
	for position, b := range f.Layout() {
		offset := 0
		for i := range f.Instrs(b) {
			if entry, found := f.callSites[f.instrs[i].sourceOffset]; found && f.Desc(i).Is(target.Call) {
				text.WriteString(callPositionPattern().ReplaceAllStringFunc(entry, func(field string) string {
					match := callPositionPattern().FindStringSubmatch(field)
					return match[1] + match[2] + strconv.Itoa(map[string]int{"bb": position, "offset": offset}[match[1]])
				}))
			}
			offset++
		}
	}
	if text.Len() == 0 {
		return "[]"
	}
	return text.String()
}

// A headerKey is a YAML key of a function, with the value that llc prints by default.
type headerKey struct{ key, defaultValue string }

// computedValue is the default value of a property that llc computes from the body.
const computedValue = "?"

func (h headerKey) isBoolean() bool {
	return h.defaultValue == "false" || h.defaultValue == computedValue
}

// headerKeys lists the keys in llc's order. Other keys are printed after these, in input order.
var headerKeys = []headerKey{{"name", ""}, {"alignment", "1"}, {"exposesReturnsTwice", "false"}, {"legalized", "false"},
	{"regBankSelected", "false"}, {"selected", "false"}, {"failedISel", "false"}, {"tracksRegLiveness", "false"},
	{"hasWinCFI", "false"}, {"noPhis", computedValue}, {"isSSA", computedValue}, {"noVRegs", computedValue}, {"hasFakeUses", computedValue},
	{"callsEHReturn", "false"}, {"callsUnwindInit", "false"}, {"hasEHContTarget", "false"}, {"hasEHScopes", "false"},
	{"hasEHFunclets", "false"}, {"isOutlined", "false"}, {"debugInstrRef", "false"}, {"failsVerification", "false"},
	{"tracksDebugUserValues", "false"}, {"registers", ""}, {"liveins", "[]"}, {"calleeSavedRegisters", ""}, {"frameInfo", ""},
	{"fixedStack", "[]"}, {"stack", "[]"}, {"entry_values", "[]"}, {"callSites", "[]"}, {"debugValueSubstitutions", "[]"},
	{"constants", "[]"}}

// yamlReservedWords must be quoted when used as a name.
var yamlReservedWords = []string{"true", "false", "null"}

func appendSection(buf []byte, key, value string) []byte {
	const padding = "                "
	buf = append(append(buf, key...), ':')
	value = strings.Trim(value, " \t")
	if !strings.HasPrefix(value, "\n") {
		buf = append(buf, padding[min(len(key), len(padding)-1):]...)
	}
	return append(append(buf, value...), '\n')
}

// A regSortKey holds a register's number in its upper half and its index in the lower half.
type regSortKey uint64

func (p *printer) printRegisterList(buf []byte) []byte {
	f := p.f
	listed := f.AllocScratch[regSortKey](0, len(f.regs))
	for index := range f.regs {
		if reg := &f.regs[index]; reg.name == 0 {
			listed = append(listed, regSortKey(reg.number)<<32|regSortKey(index))
		}
	}
	if len(listed) == 0 {
		return appendSection(buf, "registers", "[]")
	}
	slices.Sort(listed)
	buf = append(buf, "registers:\n"...)
	if len(listed) > parallelPrintThreshold {
		return p.printInParallel(buf, slices.Chunk(listed, 2*parallel.ChunkSize), (*printer).printRegisterEntries)
	}
	return p.printRegisterEntries(buf, listed)
}

func (p *printer) printRegisterEntries(buf []byte, listed []regSortKey) []byte {
	const indent = len("  - { ")
	f := p.f
	for _, entry := range listed {
		index := uint32(entry)
		reg, lineStart := &f.regs[index], len(buf)
		buf = format.AppendInt32(append(buf, "  - { id: "...), reg.number)
		buf = append(append(buf, ", class: "...), f.RegClassOrBankName(target.VirtualReg(int(index)))...)
		buf = append(appendFlowSeparator(buf, &lineStart, indent), "preferred-register: '"...)
		if int(index) < len(f.hints) && f.hints[index] != target.NoReg {
			buf = f.AppendRegName(buf, f.hints[index])
		}
		buf = append(appendFlowSeparator(append(buf, '\''), &lineStart, indent), "flags: [ "...)
		extra := f.regExtras[int(index)]
		buf = append(append(buf, extra.flags...), " ]"...)
		if extra.splitFrom != target.NoReg {
			buf = append(f.AppendRegName(append(appendFlowSeparator(buf, &lineStart, indent), "split-from: '"...), extra.splitFrom), '\'')
		}
		if extra.assignedPhys != target.NoReg {
			buf = append(f.AppendRegName(append(appendFlowSeparator(buf, &lineStart, indent), "assigned-phys: '"...), extra.assignedPhys), '\'')
		}
		buf = p.flushIfFull(append(buf, " }\n"...))
	}
	return buf
}

// appendFlowSeparator ends an item of a flow mapping or list, and breaks the line where LLVM's YAML writer does.
func appendFlowSeparator(buf []byte, lineStart *int, indent int) []byte {
	const wrapColumn = 70
	buf = append(buf, ", "...)
	if len(buf)-*lineStart > wrapColumn {
		*lineStart = len(buf) + 1
		buf = append(append(buf, '\n'), strings.Repeat(" ", indent)...)
	}
	return buf
}

// printHeader appends all keys of the function but its body.
func (p *printer) printHeader(buf []byte) []byte {
	f, sections := p.f, p.f.listPrintedSections()
	for _, header := range headerKeys {
		given, found := findSection(sections, header.key)
		switch value, isOverridden := f.lookUpOverride(Property(header.key)); {
		case isOverridden:
			buf = appendSection(buf, header.key, strconv.FormatBool(value))
		case header.key == "registers":
			buf = p.printRegisterList(buf)
		case header.key == "name" && isWord(f.Name) && f.Name[0] >= 'A' && !slices.Contains(yamlReservedWords, strings.ToLower(f.Name)):
			buf = appendSection(buf, header.key, f.Name)
		case header.key == "callSites" && len(f.callSites) > 0:
			buf = appendSection(buf, header.key, formatCallSites(f))
		case found && header.isBoolean():
			buf = appendSection(buf, header.key, strconv.FormatBool(f.HasProperty(Property(header.key))))
		case found:
			buf = appendSection(buf, header.key, given.text)
		case header.defaultValue == computedValue:
			buf = appendSection(buf, header.key, strconv.FormatBool(f.HasProperty(Property(header.key))))
		case header.defaultValue != "":
			buf = appendSection(buf, header.key, header.defaultValue)
		}
	}
	for _, s := range sections {
		if s.key == "jumpTable" && f.dumpHeader == 0 {
			buf = appendSection(buf, s.key, formatJumpTables(f, s.text))
		} else if s.key != "body" && !slices.ContainsFunc(headerKeys, func(h headerKey) bool { return h.key == s.key }) {
			buf = appendSection(buf, s.key, s.text)
		}
	}
	return buf
}
