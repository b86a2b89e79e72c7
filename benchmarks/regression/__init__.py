"""The regression gate: builds one probe against a base revision and the working tree, and compares the two.

It runs from a checkout, and needs only scipy and tabulate beside it. docs/regression.md is its manual.
"""
