int from_c(int n) {
  int sum = 0;
  for (int i = 0; i < n && sum < 100; ++i)
    sum += i ? i : 0;  // host=3
  if (sum < 0)
    return 0;  // host=0
  return sum;  // host=1
}
