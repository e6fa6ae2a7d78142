#include <cstdlib>

int sign(int x);

int main(int, char **words) { return sign(std::atoi(words[1])); }
