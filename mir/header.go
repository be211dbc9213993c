package mir

import (
	"slices"
	"strings"

	"mirstep/mir/target"
)

// A Header gives access to the YAML keys of a function other than its body (yaml::MachineFunction).
type Header struct{ f *Function }

// Header returns the accessors of f's YAML keys.
func (f *Function) Header() Header { return Header{f} }

// A jumpTable is one entry of the jumpTable key. The printer updates it when its blocks are renumbered or erased.
type jumpTable struct {
	// list is the block list's range in the section's text: between the brackets, or in block style from the colon to the last
	// entry.
	list         span
	isBlockStyle bool
	blocks       []BlockID
	inputNumbers []BlockNumber
}

// IsOutdated reports whether llc printed the header, but without all keys of LLVM 22.
func (h Header) IsOutdated() bool {
	_, isPrinted := findSection(h.f.sections, "exposesReturnsTwice")
	_, isCurrent := findSection(h.f.sections, "hasEHContTarget")
	return isPrinted && !isCurrent
}

// IsHandWritten reports whether the header lacks a key that llc always prints.
func (h Header) IsHandWritten() bool {
	_, found := findSection(h.f.sections, "hasWinCFI")
	return !found && !h.f.isFromDump
}

// IsFromDump reports whether the function was converted from a compiler's dump, which has no YAML header.
func (h Header) IsFromDump() bool { return h.f.isFromDump }

// MachineFunctionInfo returns the value of key in the machineFunctionInfo mapping, at any depth.
func (h Header) MachineFunctionInfo(key string) (value string, found bool) {
	if h.f.functionInfo != nil {
		value, found = h.f.functionInfo()[key]
	}
	return value, found
}

// DumpListsLiveIn reports whether the function comes from a dump that lists r under "Function Live Ins".
func (h Header) DumpListsLiveIn(r target.Reg) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(h.f.dumpLiveIns, ",", "")), h.f.RegName(r))
}
