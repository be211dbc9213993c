package mir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/adt"
	"mirstep/mir/format"
	"mirstep/mir/parallel"
	"mirstep/mir/source"
	"mirstep/mir/target"
)

// A renumbering maps a prefix, such as "stack." in %stack.1, and an old number to the new number.
type renumbering map[string]map[int]int

func (r renumbering) add(prefix string, old, updated int) {
	if old == updated {
		return
	}
	if r[prefix] == nil {
		r[prefix] = map[int]int{}
	}
	r[prefix][old] = updated
}

// apply renumbers the references in text. It changes a register only in quotes, as the header has it.
func (r renumbering) apply(text string) string {
	var out []byte
	copied := 0
	for pos := strings.IndexByte(text, '%') + 1; pos > 0; {
		rest, _, more := strings.Cut(text[pos:], "%")
		digits := rest[strings.IndexByte(rest, '.')+1:]
		if rest != "" && isDigit(rest[0]) {
			digits = rest
		}
		prefix, after := rest[:len(rest)-len(digits)], strings.TrimLeftFunc(digits, func(c rune) bool { return '0' <= c && c <= '9' })
		if numbers := r[prefix]; numbers != nil && len(after) < len(digits) && (prefix != "" || pos > 1 && strings.Contains(`'"`, text[pos-2:pos-1])) {
			old, _ := strconv.Atoi(digits[:len(digits)-len(after)]) // an overflowing number matches no entry
			if updated, found := numbers[old]; found {
				out, copied = strconv.AppendInt(append(out, text[copied:pos+len(prefix)]...), int64(updated), 10), pos+len(rest)-len(after)
			}
		}
		pos += len(rest) + 1
		if !more {
			break
		}
	}
	if out == nil {
		return text
	}
	return string(append(out, text[copied:]...))
}

// startRenumbering starts to renumber the stack objects, which does not depend on the body. Call finish after parsing the body.
func startRenumbering(f *Function) (finish func()) {
	const bytesPerLine = 32
	sections, renamed := slices.Clone(f.sections), renumbering{}
	stack, _ := findSection(sections, "stack")
	finishObjects := parallel.Start(len(stack.text)/bytesPerLine, func() {
		for n, s := range sections {
			switch s.key {
			case "stack":
				sections[n].text = renamed.renumberStackObjects(f.source, s, "stack.")
			case "fixedStack":
				sections[n].text = renamed.renumberStackObjects(f.source, s, "fixed-stack.")
			}
		}
	})
	return func() {
		finishObjects()
		f.sections = sections
		renumber(f, renamed)
	}
}

// renumber numbers registers and blocks as llc's parser does, and updates the text that refers to them or to stack objects.
func renumber(f *Function, renamed renumbering) {
	renumbersObjects := len(renamed) > 0
	hasReferences := slices.ContainsFunc(f.sections, section.mayContainReferences)
	for index := range f.regs {
		if reg := &f.regs[index]; reg.name == 0 {
			if hasReferences {
				renamed.add("", int(reg.number), index)
			}
			reg.number = int32(index)
		}
	}
	for n, b := range f.Layout() {
		if hasReferences {
			renamed.add("bb.", int(f.blocks[b].Number), n)
		}
		f.blocks[b].Number = BlockNumber(n)
	}
	f.nextRegNumber, f.nextBlockNumber = int32(len(f.regs)), BlockNumber(len(f.Layout()))
	for n, s := range f.sections {
		if len(renamed) > 0 && s.mayContainReferences() {
			f.sections[n].text = renamed.apply(s.text)
		}
	}
	for n := 0; n < len(f.stringTable) && renumbersObjects; n++ {
		if strings.Contains(f.stringTable[n], "stack.") {
			f.stringTable[n] = renamed.apply(f.stringTable[n])
		}
	}
}

// mayContainReferences reports whether s is printed verbatim and may refer to a register, block or stack object.
func (s section) mayContainReferences() bool {
	return s.key != "body" && s.key != "registers" && s.key != "jumpTable" && strings.Contains(s.text, "%")
}

// renumberStackObjects numbers the stack objects of s by position, and returns the new text. Like llc's parser, it reverses the
// fixed objects.
func (r renumbering) renumberStackObjects(src *source.Buffer, s section, prefix string) string {
	type object struct {
		whole, id span
		number    int32
	}
	var objects []object
	for it := range parseMappings(src, s.value) {
		objects = adt.Push(objects, object{it.wholeSpan, it.field("id").valueSpan, parseNumberField(src, it.field("id"), "a stack object's `id:`")})
	}
	if len(objects) == 0 {
		return s.text
	}
	if s.key == "fixedStack" {
		slices.Reverse(objects)
	}
	list := make([]byte, 0, len(s.text)+len(s.text)/8)
	for updated, o := range objects {
		r.add(prefix, int(o.number), updated)
		before := span{o.whole.start, o.id.start}.text(src)
		if strings.HasPrefix(before, "{") {
			before = "  - " + before
		} else {
			before = src.Text[strings.LastIndexByte(src.Text[:o.whole.start], '\n')+1 : o.id.start]
		}
		list = append(format.AppendInt32(append(append(list, '\n'), before...), int32(updated)), span{o.id.end, o.whole.end}.text(src)...)
	}
	if string(list) == s.text {
		return s.text
	}
	return string(list)
}

// MapToLLCNames maps the name of each register, block and stack object of f to the name that llc's parser gives it. f must have
// been parsed with AsWritten.
func MapToLLCNames(f *Function) map[string]string {
	names := map[string]string{}
	for index, reg := range f.regs {
		written := f.RegName(target.VirtualReg(index))
		names[written] = written
		if reg.name == 0 {
			names[written] = fmt.Sprint("%", index)
		}
	}
	for position, b := range f.Layout() {
		names["%"+f.BlockName(b)] = fmt.Sprintf("%%bb.%d", position)
	}
	for key, prefix := range map[string]string{"stack": "%stack.", "fixedStack": "%fixed-stack."} {
		list, found := findSection(f.sections, key)
		if !found {
			continue
		}
		var ids []string
		for item := range parseMappings(f.source, list.value) {
			ids = append(ids, item.field("id").valueSpan.text(f.source))
		}
		if key == "fixedStack" {
			slices.Reverse(ids)
		}
		for position, id := range ids {
			names[prefix+id] = fmt.Sprint(prefix, position)
		}
	}
	return names
}
