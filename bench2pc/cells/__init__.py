"""From trials to cells: the one place where records are aggregated. docs/statistics.md gives the rules.

The report, the advisor and `compare` all read these cells. Nothing here imports pandas or matplotlib.
"""
