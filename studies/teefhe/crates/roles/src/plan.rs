//! Chooses 128-bit parameters for a workload, by running its program on noise estimates alone.
//!
//! Each role does that for itself, and comes to the same choice.

use anyhow::{Context, Result, ensure};
use fhe_math::zq::primes::generate_prime;
use teefhe_enclave::{Parameters, Prime, RINGS, max_modulus_bits};

use crate::{
    bridge,
    evaluator::{Evaluator, Machine},
    noise::Model,
    workload::Workload,
};

/// The most that `fhe` takes.
const MAX_PRIME_BITS: u32 = 62;
/// With refreshes, the number of primes in each of the [`RINGS`]. The two smallest have one or two more than their
/// modulus needs: smaller primes make key switching add less noise, which gains them a multiplication.
const PRIMES: [u32; 5] = [3, 3, 4, 8, 15];

/// Carries out nothing.
struct Rehearsal {
    can_refresh: bool,
}

impl Machine for Rehearsal {
    type Ciphertext = ();

    fn add(&mut self, _: &(), _: &()) {}

    fn subtract(&mut self, _: &(), _: &()) {}

    fn scale(&mut self, _: &(), _: u64) -> Result<()> {
        Ok(())
    }

    fn multiply(&mut self, _: &(), _: Option<&()>) -> Result<()> {
        Ok(())
    }

    fn add_rotated(&mut self, _: &(), _: usize) -> Result<()> {
        Ok(())
    }

    fn offer(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn refresh(&mut self, _: &()) -> Result<()> {
        ensure!(self.can_refresh, "the noise budget is used up");
        Ok(())
    }
}

/// The largest modulus of `count` primes that the ring allows, if it holds the workload.
fn candidate(workload: Workload, ring: usize, count: u32, can_refresh: bool) -> Option<Parameters> {
    let (total, plaintext) =
        (max_modulus_bits(ring)?.min(count * MAX_PRIME_BITS), workload.plaintext_modulus().ok()?);
    let mut primes: Vec<Prime> = Vec::new();
    for bits in (0..count).rev().map(|place| (total + place) / count) {
        let below = primes.last().map_or(u64::MAX, |prime| prime.q).min(1 << bits);
        // `fhe` decrypts into its first prime, with the plaintext modulus added.
        let q = generate_prime(bits as usize, 2 * ring as u64, below).filter(|&q| q > 2 * plaintext)?;
        primes.push(Prime { q, root: 0 });
    }
    let mut parameters = Parameters { ring, plaintext, primes };
    let mut evaluator = Evaluator::new(Rehearsal { can_refresh }, Model::new(&parameters));
    workload.run(&mut evaluator, vec![(); workload.ciphertexts().0]).ok()?;
    for prime in &mut parameters.primes {
        prime.root = bridge::root(prime.q, ring)?;
    }
    parameters.check().is_ok().then_some(parameters)
}

/// For `teefhe`: the given ring, or else the smallest in which each single operation fits.
pub fn with_refresh(workload: Workload, mut ring: Option<usize>) -> Result<Parameters> {
    if let Workload::BasicOperations { ring: own, .. } = workload {
        ensure!(ring.replace(own).is_none(), "the basic operations name their own ring");
    }
    let mut allowed = RINGS.into_iter().zip(PRIMES).filter(|&(each, _)| ring.is_none_or(|ring| ring == each));
    let found = allowed.find_map(|(ring, count)| candidate(workload, ring, count, true));
    found.context("at 128-bit security, there is no such ring that holds one operation of this workload")
}

/// For `bfv-leveled`: the smallest ring, and in it the fewest primes, that hold the whole workload.
pub fn leveled(workload: Workload) -> Result<Parameters> {
    // `fhe` switches keys only with two primes or more.
    let mut all =
        RINGS.into_iter().zip(PRIMES).flat_map(|(ring, most)| (2..=most + 1).map(move |count| (ring, count)));
    let found = all.find_map(|(ring, count)| candidate(workload, ring, count, false));
    found.context("no 128-bit parameters, up to a ring size of 32,768, hold this workload without a refresh")
}
