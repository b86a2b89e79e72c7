//! A compute node. It has the evaluation keys, and no secret.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Context, Result};
use fhe::bfv::{Ciphertext, Encoding, EvaluationKey, Plaintext, RelinearizationKey};
use fhe_traits::{DeserializeParametrized, FheEncoder};
use study_host::Socket;
use teefhe_enclave::wire;

use crate::{
    bridge::Scheme,
    evaluator::Machine,
    plan::Needs,
    scheduler::{DONE, OFFER, REQUEST},
    stopwatch::Stopwatch,
};

/// The user's public keys, by level.
pub struct Keys {
    products: BTreeMap<usize, RelinearizationKey>,
    rotations: BTreeMap<usize, EvaluationKey>,
}

impl Keys {
    /// From [`crate::user::User::evaluation_keys`]. `next` gives each of them, and is told the most bytes it may have.
    pub fn read(
        scheme: &Scheme,
        needs: &Needs,
        mut next: impl FnMut(usize) -> Result<Vec<u8>>,
    ) -> Result<Self> {
        let (most, mut products, mut rotations) =
            (scheme.most_bytes(scheme.parameters.primes.len()), BTreeMap::new(), BTreeMap::new());
        for &level in &needs.products {
            products.insert(level, RelinearizationKey::from_bytes(&next(most)?, &scheme.bfv)?);
        }
        for (&level, distances) in &needs.rotations {
            rotations.insert(level, EvaluationKey::from_bytes(&next(most * distances.len())?, &scheme.bfv)?);
        }
        Ok(Self { products, rotations })
    }
}

/// A node's connection to the refresh service.
pub struct Client {
    /// The connection.
    pub link: Socket,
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

    fn ask<T>(&mut self, exchange: impl FnOnce(&mut Socket) -> Result<T>) -> Result<T> {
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
        let encoding = Encoding::poly_at_level(self.scheme.level(a));
        Ok(a * &Plaintext::try_encode(&[factor], encoding, &self.scheme.bfv)?)
    }

    fn multiply(&mut self, a: &Ciphertext, b: Option<&Ciphertext>) -> Result<Ciphertext> {
        let key =
            self.keys.products.get(&self.scheme.level(a)).context("there is no key for this product")?;
        let mut product = match b {
            Some(b) => self.stopwatch.time("multiply_ms", || a * b),
            None => self.stopwatch.time("square_ms", || a * a),
        };
        self.stopwatch.time("relinearize_ms", || key.relinearizes(&mut product))?;
        Ok(product)
    }

    fn add_rotated(&mut self, a: &Ciphertext, slots: usize) -> Result<Ciphertext> {
        let key =
            self.keys.rotations.get(&self.scheme.level(a)).context("there is no key for this rotation")?;
        Ok(self.stopwatch.time("rotate_ms", || key.rotates_columns_by(a, slots))? + a)
    }

    fn switch_down(&mut self, a: &mut Ciphertext) -> Result<()> {
        Ok(a.switch_down()?)
    }

    fn offer(&mut self) -> Result<bool> {
        let is_early = self.client.as_ref().is_some_and(|client| client.early);
        Ok(is_early && self.ask(|link| link.write(&[OFFER]).and_then(|()| link.byte()))? == 1)
    }

    fn refresh(&mut self, a: &Ciphertext) -> Result<Ciphertext> {
        let worn = self.stopwatch.time("export_ms", || self.scheme.export(a))?;
        // In one write, or the service's wait would include this thread's wait for a core between two.
        let request = [&[REQUEST], &worn[..]].concat();
        let mut fresh = vec![0; wire::fresh_bytes(&self.scheme.parameters)];
        self.ask(|link| {
            link.write(&request)?;
            link.read(&mut fresh)
        })?;
        self.stopwatch.time("import_ms", || self.scheme.import(&fresh))
    }
}
