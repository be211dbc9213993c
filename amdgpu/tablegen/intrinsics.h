// Writes what LLVM knows of each intrinsic's uniformity, and finds out by trial which banks regbankselect gives its operands.
#pragma once
#include "../../mir/tablegen/describe.h"

#include "llvm/CodeGen/GlobalISel/GenericMachineInstrs.h"
#include "llvm/CodeGen/GlobalISel/MachineIRBuilder.h"
#include "llvm/CodeGen/GlobalISel/RegBankSelect.h"
#include "llvm/IR/Intrinsics.h"

namespace llvm::AMDGPU {
struct RsrcIntrinsic {
  unsigned id;
  uint8_t argument;
  bool isImage;
};
const RsrcIntrinsic *lookupRsrcIntrinsic(unsigned);
bool isIntrinsicSourceOfDivergence(unsigned);
bool isIntrinsicAlwaysUniform(unsigned);
} // namespace llvm::AMDGPU

// Calls an intrinsic with all arguments in one bank, runs the pass, and returns a letter for each operand:
// those of docs/architecture.md, with "k" for one that is left alone. It returns "" if there is no mapping.
inline string tryIntrinsic(Machine &m, Intrinsic::ID id, StringRef bankName) {
  auto *ir = Function::Create(FunctionType::get(Type::getVoidTy(m.context), false), Function::ExternalLinkage, "trial", m.module);
  MachineFunction &f = m.info->getOrCreateMachineFunction(*ir);
  MachineRegisterInfo &regs = f.getRegInfo();
  const RegisterBankInfo &banks = *m.subtarget->getRegBankInfo();
  f.push_back(f.CreateMachineBasicBlock());
  MachineIRBuilder builder(f.front(), f.front().end());
  // A vector shows whether a copy gets its source's type.
  auto newReg = [&](Type *type) {
    return regs.createGenericVirtualRegister(type->isIntegerTy(1)  ? LLT::scalar(1)
                                             : type->isPointerTy() ? getLLTForType(*type, m.module.getDataLayout())
                                                                   : LLT::fixed_vector(2, 16));
  };
  FunctionType *signature = Intrinsic::getType(m.context, id, std::vector<Type *>(8, Type::getInt32Ty(m.context)));
  AttributeList attributes = Intrinsic::getAttributes(m.context, id, signature);
  std::vector<Register> results;
  if (Type *result = signature->getReturnType(); result->isStructTy())
    for (Type *part : result->subtypes())
      results.push_back(newReg(part));
  else if (!result->isVoidTy())
    results.push_back(newReg(result));
  auto call = builder.buildIntrinsic(id, results);
  for (unsigned n = 0; n < signature->getNumParams(); n++) {
    if (attributes.hasParamAttr(n, Attribute::ImmArg) || signature->getParamType(n)->isMetadataTy()) {
      call.addImm(0);
      continue;
    }
    Register argument = newReg(signature->getParamType(n));
    for (unsigned bank = 0; bank < banks.getNumRegBanks(); bank++)
      if (bankName == banks.getRegBank(bank).getName())
        regs.setRegBank(argument, banks.getRegBank(bank));
    call.addUse(argument);
  }

  const auto &mapping = banks.getInstrMapping(*call);
  std::vector<Register> before;
  for (const MachineOperand &o : call->operands()) {
    if (!mapping.isValid() || (o.isReg() && !mapping.getOperandMapping(before.size()).isValid()))
      return "";
    before.push_back(o.isReg() ? o.getReg() : Register());
  }
  RegBankSelect().runOnMachineFunction(f);
  if (none_of(f.front(), [&](MachineInstr &i) { return &i == call.getInstr() && isa<GIntrinsic>(i); }))
    return "";
  string letters;
  for (auto [n, o] : enumerate(call->operands())) {
    StringRef wanted = o.isReg() ? mapping.getOperandMapping(n).BreakDown[0].RegBank->getName() : "-";
    char letter = wanted == "VCC" ? 'c' : tolower(wanted[0]);
    letters += !o.isReg() || o.isDef()                             ? letter
               : o.getReg() == before[n]                           ? (wanted == bankName ? 'k' : 'u')
               : !regs.getVRegDef(o.getReg())->isCopy()            ? 'r'
               : regs.getType(o.getReg()) != regs.getType(before[n]) ? 'b'
                                                                   : letter;
  }
  return letters;
}

inline void writeIntrinsics(Machine &m, const string &folder) {
  Table table(folder + "/intrinsics.tsv");
  unsigned row = 0;
  for (Intrinsic::ID id = 1; id < Intrinsic::num_intrinsics; id++) {
    StringRef name = Intrinsic::getBaseName(id).drop_front(strlen("llvm."));
    bool divergent = AMDGPU::isIntrinsicSourceOfDivergence(id);
    if (!name.starts_with("amdgcn.") && name != "returnaddress" && !divergent)
      continue;
    auto *resource = AMDGPU::lookupRsrcIntrinsic(id);
    bool image = resource && resource->isImage;
    string letters = image ? "" : tryIntrinsic(m, id, "SGPR"), fromVector = letters.empty() ? "" : tryIntrinsic(m, id, "VGPR");
    for (size_t n = 0; n < fromVector.size(); n++)
      if (letters[n] == 'k')
        letters[n] = fromVector[n];
    table.row(row++, {name.str(), divergent ? "divergent" : AMDGPU::isIntrinsicAlwaysUniform(id) ? "uniform" : "",
                      letters.find_first_not_of('-') == string::npos ? "" : letters, image ? to_string(resource->argument) : ""});
  }
}
