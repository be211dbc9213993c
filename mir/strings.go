package mir

import "mirstep/mir/adt"

// A StringID is an index into a function's string table. 0 is the empty string.
type StringID uint32

// Text returns the string with the ID t.
func (f *Function) Text(t StringID) string { return f.stringTable[t] }

// addString adds text to the string table without deduplication.
func (in *sharedInput) addString(text string) StringID {
	if text == "" {
		return 0
	}
	in.stringTable = adt.Push(in.stringTable, text)
	return StringID(len(in.stringTable) - 1)
}

// intern returns the ID of text, adding it if necessary. Equal strings have equal IDs.
func (in *sharedInput) intern(text string) StringID {
	if text == "" {
		return 0
	}
	recent := &in.recentIDs[(len(text)*5+int(text[0])+int(text[len(text)-1])*3+int(text[max(len(text)-2, 0)])*7)%len(in.recentIDs)]
	if in.stringTable[*recent] != text {
		*recent = in.interned[text]
		if *recent == 0 {
			*recent = in.addString(text)
			in.interned[text] = *recent
		}
	}
	return *recent
}
