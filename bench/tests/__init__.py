"""Tests of run.py. Start them in bench/ with `python3 -m unittest`."""
