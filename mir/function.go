// Package mir models LLVM's Machine IR, and parses, edits and prints it.
//
//	Function, RegInfo    MachineFunction, MachineRegisterInfo
//	BlockID, Block       MachineBasicBlock
//	InstrID, Operand     MachineInstr, MachineOperand
//	MemOperand, LLT      MachineMemOperand, LLT
//	parse_*.go           MIRParser, MIParser
//	print_*.go           MIRPrinter
//
// Instructions and blocks are IDs into a function's tables, so their accessors are methods of Function. Passes change a function
// only through an Editor, whose Journal can replay each edit forwards or backwards.
//
// LLVM IR uses the same model: see IRFunction.
package mir

import (
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// An InstrID identifies an instruction (MachineInstr). It is stable across moves, and is not reused after erasure.
type InstrID int32

// A BlockID identifies a block. It is stable across renumbering.
type BlockID int32

// The null IDs.
const (
	NoInstr InstrID = 0
	NoBlock BlockID = 0
)

// A Function is one state of a machine function (MachineFunction and its MachineRegisterInfo). It consists of a few flat tables,
// which are cheap to copy.
type Function struct {
	Name   string
	Target *target.Target
	*sharedInput

	tables
	// arenas belongs to one Function value, whichever state that holds.
	arenas *arenaSet

	nextBlockNumber BlockNumber
	overrides       PropertyOverrides
	// dumpHeader is the text that Editor.SetDumpHeader has set.
	dumpHeader StringID
	// seenOpcodes is a superset of the generic opcodes in the function.
	seenOpcodes genericOpcodeSet
}

// sharedInput is the part of a function that all of its states share. An editor only appends to its string table.
type sharedInput struct {
	source      *source.Buffer
	nameOffset  int // offset of the function's name in source
	stringTable []string
	interned    map[string]StringID
	recentIDs   [64]StringID // direct-mapped cache in front of interned
	sections    []section

	module       *Module
	definition   IRDefinition
	functionInfo func() map[string]string

	dialect dialect
	// regComments holds the distinct comments after register operands, such as RISC-V's "/* vl */".
	regComments []string
	// regExtras holds the fields that few entries of the registers key have, by register index.
	regExtras map[int]regExtra
	// inputBlockLimit is one more than the highest ID of a parsed block.
	inputBlockLimit int
	// jumpTables and callSites are the parts of the header that refer to blocks and instructions.
	jumpTables []jumpTable
	callSites  map[int32]string // keyed by the call's source offset
	// unknownNameErr reports the first name that is missing from the target's tables.
	unknownNameErr *source.Error
	// firstOfShape lists the first parsed instruction of each shape.
	firstOfShape []InstrID
	// creationOrder lists the parsed instructions in the order in which the compiler created them, if that differs from ID order.
	creationOrder []InstrID
	// parsedAsSSA caches that the input is in SSA form, which all passes preserve.
	parsedAsSSA bool
	isFromDump  bool
	// dumpLiveIns is the list after "Function Live Ins:" in a dump.
	dumpLiveIns string
	// linePrinter is set if the function is a view.
	linePrinter LinePrinter
	// ir is set for a function of LLVM IR.
	ir *irFunction
}

// ErrorAt returns an error located at i in the input, or at the function's name if i is NoInstr.
func (f *Function) ErrorAt(i InstrID, format string, args ...any) *source.Error {
	if i == NoInstr {
		return f.source.ErrorAt(f.nameOffset, format, args...)
	}
	return f.source.ErrorAt(int(f.instrs[i].sourceOffset), format, args...)
}
