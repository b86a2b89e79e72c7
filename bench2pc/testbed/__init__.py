"""Runs roles on machines that a network joins, and says what it saw. It knows nothing of backends or circuits.

The layers above use `interface.Testbed`, which `local` and `ssh` implement. Each gives the `conductor` a network, and
neither imports the other.
"""
