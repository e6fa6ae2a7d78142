"""Coverage of GPU kernels for pytest and coverage.py. The `lanecount` program does the counting."""
