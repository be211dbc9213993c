// Jump tables, constant pools, fixed and overlapping frame objects, spills, inline assembly and block addresses.
#include <stdarg.h>

void use(void *);
int get(int);
extern double weights[];

struct Record {
  int key;
  double value;
  long padding[5];
};

int dispatch(int x, int y) {
  static const char *names[] = {"a", "b", "c"};
  switch (x) {
  case 0: return get(y);
  case 1: return y * 7;
  case 2: y += get(3);
  case 3: return y / 5;
  case 4: return names[y][0];
  case 5: return get(y) + get(y + 1);
  default: return -1;
  }
}

double accumulate(double *values, int count) {
  double sum = 1.25;
  for (int i = 0; i < count; i++) {
    sum = sum * 0.3 + values[i] * weights[i];
    if (sum > 77.5)
      sum -= 3.75;
  }
  return sum;
}

int variadic(int count, ...) {
  va_list list;
  va_start(list, count);
  int first = va_arg(list, int);
  va_end(list);
  return first + count;
}

void frame(int size, struct Record record, int a, int b, int c, int d, int e, int f, int g) {
  { char buffer[100]; use(buffer); }
  { struct Record copy = record; copy.key = g; use(&copy); }
  int dynamic[size];
  use(dynamic);
  use(&f);
}

long spill(long *source) {
  long values[14], sum = 0;
  for (int i = 0; i < 14; i++)
    values[i] = source[i * 3];
  for (int i = 0; i < 14; i++)
    sum = sum * values[i] + get(values[13 - i]);
  return sum;
}

void copy(int *restrict to, int *restrict from) {
  to[0] = from[0] + 1;
  to[1] = from[1] ^ 3;
  __asm__ volatile("" : : "r"(to) : "memory");
}

void *jump(int index) {
  static void *labels[] = {&&first, &&second};
  goto *labels[index];
first:
  use(0);
second:
  return labels[get(index)];
}
