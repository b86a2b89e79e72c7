"""A run beside Felsen's thesis: its published values, and its claims. docs/thesis.md says how they are compared.

Everything here is empty for a run that has no cell of the thesis.
"""
