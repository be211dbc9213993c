// The agent: the routines that the print cache copies into the compiler. They never run in mirstep itself.
//
// They follow the System V ABI, are position independent, and address memory only through the agentState and their arguments.
// A thunk calls each entry point with the agentState in R11, and a value that identifies the patched function in R10.

#include "textflag.h"
#include "go_asm.h"

// MIX adds the word in AX to the hash in R11. R10 is a key that differs for each position, and R9 is an odd constant.
#define MIX \
	ADDQ R9, R10; \
	XORQ R10, AX; \
	MULQ R9; \
	XORQ DX, AX; \
	ADDQ AX, R11

// hashWords mixes the words from SI up to CX.
TEXT hashWords<>(SB), NOSPLIT|NOFRAME, $0
	JMP  test
loop:
	MOVQ (SI), AX
	MIX
	ADDQ $8, SI
test:
	CMPQ SI, CX
	JCS  loop
	RET

#define ABSORB(offset, lane) MOVOU offset(SI), X4; AESENC X4, lane
#define FOLD(lane) AESENC X4, lane; AESENC X4, lane; AESENC X4, lane; MOVQ lane, AX; MIX

// hashRanges mixes the memory that the last printed MachineFunction occupies, 64 bytes at a time where it can.
// It also stores the hash of each watchedVector, in the field at offset R13.
TEXT hashRanges<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ agentState_vectors(BX), DI
	JMP  nextVector
vector:
	MOVQ R11, R8
	MOVQ watchedVector_end(DI), CX
	CALL hashWords<>(SB)
	SUBQ R11, R8
	MOVQ R8, (DI)(R13*1)
	ADDQ $watchedVector__size, DI
nextVector:
	MOVQ  watchedVector_start(DI), SI
	TESTQ SI, SI
	JNE   vector

	MOVQ agentState_ranges(BX), DI
	PXOR X0, X0
	PXOR X1, X1
	PXOR X2, X2
	PXOR X3, X3
	JMP  nextRange
chunk:
	ABSORB(0, X0)
	ABSORB(16, X1)
	ABSORB(32, X2)
	ABSORB(48, X3)
	MOVQ AX, SI
nextChunk:
	LEAQ 64(SI), AX
	CMPQ AX, CX
	JLS  chunk
	CALL hashWords<>(SB)
	ADDQ $16, DI
nextRange:
	MOVQ  (DI), SI
	MOVQ  8(DI), CX
	TESTQ SI, SI
	JNE   nextChunk
	PXOR  X4, X4
	FOLD(X0)
	FOLD(X1)
	FOLD(X2)
	FOLD(X3)
	RET

// hashInstruction mixes the Instruction at DI with its operands and debug records. It omits what analyses change.
TEXT hashInstruction<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ DI, AX
	MIX
	MOVQ agentState_valueTypeOffset(BX), AX
	MOVQ (DI)(AX*1), AX
	MIX
	MOVQ const_irDebugLocOffset(DI), AX
	MIX
	MOVQ agentState_valueHeaderOffset(BX), AX
	MOVQ (DI)(AX*1), R8
	MOVQ R8, AX
	ANDQ $~const_irHasValueHandleBit, AX
	MIX

	// The fields of the subclass.
	MOVBLZX R8B, AX
	MOVBLZX agentState_instructionSizes(BX)(AX*1), CX
	ADDQ    DI, CX
	LEAQ    const_irSubclassOffset(DI), SI
	CALL    hashWords<>(SB)

	// The operands precede the instruction, unless they are hung off.
	MOVQ R8, CX
	SHRQ $32, CX
	ANDL $const_irOperandCountMask, CX
	SHLQ $5, CX
	MOVQ DI, SI
	SUBQ CX, SI
	BTQ  $const_irHungOffUsesBitIndex, R8
	JCC  operands
	MOVQ -8(DI), SI
operands:
	ADDQ SI, CX
	CALL hashWords<>(SB)

	CMPQ  agentState_hasDebugRecords(BX), $0
	JEQ   done
	MOVQ  const_irSubclassOffset(DI), R8
	TESTQ R8, R8
	JEQ   done
	ADDQ  $const_irRecordListOffset, R8
	MOVQ  R8, DI
	JMP   next
record:
	MOVQ DI, SI
	LEAQ const_irLabelRecordSize(DI), CX
	CMPB const_irRecordKindOffset(DI), $0
	JNE  fields
	LEAQ const_irVariableRecordSize(DI), CX
fields:
	CALL hashWords<>(SB)
next:
	MOVQ const_nodeNextOffset(DI), DI
	CMPQ DI, R8
	JNE  record
done:
	RET

