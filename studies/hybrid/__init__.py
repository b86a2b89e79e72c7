"""Choi et al.'s hybrid of SGX and garbled circuits (AsiaCCS 2019). docs/hybrid.md describes it."""

from bench2pc.study import Study

from .backends import BACKENDS
from .database import Database
from .dijkstra import Dijkstra
from .millionaires import Millionaires

STUDY = Study(
    "The hybrid of SGX and garbled circuits",
    BACKENDS,
    (Millionaires, Database, Dijkstra),
    paper='Choi et al., "A Hybrid Approach to Secure Function Evaluation Using SGX" (AsiaCCS 2019)',
    question="How much is saved by garbling only the sensitive part of a function, with the rest in an enclave?",
)
