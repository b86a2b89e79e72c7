"""A run beside Felsen's thesis: its published values, and its claims. docs/thesis.md says how they are compared.

Everything here is empty for a run that has no cell of the thesis.
"""

from bench2pc.report.published.findings import claims
from bench2pc.report.published.layout import tables

__all__ = ["claims", "tables"]
