package regbank

import (
	"slices"
	"strings"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/adt"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

var (
	s1, s16, s32, s64 = mir.Scalar(1), mir.Scalar(16), mir.Scalar(32), mir.Scalar(64)
	v2s16             = s16.WithNumElements(2)
)

// builder inserts generic instructions in order at an insertion point, like MachineIRBuilder. As in LLVM, a new
// instruction gets the debug location that was set last, which can be that of an earlier instruction.
type builder struct {
	*pipeline.PassContext
	st          *isa.Subtarget
	insertPoint mir.InsertPoint
	attrs       mir.Attrs
	// cse is set in amdgpu-regbanklegalize only. The builder then folds constants and reuses instructions, like
	// CSEMIRBuilder.
	cse *cseMap

	// memOperandCache maps the text of an instruction's memory operands to their parsed form.
	memOperandCache map[string][]mir.MemOperand
	factsArena      *adt.Arena[bankFacts]
	regListArena    *adt.Arena[target.Reg]
	// typeCache is indexed by the StringID of a type.
	typeCache []mir.LLT
	// bankStringIDs and banksByStringID convert between a bankID and the StringID of its name.
	bankStringIDs   [len(bankNames)]mir.StringID
	banksByStringID []bankID
	// regInfoCache has an entry for each bank and type of a new register. It stays short enough for a linear search.
	regInfoCache []regInfoCacheEntry
	// inputRegLimit is the index of the first register that the pass creates.
	inputRegLimit int
}

type regInfoCacheEntry struct {
	dstOp
	info mir.RegInfo
}

func newBuilder(r *pipeline.PassContext) *builder {
	b := &builder{PassContext: r, st: r.Subtarget.(*isa.Subtarget), factsArena: r.Arena[bankFacts](),
		regListArena: r.Arena[target.Reg](), memOperandCache: map[string][]mir.MemOperand{}, inputRegLimit: r.NumVirtRegs()}
	for bank, name := range bankNames {
		b.bankStringIDs[bank] = r.Intern(string(name))
	}
	b.banksByStringID = r.AllocScratch[bankID](int(slices.Max(b.bankStringIDs[:]))+1, 0)
	for bank, text := range b.bankStringIDs {
		b.banksByStringID[text] = bankID(bank)
	}
	return b
}

// dstOp is the destination of a result, like LLVM's DstOp: an existing register, or the bank and type of a new one.
type dstOp struct {
	reg  target.Reg
	bank bankID
	typ  mir.LLT
}

// dstReg returns the destination that is the existing register r.
func dstReg(r target.Reg) dstOp { return dstOp{reg: r} }

// dstInBank returns the destination that is a new register with the given bank and type.
func dstInBank(bank bankID, t mir.LLT) dstOp { return dstOp{bank: bank, typ: t} }

// The most common destinations.
var sgpr32, vgpr32, laneMask = dstInBank(sgpr, s32), dstInBank(vgpr, s32), dstInBank(vcc, s1)

// regInfoOfDst returns the class, bank and type of d, or the zero value for a physical register.
func (b *builder) regInfoOfDst(d dstOp) mir.RegInfo {
	if d.reg != target.NoReg {
		if !d.reg.IsVirtual() {
			return mir.RegInfo{}
		}
		return b.RegInfo(d.reg)
	}
	for n := range b.regInfoCache {
		if entry := &b.regInfoCache[n]; entry.typ == d.typ && entry.bank == d.bank {
			return entry.info
		}
	}
	b.regInfoCache = append(b.regInfoCache, regInfoCacheEntry{d,
		mir.RegInfo{Bank: b.bankStringIDs[d.bank], Type: b.internNewType(d.typ)}})
	return b.regInfoCache[len(b.regInfoCache)-1].info
}

func (b *builder) typeOfDst(d dstOp) mir.LLT {
	if d.reg != target.NoReg {
		return b.typeOf(d.reg)
	}
	return d.typ
}

// materializeDst returns the register of d, which it creates unless d names one.
func (b *builder) materializeDst(d dstOp) target.Reg {
	if d.reg != target.NoReg {
		return d.reg
	}
	return b.NewRegWithInfo(b.regInfoOfDst(d))
}

// setInstr sets the insertion point before i. Like MachineIRBuilder::setInstr, it propagates the mmra and pcsections
// annotations of i to new instructions.
func (b *builder) setInstr(i mir.InstrID) {
	b.insertPoint, b.attrs.Annotations = b.InsertPointBefore(i), 0
	if text := b.Text(b.Attrs(i).Annotations); strings.HasPrefix(text, "mmra") || strings.HasPrefix(text, "pcsections") {
		b.attrs.Annotations = b.Attrs(i).Annotations
	}
}

// setInstrAndDebugLoc is setInstr, and also gives new instructions the debug location of i.
func (b *builder) setInstrAndDebugLoc(i mir.InstrID) {
	b.setInstr(i)
	b.attrs.DebugLoc = b.Attrs(i).DebugLoc
}

// setInsertPointAfter sets the insertion point after i and after any PHIs and labels that follow it.
func (b *builder) setInsertPointAfter(i mir.InstrID) {
	b.insertPoint = b.SkipPHIsAndLabels(b.InsertPointAfter(i))
}

// eraseInstr erases i, and keeps the insertion point and the CSE map valid.
func (b *builder) eraseInstr(i mir.InstrID) {
	if b.insertPoint.Before == i {
		b.insertPoint = b.InsertPointAfter(i)
	}
	if b.cse != nil {
		b.cse.removeInstr(i)
	}
	b.Erase(i)
}

// insertInstr inserts an instruction with exactly these operands, without constant folding or CSE.
func (b *builder) insertInstr(opcode target.Opcode, operands ...mir.Operand) mir.InstrID {
	b.dropConflictingKinds(opcode, operands)
	return b.Insert(b.insertPoint, b.attrs, opcode, operands...)
}

// buildWithOperands builds an instruction with one result, and returns the register that holds the result.
func (b *builder) buildWithOperands(d dstOp, flags mir.InstrFlags, opcode target.Opcode, sources ...mir.Operand) target.Reg {
	if b.cse != nil {
		r, isReused := b.tryFoldOrReuse(d, flags, opcode, sources)
		if isReused {
			return r
		}
	}
	result, attrs := b.materializeDst(d), b.attrs
	attrs.Flags = flags
	if opcode == target.G_CONSTANT {
		attrs.DebugLoc = 0
	}
	var buf [8]mir.Operand
	operands := append(append(buf[:0], mir.Def(result)), sources...)
	b.dropConflictingKinds(opcode, operands)
	i := b.Insert(b.insertPoint, attrs, opcode, operands...)
	if b.cse != nil {
		b.cse.insertInstr(i)
	}
	return result
}

// buildWithFlags is buildInstr with instruction flags such as nsw.
func (b *builder) buildWithFlags(d dstOp, flags mir.InstrFlags, opcode target.Opcode, sources ...target.Reg) target.Reg {
	var buf [8]mir.Operand
	operands := buf[:0]
	for _, r := range sources {
		operands = append(operands, mir.Use(r))
	}
	return b.buildWithOperands(d, flags, opcode, operands...)
}

// buildInstr builds an instruction with one result and register sources, and returns the register that holds the result.
func (b *builder) buildInstr(d dstOp, opcode target.Opcode, sources ...target.Reg) target.Reg {
	return b.buildWithFlags(d, 0, opcode, sources...)
}

// buildConstant builds a G_CONSTANT, or a splat of one if d is a vector.
func (b *builder) buildConstant(d dstOp, value int64) target.Reg {
	t := b.typeOfDst(d)
	if t.NumElements == 0 {
		return b.buildWithOperands(d, 0, target.G_CONSTANT, b.ConstantOperand(t.ScalarBits, value))
	}
	element := b.materializeDst(dstInBank(d.bank, t.WithNumElements(1)))
	b.insertInstr(target.G_CONSTANT, mir.Def(element), b.ConstantOperand(t.ScalarBits, value))
	elements := make([]target.Reg, t.NumElements)
	for n := range elements {
		elements[n] = element
	}
	return b.buildMerge(d, elements...)
}

// buildCopy builds a COPY of r to a new register in bank.
func (b *builder) buildCopy(bank bankID, r target.Reg) target.Reg {
	return b.buildInstr(dstInBank(bank, b.typeOf(r)), target.COPY, r)
}

// buildICmp builds a G_ICMP. The predicate is spelled as in MIR, such as "eq".
func (b *builder) buildICmp(d dstOp, predicate string, left, right target.Reg) target.Reg {
	return b.buildWithOperands(d, 0, target.G_ICMP, b.TextOperand("intpred("+predicate+")"), mir.Use(left), mir.Use(right))
}

// buildSExtInReg builds a G_SEXT_INREG of the low bits of r.
func (b *builder) buildSExtInReg(d dstOp, r target.Reg, bits int64) target.Reg {
	return b.buildWithOperands(d, 0, target.G_SEXT_INREG, mir.Use(r), mir.Imm(bits))
}

// buildIntrinsic builds a call of an intrinsic with one result. name omits the "llvm." prefix.
func (b *builder) buildIntrinsic(d dstOp, opcode target.Opcode, name string, arguments ...mir.Operand) target.Reg {
	return b.buildWithOperands(d, 0, opcode, append([]mir.Operand{b.TextOperand("intrinsic(@llvm." + name + ")")}, arguments...)...)
}

// buildUnmerge splits source into new registers with the bank and type of part, and returns them.
func (b *builder) buildUnmerge(part dstOp, source target.Reg) []target.Reg {
	parts, operands := b.regListArena.Alloc(b.sizeInBits(source)/part.typ.SizeInBits(), 0), make([]mir.Operand, 0, 8)
	for n := range parts {
		parts[n] = b.materializeDst(part)
		operands = append(operands, mir.Def(parts[n]))
	}
	b.insertInstr(target.G_UNMERGE_VALUES, append(operands, mir.Use(source))...)
	return parts
}

// buildMerge builds a G_MERGE_VALUES, G_BUILD_VECTOR or G_CONCAT_VECTORS, depending on the types, like
// MachineIRBuilder::buildMergeLikeInstr.
func (b *builder) buildMerge(d dstOp, parts ...target.Reg) target.Reg {
	opcode := target.G_MERGE_VALUES
	if b.typeOfDst(d).NumElements > 0 {
		opcode = target.G_BUILD_VECTOR
		if b.typeOf(parts[0]).NumElements > 0 {
			opcode = target.G_CONCAT_VECTORS
		}
	}
	return b.buildInstr(d, opcode, parts...)
}
