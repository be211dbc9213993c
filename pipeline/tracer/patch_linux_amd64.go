package tracer

import (
	"encoding/binary"
	"math"
	"slices"

	"golang.org/x/arch/x86/x86asm"
	"golang.org/x/sys/unix"
)

// Patches, which divert a function to the agent without stopping the compiler.

// patchSize is the size of the relative jump that replaces the start of a patched function.
const patchSize = 5

// A patcher patches the functions of one file. Its thunks lie within reach of a relative jump from that file's code.
type patcher struct {
	thunks codeArea
	// state is the address of the agentState.
	state uint64
}

// newPatcher maps the memory for the thunks of the file of m.
func newPatcher(t *task, m *mapping) (*patcher, error) {
	// Below a program the hinted range is free. Among libraries it is not, and the kernel takes the nearest gap.
	const size, gap = 16 * pageSize, 256 * pageSize
	const protection, flags = unix.PROT_READ | unix.PROT_WRITE | unix.PROT_EXEC, unix.MAP_PRIVATE | unix.MAP_ANONYMOUS
	start, err := t.syscall(unix.SYS_MMAP, m.firstStart-gap, size, protection, flags, math.MaxUint64)
	return &patcher{thunks: codeArea{memory: t.process.memory, codeStart: start, codeEnd: start, codeLimit: start + size}}, err
}

var errCannotPatch = UnavailableError("its first instructions cannot be moved")

// appendDisplacement appends the 32-bit displacement to target, as the last field of code that starts at address.
func appendDisplacement(code []byte, address, target uint64) ([]byte, error) {
	displacement := int64(target - (address + uint64(len(code)) + 4))
	if displacement != int64(int32(displacement)) {
		return nil, errCannotPatch
	}
	return binary.LittleEndian.AppendUint32(code, uint32(displacement)), nil
}

// relocatePrologue returns code for the address destination that runs the instructions under a patch and then continues behind them.
// original holds the bytes at function.
func relocatePrologue(original []byte, function, destination uint64) (code []byte, err error) {
	offset := 0
	if slices.Equal(original[:len(endbr64)], endbr64) {
		offset = len(endbr64)
	}
	for offset < patchSize && err == nil {
		decoded, decodeErr := x86asm.Decode(original[offset:], 64)
		instr := original[offset : offset+decoded.Len]
		offset += decoded.Len
		next := function + uint64(offset)
		branch, isBranch := decoded.Args[0].(x86asm.Rel)
		switch {
		case decodeErr != nil || decoded.Op == 0 || decoded.Op == x86asm.RET && offset < patchSize:
			return nil, errCannotPatch
		case isBranch && decoded.Op == x86asm.JMP:
			code = appendJump(code, next+uint64(branch))
		case isBranch && len(instr) == 2 && instr[0]&0xf0 == 0x70: // a short conditional branch becomes a near one
			code, err = appendDisplacement(append(code, 0x0f, instr[0]+0x10), destination, next+uint64(branch))
		case decoded.PCRel == 4:
			field := instr[decoded.PCRelOff:]
			target := next + uint64(int32(binary.LittleEndian.Uint32(field)))
			code, err = appendDisplacement(append(code, instr[:decoded.PCRelOff]...), destination, target-uint64(len(field)-4))
			code = append(code, field[4:]...)
		case decoded.PCRel != 0:
			return nil, errCannotPatch
		default:
			code = append(code, instr...)
		}
	}
	return appendJump(code, function+uint64(offset)), err
}

// createTrampoline returns the address of code that behaves as function did before it was patched.
func (p *patcher) createTrampoline(function uint64) (uint64, error) {
	code, err := relocatePrologue(p.thunks.memory.appendBytes(nil, function, patchSize+maxInstrLength), function, p.thunks.codeEnd)
	if err != nil {
		return 0, err
	}
	return p.thunks.addCode(code...)
}

// appendArguments appends the code that loads the agent's arguments: the agentState in r11, and value in r10.
func (p *patcher) appendArguments(code []byte, value uint64) []byte {
	code = binary.LittleEndian.AppendUint64(append(code, 0x49, 0xbb), p.state)
	return binary.LittleEndian.AppendUint64(append(code, 0x49, 0xba), value)
}

// divert makes function jump to thunk.
func (p *patcher) divert(function uint64, thunk []byte) error {
	address, err := p.thunks.addCode(thunk...)
	if err != nil {
		return err
	}
	jump, err := appendDisplacement([]byte{0xe9}, function, address)
	if err != nil {
		return err
	}
	return p.thunks.memory.writeCode(function, jump...)
}

// replace makes each call of function go to the agent's routine instead, with value.
func (p *patcher) replace(function, routine, value uint64) error {
	return p.divert(function, appendJump(p.appendArguments(nil, value), routine))
}

// precede makes each call of function run the agent's routine first, with value. It preserves r10 and r11, in which a caller that
// was optimized together with function may keep values.
func (p *patcher) precede(function, routine, value uint64) error {
	trampoline, err := p.createTrampoline(function)
	if err != nil {
		return err
	}
	thunk := p.appendArguments([]byte{0x41, 0x53, 0x41, 0x52}, value) // push r11; push r10
	thunk = append(thunk, 0xff, 0x15, 2, 0, 0, 0, 0xeb, 8)            // call [rip+2]; jmp past the address
	thunk = binary.LittleEndian.AppendUint64(thunk, routine)
	return p.divert(function, appendJump(append(thunk, 0x41, 0x5a, 0x41, 0x5b), trampoline)) // pop r10; pop r11
}
