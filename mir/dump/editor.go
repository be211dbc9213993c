package dump

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"mirstep/mir"
)

// An Editor is a mir.TextEditor that also accepts the syntax that only dumps have, such as the operands of inline assembly.
type Editor struct{ *mir.TextEditor }

// NewEditor returns an Editor that edits through e. Call Close after the last edit.
func NewEditor(e *mir.Editor) Editor { return Editor{mir.NewTextEditor(e)} }

// InsertInstr creates the instruction text, as MachineInstr::print writes it, at at.
func (e Editor) InsertInstr(at mir.InsertPoint, text string, isBundled bool) (mir.InstrID, error) {
	return e.TextEditor.InsertInstr(at, convertInstr(text, e.Target), isBundled)
}

// ChangeInstr changes i in place to the instruction text, as MachineInstr::print writes it.
func (e Editor) ChangeInstr(i mir.InstrID, text string, isBundled bool) error {
	return e.TextEditor.ChangeInstr(i, convertInstr(text, e.Target), isBundled)
}

// Populate gives f, which must have no blocks, the contents of l, exactly as they are printed. Blocks and instructions get
// consecutive IDs from 1, in layout order.
func Populate(f *mir.Function, l *Listing) error {
	if l.Syntax != Machine {
		return errors.New("the text is not a dump of machine code")
	}
	e := NewEditor(mir.NewEditor(f))
	defer e.Close()
	e.SetDumpHeader(l.Header())
	previous := mir.NoBlock
	for n := range l.Blocks {
		number, err := strconv.ParseInt(strings.TrimPrefix(l.BlockName(n), "bb."), 10, 31)
		if err != nil {
			return fmt.Errorf("the label `%s` has no valid number", l.Text(l.Blocks[n].Label))
		}
		previous = e.InsertBlock(previous, mir.BlockNumber(number))
	}
	for n, b := range f.Layout() {
		err := e.populateBlock(b, l, l.Blocks[n])
		if err != nil {
			return err
		}
	}
	e.MarkAsInput()
	return nil
}

func (e Editor) populateBlock(b mir.BlockID, l *Listing, block Block) error {
	var header []string
	for id := block.Label; id < block.End; id++ {
		switch text := l.Text(id); l.Lines[id].Kind {
		case mir.InstrLine:
			// An instruction inside a bundle has extra indentation.
			_, err := e.InsertInstr(mir.InsertPoint{Block: b}, strings.TrimSuffix(text, " {"), strings.HasPrefix(text, " "))
			if err != nil {
				return err
			}
		case mir.LabelLine, mir.SuccessorsLine, mir.LiveInsLine:
			header = append(header, text)
		}
	}
	return e.SetBlockHeader(b, strings.Join(header, "\n"))
}

// Header returns the lines of a dump of machine code that precede its first block.
func (l *Listing) Header() string {
	header := l.text
	if len(l.Blocks) > 0 {
		header = header[:l.Lines[l.Blocks[0].Label].slot]
	}
	return TrimHeader(header)
}

// TrimHeader removes the last line of a dump from header. It follows the header directly in a function without blocks.
func TrimHeader(header string) string {
	header, _, _ = strings.Cut(header, "\n# End machine code for function ")
	return header
}
