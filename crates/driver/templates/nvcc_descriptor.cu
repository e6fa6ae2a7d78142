
# 1 "<lanecount>" 3
extern "C" {
__attribute__((device)) unsigned long long ${name}[5];
}
