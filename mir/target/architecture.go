package target

import (
	"path"
	"strings"
)

// An Architecture holds the facts about a back end that neither its dumps nor its MIR state. They need no description of the target.
type Architecture struct {
	// names are patterns, as for path.Match, of the first component of its triples.
	names []string
	// LocalAreaOffset is TargetFrameLowering::getOffsetOfLocalArea. A dump subtracts it from the offset of each frame object,
	// and MIR does not.
	LocalAreaOffset int
	// MIRRewrites make llc accept the MIR that it prints for the back end.
	MIRRewrites []MIRRewrite
}

// A MIRRewrite replaces the matches of a regular expression in the text of a function.
type MIRRewrite struct {
	Pattern, Replacement string
	// Condition, if set, is a regular expression that a function must match to be rewritten.
	Condition string
	// Comment describes any loss of meaning.
	Comment string
}

// The MIR parser requires each implicit operand of an opcode's description, and some passes leave one out.
var (
	x86Rewrites = []MIRRewrite{{Pattern: `(\bU?COM_F(?:IP?|PP?)?r\b.*?implicit \$fpcw)`, Replacement: "$1, implicit undef $$st0"}}
	armRewrites = []MIRRewrite{{
		Pattern:     `(\b(?:t2)?(?:ADC|SBC|RSC)r(?:[irs]|s[ir]) .*?, implicit (?:\w+ )*\$cpsr)`,
		Replacement: "$1, implicit-def $$cpsr",
		Comment:     "Each ADC, SBC and RSC has an implicit-def of $cpsr that only the MIR parser requires.",
	}}
	powerPC64Rewrites = []MIRRewrite{{Pattern: `(\bBC(?:CLR|LRn?) .*?implicit \$lr8)`, Replacement: "$1, implicit undef $$lr"}, {
		// PPCFunctionInfo::usesTOCBasePtr is not serialized.
		Pattern:     `(?m)((?:^ +|= )[A-Z]\w+ |[^:,\s], |implicit )(\$x2(?:,|$| ::))`,
		Replacement: "${1}undef $2",
		Comment:     "The reads of $x2 are marked undef, since MIR cannot state that it is reserved.",
	}}
	hexagonRewrites     = []MIRRewrite{{Pattern: `(\bJ2_jump [@&]\S+, (?:hexagoncsr|CustomRegMask\([^)]*\)))`, Replacement: "$1, implicit-def $$pc"}}
	webAssemblyRewrites = []MIRRewrite{{
		Pattern: `implicit \$arguments`, Replacement: "implicit undef $$arguments", Condition: `(?s)dead \$arguments.*= ARGUMENT_`,
		Comment: "The reads of $arguments are marked undef, since some follow a dead definition until wasm-argument-move has run.",
	}}
)

// architectures omits those without such facts.
var architectures = []Architecture{
	{names: []string{"x86_64*", "amd64"}, LocalAreaOffset: -8, MIRRewrites: x86Rewrites},
	{names: []string{"i?86"}, LocalAreaOffset: -4, MIRRewrites: x86Rewrites},
	{names: []string{"m68k"}, LocalAreaOffset: -4},
	{names: []string{"avr", "msp430"}, LocalAreaOffset: -2},
	{names: []string{"powerpc64*", "ppc64*"}, MIRRewrites: powerPC64Rewrites},
	{names: []string{"arm", "armv*", "armeb*", "thumb*"}, MIRRewrites: armRewrites},
	{names: []string{"hexagon"}, MIRRewrites: hexagonRewrites},
	{names: []string{"wasm32", "wasm64"}, MIRRewrites: webAssemblyRewrites},
}

// FindArchitecture returns the facts about the architecture of triple.
func FindArchitecture(triple string) Architecture {
	name, _, _ := strings.Cut(triple, "-")
	for _, architecture := range architectures {
		for _, pattern := range architecture.names {
			if matches, _ := path.Match(pattern, name); matches { // the patterns are well-formed
				return architecture
			}
		}
	}
	return Architecture{}
}

// PhysRegLimit returns one more than the highest physical register.
func (t *Target) PhysRegLimit() int { return len(t.registers.decoded) }
