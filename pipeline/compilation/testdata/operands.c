// Functions whose machine code has each kind of operand and table: calls, jump tables, constants, frame objects and symbols.

extern int consume(const char *name, int *values, int count);
extern volatile int counter;

static int __attribute__((noinline)) add_checked(int a, int b) { return a + b < a ? counter : a + b; }

int dispatch(int opcode, int a, int b, int *values) {
  int local[6] = {a, b};
  for (int n = 0; n < b; n++) {
    switch (opcode + values[n]) {
    case 0: a = add_checked(a, b); break;
    case 1: a -= consume("sub", local, n); break;
    case 2: a <<= 3; break;
    case 3: a ^= counter; break;
    case 4: local[n & 3] = a; break;
    case 5: return a;
    case 7: a *= 1234567; break;
    }
  }
  return a + consume("end", local, b);
}

#ifndef __bpf__
float scale(float *values, int count, double factor) {
  float sum = 0.3f;
  for (int n = 0; n < count; n++)
    sum += values[n] > 1.7f ? __builtin_fabsf(values[n]) * 2.9f : (float)(factor * 0.123);
  return sum;
}

int sum_arguments(int count, ...) {
  __builtin_va_list list;
  __builtin_va_start(list, count);
  int sum = __builtin_va_arg(list, int);
  __builtin_va_end(list);
#ifdef __AMDGCN__
  __asm__ volatile("" : "+v"(sum) : "v"(count) : "memory");
#else
  __asm__ volatile("" : "+r"(sum) : "r"(count) : "memory");
#endif
  return sum;
}
#endif

#if !defined(__bpf__) && !defined(__NVPTX__) && !defined(__AMDGCN__)
int interpret(const char *code, int count) {
  static const void *const labels[] = {&&stop, &&increment};
  int values[count];
  values[0] = 0;
increment:
  values[0]++;
  goto *labels[*code++ & 1];
stop:
  return consume(code, values, count);
}
#endif
