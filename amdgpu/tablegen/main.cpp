// Writes the AMDGPU description. Run it through mir/tablegen/generate.sh.
#include "intrinsics.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/TargetSelect.h"

// LLVM installs no headers for its targets, but these link from the static libraries.
namespace llvm {
namespace AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t, int16_t);
int getAddr64Inst(uint16_t);
int getIfAddr64Inst(uint16_t);
int getGlobalVaddrOp(uint16_t);
int getFlatScratchInstSVfromSS(uint16_t);
int getCommuteRev(uint16_t);
int getCommuteOrig(uint16_t);
bool isPackedFP32Inst(unsigned);
} // namespace AMDGPU
struct SIInstrInfo {
  int commuteOpcode(unsigned) const;
  int pseudoToMCOpcode(int) const;
  bool isInlineConstant(int64_t, uint8_t) const;
};
struct SIRegisterInfo {
  const TargetRegisterClass *getEquivalentVGPRClass(const TargetRegisterClass *) const;
  const TargetRegisterClass *getEquivalentAGPRClass(const TargetRegisterClass *) const;
  const TargetRegisterClass *getEquivalentSGPRClass(const TargetRegisterClass *) const;
  bool opCanUseLiteralConstant(unsigned) const;
};
} // namespace llvm

static const string triple = "amdgcn--";

static const SIInstrInfo &siInstrs(const Machine &m) { return *reinterpret_cast<const SIInstrInfo *>(m.instrs); }
static const SIRegisterInfo &siRegs(const Machine &m) { return *reinterpret_cast<const SIRegisterInfo *>(m.regs); }

static unsigned opcodeNamed(const Description &d, const string &name) {
  for (unsigned opcode : d.opcodesByID)
    if (d.instrs().getName(opcode) == name)
      return opcode;
  report_fatal_error(("no opcode " + name).c_str());
}

// The libraries hold operand names as numbers only, so each is read off an instruction that has it.
static std::map<AMDGPU::OpName, string> operandNames(const Description &d) {
  std::map<AMDGPU::OpName, string> names;
  for (auto &[opcode, operands] : std::map<string, std::vector<string>>{
           {"V_FMA_F32_e64", {"vdst", "src0_modifiers", "src0", "src1_modifiers", "src1", "src2_modifiers", "src2", "clamp", "omod"}},
           {"V_ADD_F16_t16_e64", {"", "", "", "", "", "", "", "op_sel"}},
           {"S_LOAD_DWORD_SGPR_IMM", {"sdst", "sbase", "soffset", "offset", "cpol"}},
           {"GLOBAL_LOAD_DWORD_SADDR", {"", "saddr", "vaddr"}},
           {"BUFFER_LOAD_DWORD_OFFSET", {"vdata", "srsrc", "", "", "", "swz"}},
           {"BUFFER_ATOMIC_ADD_OFFSET_RTN", {"", "vdata_in"}},
           {"DS_WRITE2_B32", {"addr", "data0", "data1"}},
           {"V_WMMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_w32_threeaddr", {"", "", "", "", "", "scale_src0"}},
           {"IMAGE_SAMPLE_V1_V1", {"", "", "", "ssamp"}},
           {"IMAGE_SAMPLE_V1_V1_gfx12", {"", "", "rsrc", "samp"}}})
    for (unsigned i = 0; i < operands.size(); i++)
      if (!operands[i].empty())
        names[AMDGPU::getOperandIdxName(opcodeNamed(d, opcode), i)] = operands[i];
  return names;
}

static string bankName(const Description &d, const TargetRegisterClass &rc) {
  if (d.className(&rc) == "vreg_1")
    return "vcc";
  // The class's target flags say which register files it draws from.
  string files = string(rc.TSFlags & 8 ? "a" : "") + (rc.TSFlags & 4 ? "v" : "") + (rc.TSFlags & 16 ? "s" : "");
  return files.size() == 1 ? files + "gpr" : files;
}

