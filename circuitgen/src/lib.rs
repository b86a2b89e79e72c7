//! Boolean circuits outside the enclave: the model, file formats and generators.
//!
//! Of the project's crates it depends on those for circuits and programs on words. The command also has `large-pages` as its allocator.
#![forbid(unsafe_code)]

mod builder;
mod circuit;
mod covers;
pub mod formats;
pub mod functions;
pub mod generate;
mod ports;
pub mod progress;
mod proof;
pub mod universal;
pub mod values;
pub mod words;
pub mod xors;

pub use circuit::{Circuit, CircuitError, Stats};
pub use circuit_form::{Gate, Wire, bits::Bits};
pub use ports::{Array, Port, Ports};
