//! What a file holds for those who evaluate both gates and words.

use std::path::Path;

use anyhow::{Result, ensure};
use circuit_form::{CircuitHash, Owners, Shape, bits::Bits};
use word_evaluator::Evaluator;

use super::{Traced, is_program};
use crate::{Circuit, CircuitError, Ports, formats};

/// A circuit or a program on words. Its methods mean what those of [`Circuit`] do.
#[allow(missing_docs)]
pub enum Loadable {
    Gates(Circuit),
    Words(Traced),
}

#[allow(missing_docs)]
impl Loadable {
    /// A program stays one. Errors name the file.
    pub fn read(path: &Path) -> Result<Self> {
        Ok(if is_program(path) {
            Self::Words(Traced::read(path)?)
        } else {
            Self::Gates(formats::read_file(path)?)
        })
    }

    pub fn shape(&self) -> Shape {
        match self {
            Self::Gates(circuit) => circuit.shape().clone(),
            Self::Words(traced) => traced.program.shape(),
        }
    }

    pub fn ports(&self) -> Ports {
        match self {
            Self::Gates(circuit) => circuit.ports(),
            Self::Words(traced) => traced.ports(),
        }
    }

    pub fn hash(&self) -> CircuitHash {
        match self {
            Self::Gates(circuit) => circuit.hash(),
            Self::Words(traced) => traced.program.hash(),
        }
    }

    pub fn default_owners(&self) -> Owners {
        match self {
            Self::Gates(circuit) => circuit.default_owners(),
            Self::Words(_) => Owners::default(),
        }
    }

    pub fn check_numbers(&self) -> Result<(), CircuitError> {
        match self {
            Self::Gates(circuit) => circuit.check_numbers(),
            Self::Words(_) => Ok(()),
        }
    }

    pub fn evaluate(&self, inputs: &[Bits]) -> Result<Bits> {
        let program = match self {
            Self::Gates(circuit) => return Ok(circuit.evaluate(inputs)?),
            Self::Words(traced) => &traced.program,
        };
        let (shape, given) =
            (program.shape(), inputs.iter().map(|bits| bits.len() as u32).collect::<Vec<_>>());
        ensure!(
            given == shape.input_groups,
            "the program takes inputs of {:?} bits, but got {given:?}",
            shape.input_groups
        );
        let all = Bits::concat(inputs);
        let output = Evaluator::new(program.clone())?.evaluate(&"0".parse()?, 1, [all.packed(), &[]])?;
        Ok(Bits::from_packed(&output, shape.outputs as usize).expect("the evaluator packs every output"))
    }
}