// Sorts operand types by the constants that LLVM accepts inline in them.
static void writeOperandTypes(const Description &d, const Machine &m, const string &folder) {
  std::set<unsigned> types;
  for (unsigned opcode : d.opcodesByID)
    for (auto &operand : d.instrs().get(opcode).operands())
      types.insert(operand.OperandType);
  unsigned modifiers = d.instrs().get(opcodeNamed(d, "V_FMA_F32_e64")).operands()[1].OperandType;
  Table table(folder + "/operandtypes.tsv");
  for (unsigned type : types) {
    bool source = type >= MCOI::OPERAND_FIRST_TARGET && type < modifiers;
    auto inlines = [&](int64_t value) { return siInstrs(m).isInlineConstant(value, type); };
    string constants = !source                       ? "any"
                       : !inlines(1)                 ? "none"
                       : inlines(0x3ff0000000000000) && !inlines(0x100000001) ? "b64"
                       : inlines(0x3f800000)         ? "b32"
                       : inlines(0x3c00)             ? "f16"
                       : inlines(0x3f80)             ? "bf16"
                                                     : "int";
    table.row(type, {constants, siRegs(m).opCanUseLiteralConstant(type) ? "literal" : ""});
  }
}

static void writeRelatives(const Description &d, const std::vector<Machine *> &cpus, const string &folder) {
  Table table(folder + "/relatives.tsv");
  auto id = [&](int opcode) { return opcode < 0 ? "" : to_string(d.opcodeID.at(opcode)); };
  for (unsigned opcode : d.opcodesByID) {
    int commuted = std::max(AMDGPU::getCommuteRev(opcode), AMDGPU::getCommuteOrig(opcode));
    std::set<unsigned> encodable;
    for (unsigned cpu = 0; commuted >= 0 && cpu < cpus.size(); cpu++)
      if (siInstrs(*cpus[cpu]).commuteOpcode(opcode) >= 0)
        encodable.insert(cpu);
    std::vector<string> columns = {
        id(commuted), ranges(encodable), id(std::max(AMDGPU::getGlobalVaddrOp(opcode), AMDGPU::getFlatScratchInstSVfromSS(opcode))),
        id(AMDGPU::getIfAddr64Inst(opcode) >= 0 ? int(opcode) : AMDGPU::getAddr64Inst(opcode)), AMDGPU::isPackedFP32Inst(opcode) ? "packed" : ""};
    if (!joined(columns, "").empty())
      table.row(d.opcodeID.at(opcode), columns);
  }
}

// Lists the CPUs that have each multiply-add with a literal.
static void writeEncodable(const Description &d, const std::vector<Machine *> &cpus, const string &folder) {
  Table table(folder + "/encodable.tsv");
  for (unsigned opcode : d.opcodesByID)
    if (Regex("^V_(MAD|FMA)[AM]K_F[0-9]+$").match(d.opcodeName(opcode))) {
      std::set<unsigned> having;
      for (unsigned cpu = 0; cpu < cpus.size(); cpu++)
        if (siInstrs(*cpus[cpu]).pseudoToMCOpcode(opcode) >= 0)
          having.insert(cpu);
      table.row(d.opcodeID.at(opcode), {ranges(having)});
    }
}

static void writeEquivalents(const Description &d, const string &folder) {
  Table table(folder + "/equivalents.tsv");
  for (auto *rc : d.regs().regclasses())
    table.row(classID(rc), {d.byMode([&](const Machine &m) { return classID(siRegs(m).getEquivalentSGPRClass(rc)); }),
                            d.byMode([&](const Machine &m) { return classID(siRegs(m).getEquivalentVGPRClass(rc)); }),
                            d.byMode([&](const Machine &m) { return classID(siRegs(m).getEquivalentAGPRClass(rc)); })});
}

