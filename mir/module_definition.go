package mir

import (
	"slices"
	"strconv"
	"strings"

	"mirstep/mir/source"
)

// An IRDefinition is the definition of one function in the embedded IR (llvm::Function).
type IRDefinition struct {
	// CallingConv is a keyword such as "fastcc", a number such as "cc 10", or "" if the definition states none.
	CallingConv   string
	CPU, Features source.LocatedString

	// text runs from "define" to the end of the body.
	text string
	// values indexes text on first use. It is set only in the definition of a parsed function.
	values func() map[string]IRValue
	// attributes holds the function's inline attributes, and groups the attribute groups that it refers to.
	attributes []attribute
	groups     [][]attribute
}

// An attribute is a keyword, a quoted key with its value, a group such as #0, or an attachment such as !dbg with its node.
type attribute struct {
	name  string
	value source.LocatedString
}

// findAttribute returns the value of the named attribute. As in LLVM, a later occurrence overrides an earlier one, and groups
// override inline attributes.
func (d IRDefinition) findAttribute(name string) (value source.LocatedString, found bool) {
	for n := len(d.groups); n >= 0; n-- {
		list := d.attributes
		if n > 0 {
			list = d.groups[n-1]
		}
		for _, a := range slices.Backward(list) {
			if a.name == name {
				return a.value, true
			}
		}
	}
	return source.LocatedString{}, false
}

// StringAttribute returns the value of the string attribute name, or "".
func (d IRDefinition) StringAttribute(name string) string {
	value, _ := d.findAttribute(`"` + name + `"`)
	return value.Value
}

// HasAttribute reports whether the function has attribute, such as optsize. A string attribute must be quoted.
func (d IRDefinition) HasAttribute(attribute string) bool {
	_, found := d.findAttribute(attribute)
	return found
}

// MetadataIntegers returns the integer operands of the node attached as attachment, which starts with "!", or nil.
func (d IRDefinition) MetadataIntegers(attachment string) (integers []int) {
	node, _ := d.findAttribute(attachment)
	for _, token := range splitTokens(node.Value) {
		if number, err := strconv.Atoi(token); err == nil {
			integers = append(integers, number)
		}
	}
	return integers
}

// FormatAttributes returns the function's string attributes, and those of its other attributes that are in keywords.
func (d IRDefinition) FormatAttributes(keywords ...string) string {
	var words []string
	for _, a := range slices.Concat(d.attributes, slices.Concat(d.groups...)) {
		switch {
		case a.name[0] == '"' && a.value.Value != "":
			words = append(words, a.name+`="`+a.value.Value+`"`)
		case a.name[0] == '"' || slices.Contains(keywords, a.name):
			words = append(words, a.name)
		}
	}
	return strings.Join(words, " ")
}
