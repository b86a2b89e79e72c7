"""Private function evaluation with SGX, after Abou Selo et al. (2020). docs/pfe.md is its manual."""

from bench2pc.studies import Study

from .backends import DIRECT, GARBLE

STUDY = Study("Private function evaluation with SGX", (DIRECT, GARBLE))
