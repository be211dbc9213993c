package dump

import (
	"io"
	"strconv"
	"strings"

	"mirstep/mir"
	"mirstep/mir/diff"
	"mirstep/mir/target"
)

// A listingView is the mir.LinePrinter of a function that represents a dump. It prints the dump's lines verbatim.
type listingView struct {
	listing *Listing
	// match is the match that the view was built for, or nil.
	match        *Match
	detail       diff.Detail
	regsByName   map[string]target.Reg
	blocksByName map[string]mir.BlockID
	// blockIndices holds each block's index in the listing, by BlockID.
	blockIndices []int
}

// ListingOf returns the dump that f represents, or nil.
func ListingOf(f *mir.Function) *Listing {
	if v, isView := f.LinePrinter().(*listingView); isView {
		return v.listing
	}
	return nil
}

// MatchOf returns the match that NewDiff built d from, or nil if d is not a diff of dumps.
func MatchOf(d *diff.Diff) *Match {
	if d.After == nil {
		return nil
	}
	if v, isView := d.After.LinePrinter().(*listingView); isView {
		return v.match
	}
	return nil
}

// InstrOf returns the ID of line in the function that represents its dump. NoLine gives NoInstr.
func InstrOf(line LineID) mir.InstrID { return mir.InstrID(line + 1) }

// LineOf is the inverse of InstrOf.
func LineOf(i mir.InstrID) LineID { return LineID(i - 1) }

func (v *listingView) WriteTo(out io.Writer) (int64, error) {
	return strings.NewReader(v.listing.Source()).WriteTo(out)
}

func (v *listingView) LineText(i mir.InstrID) string { return v.listing.Text(LineOf(i)) }

func (v *listingView) BlockName(b mir.BlockID) string { return v.listing.BlockName(v.blockIndices[b]) }

func (v *listingView) IsIR() bool { return v.listing.Syntax == IR }

// findBlock returns the block that a BlockRef token refers to, or NoBlock.
func (v *listingView) findBlock(token string) mir.BlockID {
	name := strings.TrimPrefix(token, "%")
	if v.listing.Syntax == Machine {
		number, _, _ := strings.Cut(strings.TrimPrefix(name, "bb."), ".")
		name = name[:min(len("bb.")+len(number), len(name))]
	}
	return v.blocksByName[name]
}

// displayKinds maps each kind of token to the coarser kind that selects its style.
var displayKinds = [...]mir.TokenKind{Punctuation: mir.TokenPunctuation, Keyword: mir.TokenKeyword, Flag: mir.TokenKeyword,
	Opcode: mir.TokenOpcode, Result: mir.TokenRegister, Register: mir.TokenRegister, SubReg: mir.TokenClass, Class: mir.TokenClass,
	Type: mir.TokenClass, Number: mir.TokenNumber, BlockRef: mir.TokenBlock, Metadata: mir.TokenComment, Symbol: mir.TokenSymbol,
	Comment: mir.TokenComment}

// Line returns line i with its tokens. Under HideNoise, its keys ignore numbering and liveness flags.
func (v *listingView) Line(i mir.InstrID) mir.Line {
	var line mir.Line
	var text strings.Builder
	if slotIndex := v.listing.SlotIndex(LineOf(i)); slotIndex != "" && v.detail == diff.ShowNoise {
		text.WriteString(slotIndex + " ")
		line.Tokens, line.Keys = []mir.Token{{Kind: mir.TokenComment, End: text.Len(), Operand: -1}}, []string{slotIndex}
	}
	reg := target.NoReg
	for lexed := range v.listing.Tokens(LineOf(i)) {
		token, key := mir.Token{Kind: displayKinds[lexed.Kind], Operand: -1}, lexed.Text
		switch lexed.Kind {
		case Result, Register:
			reg = v.regsByName[lexed.Text]
			token.Reg, key = reg, "%"+strconv.Itoa(reg.Index())
		case SubReg, Class, Type:
			token.Reg = reg
		case BlockRef:
			key = "bb" + strconv.Itoa(int(v.findBlock(lexed.Text)))
		case Flag:
			key = ""
		}
		if v.detail == diff.ShowNoise {
			key = lexed.Text
		}
		text.WriteString(lexed.Text)
		token.End = text.Len()
		line.Tokens, line.Keys = append(line.Tokens, token), append(line.Keys, key)
	}
	line.Text = text.String()
	return line
}
