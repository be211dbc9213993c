package tracer

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mirstep/pipeline/tracer/symbols"
)

// The functions of LLVM that the tracer breaks on or calls, by their Itanium mangled names.

// A hook says what a call of a function means. The function's arguments are in rdi, rsi, rdx and rcx, starting with `this`.
type hook uint8

const (
	// These hooks find the runs of passes. Their breakpoints are always inserted, but for hookMachineFunction.
	hookLegacyPass      hook = iota // MachineFunctionPass::runOnFunction
	hookMachineFunction             // MachineModuleInfo::getOrCreateMachineFunction, which that calls first
	hookPassManager                 // PassManager<MachineFunction>::run
	hookInstrumentation             // StandardInstrumentations::registerCallbacks, with the table of pass names
	hookNewPass                     // PassModel::run of a pass under the new pass manager
	hookPrintBlock                  // MachineBasicBlock::print, at which the printing of a function's header ends

	// The remaining hooks are inserted while a pass is traced.
	hookFatalError
	hookOperand        // changes the MachineOperand in rdi
	hookInstr          // changes the MachineInstr in rdi
	hookInstrPosition  // inserts, moves or removes the MachineInstr in rsi
	hookTransferInstrs // moves the instructions from rdx up to rcx
	hookDeleteInstr    // deletes the MachineInstr in rsi
	hookRegInfo        // changes the class, bank or type of the Register in rsi
	hookRegOperands    // changes the operands of the Register in rsi
	hookAllInstrs      // may change the text of every instruction
	hookBlock          // changes the edges or live-ins of the MachineBasicBlock in rdi
	hookBlockList      // inserts, moves, removes or renumbers blocks
	hookFrame          // creates a frame object
	hookAssignInterval // LiveRegMatrix::assign, with the LiveInterval in rsi
	hookUnassignInterval
	hookAssignReg // VirtRegMap::assignVirt2Phys
	hookSpillReg  // VirtRegMap::assignVirt2StackSlot
	hookPush      // SIInstrWorklist::insert
	hookPop       // SIInstrInfo::moveToVALUImpl
)

// listMethods returns the prefixes of the mangled names of methods of a class in the namespace llvm, const or not.
func listMethods(class string, methods ...string) (prefixes []string) {
	for _, method := range methods {
		name := fmt.Sprint("4llvm", len(class), class, len(method), method, "E")
		prefixes = append(prefixes, "_ZN"+name, "_ZNK"+name)
	}
	return prefixes
}

