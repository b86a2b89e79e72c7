//! A function that the enclave has loaded, in either form.

use alloc::{collections::TryReserveError, vec::Vec};

use circuit_form::{Owners, Shape};
use zeroize::Zeroizing;

pub enum Loaded {
    Gates(crate::evaluator::Evaluator),
    Words(word_evaluator::Evaluator),
}

impl Loaded {
    pub fn shape(&self) -> &Shape {
        match self {
            Self::Gates(gates) => gates.shape(),
            Self::Words(words) => words.shape(),
        }
    }

    /// Of one instance, in gates or their like.
    pub fn work(&self) -> u64 {
        u64::from(self.shape().inputs())
            + match self {
                Self::Gates(gates) => gates.shape().gates.into(),
                Self::Words(words) => words.work(),
            }
    }

    pub fn evaluate(
        &mut self,
        owners: &Owners,
        batch: usize,
        inputs: [&[u8]; 2],
    ) -> Result<Zeroizing<Vec<u8>>, TryReserveError> {
        match self {
            Self::Gates(gates) => gates.evaluate(owners, batch, inputs),
            Self::Words(words) => words.evaluate(owners, batch, inputs),
        }
    }
}
