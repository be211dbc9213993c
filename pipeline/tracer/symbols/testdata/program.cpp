// Each function exercises one kind of name, of inlined frame or of call frame information.

volatile int sink;

#define INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))

namespace llvm {

int counter = 1;

template <typename T> struct Worklist {
  INLINE void push(T value) { sink = value * 3; }
  INLINE void pushTwice(T value) {
    push(value);
    push(value + sink);
  }
};

namespace {
struct Optimizer {
  template <typename T> INLINE void fold(T value) { sink = value ^ 77; }
  NOINLINE void run(int count);
};
} // namespace

void Optimizer::run(int count) {
  Worklist<int> worklist;
  auto visit = [&](int index) __attribute__((always_inline)) {
    sink = index - 5;
    worklist.pushTwice(index);
  };
  for (int index = 0; index < count; ++index)
    visit(index);
  fold(count);
}

// The variable-sized array makes the CFA relative to RBP.
NOINLINE int fillArray(int count) {
  volatile int values[count];
  values[count - 1] = sink;
  return values[0];
}

#ifdef EMPTY_FUNCTION
// This function has no code, so its FDE has the start address of the next one.
__attribute__((retain)) void doNothing() { __builtin_unreachable(); }
#endif

// An epilogue in the middle makes GCC emit DW_CFA_remember_state and DW_CFA_restore_state.
NOINLINE int returnEarly(int count) {
  int first = fillArray(count);
  if (__builtin_expect(first == 3, 1))
    return first + count;
  return fillArray(first) * fillArray(count) + first;
}

// --gc-sections discards this function, and leaves its debug information at address 0.
int discard(int value) { return sink = value * 41; }

} // namespace llvm

int main(int count, char **) {
  llvm::Optimizer().run(count);
  return llvm::returnEarly(count) + llvm::counter;
}
