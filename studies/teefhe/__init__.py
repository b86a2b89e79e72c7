"""Wang et al.'s TEEFHE (2019): BFV, with an enclave in the place of bootstrapping. docs/teefhe.md describes it."""

from bench2pc.study import Study

from .arithmetic import BasicOperations, MultiplyChain, Power
from .backends import BACKENDS
from .regression import LogisticRegression

STUDY = Study(
    "TEEFHE: BFV with refreshes in an enclave",
    BACKENDS,
    (MultiplyChain, BasicOperations, LogisticRegression, Power),
    paper='Wang et al., "Toward Scalable Fully Homomorphic Encryption Through Light Trusted Computing '
    'Assistance" (2019)',
    question="Is refreshing ciphertexts in an enclave faster than choosing parameters for the whole depth?",
)
