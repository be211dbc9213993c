package mir

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/target"
)

// The placeholders in a template: for one operand, and for all incoming values of a phi.
const (
	OperandPlaceholder = "\x00"
	phiPlaceholder     = "\x01"
)

// GCPointerType is the type of a pointer that a garbage collector may move.
const GCPointerType = "ptr addrspace(1)"

// GCBank is the register bank of GC pointers and vectors of them.
const GCBank target.RegBank = "gc"

// An irFunction is the immutable part of a function of LLVM IR.
type irFunction struct {
	header string // the signature, with a placeholder for each argument's name
	// The arguments are the first argumentCount values.
	argumentCount int
	endOffset     int // end of the definition in the source
}

// An IRFunction gives access to the properties that only a function of LLVM IR has.
//
// A value is a virtual register, and a constant is a text operand. An instruction's operands are its result, followed by its
// values and blocks in source order. Its remaining text is a template with a placeholder for each operand.
type IRFunction struct{ f *Function }

// IR returns the IR-specific accessors of f. All but Inputs and IsArgument require f.IsIR().
func (f *Function) IR() IRFunction { return IRFunction{f} }

// Template returns the text of i after its result, with an OperandPlaceholder for each operand. A phi has a single placeholder.
func (ir IRFunction) Template(i InstrID) string { return ir.f.stringTable[ir.f.instrs[i].Annotations] }

// Inputs returns the operands of i without its result.
func (ir IRFunction) Inputs(i InstrID) []Operand {
	if ir.f.Result(i) != target.NoReg {
		return ir.f.Operands(i)[1:]
	}
	return ir.f.Operands(i)
}

// IsArgument reports whether r is an argument of a function of IR.
func (ir IRFunction) IsArgument(r target.Reg) bool {
	return ir.f.ir != nil && r.IsVirtual() && r.Index() < ir.f.ir.argumentCount
}

// ValueType returns the type of o. Types are inferred from uses, so it may be "" for an unused value.
func (ir IRFunction) ValueType(o Operand) string {
	if o.IsReg() {
		return ir.f.stringTable[ir.f.regs[o.Reg().Index()].Type]
	}
	return ir.f.stringTable[o.aux]
}

// IsGCPointer reports whether o is a non-constant GC pointer or vector of GC pointers.
func (ir IRFunction) IsGCPointer(o Operand) bool {
	return o.IsReg() && ir.f.regs[o.Reg().Index()].Bank != 0
}

// LocalName returns the name of r without "%", or "" if r is unnamed.
func (ir IRFunction) LocalName(r target.Reg) string {
	return ir.f.stringTable[ir.f.regs[r.Index()].name]
}

// NamesContaining yields the names of the values and blocks in this state that contain text.
func (ir IRFunction) NamesContaining(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for index := range ir.f.regs {
			reg := &ir.f.regs[index]
			if name := ir.f.stringTable[reg.name]; (index < ir.f.ir.argumentCount || reg.head != 0) && strings.Contains(name, text) && !yield(name) {
				return
			}
		}
		for _, b := range ir.f.Layout() {
			if name := ir.f.stringTable[ir.f.blocks[b].Label]; strings.Contains(name, text) && !yield(name) {
				return
			}
		}
	}
}

// An irModule holds the declarations that function bodies refer to.
type irModule struct {
	prototypes map[string]Prototype
	groups     map[string][]attribute
	types      map[string]bool
	dataLayout string
}

// A Prototype is the signature of a declared or defined function.
type Prototype struct {
	// Params holds each parameter, with normalized spacing.
	Params                       []string
	ReturnsVoid, HasLocalLinkage bool
	attributes                   string
}

// IsIR reports whether the file is LLVM IR.
func (f *File) IsIR() bool { return f.Module.ir != nil }

// IsIR reports whether the function is LLVM IR.
func (f *Function) IsIR() bool { return f.ir != nil }

// Callee returns the name, with "@", and the prototype of the function that a call or invoke calls directly.
func (ir IRFunction) Callee(call InstrID) (name string, p Prototype, found bool) {
	name = ir.OperandText(ir.Inputs(call)[0])
	p, found = ir.f.module.ir.prototypes[name]
	return name, p, found
}

// CallHasFnAttr reports whether call or its callee has a function attribute (CallBase::hasFnAttr). A string attribute must be
// quoted.
func (ir IRFunction) CallHasFnAttr(call InstrID, attribute string) bool {
	_, p, _ := ir.Callee(call)
	return ir.f.module.ir.hasAttribute(ir.Template(call), attribute) || ir.f.module.ir.hasAttribute(p.attributes, attribute)
}

func (m *irModule) hasAttribute(text, name string) bool {
	for _, token := range splitTokens(text) {
		if token == name || token[0] == '#' && slices.ContainsFunc(m.groups[token], func(a attribute) bool { return a.name == name }) {
			return true
		}
	}
	return false
}

// GCPointerSizeInBits returns the size of a pointer in address space 1, according to the data layout.
func (ir IRFunction) GCPointerSizeInBits() int {
	for _, key := range []string{"-p1:", "-p:", "-p0:"} {
		_, rest, _ := strings.Cut("-"+ir.f.module.ir.dataLayout, key)
		size, _, _ := strings.Cut(rest, ":")
		if bits, err := strconv.Atoi(size); err == nil {
			return bits
		}
	}
	return 64
}

// AddNameSuffix appends suffix to name, inside its quotes if it has any.
func AddNameSuffix(name, suffix string) string {
	if isBare, quoted := strings.CutSuffix(name, `"`); quoted {
		return isBare + suffix + `"`
	}
	return name + suffix
}
