"""Compares two runs from their `trials.csv`. Nothing here measures."""
