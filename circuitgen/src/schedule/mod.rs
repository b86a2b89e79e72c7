//! Compiles a program on words and a plan of sharings into a schedule of SIMD gates.
