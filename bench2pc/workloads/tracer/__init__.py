"""Traces a NumPy function into a program on words."""
