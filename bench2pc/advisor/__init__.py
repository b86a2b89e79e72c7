"""Predicts what a circuit will cost on a network, from a model that is fitted to measured records.

`demand` and `samples` are what goes in. `records.traffic` says what a protocol needs of a link, `fit` and `model` tie
that to the measurements, and `advice`, `break_even` and `validation` use the model. docs/advisor.md explains it.
"""
