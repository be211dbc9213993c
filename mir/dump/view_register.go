package dump

import (
	"mirstep/mir"
	"mirstep/mir/target"
)

// FindReg returns the register with name, such as %4 or $eax, in f, which represents a dump. It returns NoReg if the dump lacks it.
func FindReg(f *mir.Function, name string) target.Reg {
	return f.LinePrinter().(*listingView).regsByName[name]
}