// hookSymbols returns the prefixes of the mangled names for each hook. A function that a compiler lacks, or has inlined, is left to the memory scan.
func hookSymbols() map[hook][]string {
	const blockTraits = "_ZN4llvm21ilist_callback_traitsINS_17MachineBasicBlockEE"
	return map[hook][]string{
		hookLegacyPass:      listMethods("MachineFunctionPass", "runOnFunction"),
		hookMachineFunction: listMethods("MachineModuleInfo", "getOrCreateMachineFunction"),
		hookPassManager:     {"_ZN4llvm11PassManagerINS_15MachineFunctionENS_15AnalysisManagerIS1_JEEEJEE3runE"},
		hookInstrumentation: listMethods("StandardInstrumentations", "registerCallbacks"),
		hookPrintBlock:      {printBlockSymbol},
		hookFatalError:      {"_ZN4llvm18report_fatal_errorERKNS_5TwineE"},
		hookOperand: listMethods("MachineOperand", "setReg", "substVirtReg", "substPhysReg", "setIsDef", "ChangeToImmediate", "ChangeToFPImmediate",
			"ChangeToRegister", "ChangeToFrameIndex", "ChangeToGA", "ChangeToES", "ChangeToBA", "ChangeToCPI", "ChangeToMCSymbol",
			"ChangeToTargetIndex", "ChangeToDbgInstrRef"),
		hookInstr: listMethods("MachineInstr", "setDesc", "removeOperand", "setMemRefs", "dropMemRefs", "addRegisterKilled", "addRegisterDead",
			"addRegisterDefined", "clearRegisterKills", "clearRegisterDeads", "clearKillInfo", "setRegisterDefReadUndef", "bundleWithPred",
			"unbundleFromPred", "copyImplicitOps", "getDebugInstrNum"),
		hookInstrPosition:  slices.Concat(listMethods("MachineFunction", "handleInsertion", "handleRemoval"), listMethods("ScheduleDAGMI", "moveInstruction")),
		hookTransferInstrs: {"_ZN4llvm12ilist_traitsINS_12MachineInstrEE21transferNodesFromListE"},
		hookDeleteInstr:    listMethods("MachineFunction", "deleteMachineInstr"),
		hookRegInfo:        listMethods("MachineRegisterInfo", "setRegClass", "setRegBank", "setType", "constrainRegClass", "constrainRegAttrs", "recomputeRegClass"),
		hookRegOperands:    listMethods("MachineRegisterInfo", "clearKillFlags"),
		hookAllInstrs:      listMethods("MachineRegisterInfo", "clearVirtRegTypes"),
		hookBlock: listMethods("MachineBasicBlock", "addSuccessor", "addSuccessorWithoutProb", "removeSuccessor", "replaceSuccessor", "setSuccProbability",
			"removeLiveIn", "clearLiveIns", "sortUniqueLiveIns", "addLiveIn"),
		hookBlockList: slices.Concat([]string{blockTraits + "13addNodeToListE", blockTraits + "18removeNodeFromListE"},
			listMethods("MachineBasicBlock", "moveBefore", "moveAfter", "eraseFromParent", "removeFromParent"), listMethods("MachineFunction", "RenumberBlocks", "deleteMachineBasicBlock")),
		hookFrame:            listMethods("MachineFrameInfo", "CreateStackObject", "CreateSpillStackObject", "CreateFixedObject", "CreateFixedSpillStackObject"),
		hookAssignInterval:   listMethods("LiveRegMatrix", "assign"),
		hookUnassignInterval: listMethods("LiveRegMatrix", "unassign"),
		hookAssignReg:        listMethods("VirtRegMap", "assignVirt2Phys"),
		hookSpillReg:         listMethods("VirtRegMap", "assignVirt2StackSlot"),
	}
}

// A targetHook is a hook within a target's library. A stripped compiler does not export it, so it is located by its code in a static archive.
type targetHook struct {
	hook     hook
	archive  string
	prefixes []string
}

// findTargetHooks returns the hooks that only a given pass reaches.
func findTargetHooks(pass Pass) []targetHook {
	if pass.Argument != "si-fix-sgpr-copies" {
		return nil
	}
	const archive = "libLLVMAMDGPUCodeGen.a"
	return []targetHook{
		{hookPop, archive, listMethods("SIInstrInfo", "moveToVALUImpl")},
		{hookPush, archive, listMethods("SIInstrWorklist", "insert")},
	}
}

const (
	printMachineFunctionSymbol = "_ZNK4llvm15MachineFunction5printERNS_11raw_ostreamEPKNS_11SlotIndexesE"
	printBlockSymbol           = "_ZNK4llvm17MachineBasicBlock5printERNS_11raw_ostreamERNS_17ModuleSlotTrackerE"
	printInstrSymbol           = "_ZNK4llvm12MachineInstr5printERNS_11raw_ostreamERNS_17ModuleSlotTrackerE"
)

// llvmFunctions holds the addresses of the functions that the tracer calls. An optional one is 0 if the compiler lacks it.
type llvmFunctions struct {
	getValueName, lookupPassInfo, getPassNameForClassName uint64
	constructStream, flushStream                          uint64
	printFunction, printBlock, printInstr, printOperand   uint64
}

// A calledSymbol names a function that the tracer calls.
type calledSymbol struct {
	prefix     string
	address    *uint64
	isOptional bool
}

// listStreamSymbols returns the symbols of the constructor of raw_fd_ostream, and of raw_ostream::flush_nonempty.
func listStreamSymbols(construct, flush *uint64) []calledSymbol {
	return []calledSymbol{
		{prefix: "_ZN4llvm14raw_fd_ostreamC2Eibb", address: construct},
		{prefix: "_ZN4llvm14raw_fd_ostreamC1Eibb", address: construct},
		{prefix: "_ZN4llvm11raw_ostream14flush_nonemptyEv", address: flush},
	}
}

