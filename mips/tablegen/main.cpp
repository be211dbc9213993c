// Writes the MIPS description. Run it through mir/tablegen/generate.sh.
#include "../../mir/tablegen/describe.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/TargetSelect.h"

static string bankName(const Description &d, const TargetRegisterClass &rc) {
  for (auto [pattern, bank] : {std::pair("^(gpr|cpu|sp|gp|dspr)", "gpr"), {"^(a?fgr|msa128)", "fpr"}, {"^(acc|hi|lo)", "acc"}})
    if (Regex(pattern).match(d.className(&rc)))
      return bank;
  return "ctrl";
}

static void writeConstants(const Description &d, const string &folder) {
  GoConstants names(folder + "/op/op_gen.go", "// Package op names the MIPS opcodes and registers that passes match and build.\npackage op\n\nimport \"mirstep/mir/target\"\n");
  Regex wanted("^(B|J|DPADD_[SU]_[HWD]$|LONG_BRANCH_|NOP|CONSTPOOL_ENTRY|FCMP_[SD]|(Pseudo)?D?([SU]DIV|MULT)$|MF(HI|LO)(64)?$|D?M[FT]C1(_D64)?$|"
               "D?ADDi?u$|D?SLL(_MM|_MMR6)?$|L[BH]u?$|LW[LR]?$|[LS]D$|SW$|LUi$)");
  for (unsigned opcode : d.opcodesByID)
    if (opcode >= d.genericOpcodes && (d.opcodeName(opcode)[0] != 'B' || d.instrs().get(opcode).isBranch() || d.instrs().get(opcode).isCall()) &&
        wanted.match(d.opcodeName(opcode)))
      names.add(d.opcodeName(opcode), "target.Opcode", d.opcodeID.at(opcode));
  Regex registers("^((zero|at|sp|ra)(_64)?|v0)$");
  for (unsigned reg : d.registersByID)
    if (registers.match(d.registerName(reg)))
      names.add(d.regs().getName(reg), "target.Reg", d.registerID.at(reg));
}

int main(int, char **argv) {
  string folder = string(argv[1]) + "/mips/isa";
  LLVMInitializeMipsTargetInfo();
  LLVMInitializeMipsTarget();
  LLVMInitializeMipsTargetMC();

  // The modes are the widths of a pointer: 32 bits and 64.
  Description d({new Machine("mips--", "mips32r2", ""), new Machine("mips64--", "mips64r2", "")});
  d.bankName = [&](const TargetRegisterClass &rc) { return bankName(d, rc); };
  d.write(folder + "/tables");
  writeConstants(d, folder);
}
