"""Functional encryption from three enclaves, after Fisch et al. (2017). docs/iron.md is its manual."""

from bench2pc.studies import Study

from .backends import IRON, PAIRING_IBE
from .workloads import Dnf3, Ibe, Ore

STUDY = Study("Iron: functional encryption with SGX", (IRON, PAIRING_IBE), (Ibe, Ore, Dnf3))
