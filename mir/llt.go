package mir

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/target"
)

// An LLT is the low-level type of a generic register. The zero value is invalid.
type LLT struct {
	NumElements  int // 0 unless it is a vector
	ScalarBits   int // 0 for a pointer until WithPointerSize is applied
	IsPointer    bool
	Kind         ScalarKind
	AddressSpace int
}

// A ScalarKind states how the bits of a scalar or of a vector's elements are interpreted. Until LLVM 22, it is always AnyScalar.
type ScalarKind uint8

// The kinds, as in s32, i32, f32, bf16 and ppcf128.
const (
	AnyScalar ScalarKind = iota
	IntegerScalar
	FloatScalar
	BFloatScalar
	PPCFloatScalar
)

var scalarKindPrefixes = []string{AnyScalar: "s", IntegerScalar: "i", FloatScalar: "f", BFloatScalar: "bf", PPCFloatScalar: "ppcf"}

// WithKind returns t with the given kind of scalar. It returns a pointer type or an invalid type unchanged.
func (t LLT) WithKind(kind ScalarKind) LLT {
	if !t.IsPointer && t.ScalarBits != 0 {
		t.Kind = kind
	}
	return t
}

// Matches reports whether t and other are equal, where AnyScalar equals every kind (LLT::operator==).
func (t LLT) Matches(other LLT) bool {
	if t.Kind == AnyScalar || other.Kind == AnyScalar {
		t.Kind = other.Kind
	}
	return t == other
}

// TypesMatch is LLT.Matches for the IDs of two types.
func (f *Function) TypesMatch(a, b StringID) bool {
	return a == b || f.dialect.hasScalarKinds && f.matchesIgnoringKind(a, b)
}

func (f *Function) matchesIgnoringKind(a, b StringID) bool {
	isScalable := func(id StringID) bool { return strings.HasPrefix(f.Text(id), scalablePrefix) }
	return isScalable(a) == isScalable(b) && parseLLT(f.Text(a)).Matches(parseLLT(f.Text(b)))
}

const scalablePrefix = "<vscale x "

// Scalar returns the scalar type of the given width (LLT::scalar).
func Scalar(bits int) LLT { return LLT{ScalarBits: bits} }

// SizeInBits returns the total size of the type.
func (t LLT) SizeInBits() int { return t.ScalarBits * max(t.NumElements, 1) }

// WithPointerSize returns t with ScalarBits set from layout, if t is a pointer or a vector of pointers.
func (t LLT) WithPointerSize(layout DataLayout) LLT {
	if t.IsPointer {
		t.ScalarBits = layout.PointerSizeInBits(t.AddressSpace)
	}
	return t
}

// WithNumElements returns a vector of t's element type, or the element type if elements is 1 (LLT::scalarOrVector).
func (t LLT) WithNumElements(elements int) LLT {
	t.NumElements = elements
	if elements == 1 {
		t.NumElements = 0
	}
	return t
}

// NarrowTo returns the type of a piece of t with the given size: a vector with fewer elements, or a smaller scalar.
func (t LLT) NarrowTo(bits int) LLT {
	if t.NumElements == 0 {
		return Scalar(bits)
	}
	return t.WithNumElements(bits / t.ScalarBits)
}

func (t LLT) String() string {
	element := scalarKindPrefixes[t.Kind] + strconv.Itoa(t.ScalarBits)
	if t.IsPointer {
		element = "p" + strconv.Itoa(t.AddressSpace)
	}
	if t.NumElements == 0 {
		return element
	}
	return "<" + strconv.Itoa(t.NumElements) + " x " + element + ">"
}

// RegType returns the type of the virtual register r (MachineRegisterInfo::getType).
func (f *Function) RegType(r target.Reg) LLT { return parseLLT(f.Text(f.RegInfo(r).Type)) }

// parseLLT parses a type such as s32, f32, p4 or <2 x s16>.
func parseLLT(text string) LLT {
	var t LLT
	if vector, isVector := strings.CutPrefix(text, "<"); isVector {
		elements, element, _ := strings.Cut(strings.TrimPrefix(vector, "vscale x "), " x ")
		t.NumElements, _ = strconv.Atoi(elements)
		text = strings.TrimSuffix(element, ">")
	}
	if text == "" {
		return t
	}
	prefix := strings.TrimRight(text, decimalDigits)
	number, _ := strconv.Atoi(text[len(prefix):])
	t.IsPointer = prefix == "p"
	if t.IsPointer {
		t.AddressSpace = number
	} else {
		t.ScalarBits, t.Kind = number, ScalarKind(max(slices.Index(scalarKindPrefixes, prefix), 0))
	}
	return t
}
