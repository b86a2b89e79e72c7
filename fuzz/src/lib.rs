//! Properties that hold for any bytes. Each target panics if one does not.
//!
//! `make fuzz` hands them to libFuzzer, and `tests/` to a seeded mutator that is quick enough for every change.

mod canonical;
mod capture;
mod circuit_file;
mod enclave;
mod program;

/// Something to fuzz.
pub struct Target {
    /// Its name for `make fuzz`.
    pub name: &'static str,
    /// Checks the properties, and returns whether the bytes got past the first refusals.
    pub check: fn(&[u8]) -> bool,
    /// Inputs that get that far.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// All of them.
pub const TARGETS: [Target; 4] = [
    Target { name: "circuit-file", check: circuit_file::check, seeds: circuit_file::seeds },
    Target { name: "enclave", check: enclave::check, seeds: enclave::seeds },
    Target { name: "program", check: program::check, seeds: program::seeds },
    Target { name: "capture", check: capture::check, seeds: capture::seeds },
];
