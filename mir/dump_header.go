package mir

// This file interprets the lines that MachineFunction::print writes before the first block.

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirstep/mir/target"
)

// DumpHeader returns the header that SetDumpHeader gave to this state, or "".
func (f *Function) DumpHeader() string { return f.Text(f.dumpHeader) }

// SetDumpHeader sets the properties, frame objects, jump tables, constant pool and live-ins of the function to those in
// text, the lines of a dump before its first block. They take precedence over the function's YAML keys.
func (e *Editor) SetDumpHeader(text string) {
	if id := e.intern(strings.TrimSpace(text)); id != e.dumpHeader {
		e.apply(edit{kind: editDumpHeader, a: int32(e.dumpHeader), b: int32(id)})
	}
}

// DumpPropertyNames maps each property to its name in the first line of a dump (MachineFunctionProperties::print).
var DumpPropertyNames = map[Property]string{IsSSA: "IsSSA", NoPHIs: "NoPHIs", TracksLiveness: "TracksLiveness", NoVRegs: "NoVRegs",
	FailedISel: "FailedISel", Legalized: "Legalized", RegBankSelected: "RegBankSelected", Selected: "Selected",
	"failsVerification": "FailsVerification", "tracksDebugUserValues": "TracksDebugUserValues"}

// ListDumpProperties returns the names of the properties in the first line of header.
func ListDumpProperties(header string) []string {
	line, _, _ := strings.Cut(header, "\n")
	_, list, _ := strings.CutLast(line, ":")
	return strings.Fields(strings.ReplaceAll(list, ",", " "))
}

// lookUpOverride returns the value of p, if a pass or the dump header overrides its YAML key.
func (f *Function) lookUpOverride(p Property) (value, isOverridden bool) {
	value, isOverridden = f.overrides.value(p)
	if isOverridden || f.dumpHeader == 0 {
		return value, isOverridden
	}
	name, isInDumps := DumpPropertyNames[p]
	return slices.Contains(ListDumpProperties(f.DumpHeader()), name), isInDumps
}

// A HeaderSection is a YAML key of a function with its value, which starts with a newline.
type HeaderSection struct{ Key, Value string }

var frameObjectPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^fi#(-?\d+): (?:id=(\d+) )?(?:size=(\d+)|(variable sized)|(dead))(?:, align=(\d+))?(?:.*\[SP\+?(-?\d+)\])?`)
})

// stackIDNames maps the values of TargetStackID that are equal in all versions of LLVM to their names in MIR.
var stackIDNames = map[string]string{"1": "sgpr-spill", "2": "scalable-vector", "3": "wasm-local", "255": "noalloc"}

// ConvertDumpHeader returns the lists in header, the lines of a dump of f before its first block, as YAML keys.
//
// They hold only what a dump prints. A constant has no type, and a jump table has no kind.
func (f *Function) ConvertDumpHeader(header string) (sections []HeaderSection) {
	var fixed, stack, constants, tables, liveIns []string
	fixedCount := 0
	for line := range strings.Lines(header) {
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, ":")
		match := frameObjectPattern().FindStringSubmatch(line)
		switch {
		case match != nil && match[1][0] == '-':
			// An operand names a fixed object by its position, not by its negative index.
			fixed = f.appendFrameObject(fixed, fmt.Sprint(fixedCount), match)
			fixedCount++
		case match != nil:
			stack = f.appendFrameObject(stack, match[1], match)
		case strings.HasPrefix(key, "cp#"):
			constant, alignment, _ := strings.CutLast(strings.TrimSpace(value), ", align=")
			constants = append(constants, fmt.Sprintf("{ id: %d, value: '%s', alignment: %s }", len(constants), strings.ReplaceAll(constant, "'", "''"), cmp.Or(alignment, "1")))
		case strings.HasPrefix(key, "%jump-table."):
			blocks := strings.Fields(value)
			for n, name := range blocks {
				blocks[n] = "'" + name + "'"
			}
			tables = append(tables, fmt.Sprintf("{ id: %d, blocks: [ %s ] }", len(tables), strings.Join(blocks, ", ")))
		case key == "Function Live Ins":
			liveIns = f.convertLiveIns(strings.TrimSpace(value))
		}
	}
	// llc's MIR parser reverses the fixed objects.
	slices.Reverse(fixed)
	addList := func(key, opening, bullet string, items []string) {
		if len(items) > 0 {
			sections = append(sections, HeaderSection{key, opening + bullet + strings.Join(items, bullet)})
		}
	}
	addList("liveins", "", "\n  - ", liveIns)
	addList("fixedStack", "", "\n  - ", fixed)
	addList("stack", "", "\n  - ", stack)
	addList("constants", "", "\n  - ", constants)
	addList("jumpTable", "\n  entries:", "\n    - ", tables)
	return sections
}

// appendFrameObject appends the object that frameObjectPattern has matched, unless it is dead.
func (f *Function) appendFrameObject(list []string, id string, match []string) []string {
	stackID, size, isVariableSized, isDead, alignment, offset := match[2], match[3], match[4] != "", match[5] != "", match[6], match[7]
	if isDead {
		return list
	}
	extent := "size: " + cmp.Or(size, "0")
	if isVariableSized && match[1][0] != '-' {
		extent = "type: variable-sized"
	}
	if name, found := stackIDNames[stackID]; found {
		extent += ", stack-id: " + name
	}
	printedOffset, _ := strconv.Atoi(offset) // 0 if the dump has none
	localAreaOffset := target.FindArchitecture(f.module.Triple.Value).LocalAreaOffset
	return append(list, fmt.Sprintf("{ id: %s, offset: %d, %s, alignment: %s }", id, printedOffset+localAreaOffset, extent, cmp.Or(alignment, "1")))
}

// convertLiveIns converts a list such as "$edi in %0, $esi". It omits a virtual register that f lacks, since that has no class.
func (f *Function) convertLiveIns(list string) (items []string) {
	exists := make(map[string]bool, len(f.regs))
	for index := range f.regs {
		exists[f.RegName(target.VirtualReg(index))] = true
	}
	for entry := range strings.SplitSeq(list, ", ") {
		physical, virtual, _ := strings.Cut(entry, " in ")
		if !exists[virtual] {
			virtual = ""
		}
		items = append(items, fmt.Sprintf("{ reg: '%s', virtual-reg: '%s' }", physical, virtual))
	}
	return items
}

// listPrintedSections returns the YAML keys of f, where those of its dump header replace the parsed ones.
func (f *Function) listPrintedSections() []section {
	if f.dumpHeader == 0 {
		return f.sections
	}
	sections := slices.Clone(f.sections)
	for _, converted := range f.ConvertDumpHeader(f.DumpHeader()) {
		sections = slices.DeleteFunc(sections, func(s section) bool { return s.key == converted.Key })
		sections = append(sections, section{key: converted.Key, text: converted.Value})
	}
	return sections
}
