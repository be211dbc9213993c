package archive

// The records of the index, which is all that opening a file reads.

import (
	"math"

	"mirstep/pipeline/logs"
)

// An Origin is the kind of input that a recording was first made from.
type Origin uint8

// The origins. OtherCompiler is clang or opt.
const (
	SavedLog Origin = iota
	LLC
	OtherCompiler
)

// Metadata describes a compilation as a whole.
type Metadata struct {
	// Name is the compilation's display name.
	Name   string
	Origin Origin
	// MajorVersion is the compiler's version of LLVM, or 0 if that is unknown.
	MajorVersion      int
	HasSeveralTargets bool
	// CompilerArgs holds the arguments of the compiler that affect code generation. TargetFlags holds mirstep's own, such as -mcpu.
	CompilerArgs, TargetFlags []string
	Failure                   *logs.Failure
}

// A functionEntry locates the data of one function.
type functionEntry struct {
	logs.Function
	steps extent
	// module is the IR that has the function's attributes, or nil.
	module *text
}

// A stopEntry locates the MIR files that the compiler writes under flag, such as -stop-after=greedy,1.
type stopEntry struct {
	flag  string
	files []text
}

// An index lists what a recording holds.
type index struct {
	chunks   []chunk
	metadata Metadata
	// passes holds the passes of all steps and runs.
	passes    table[logs.Pass]
	functions []functionEntry
	// mirInput is the compiler's input if that is MIR, and nil otherwise.
	mirInput *text
	// stops holds what the compiler writes under -stop-before and -stop-after.
	stops []stopEntry
	// runs locates the list of runs of machine passes. It is nil if no pass is traced.
	runs *extent
}

// A section is a named part of the index. A reader skips those that it does not know.
type section struct{ name, payload string }

func (c *coder) codeSections(sections *[]section) {
	c.codeList(sections, func(s *section) {
		c.codeString(&s.name)
		c.codeString(&s.payload)
	})
}

// sectionLayouts lists the sections that every file has. The chunks are first, since the others refer to them.
var sectionLayouts = []struct {
	name string
	code func(*coder, *index)
}{
	{"chunks", func(c *coder, x *index) { c.codeList(&x.chunks, c.codeChunk) }},
	{"compilation", func(c *coder, x *index) { c.codeMetadata(&x.metadata) }},
	{"passes", func(c *coder, x *index) { c.codeList(&x.passes.values, c.codePass) }},
	{"functions", func(c *coder, x *index) { c.codeList(&x.functions, c.codeFunction) }},
	{"input", func(c *coder, x *index) { c.codeOptional(&x.mirInput, c.codeText) }},
	{"stops", func(c *coder, x *index) { c.codeList(&x.stops, c.codeStop) }},
	{"runs", func(c *coder, x *index) { c.codeOptional(&x.runs, c.codeExtent) }},
}

func (c *coder) codeChunk(k *chunk) {
	checksum := int64(k.checksum)
	c.codeRange(&k.offset, 0, MaxFileSize, "the offset of a chunk")
	c.codeNumber(&k.length, "the length of a chunk")
	c.codeRange(&k.contentSize, 0, maxContentSize, "the content size of a chunk")
	c.codeRange(&checksum, 0, math.MaxUint32, "the checksum of a chunk")
	k.checksum = uint32(checksum)
}

func (c *coder) codeMetadata(m *Metadata) {
	c.codeString(&m.Name)
	c.codeEnum(&m.Origin, []Origin{SavedLog, LLC, OtherCompiler}, "the origin")
	c.codeNumber(&m.MajorVersion, "the version of LLVM")
	c.codeFlags(&m.HasSeveralTargets)
	c.codeList(&m.CompilerArgs, c.codeString)
	c.codeList(&m.TargetFlags, c.codeString)
	c.codeOptional(&m.Failure, c.codeFailure)
}

var failureKinds = []logs.FailureKind{logs.ReportedError, logs.Crashed, logs.FailedVerifier, logs.Stopped, logs.Killed, logs.Truncated}

func (c *coder) codeFailure(f *logs.Failure) {
	c.codeEnum(&f.Kind, failureKinds, "the kind of the failure")
	c.codeString(&f.Pass)
	c.codeString(&f.Function)
	c.codeList(&f.Message, c.codeString)
	c.codeString(&f.Instruction)
}

func (c *coder) codeStop(s *stopEntry) {
	c.codeString(&s.flag)
	c.codeList(&s.files, c.codeText)
}

func (c *coder) codePass(p *logs.Pass) {
	c.codeString(&p.Name)
	c.codeString(&p.Argument)
}

func (c *coder) codeFunction(f *functionEntry) {
	c.codeString(&f.Name)
	c.require(f.Name != "", "a function has no name")
	c.codeNumber(&f.Occurrence, "the number of a compilation")
	c.codeString(&f.Job.Target)
	c.codeString(&f.Job.Source)
	c.codeExtent(&f.steps)
	c.codeOptional(&f.module, c.codeText)
}
