package gcbase

// The classification of calls: safepoints, leaf calls, and the intrinsics that return a base or an offset.

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"mirstep/mir"
	"mirstep/mir/target"
)

// libraryTable lists the C and C++ library functions that LLVM knows, and assumes to contain no safepoint.
// library.sh generates it.
//
//go:embed library.tsv
var libraryTable string

const (
	getBaseIntrinsic   = "@llvm.experimental.gc.get.pointer.base"
	getOffsetIntrinsic = "@llvm.experimental.gc.get.pointer.offset"
)

// safepointIntrinsics lists the intrinsics that may reach a safepoint.
var safepointIntrinsics = []string{"@llvm.experimental.deoptimize", "@llvm.memcpy.element.unordered.atomic", "@llvm.memmove.element.unordered.atomic"}

// callSites holds the calls that need a statepoint, and those of gc.get.pointer.base and gc.get.pointer.offset.
type callSites struct{ safepoints, queries []mir.InstrID }

func (p *baseFinder) isCall(i mir.InstrID) bool {
	name := p.opcodeName(i)
	return name == "call" || name == "invoke" || name == "callbr"
}

// isIntrinsicCall reports whether i calls a function whose name starts with intrinsic, and passes an argument.
func (p *baseFinder) isIntrinsicCall(i mir.InstrID, intrinsic string) bool {
	return p.opcodeName(i) == "call" && len(p.IR().Inputs(i)) > 1 && strings.HasPrefix(p.IR().OperandText(p.IR().Inputs(i)[0]), intrinsic)
}

// classifyCalls returns the safepoints and base queries of the function. Its test for a leaf call corresponds to LLVM's
// callsGCLeafFunction.
func (p *baseFinder) classifyCalls() (found callSites) {
	inLibrary := map[string]bool{}
	for i := range p.AllInstrs() {
		if !p.isCall(i) {
			continue
		}
		callee, prototype, _ := p.IR().Callee(i)
		if _, isCached := inLibrary[callee]; !isCached {
			inLibrary[callee] = isLibraryFunction(callee, prototype)
		}
		switch {
		case p.isIntrinsicCall(i, getBaseIntrinsic) || p.isIntrinsicCall(i, getOffsetIntrinsic):
			found.queries = append(found.queries, i)
		case p.IR().CallHasFnAttr(i, `"gc-leaf-function"`) || inLibrary[callee] && !p.IR().CallHasFnAttr(i, "nobuiltin"):
		case !strings.HasPrefix(callee, "@llvm.") || slices.ContainsFunc(safepointIntrinsics, func(name string) bool { return strings.HasPrefix(callee, name) }):
			found.safepoints = append(found.safepoints, i)
		}
	}
	return found
}

// isLibraryFunction reports whether libraryTable lists callee with a matching prototype. In the table, a letter stands for the
// result and for each parameter: v(oid), p(ointer), i(nteger), f(loat), "." for varargs, and "*" for any type.
func isLibraryFunction(callee string, prototype mir.Prototype) bool {
	_, rest, isListed := strings.Cut(libraryTable, "\n"+mir.UnquoteName(callee[1:])+"\t")
	letters, _, _ := strings.Cut(rest, "\n")
	if !isListed || callee[0] != '@' || letters == "" {
		return isListed && callee[0] == '@'
	}
	if len(letters) != 1+len(prototype.Params) || (letters[0] == 'v') != prototype.ReturnsVoid {
		return false
	}
	for n, param := range prototype.Params {
		typ, _, _ := strings.Cut(param, " ")
		letter := byte('f')
		if typ == "ptr" || strings.Contains(param, "*") {
			letter = 'p'
		} else if strings.HasPrefix(typ, "i") || typ == "..." {
			letter = typ[0]
		}
		if letters[n+1] != letter && letters[n+1] != '*' {
			return false
		}
	}
	return true
}

// inlineGetBaseAndOffset replaces a call of gc.get.pointer.base or gc.get.pointer.offset by its value.
func (p *baseFinder) inlineGetBaseAndOffset(query mir.InstrID) {
	pointer, result := stripFlags(p.IR().Inputs(query)[1]), p.Result(query)
	base, found := p.findBasePointer(pointer, query, p.beginQuery(query))
	p.BeginStep(ruleInlineQuery, query, found)
	if p.isIntrinsicCall(query, getOffsetIntrinsic) {
		integer, at := fmt.Sprint("i", p.IR().GCPointerSizeInBits()), p.InsertPointBefore(query)
		asInteger := func(o mir.Operand) mir.Operand {
			if !o.IsReg() && p.IR().OperandText(o) == "null" {
				return p.IRConstant("0", integer)
			}
			value := p.NewValue(p.suffixedNameOr(o, ".int", ""), integer)
			p.InsertIR(at, "ptrtoint "+mir.GCPointerType+" "+mir.OperandPlaceholder+" to "+integer, mir.Def(value), o)
			return mir.Use(value)
		}
		from, to, offset := asInteger(base), asInteger(pointer), p.NewValue("", integer)
		p.InsertIR(at, "sub "+integer+" "+mir.OperandPlaceholder+", "+mir.OperandPlaceholder, mir.Def(offset), to, from)
		base = mir.Use(offset)
	}
	p.AddNote(noteReplacement, base)
	if result != target.NoReg {
		p.ReplaceAllUsesWith(result, base)
		if base.IsReg() && p.IR().LocalName(base.Reg()) == "" {
			p.SetValueName(base.Reg(), p.IR().LocalName(result))
		}
	}
	p.Erase(query)
}
