// Landing pads, thread-local storage, atomics and vector constants.

struct Guard {
  ~Guard();
};

typedef int Vector __attribute__((vector_size(16)));

int parse(int);
thread_local int depth;

inline __attribute__((noinline)) Vector offset(Vector v) { return v * Vector{3, 5, 7, 11} + 9; }

int parseOrDefault(int input, int *shared, Vector *v) {
  Guard guard;
  try {
    *v = offset(*v);
    return parse(input + depth++) + __atomic_fetch_add(shared, 1, __ATOMIC_ACQ_REL);
  } catch (int code) {
    return code;
  }
}
