static int NAME(int x) {
  int sum = 0;
  for (int i = 0; i < x % 7; i++) {
    if (i % 2 == 0 && x > 3) {
      sum += i * x;
    } else {
      sum -= i;
    }
  }
  switch (x % 4) {
    case 0:
      sum += 1;
      break;
    case 1:
      sum = sum > 10 ? sum - 10 : sum;
      break;
    default:
      sum *= 2;
  }
  if (x < 0) {
    sum = -sum;
    return sum;
  }
  return sum + x;
}
