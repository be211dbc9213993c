// A compiler that mirstep has never seen: it reads x86-64 MIR and runs one machine pass of its own.
// Usage: driver FILE [hang|assert]

#include "llvm/CodeGen/MIRParser/MIRParser.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/InitializePasses.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

static StringRef Mode;

struct CopyForwarder : MachineFunctionPass {
  static char ID;
  CopyForwarder() : MachineFunctionPass(ID) {}

  __attribute__((noinline)) void forwardCopy(MachineInstr &Copy) {
    errs() << "forwarding " << printReg(Copy.getOperand(0).getReg()) << "\n";
    Register From = Copy.getOperand(0).getReg(), To = Copy.getOperand(1).getReg();
    MachineRegisterInfo &MRI = Copy.getMF()->getRegInfo();
    Copy.eraseFromParent();
    MRI.replaceRegWith(From, To);
  }

  __attribute__((noinline)) void doubleImmediate(MachineOperand &Operand) { Operand.setImm(2 * Operand.getImm()); }

  __attribute__((noinline)) void misbehave() {
    for (volatile bool Hangs = Mode == "hang"; Hangs;)
      ;
    if (Mode == "assert") {
      errs() << "Assertion failed\n";
      abort();
    }
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    for (MachineInstr &MI : make_early_inc_range(MF.front()))
      if (MI.isCopy() && MI.getOperand(0).getReg().isVirtual() && MI.getOperand(1).getReg().isVirtual())
        forwardCopy(MI);
      else if (MI.isMoveImmediate())
        doubleImmediate(MI.getOperand(1));
    misbehave();
    return true;
  }
};

char CopyForwarder::ID;
static RegisterPass<CopyForwarder> Registration("forward-copies", "Copy forwarder");

int main(int argc, char **argv) {
  Mode = argc > 2 ? argv[2] : "";
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  initializeCodeGen(*PassRegistry::getPassRegistry());
  std::string Error;
  Triple Host("x86_64-unknown-linux-gnu");
  TargetMachine *TM = TargetRegistry::lookupTarget(Host, Error)->createTargetMachine(Host, "", "", {}, std::nullopt);
  LLVMContext Context;
  SMDiagnostic Diagnostic;
  auto Parser = createMIRParserFromFile(argv[1], Diagnostic, Context);
  auto M = Parser->parseIRModule([&](StringRef, StringRef) { return TM->createDataLayout().getStringRepresentation(); });
  auto *Info = new MachineModuleInfoWrapperPass(TM);
  if (Parser->parseMachineFunctions(*M, Info->getMMI()))
    return 1;
  legacy::PassManager Passes;
  Passes.add(Info);
  Passes.add(new CopyForwarder);
  Passes.run(*M);
  Info->getMMI().getMachineFunction(*M->begin())->print(outs());
}
