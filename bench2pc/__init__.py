"""Compares two-party computation in an SGX enclave with Yao's protocol and GMW.

Data flows one way: `config`, `pipeline`, `trial` on the `testbed`, `records`, `report`. No Python runs inside a timed
span. This module needs the standard library alone, so that `preflight` works before anything is installed.
"""

__version__ = "0.1.0"
