package pipeline

import (
	"cmp"

	"mirstep/mir"
	"mirstep/mir/format"
	"mirstep/mir/target"
)

// A StepID numbers a function's steps from 1. It also names the state after that step; state 0 is the input.
type StepID int32

// Append appends id in decimal to buf.
func (id StepID) Append(buf []byte) []byte { return format.AppendInt32(buf, int32(id)) }

// A StepKind groups rules for display and for `trace -json`.
type StepKind string

// The kinds that tools rely on. Passes may add their own.
const (
	KindPop   StepKind = "pop"
	KindScore StepKind = "score"
)

// A Rule is one way in which a pass decides or rewrites.
type Rule struct {
	Name string
	Kind StepKind
	// Label replaces Kind in lists for people. It is for a kind whose name, which tools rely on, is not self-explanatory.
	Label string
	// Description states in a sentence what the rule does, and why.
	Description string
	// SummaryTemplate completes "%4 = COPY …" for a rule that does more than change the opcode.
	// {own} expands to the instruction's opcode, {opcode} to its new opcode and {result} to its result after the step.
	SummaryTemplate string
	// IsBlameRoot makes the rule's steps roots in the blame table. CanFlip is set if -flip can invert their decision.
	IsBlameRoot, CanFlip bool
	// IsBlockRule marks a rule whose decision concerns the step's block, and therefore explains that block.
	IsBlockRule bool
}

// A Step is one decision or rewrite.
type Step struct {
	Rule  *Rule
	Facts Facts
	Group int32 // index into Timeline.Groups

	// The instruction that the step concerns, as it was before the step.
	Instr       mir.InstrID
	Block       mir.BlockID
	BlockNumber mir.BlockNumber
	Opcode      target.Opcode
	Reg         target.Reg // its result, if it has one

	// Result is the register that holds the value of Reg after the step.
	Result target.Reg
	// NewOpcode is the opcode of the instruction that then defines Result, or that replaced Instr.
	NewOpcode target.Opcode

	// The step's edits, new instructions, causes and notes start at the ends of the previous step's, and end here.
	journalEnd          mir.JournalOffset
	instrsEnd           mir.InstrID
	causesEnd, notesEnd int32
	extras              *stepExtras
}

// stepExtras holds the fields that few steps use. It keeps Step small, since steps dominate the memory of a long timeline.
type stepExtras struct {
	related      []mir.InstrID
	targetBlocks []mir.BlockID
	bug          *Bug
	bugStatus    BugStatus
}

var emptyExtras stepExtras

func (s *Step) readExtras() *stepExtras { return cmp.Or(s.extras, &emptyExtras) }

// RelatedInstrs returns the instructions that the step's Facts refer to.
func (s *Step) RelatedInstrs() []mir.InstrID {
	if facts, isLister := s.Facts.(RelatedLister); isLister {
		return facts.ListRelated()
	}
	return s.readExtras().related
}

// TargetBlocks returns the blocks that received a copy of Block's instructions.
func (s *Step) TargetBlocks() []mir.BlockID { return s.readExtras().targetBlocks }

// Bug returns the LLVM bug that applies at the step, or nil.
func (s *Step) Bug() *Bug { return s.readExtras().bug }

// BugStatus returns whether the step reproduces its Bug, or 0 if it has none.
func (s *Step) BugStatus() BugStatus { return s.readExtras().bugStatus }

// A Note records a side effect of a step, such as an operand that had to be legalized.
type Note struct {
	Remark  *Remark
	Operand mir.Operand
}

// A Remark is the name and text of a kind of Note.
type Remark struct {
	Name string
	// Format has one %s, for the operand.
	Format string
}

// A StepGroup is a node in the tree of steps: a pass, or a phase of one.
type StepGroup struct {
	Name   string
	Parent int // index into Timeline.Groups; -1 for a pass
	// The group's steps are First to Last. An empty group has Last below First.
	First, Last StepID
}

// InstrLimit returns the first instruction ID that is unused after the step. IDs are never reused.
func (s *Step) InstrLimit() mir.InstrID { return s.instrsEnd }

// DisplayKind returns the word that lists show before a step of the rule.
func (r *Rule) DisplayKind() string { return cmp.Or(r.Label, string(r.Kind)) }
