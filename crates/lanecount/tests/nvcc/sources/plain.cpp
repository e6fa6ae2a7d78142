int from_cpp(int n) {
  if (n > 5)
    return 0;  // host=0
  return n + 1;  // host=1
}