// hashFunction mixes the Function at DI, and the count of the edits that leave no trace in a function's own memory.
TEXT hashFunction<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ agentState_editCount(BX), AX
	MIX
	MOVQ DI, R13
	ADDQ agentState_blockListOffset(BX), R13
	MOVQ DI, SI
	LEAQ const_irFunctionTailSize(R13), CX
	CALL hashWords<>(SB)
	MOVQ R13, R14
	JMP  nextBlock
block:
	MOVQ R14, AX
	MIX
	MOVQ R14, R15
	ADDQ agentState_instructionListOffset(BX), R15
	JMP  nextInstruction
instruction:
	LEAQ -const_irNodeOffset(R15), DI
	CALL hashInstruction<>(SB)
nextInstruction:
	MOVQ const_nodeNextOffset(R15), R15
	MOVQ R14, AX
	ADDQ agentState_instructionListOffset(BX), AX
	CMPQ R15, AX
	JNE  instruction
nextBlock:
	MOVQ const_nodeNextOffset(R14), R14
	CMPQ R14, R13
	JNE  block
	RET

// hashParent mixes the function of the BasicBlock at DI.
TEXT hashParent<>(SB), NOSPLIT|NOFRAME, $0
	ADDQ agentState_blockParentOffset(BX), DI
	MOVQ (DI), DI
	JMP  hashFunction<>(SB)

// hashModule mixes the global variables and the functions of the Module at DI.
TEXT hashModule<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ R12
	PUSHQ DI
	ADDQ  $const_irGlobalListOffset, DI
	MOVQ  DI, R12
	JMP   nextGlobal
global:
	LEAQ -const_irUseSize(R12), SI
	SUBQ agentState_globalNodeOffset(BX), SI
	LEAQ const_irGlobalTailSize(R12), CX
	CALL hashWords<>(SB)
nextGlobal:
	MOVQ const_nodeNextOffset(R12), R12
	CMPQ R12, DI
	JNE  global

	ADDQ $const_irFunctionListOffset, (SP)
	MOVQ (SP), R12
	JMP  nextFunction
function:
	MOVQ R12, DI
	SUBQ agentState_globalNodeOffset(BX), DI
	CALL hashFunction<>(SB)
nextFunction:
	MOVQ const_nodeNextOffset(R12), R12
	CMPQ R12, (SP)
	JNE  function
	POPQ DI
	POPQ R12
	RET

// hashUnit returns in R11 the hash of the unit of the cacheEntry at R12.
TEXT hashUnit<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ $0x9e3779b97f4a7c15, R9
	XORL R10, R10
	XORL R11, R11
	MOVQ cacheEntry_unit(R12), DI
	JMP  cacheEntry_hashRoutine(R12)

// printUnit replaces a function with the parameters (this, raw_ostream&, options…). R10 is its printHook.
//
// If the unit in DI is that of the hook's cacheEntry and has the same hash, it writes the entry's text. Otherwise it stops, so that
// the tracer updates the entry first. A call for another kind of Value, a nested call or one from another thread goes
// to the original function.
TEXT printUnit<>(SB), NOSPLIT|NOFRAME, $0
	MOVQ  agentState_valueHeaderOffset(R11), AX
	MOVQ  (DI)(AX*1), AX
	ANDQ  printHook_headerMask(R10), AX
	CMPQ  AX, printHook_header(R10)
	JNE   original
	MOVL  $1, AX
	XCHGL AX, agentState_lock(R11)
	TESTL AX, AX
	JEQ   locked
original:
	JMP   printHook_original(R10)
locked:
	// The last six are a printFrame.
	PUSHQ BX
	PUSHQ R12
	PUSHQ R13
	PUSHQ R14
	PUSHQ R15
	PUSHQ R10
	PUSHQ R8
	PUSHQ CX
	PUSHQ DX
	PUSHQ SI
	PUSHQ DI
	MOVQ  R11, BX
	MOVQ  SP, agentState_frame(BX)
	MOVQ  printHook_entry(R10), R12

	ORQ  R8, CX
	ANDQ printHook_laterOptionMask(R10), CX
	ANDQ printHook_firstOptionMask(R10), DX
	ORQ  CX, DX
	JNE  miss
	CMPQ DI, cacheEntry_unit(R12)
	JNE  miss
	CMPQ R10, cacheEntry_excludedHook(R12)
	JEQ  miss
	MOVL $watchedVector_currentHash, R13
	CALL hashUnit<>(SB)
	CMPQ R11, cacheEntry_hash(R12)
	JEQ  write
miss:
	// The tracer sets AX to 0 if the original function is to run, and clears the entry's unit if the text is not to be reused.
	BYTE  $0xcc
	TESTQ AX, AX
	JEQ   unlock
	CMPQ  cacheEntry_unit(R12), $0
	JEQ   write
	MOVL  $watchedVector_printedHash, R13
	CALL  hashUnit<>(SB)
	MOVQ  R11, cacheEntry_hash(R12)
