package gcbase

// The names of new values, which must be those that LLVM's symbol table gives.

import (
	"slices"
	"strconv"

	"mirstep/mir"
)

// uniqueName returns stem + suffix. If that name is in use, it appends a number from a per-function counter, as LLVM's symbol
// table does.
func (p *baseFinder) uniqueName(stem, suffix string) string {
	if suffix == "" {
		return ""
	}
	if !slices.Contains(p.indexedSuffixes, suffix) {
		p.indexedSuffixes = append(p.indexedSuffixes, suffix)
		for name := range p.IR().NamesContaining(suffix) {
			p.usedNames[name] = true
		}
	}
	name := mir.AddNameSuffix(stem, suffix)
	candidate := name
	for p.usedNames[candidate] {
		p.lastUniqueNumber++
		candidate = mir.AddNameSuffix(name, strconv.Itoa(p.lastUniqueNumber))
	}
	p.usedNames[candidate] = true
	return candidate
}

// suffixedNameOr returns a unique name made of the name of o and suffix, or of defaultName if o is unnamed. It corresponds to
// LLVM's suffixed_name_or.
func (p *baseFinder) suffixedNameOr(o mir.Operand, suffix, defaultName string) string {
	if o.IsReg() && p.IR().LocalName(o.Reg()) != "" {
		return p.uniqueName(p.IR().LocalName(o.Reg()), suffix)
	}
	return p.uniqueName("", defaultName)
}
