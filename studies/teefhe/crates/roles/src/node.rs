//! A compute node. It has the evaluation keys, and no secret.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use fhe::bfv::{Ciphertext, Encoding, EvaluationKey, Plaintext, RelinearizationKey};
use fhe_traits::{DeserializeParametrized, FheEncoder};
use teefhe_enclave::wire;

use crate::{
    bridge::Scheme,
    evaluator::Machine,
    link::Link,
    scheduler::{DONE, OFFER, REQUEST},
    stopwatch::Stopwatch,
};

/// The user's public keys.
pub struct Keys {
    relinearization: RelinearizationKey,
    rotation: Option<EvaluationKey>,
}

impl Keys {
    /// From [`crate::user::User::evaluation_keys`].
    pub fn read(scheme: &Scheme, [relinearization, rotation]: &[Vec<u8>; 2]) -> Result<Self> {
        let rotation = (!rotation.is_empty()).then(|| EvaluationKey::from_bytes(rotation, &scheme.bfv));
        let relinearization = RelinearizationKey::from_bytes(relinearization, &scheme.bfv)?;
        Ok(Self { relinearization, rotation: rotation.transpose()? })
    }
}

/// A node's connection to the refresh service.
pub struct Client {
    /// The connection.
    pub link: Link,
    /// Whether it offers ciphertexts before it has to.
    pub early: bool,
}

/// One node.
pub struct Node<'a> {
    scheme: &'a Scheme,
    keys: &'a Keys,
    /// None under leveled BFV.
    pub client: Option<Client>,
    /// The times of its operations.
    pub stopwatch: Stopwatch,
    /// How long it has waited for the service in all, with the link and with offers that were declined.
    pub blocked: Duration,
}

impl<'a> Node<'a> {
    /// Without a client, it cannot refresh.
    pub fn new(scheme: &'a Scheme, keys: &'a Keys, client: Option<Client>) -> Self {
        Self { scheme, keys, client, stopwatch: Stopwatch::default(), blocked: Duration::ZERO }
    }

    /// Tells the service that nothing more will come.
    pub fn finish(&mut self) -> Result<()> {
        self.client.as_mut().map_or(Ok(()), |client| client.link.write(&[DONE]))
    }

    fn ask<T>(&mut self, exchange: impl FnOnce(&mut Link) -> Result<T>) -> Result<T> {
        let client =
            self.client.as_mut().context("the noise budget is used up, and there is no refresh service")?;
        let start = Instant::now();
        let answer = exchange(&mut client.link).context("the refresh service failed");
        self.blocked += start.elapsed();
        answer
    }
}

impl Machine for Node<'_> {
    type Ciphertext = Ciphertext;

    fn add(&mut self, a: &Ciphertext, b: &Ciphertext) -> Ciphertext {
        self.stopwatch.time("add_ms", || a + b)
    }

    fn subtract(&mut self, a: &Ciphertext, b: &Ciphertext) -> Ciphertext {
        a - b
    }

    fn scale(&mut self, a: &Ciphertext, factor: u64) -> Result<Ciphertext> {
        Ok(a * &Plaintext::try_encode(&[factor], Encoding::poly(), &self.scheme.bfv)?)
    }

    fn multiply(&mut self, a: &Ciphertext, b: Option<&Ciphertext>) -> Result<Ciphertext> {
        let mut product = match b {
            Some(b) => self.stopwatch.time("multiply_ms", || a * b),
            None => self.stopwatch.time("square_ms", || a * a),
        };
        self.stopwatch.time("relinearize_ms", || self.keys.relinearization.relinearizes(&mut product))?;
        Ok(product)
    }

    fn add_rotated(&mut self, a: &Ciphertext, slots: usize) -> Result<Ciphertext> {
        let key = self.keys.rotation.as_ref().context("the user gave no keys for rotations")?;
        Ok(self.stopwatch.time("rotate_ms", || key.rotates_columns_by(a, slots))? + a)
    }

    fn offer(&mut self) -> Result<bool> {
        let is_early = self.client.as_ref().is_some_and(|client| client.early);
        Ok(is_early && self.ask(|link| link.write(&[OFFER]).and_then(|()| link.byte()))? == 1)
    }

    fn refresh(&mut self, a: &Ciphertext) -> Result<Ciphertext> {
        let worn = self.stopwatch.time("export_ms", || self.scheme.export(a))?;
        let mut fresh = vec![0; wire::fresh_bytes(&self.scheme.parameters)];
        self.ask(|link| {
            link.write(&[REQUEST])?;
            link.write(&worn)?;
            link.read(&mut fresh)
        })?;
        self.stopwatch.time("import_ms", || self.scheme.import(&fresh))
    }
}