write:
	MOVQ printFrame_Stream(SP), DI
	MOVQ cacheEntry_text(R12), SI
	MOVQ cacheEntry_size(R12), DX
	MOVQ agentState_write(BX), AX
	CALL AX
	MOVL $1, AX
unlock:
	MOVL  $0, agentState_lock(BX)
	POPQ  DI
	POPQ  SI
	POPQ  DX
	POPQ  CX
	POPQ  R8
	POPQ  R10
	POPQ  R15
	POPQ  R14
	POPQ  R13
	POPQ  R12
	POPQ  BX
	TESTQ AX, AX
	JNE   done
	JMP   printHook_original(R10)
done:
	RET

// writeBytes replaces raw_fd_ostream::write_impl(this, data, size). R10 is the original.
// It keeps what the tracer's own stream writes in memory, and makes the unbuffered errs() line buffered. A banner stays
// in the buffer until another line follows, or the tracer takes it.
TEXT writeBytes<>(SB), NOSPLIT|NOFRAME, $0
	CMPQ DI, agentState_stream(R11)
	JEQ  capture
	CMPQ DI, agentState_stderr(R11)
	JEQ  stderr
	JMP  R10

capture:
	MOVQ agentState_captureCursor(R11), DI
	LEAQ (DI)(DX*1), AX
	MOVQ AX, agentState_captureCursor(R11)
	CMPQ AX, agentState_captureLimit(R11)
	JHI  done
	MOVQ DX, CX
	REP; MOVSB
	RET

stderr:
	MOVQ agentState_lineSize(R11), R8
	LEAQ (R8)(DX*1), R9
	CMPQ R9, $const_lineBufferSize
	JHI  overflow
	MOVQ DI, AX
	LEAQ agentState_line(R11)(R8*1), DI
	MOVQ DX, CX
	REP; MOVSB
	MOVQ R9, agentState_lineSize(R11)
	CMPB -1(DI), $10
	JNE  done
	CMPL -5(DI), $const_bannerSuffix
	JEQ  done
	MOVQ $0, agentState_lineSize(R11)
	MOVQ AX, DI
	LEAQ agentState_line(R11), SI
	MOVQ R9, DX
	JMP  R10

overflow:
	MOVQ  $0, agentState_lineSize(R11)
	PUSHQ R10
	PUSHQ DX
	PUSHQ SI
	MOVQ  DI, AX
	LEAQ  agentState_line(R11), SI
	MOVQ  R8, DX
	PUSHQ AX
	PUSHQ AX // aligns the stack
	CALL  R10
	POPQ  DI
	POPQ  DI
	POPQ  SI
	POPQ  DX
	POPQ  R10
	JMP   R10
done:
	RET

// countEdit runs before a function that changes names or metadata attachments. It preserves all registers.
TEXT countEdit<>(SB), NOSPLIT|NOFRAME, $0
	INCQ agentState_editCount(R11)
	RET

// logEvent runs before a method of MachineFunction whose argument is an instruction or a block, and appends a rawEvent of kind R10.
// It preserves all other registers, and stops for the tracer when the log is full.
TEXT logEvent<>(SB), NOSPLIT|NOFRAME, $0
	PUSHQ AX
	MOVL  $rawEvent__size, AX
	LOCK; XADDQ AX, agentState_eventCursor(R11)
	MOVQ  R10, rawEvent_Kind(AX)
	MOVQ  DI, rawEvent_Function(AX)
	MOVQ  SI, rawEvent_Object(AX)
	MOVQ  (SI), R10
	MOVQ  R10, rawEvent_Prev(AX)
	MOVQ  const_nodeNextOffset(SI), R10
	MOVQ  R10, rawEvent_Next(AX)
	CMPQ  AX, agentState_eventLimit(R11)
	POPQ  AX
	JCS   done
	BYTE  $0xcc
done:
	RET

// func listAgentRoutines(routines *agentRoutines)
TEXT ·listAgentRoutines(SB), NOSPLIT, $0-8
	MOVQ routines+0(FP), DI
#define STORE(routine, field) LEAQ routine(SB), AX; MOVQ AX, field(DI)
	STORE(hashWords<>, agentRoutines_first)
	STORE(hashRanges<>, agentRoutines_hashRanges)
	STORE(hashFunction<>, agentRoutines_hashFunction)
	STORE(hashParent<>, agentRoutines_hashParent)
	STORE(hashModule<>, agentRoutines_hashModule)
	STORE(printUnit<>, agentRoutines_printUnit)
	STORE(writeBytes<>, agentRoutines_writeBytes)
	STORE(countEdit<>, agentRoutines_countEdit)
	STORE(logEvent<>, agentRoutines_logEvent)
	STORE(·listAgentRoutines, agentRoutines_end)
	RET
