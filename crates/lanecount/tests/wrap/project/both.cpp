int count_odd();
int count_tail();

int main() { return count_odd() == 32 && count_tail() == 8 ? 0 : 1; }
