"""Elaborates Verilog to cells of whole words, for which `circuitgen` then chooses gates.

slang parses the sources, and gives every expression its width and sign as IEEE 1800 does. This package unrolls the
loops and lays out the modules. `circuitgen` runs it as the program `bench2pc-verilog`. It imports no other layer.
"""
