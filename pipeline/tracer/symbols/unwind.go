package symbols

// This file evaluates the call frame information of .eh_frame, one function at a time.

import (
	"encoding/binary"
	"slices"

	"github.com/go-delve/delve/pkg/dwarf/frame"
)

// DWARF register numbers of the x86-64 psABI.
const (
	dwarfRBP = 6
	dwarfRSP = 7
)

const pointerSize = 8

// An UnwindRule computes the caller's registers. The canonical frame address (CFA) is RBP or RSP plus CFAOffset.
// The caller's RSP is the CFA, and the return address is stored at CFA-8.
type UnwindRule struct {
	CFAIsFromRBP bool
	CFAOffset    int64
	// IsRBPSaved means that the caller's RBP is stored at CFA+RBPOffset. Otherwise RBP still has that value.
	IsRBPSaved bool
	RBPOffset  int64
	// IsOutermost means that there is no caller, as in _start and clone. The other fields are then zero.
	IsOutermost bool
}

type unwindResult struct {
	rule  UnwindRule
	found bool
}

// FindUnwindRule returns the rule that holds before the instruction at pc executes. For a caller's frame, pass the
// return address minus 1, since a call that does not return can be the last instruction of its function.
// There is no rule where UnwindRule cannot express it: in signal trampolines, in most PLT stubs, and in functions
// whose CFA is a DWARF expression or is based on another register.
func (m *Image) FindUnwindRule(pc uint64) (UnwindRule, bool) {
	cached, isCached := m.unwindRules.Load(pc)
	result, _ := cached.(unwindResult)
	if !isCached {
		m.guard(func() { result.rule, result.found = m.functions.evaluateUnwindRule(pc) })
		m.unwindRules.Store(pc, result)
	}
	return result.rule, result.found
}

func (t functionTable) evaluateUnwindRule(pc uint64) (UnwindRule, bool) {
	index := t.findPreceding(pc)
	if index < 0 {
		return UnwindRule{}, false
	}
	address, _ := t.findFDE(index)
	fde := parseFDE(t.file, address)
	if fde == nil || !fde.Cover(pc) {
		return UnwindRule{}, false
	}
	row, err := fde.EstablishFrame(pc)
	if err != nil {
		return UnwindRule{}, false
	}
	return convertRow(row)
}

// parseFDE parses the FDE at address and its common information entry (CIE). It returns nil if they are malformed.
func parseFDE(file *elfFile, address uint64) *frame.FrameDescriptionEntry {
	fde := readFrameRecord(file, address)
	if fde == nil {
		return nil
	}
	// The CIE pointer is the distance from that field back to the CIE.
	cie := readFrameRecord(file, address+4-uint64(binary.LittleEndian.Uint32(fde[4:])))
	if cie == nil {
		return nil
	}
	// frame.Parse takes a whole section, so it gets one of two records, at an address that leaves the FDE where it is.
	section := slices.Concat(cie, fde)
	binary.LittleEndian.PutUint32(section[len(cie)+4:], uint32(len(cie)+4))
	entries, err := frame.Parse(section, binary.LittleEndian, 0, pointerSize, address-uint64(len(cie)))
	if err != nil || len(entries) != 1 {
		return nil
	}
	return entries[0]
}

// readFrameRecord returns the CIE or FDE at address, including its length and ID fields, or nil.
func readFrameRecord(file *elfFile, address uint64) []byte {
	field := file.readAddress(address, 4)
	if field == nil || binary.LittleEndian.Uint32(field) < 4 {
		return nil
	}
	return file.readAddress(address, 4+uint64(binary.LittleEndian.Uint32(field)))
}

// convertRow converts a row of the call frame table, if UnwindRule can express it.
func convertRow(row *frame.FrameContext) (UnwindRule, bool) {
	returnAddress, hasRule := row.Regs[row.RetAddrReg]
	if hasRule && returnAddress.Rule == frame.RuleUndefined {
		return UnwindRule{IsOutermost: true}, true
	}
	if returnAddress.Rule != frame.RuleOffset || returnAddress.Offset != -pointerSize ||
		row.CFA.Rule != frame.RuleCFA || row.CFA.Reg != dwarfRBP && row.CFA.Reg != dwarfRSP {
		return UnwindRule{}, false
	}
	rule := UnwindRule{CFAIsFromRBP: row.CFA.Reg == dwarfRBP, CFAOffset: row.CFA.Offset}
	switch rbp := row.Regs[dwarfRBP]; rbp.Rule {
	case frame.RuleOffset:
		rule.IsRBPSaved, rule.RBPOffset = true, rbp.Offset
	case frame.RuleUndefined, frame.RuleSameVal: // Delve reports a register without a rule, or a restored one, as undefined
	default:
		return UnwindRule{}, false
	}
	return rule, true
}
