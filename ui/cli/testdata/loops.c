int next(int);

int sum(int *values, int count) {
  int total = 0;
  for (int i = 0; i < count; i++)
    total += values[i] > 0 ? next(values[i]) : values[i] * 3;
  switch (total) {
  case 1: return next(2);
  case 2: return 7;
  case 3: return next(9);
  case 5: return count;
  case 6: return 1;
  }
  return total;
}
