package target

import (
	"iter"
	"strconv"
	"strings"
	"sync/atomic"

	"mirstep/mir/adt"
	"mirstep/mir/source"
)

// A Table is generated tab-separated text whose rows start with ascending IDs. It is searched in place, so it has no start-up
// cost.
type Table string

// A Row holds the columns of a table row after its ID.
type Row []string

// Row returns the row with the given ID, or nil.
func (t Table) Row(id int) Row {
	line := t.bisect(func(line string) int { return rowID(line) - id })
	if line == "" {
		return nil
	}
	return strings.Split(line, "\t")[1:]
}

// Rows yields every row with its ID.
func (t Table) Rows() iter.Seq2[int, Row] {
	return func(yield func(int, Row) bool) {
		for line := range strings.Lines(string(t)) {
			if !yield(rowID(line), strings.Split(line[:len(line)-1], "\t")[1:]) {
				return
			}
		}
	}
}

// Names returns the first column of every row.
func (t Table) Names() (names []string) {
	for line := range strings.Lines(string(t)) {
		names = append(names, rowName(line))
	}
	return names
}

// Find returns the ID of the row whose first column is name.
func (t Table) Find(name string) (id int, found bool) {
	for pos := 0; name != ""; pos++ {
		n := strings.Index(string(t[pos:]), name)
		if n < 0 {
			break
		}
		pos += n
		if line := string(t[strings.LastIndexByte(string(t[:pos]), '\n')+1:]); rowName(line) == name {
			return rowID(line), true
		}
	}
	return 0, false
}

// findSorted is Find for a table whose names ascend with its IDs.
func (t Table) findSorted(name string) (id int, found bool) {
	line := t.bisect(func(line string) int { return strings.Compare(rowName(line), name) })
	return rowID(line), line != ""
}

// IDLimit returns one more than the last row's ID.
func (t Table) IDLimit() int {
	if t == "" {
		return 0
	}
	return rowID(string(t[strings.LastIndexByte(string(t[:len(t)-1]), '\n')+1:])) + 1
}

func (t Table) bisect(compare func(line string) int) string {
	for rest := string(t); rest != ""; {
		// Searching forwards for a newline is much faster than backwards. From within the last line, this wraps to the first.
		start := (source.LineEnd(rest, len(rest)/2) + 1) % len(rest)
		end := start + strings.IndexByte(rest[start:], '\n')
		switch order := compare(rest[start:end]); {
		case order < 0:
			rest = rest[end+1:]
		case order > 0:
			rest = rest[:start]
		default:
			return rest[start:end]
		}
	}
	return ""
}

func rowID(line string) int {
	id := 0
	for i := 0; i < len(line) && line[i] != '\t'; i++ {
		id = id*10 + int(line[i]-'0')
	}
	return id
}

func rowName(line string) string {
	rest := line[strings.IndexByte(line, '\t')+1:]
	for i := range len(rest) {
		if rest[i] <= '\n' {
			return rest[:i]
		}
	}
	return rest
}

// Int returns column as an integer, or 0 if it is empty.
func (r Row) Int(column int) int {
	n, _ := strconv.Atoi(r[column])
	return n
}

// IntForMode returns the value for mode of a column of the form "a/b/c". A single value applies to all modes.
func (r Row) IntForMode(column, mode int) int {
	values := Row(strings.Split(r[column], "/"))
	return values.Int(min(mode, len(values)-1))
}

// Ints yields the numbers in a column of the form "1-3,7".
func (r Row) Ints(column int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if r[column] == "" {
			return
		}
		for span := range strings.SplitSeq(r[column], ",") {
			ends := Row(strings.Split(span, "-"))
			for n, last := ends.Int(0), ends.Int(len(ends)-1); n <= last; n++ {
				if !yield(n) {
					return
				}
			}
		}
	}
}

// BitSet returns the result of Ints as a set.
func (r Row) BitSet(column int) adt.BitSet {
	var set adt.BitSet
	for n := range r.Ints(column) {
		set.Add(n)
	}
	return set
}

// A LazyTable decodes the rows of a table on first use. It is safe for concurrent use.
type LazyTable[T any] struct {
	decoded []atomic.Pointer[T]
	// isPageWritten records which pages of decoded have been written. Reading a new page before writing it makes its fault ten
	// times slower.
	isPageWritten []atomic.Bool
	decode        func(id int) T
}

const rowsPerPage = 512

// NewLazyTable returns a table for the IDs below count, which calls decode on first use of each.
func NewLazyTable[T any](count int, decode func(id int) T) LazyTable[T] {
	return LazyTable[T]{make([]atomic.Pointer[T], count), make([]atomic.Bool, count/rowsPerPage+1), decode}
}

// At returns the decoded row id.
func (l *LazyTable[T]) At(id int) *T {
	if row := l.peek(id); row != nil {
		return row
	}
	return l.load(id)
}

func (l *LazyTable[T]) peek(id int) *T {
	if !l.isPageWritten[uint(id)/rowsPerPage].Load() {
		return nil
	}
	return l.decoded[id].Load()
}

func (l *LazyTable[T]) load(id int) *T {
	row := l.decode(id)
	l.decoded[id].Store(&row)
	l.isPageWritten[id/rowsPerPage].Store(true)
	return &row
}
