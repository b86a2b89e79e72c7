"""The regression gate: builds the probe of a base revision and that of the working tree, and compares the two.

It runs from a checkout, and needs only scipy and tabulate beside it. docs/regression.md is its manual.
"""
