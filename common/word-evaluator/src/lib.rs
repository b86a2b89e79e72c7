//! Evaluates a program on words. No branch and no address depends on an input.
#![no_std]
