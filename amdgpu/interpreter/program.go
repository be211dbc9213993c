// Package interpreter executes selected AMDGPU MIR for one wavefront, so that package equiv can compare two versions of a
// function.
//
// Before si-fix-sgpr-copies, an SGPR can be assigned a divergent value. Every register can therefore hold one value per
// lane, and a scalar instruction with such a source executes per lane, as its VALU replacement will.
//
// Every value consists of concrete bits and a mask of unknown bits; see equiv.Uncertainty.
//
// A function is first compiled to closures over register storage (program.go, compile.go, operand.go, *_decode.go), and
// then executed on each input (run.go, wave.go). integer.go and float.go are the tables of ALU operations, by the
// mnemonics of AMD's instruction set manuals. An instruction that is in no table is opaque: an uninterpreted function of
// its operands.
package interpreter

import (
	"errors"
	"fmt"

	"mirstep/amdgpu/isa"
	"mirstep/mir"
	"mirstep/mir/analysis"
	"mirstep/mir/equiv"
	"mirstep/mir/target"
	"mirstep/pipeline"
)

// compiledInstr is an executable instruction.
type compiledInstr struct {
	id mir.InstrID
	// displayed holds the operands whose values a trace displays: the results, or else the stored data.
	displayed []operand
	// observed holds the operands on which the instruction's events depend.
	observed []operand
	run      func(*wave)
}

// move copies one operand to another. A PHI is compiled to one move from each incoming value to temporary cells, and one
// from those to its result.
type move struct {
	phi      mir.InstrID
	to, from operand
	// phiBlock is the block of the PHI, in a move of an incoming value.
	phiBlock *block
}

// block is an executable basic block.
type block struct {
	body, terminators []compiledInstr
	// phis moves each PHI's temporary cells to its result. vectorInputs and scalarInputs move incoming values to the PHIs
	// of successors: the former before the terminators, in the lanes that are active there, and the latter only along the
	// edge that the wave takes.
	phis, vectorInputs, scalarInputs []move
	rpoIndex                         int
	fallThrough                      *block
	// elseMask is set if the block ends in SI_ELSE, which enables those lanes from the start of the block.
	elseMask *operand
}

// program is an executable function. It implements equiv.Program.
type program struct {
	laneCount int
	fullMask  uint64
	entry     *block
	cellCount int32
	// scc is the cell of scc, or zeroCell if the function does not use scc.
	scc       int32
	arguments []argument
	// stackObjects is indexed by the number of the stack object.
	stackObjects map[int]*stackObject
	// frameEscapes is true if a call or a flat access can read the stack objects.
	frameEscapes bool
	f            *mir.Function
	reusedWave   *wave
}

// compiler translates one function to a program.
type compiler struct {
	*program
	st     *isa.Subtarget
	isSSA  bool
	blocks []block
	// virtRegCells is indexed by virtual register.
	virtRegCells [][]int32
	// argumentIndexes maps the name of a 32-bit physical register to its index in arguments.
	argumentIndexes map[string]int
	// cellIDs is the sequence 0, 1, 2, …. The cells of each register are a subslice of it.
	cellIDs []int32
	// current is the instruction that is being compiled.
	current mir.InstrID
}

// Interpreter returns the interpreter of AMDGPU MIR for subtarget, which must be an *isa.Subtarget.
func Interpreter(subtarget pipeline.Subtarget) equiv.Interpreter {
	return func(f *mir.Function) (equiv.Program, error) {
		switch {
		case f.UnknownNameError() != nil:
			return nil, errors.New(f.UnknownNameError().Message)
		case len(f.Layout()) == 0 || !f.AllRegsHaveClass():
			return nil, errors.New("the interpreter requires MIR after instruction selection")
		}
		st := subtarget.(*isa.Subtarget)
		c := &compiler{
			program: &program{laneCount: st.Wave.Size, fullMask: 1<<st.Wave.Size - 1, cellCount: firstCell, scc: zeroCell,
				stackObjects: map[int]*stackObject{}, f: f},
			st:              st,
			isSSA:           f.HasProperty(mir.IsSSA) && !f.HasProperty(mir.NoVRegs),
			blocks:          make([]block, f.BlockLimit()),
			virtRegCells:    make([][]int32, f.NumVirtRegs()),
			argumentIndexes: map[string]int{},
		}
		c.entry = &c.blocks[f.Layout()[0]]
		order := analysis.ReversePostOrder(f)
		for _, b := range f.Layout() {
			c.blocks[b].rpoIndex = order.Index(b)
			if order.IsReachable(b) {
				err := c.compileBlock(b)
				if err != nil {
					return nil, err
				}
			}
		}
		if n, found := c.argumentIndexes["scc"]; found {
			c.scc = c.arguments[n].cell
		}
		return c.program, nil
	}
}

// compileBlock compiles the instructions of b. It returns an error if one is malformed or unsupported.
func (c *compiler) compileBlock(b mir.BlockID) error {
	f, compiled := c.f, &c.blocks[b]
	if next := f.NextBlock(b); f.HasEdge(b, next) {
		compiled.fallThrough = &c.blocks[next]
	}
	for i := range f.Instrs(b) {
		c.current = i
		opcode := f.Opcode(i)
		// An implicit operand can be missing: while moveToVALU runs, an instruction can read a lane mask instead of scc.
		if mismatch := mir.DescribeOperandMismatch(f, i); mismatch != "" && mismatch != mir.DescribeMissingImplicitOperand(f, i) {
			return fmt.Errorf("%s %s", f.OpcodeName(opcode), mismatch)
		} else if f.IsBundledWithPred(i) || f.Desc(i).Is(target.PreISelOpcode) {
			return fmt.Errorf("%s is generic or bundled, which the interpreter does not support", f.OpcodeName(opcode))
		}
		switch {
		case opcode.IsDebug():
		case opcode == target.PHI:
			c.compilePHI(b, i)
		case f.Desc(i).Is(target.Terminator) || len(compiled.terminators) > 0:
			in, err := c.compileTerminator(b, i)
			if err != nil {
				return err
			}
			compiled.terminators = append(compiled.terminators, in)
		default:
			compiled.body = append(compiled.body, c.compileInstr(i))
		}
	}
	return nil
}

// compilePHI adds the moves of phi to its block b and to each predecessor.
func (c *compiler) compilePHI(b mir.BlockID, phi mir.InstrID) {
	result := c.compileOperand(0)
	temporary := result
	temporary.cells = c.allocateCells(len(result.cells))
	c.blocks[b].phis = append(c.blocks[b].phis, move{phi: phi, to: result, from: temporary})
	for n := 1; n+1 < c.f.NumExplicitOperands(phi); n += 2 {
		pred, incoming := &c.blocks[c.f.Operand(phi, n+1).Block()], move{phi, temporary, c.compileOperand(n), &c.blocks[b]}
		if result.storage == storedInSGPR {
			pred.scalarInputs = append(pred.scalarInputs, incoming)
		} else {
			pred.vectorInputs = append(pred.vectorInputs, incoming)
		}
	}
}
