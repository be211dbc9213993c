package mir

import (
	"strings"

	"mirstep/mir/target"
)

// seekToField positions the scanner at the value of f, inside any quotes.
func (s *scanner) seekToField(f yamlField) {
	s.text, s.pos = s.source.Text[:f.valueSpan.end], f.valueSpan.start
	_ = s.consumeByte('\'') || s.consumeByte('"')
}

func (p *parser) parseRegisterField(f yamlField) target.Reg {
	if f.value == "" {
		return target.NoReg
	}
	p.seekToField(f)
	return p.parseRegister()
}

// parseRegisterList parses the registers key. Most entries that llc prints differ from an earlier one only in their id, and copy
// its class and bank.
func (p *parser) parseRegisterList(list span) {
	const opening = "\n  - { id: "
	text, known := p.source.Text[:list.end], map[string]target.Reg{}
	for entry := (span{end: list.start}); entry.end < list.end; {
		entry = span{entry.end, list.end}
		if n := strings.Index(text[entry.start+1:], opening); n >= 0 {
			entry.end = entry.start + 1 + n
		}
		numbered, isCanonical := strings.CutPrefix(text[entry.start:entry.end], opening)
		digits := 0
		for digits < len(numbered) && isDigit(numbered[digits]) {
			digits++
		}
		rest := numbered[digits:]
		if templateReg := known[rest]; templateReg != target.NoReg && isCanonical && digits > 0 && numbered[0] != '0' {
			p.text, p.pos = text, entry.start+len(opening)
			reg := p.declareReg(p.scanNumber(registerID), entry.start+strings.IndexByte(opening, '{'))
			p.regDeclared.Add(reg.Index())
			v, template := &p.f.regs[reg.Index()], &p.f.regs[templateReg.Index()]
			v.Class, v.Bank = template.Class, template.Bank
			continue
		}
		plain := p.parseRegisterEntries(entry)
		if isCanonical && strings.HasPrefix(rest, ",") {
			known[rest] = plain
		}
	}
}

// A regExtra holds the target-specific flags of a virtual register, and its entry in the VirtRegMap, which LLVM 23 prints.
type regExtra struct {
	flags                   string
	splitFrom, assignedPhys target.Reg
}

const registerID = "a register's `id:`"

// declareReg returns the register with the given number, and rejects a duplicate entry. start is the entry's offset.
func (p *parser) declareReg(number int32, start int) target.Reg {
	reg := p.getOrAddNumberedReg(number, start)
	if p.regDeclared.Has(reg.Index()) {
		p.source.Failf(start, "%s is listed twice", p.f.RegName(reg))
	}
	return reg
}

// parseRegisterEntries parses the given entries. It returns the register if there is exactly one and it has no hint or regExtra, and
// otherwise NoReg.
func (p *parser) parseRegisterEntries(entries span) (plain target.Reg) {
	isFirst := true
	for it := range parseMappings(p.source, entries) {
		reg := p.declareReg(parseNumberField(p.source, it.field("id"), registerID), it.wholeSpan.start)
		p.seekToField(it.field("class"))
		p.parseRegClassOrBank(reg)
		hint := p.parseRegisterField(it.field("preferred-register"))
		p.f.setHint(reg.Index(), hint)
		plain = target.NoReg
		extra := regExtra{strings.Trim(it.field("flags").value, "[ ]"), p.parseRegisterField(it.field("split-from")), p.parseRegisterField(it.field("assigned-phys"))}
		if extra != (regExtra{}) {
			if p.f.regExtras == nil {
				p.f.regExtras = map[int]regExtra{}
			}
			p.f.regExtras[reg.Index()] = extra
		} else if isFirst && hint == target.NoReg {
			plain = reg
		}
		isFirst = false
	}
	return plain
}
