// A unit without device functions.
void launch_all_units();

int main() { launch_all_units(); }