static void writeConstants(const Description &d, const string &folder) {
  GoConstants opcodes(folder + "/op/op_gen.go", "// Package op names the AMDGPU opcodes that passes match and build.\npackage op\n\n"
                                                "import \"mirstep/mir/target\"\n\n// Encoded, DPP and SDWA forms are in the tables only.");
  Regex wanted("^(G_|S_|V_|SI_|AV_|TENSOR_|ADJCALL|SCHED_|WWM_|(SOFT_|STRICT_)?W[QW]M$)"), unwanted("dpp|sdwa|MFMA|WMMA|SWMMAC|_CMPS?X|MOVREL|SPILL|_DUAL_");
  for (unsigned opcode : d.opcodesByID)
    if (d.instrs().get(opcode).isPseudo() && wanted.match(d.opcodeName(opcode)) && (d.instrs().get(opcode).isPreISelOpcode() || !unwanted.match(d.opcodeName(opcode))))
      opcodes.add(d.opcodeName(opcode), "target.Opcode", d.opcodeID.at(opcode));

  GoConstants names(folder + "/names_gen.go", "package isa\n\nimport \"mirstep/mir/target\"\n\n// The registers, classes and subregister indices that passes name.");
  Regex registers("^(exec(_lo)?|vcc(_lo|_hi)?|scc|m0|flat_scr|sgpr_null(64)?)$");
  for (unsigned reg : d.registersByID)
    if (registers.match(d.registerName(reg)))
      names.add(d.regs().getName(reg), "target.Reg", d.registerID.at(reg));
  Regex classes("^([SVA]GPR|[SV]Reg)_(1|16|32|64|128)(_XM0|_XEXEC|_XM0_XEXEC)?$");
  for (auto *rc : d.regs().regclasses())
    if (classes.match(d.regs().getRegClassName(rc)))
      names.add(d.regs().getRegClassName(rc), "target.RegClass", classID(rc));
  Regex indices("^(lo16|hi16|sub[0-3]|sub0_sub1)$");
  for (unsigned index = 1; index < d.regs().getNumSubRegIndices(); index++)
    if (string name = d.regs().getSubRegIndexName(index); indices.match(name))
      names.add(char(toupper(name[0])) + name.substr(1), "target.SubReg", index);
}

int main(int, char **argv) {
  string root = argv[1], folder = root + "/amdgpu/isa/tables";
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();

  // A mode is a group of CPUs and wave sizes whose classes agree.
  std::vector<Machine *> cpus, modes;
  std::map<std::vector<unsigned>, unsigned> modeIDs;
  Table modeTable(folder + "/modes.tsv");
  for (auto &cpu : (new Machine(triple, "", ""))->subtarget->getAllProcessorDescriptions()) {
    std::vector<string> columns;
    for (string wave : {"+wavefrontsize32", "+wavefrontsize64"}) {
      auto *m = new Machine(triple, cpu.Key, wave);
      std::vector<unsigned> classes{m->subtarget->getHwMode(MCSubtargetInfo::HwMode_RegInfo)};
      for (auto *rc : m->regs->regclasses())
        classes.insert(classes.end(), {classID(m->regs->getLargestLegalSuperClass(rc, *m->function)), classID(siRegs(*m).getEquivalentVGPRClass(rc))});
      auto [it, fresh] = modeIDs.emplace(classes, modes.size());
      if (fresh)
        modes.push_back(m);
      columns.push_back(to_string(it->second));
    }
    modeTable.row(cpus.size(), columns);
    cpus.push_back(new Machine(triple, cpu.Key, ""));
  }

  Description d(modes);
  d.writeGeneric(root + "/mir/target");
  auto names = operandNames(d);
  d.operandName = [&](unsigned opcode, unsigned i) { return names[AMDGPU::getOperandIdxName(opcode, i)]; };
  d.bankName = [&](const TargetRegisterClass &rc) { return bankName(d, rc); };
  d.write(folder);
  writeOperandTypes(d, *new Machine(triple, "gfx1200", ""), folder);
  writeRelatives(d, cpus, folder);
  writeEncodable(d, cpus, folder);
  writeEquivalents(d, folder);
  writeIntrinsics(*new Machine(triple, "gfx908", ""), folder);
  writeConstants(d, root + "/amdgpu/isa");
}
