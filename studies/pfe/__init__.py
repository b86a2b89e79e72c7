"""Private function evaluation with SGX, after Abou Selo et al. (2020). docs/pfe.md is its manual."""

from bench2pc.study import Study

from .backends import DIRECT, GARBLE

STUDY = Study(
    "Private function evaluation with SGX",
    (DIRECT, GARBLE),
    paper='O. Abou Selo et al., "Private Function Evaluation Using Intel\'s SGX" (2020)',
    question="Does an enclave hide a function more cheaply than a universal circuit (UC) does?",
)