func (f *llvmFunctions) listSymbols() []calledSymbol {
	return append(listStreamSymbols(&f.constructStream, &f.flushStream), []calledSymbol{
		{prefix: "_ZNK4llvm5Value7getNameEv", address: &f.getValueName},
		{prefix: "_ZN4llvm4Pass14lookupPassInfoEPKv", address: &f.lookupPassInfo},
		{prefix: "_ZN4llvm28PassInstrumentationCallbacks23getPassNameForClassNameE", address: &f.getPassNameForClassName, isOptional: true},
		{prefix: printMachineFunctionSymbol, address: &f.printFunction},
		{prefix: printBlockSymbol, address: &f.printBlock},
		{prefix: printInstrSymbol, address: &f.printInstr},
		{prefix: "_ZNK4llvm14MachineOperand5printERNS_11raw_ostreamEPKNS_18TargetRegisterInfoE", address: &f.printOperand, isOptional: true},
	}...)
}

// listLLVMMappings returns the files that may hold LLVM's code: the program, and the libraries with LLVM in their names.
func (p *process) listLLVMMappings() (mappings []*mapping) {
	program, _ := os.Readlink(fmt.Sprintf("/proc/%d/exe", p.pid)) // without it, the libraries remain
	for n := range p.mappings {
		if m := &p.mappings[n]; (m.path == program || strings.Contains(filepath.Base(m.path), "LLVM")) && m.open() != nil {
			mappings = append(mappings, m)
		}
	}
	return mappings
}

// isClone reports whether symbol is a part or a specialization of a function, whose arguments may differ from the function's.
func isClone(symbol symbols.Symbol) bool {
	_, suffix, isSuffixed := strings.Cut(symbol.Mangled, ".")
	return isSuffixed && !strings.HasPrefix(suffix, "llvm.")
}

// findSymbols sets the addresses of called, and calls visit with each symbol that has one of prefixes or is called.
func (p *process) findSymbols(called []calledSymbol, prefixes []string, visit func(m *mapping, address uint64, mangled string)) {
	for _, c := range called {
		prefixes = append(prefixes, c.prefix)
	}
	for _, m := range p.listLLVMMappings() {
		for _, symbol := range slices.DeleteFunc(m.image.FindSymbols(prefixes...), isClone) {
			address := symbol.Address + m.loadBias()
			visit(m, address, symbol.Mangled)
			for _, c := range called {
				if strings.HasPrefix(symbol.Mangled, c.prefix) {
					*c.address = address
				}
			}
		}
	}
}

// checkSymbols returns an error if one of called that is not optional has no address.
func checkSymbols(called []calledSymbol) error {
	for _, c := range called {
		if *c.address == 0 && !c.isOptional {
			return UnavailableError("the compiler has no symbol " + c.prefix + ", which the tracer calls")
		}
	}
	return nil
}

// findLLVMFunctions sets p.llvm, and returns the hook at each address. hasLLVM is false if the process has no code generator.
func (p *process) findLLVMFunctions() (hooks map[uint64]hook, hasLLVM bool, err error) {
	hookPrefixes, called := hookSymbols(), p.llvm.listSymbols()
	hooks = map[uint64]hook{}
	p.findSymbols(called, slices.Concat(slices.Collect(maps.Values(hookPrefixes))...), func(_ *mapping, address uint64, mangled string) {
		for h, prefixes := range hookPrefixes {
			if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(mangled, prefix) }) {
				hooks[address], hasLLVM = h, hasLLVM || h == hookLegacyPass
			}
		}
	})
	if !hasLLVM {
		return nil, false, nil
	}
	return hooks, true, checkSymbols(called)
}

// addTargetHooks creates the breakpoints that pass needs beyond the generic ones, once per process.
func (p *process) addTargetHooks(pass Pass) error {
	for _, h := range findTargetHooks(pass) {
		if p.findBreakpoint(h.hook) != nil {
			continue
		}
		for _, m := range p.listLLVMMappings() {
			for _, symbol := range slices.DeleteFunc(m.image.FindHiddenFunctions(h.archive, h.prefixes...), isClone) {
				if _, err := p.addBreakpoint(symbol.Address+m.loadBias(), h.hook); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
