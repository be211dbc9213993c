package tracer

import (
	"math"
	"slices"
	"strings"
)

// The functions of LLVM that the print cache patches or calls, by their Itanium mangled names.

// printFunctions holds the addresses of the functions that the print cache calls. An optional one is 0 if the compiler lacks it.
type printFunctions struct {
	constructStream, write, flushStream, getStderr   uint64
	constructSlotTracker, incorporateFunction        uint64
	printValue, printOperand, printBlock, printInstr uint64
	getOpcodeName, clearVirtRegTypes                 uint64
	// These two are not called. They show that an Instruction has a DbgMarker, or its predecessor in LLVM 18.
	debugMarker, earlyDebugMarker uint64
	// hasEvents is true if the calls are logged that the identity of an instruction depends on.
	hasEvents bool
}

// A patchRole says why a function is patched.
type patchRole uint8

const (
	printsUnit patchRole = iota
	writesBytes
	editsIR
	logsEvent
)

// A patchTarget is a function to patch.
type patchTarget struct {
	prefixes []string
	role     patchRole
	// hook is set for printsUnit, and event for logsEvent.
	hook  installedHook
	event eventKind

	symbol  string
	mapping *mapping
	address uint64
}

func listPatchTargets() []patchTarget {
	const printFunctionSymbol = "_ZNK4llvm8Function5printERNS_11raw_ostreamEPNS_24AssemblyAnnotationWriterEbb"
	newPrintTarget := func(symbol string, kind unitKind, firstOptionMask, laterOptionMask uint64) patchTarget {
		return patchTarget{prefixes: []string{symbol}, hook: installedHook{printHook{firstOptionMask: firstOptionMask, laterOptionMask: laterOptionMask}, kind, symbol == printFunctionSymbol}}
	}
	newEventTarget := func(method string, event eventKind) patchTarget {
		return patchTarget{prefixes: listMethods("MachineFunction", method), role: logsEvent, event: event}
	}
	const pointer, flag = math.MaxUint64, math.MaxUint8
	// Names and attachments are in tables of the LLVMContext.
	attachmentEditors := []string{"setMetadata", "addMetadata", "eraseMetadata", "eraseMetadataIf", "clearMetadata", "copyMetadata",
		"dropUnknownNonDebugMetadata", "setAAMetadata", "swapProfMetadata", "addAnnotationMetadata"}
	return []patchTarget{
		newPrintTarget(printMachineFunctionSymbol, machineUnit, pointer, 0),
		newPrintTarget("_ZNK4llvm5Value5printERNS_11raw_ostreamEb", functionUnit, flag, 0),
		newPrintTarget(printFunctionSymbol, functionUnit, pointer, flag),
		newPrintTarget("_ZNK4llvm5Value14printAsOperandERNS_11raw_ostreamEbPKNS_6ModuleE", labelUnit, flag, 0),
		newPrintTarget("_ZNK4llvm6Module5printERNS_11raw_ostreamEPNS_24AssemblyAnnotationWriterEbb", moduleUnit, pointer, flag),
		{prefixes: listMethods("raw_fd_ostream", "write_impl"), role: writesBytes},
		{prefixes: slices.Concat(listMethods("Value", append(attachmentEditors, "setName", "takeName")...), listMethods("Instruction", attachmentEditors...),
			listMethods("GlobalObject", attachmentEditors...), listMethods("MDNode", "replaceOperandWith")), role: editsIR},
		newEventTarget("handleInsertion", instrInserted),
		newEventTarget("handleRemoval", instrRemoved),
		newEventTarget("CloneMachineInstr", instrCloned),
		newEventTarget("deleteMachineInstr", instrDeleted),
		newEventTarget("deleteMachineBasicBlock", blockDeleted),
	}
}

func (f *printFunctions) listSymbols() []calledSymbol {
	return append(listStreamSymbols(&f.constructStream, &f.flushStream), []calledSymbol{
		{prefix: "_ZN4llvm11raw_ostream5writeEPKcm", address: &f.write},
		{prefix: "_ZN4llvm4errsEv", address: &f.getStderr},
		{prefix: "_ZN4llvm17ModuleSlotTrackerC1EPKNS_6ModuleEb", address: &f.constructSlotTracker},
		{prefix: "_ZN4llvm17ModuleSlotTrackerC2EPKNS_6ModuleEb", address: &f.constructSlotTracker},
		{prefix: "_ZN4llvm17ModuleSlotTracker19incorporateFunctionE", address: &f.incorporateFunction},
		{prefix: "_ZNK4llvm5Value5printERNS_11raw_ostreamERNS_17ModuleSlotTrackerEb", address: &f.printValue},
		{prefix: "_ZNK4llvm5Value14printAsOperandERNS_11raw_ostreamEbRNS_17ModuleSlotTrackerE", address: &f.printOperand},
		{prefix: printBlockSymbol, address: &f.printBlock},
		{prefix: printInstrSymbol, address: &f.printInstr},
		{prefix: "_ZN4llvm11Instruction13getOpcodeNameEj", address: &f.getOpcodeName},
		{prefix: "_ZN4llvm19MachineRegisterInfo17clearVirtRegTypesEv", address: &f.clearVirtRegTypes, isOptional: true},
		{prefix: "_ZN4llvm9DbgMarker", address: &f.debugMarker, isOptional: true},
		{prefix: "_ZN4llvm8DPMarker", address: &f.earlyDebugMarker, isOptional: true},
	}...)
}

// find sets f from the symbols of p, and returns the functions to patch. That is nil if p has no printer of machine code.
func (f *printFunctions) find(p *process) (targets []patchTarget, err error) {
	known, called := listPatchTargets(), f.listSymbols()
	var prefixes []string
	for _, target := range known {
		prefixes = append(prefixes, target.prefixes...)
	}
	p.findSymbols(called, prefixes, func(m *mapping, address uint64, mangled string) {
		for _, target := range known {
			// The linker may have folded several functions into one.
			if slices.ContainsFunc(target.prefixes, func(prefix string) bool { return strings.HasPrefix(mangled, prefix) }) &&
				!slices.ContainsFunc(targets, func(other patchTarget) bool { return other.address == address }) {
				target.symbol, target.mapping, target.address = mangled, m, address
				targets = append(targets, target)
			}
		}
	})
	if !slices.ContainsFunc(targets, func(t patchTarget) bool { return t.role == printsUnit && t.hook.kind == machineUnit }) {
		return nil, nil
	}
	if !slices.ContainsFunc(targets, func(t patchTarget) bool { return t.role == writesBytes }) {
		return targets, UnavailableError("the compiler has no symbol for raw_fd_ostream::write_impl")
	}
	hasEvent := func(event eventKind) bool {
		return slices.ContainsFunc(targets, func(t patchTarget) bool { return t.role == logsEvent && t.event == event })
	}
	f.hasEvents = hasEvent(instrDeleted) && hasEvent(blockDeleted)
	return targets, checkSymbols(called)
}
