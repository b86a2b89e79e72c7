"""Functional encryption from three enclaves, after Fisch et al. (2017). docs/iron.md is its manual."""

from bench2pc.study import Study

from .backends import IRON, PAIRING_IBE
from .workloads import Dnf3, Ibe, Ore

STUDY = Study(
    "Iron: functional encryption with SGX",
    (IRON, PAIRING_IBE),
    (Ibe, Ore, Dnf3),
    paper='B. Fisch et al., "Iron: Functional Encryption using Intel SGX" (CCS 2017)',
    question="Does an enclave decrypt faster than pairings do, for one ciphertext and for a batch?",
)
