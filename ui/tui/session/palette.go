package session

import (
	"mirstep/mir"
	"mirstep/mir/target"
	"mirstep/pipeline"
	"mirstep/ui/style"
)

// A Palette assigns colors to the register banks that the targets list in Target.RegBanks.
type Palette struct {
	styles map[string]style.Style
	legend style.Line
}

func newPalette(targets []*pipeline.Target) *Palette {
	p := &Palette{styles: map[string]style.Style{}}
	for _, target := range targets {
		for index, bank := range target.RegBanks {
			bankStyle := style.Banks[index%len(style.Banks)]
			p.styles[bank.Name], p.legend = bankStyle, p.legend.Add(bankStyle, bank.Name+"  ")
			for _, alias := range bank.Aliases {
				p.styles[alias] = bankStyle
			}
		}
	}
	return p
}

// WordStyle returns the style of the register bank that word denotes, or fallback if it denotes none.
func (p *Palette) WordStyle(word string, fallback style.Style) style.Style {
	if bankStyle, found := p.styles[word]; found {
		return bankStyle
	}
	return fallback
}

// BankStyle returns the style of the registers of bank.
func (p *Palette) BankStyle(bank target.RegBank) style.Style {
	return p.WordStyle(string(bank), style.Register)
}

// RegStyle returns the style of r in state.
func (p *Palette) RegStyle(state *mir.Function, r target.Reg) style.Style {
	return p.BankStyle(state.RegBank(r))
}

// Legend returns the name of each bank in its color.
func (p *Palette) Legend() style.Line { return p.legend }
