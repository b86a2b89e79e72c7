//! Chooses 128-bit parameters for a workload, by running its program on noise estimates alone.
//!
//! Each role does that for itself, and comes to the same choice.

use std::collections::{BTreeMap, BTreeSet};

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

/// Without refreshes. More primes gain a few bits, but `fhe`'s tables grow with the cube of their number.
const MAX_LEVELED_PRIMES: u32 = 20;

/// The evaluation keys that a workload needs.
#[derive(Clone, Debug, Default)]
pub struct Needs {
    /// The levels at which it multiplies.
    pub products: BTreeSet<usize>,
    /// The levels at which it rotates, and by how many slots.
    pub rotations: BTreeMap<usize, BTreeSet<usize>>,
}

/// How a workload is run.
#[derive(Clone, Debug)]
pub struct Plan {
    /// BFV's.
    pub parameters: Parameters,
    /// Whether ciphertexts drop the primes that their noise has used up.
    pub shrinks: bool,
    /// The keys.
    pub needs: Needs,
}

impl Plan {
    /// An evaluator that follows it.
    pub fn evaluator<M: Machine>(&self, machine: M) -> Evaluator<M> {
        Evaluator::new(machine, Model::new(&self.parameters), self.shrinks)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Refreshing,
    Leveled { shrinks: bool },
}

/// Carries out nothing, and notes the keys that it would take. Its ciphertexts are their levels.
struct Rehearsal {
    method: Method,
    needs: Needs,
}

impl Machine for Rehearsal {
    type Ciphertext = usize;

    fn add(&mut self, &level: &usize, _: &usize) -> usize {
        level
    }

    fn subtract(&mut self, &level: &usize, _: &usize) -> usize {
        level
    }

    fn scale(&mut self, &level: &usize, _: u64) -> Result<usize> {
        Ok(level)
    }

    fn multiply(&mut self, &level: &usize, _: Option<&usize>) -> Result<usize> {
        self.needs.products.insert(level);
        Ok(level)
    }

    fn add_rotated(&mut self, &level: &usize, slots: usize) -> Result<usize> {
        self.needs.rotations.entry(level).or_default().insert(slots);
        Ok(level)
    }

    fn switch_down(&mut self, level: &mut usize) -> Result<()> {
        *level += 1;
        Ok(())
    }

    fn offer(&mut self) -> Result<bool> {
        Ok(false)
    }

    fn refresh(&mut self, _: &usize) -> Result<usize> {
        ensure!(self.method == Method::Refreshing, "the noise budget is used up");
        Ok(0)
    }
}

/// The largest modulus of `count` primes that the ring allows, if it holds the workload.
fn candidate(workload: Workload, ring: usize, count: u32, method: Method) -> Option<Plan> {
    let (total, plaintext) =
        (max_modulus_bits(ring)?.min(count * MAX_PRIME_BITS), workload.plaintext_modulus().ok()?);
    if total < count * (plaintext.ilog2() + 2) {
        return None;
    }
    let mut primes: Vec<Prime> = Vec::new();
    for bits in (0..count).rev().map(|place| (total + place) / count) {
        let below = primes.last().map_or(u64::MAX, |prime| prime.q).min(1 << bits);
        // `fhe` decrypts into its first prime, with the plaintext modulus added.
        let q = generate_prime(bits as usize, 2 * ring as u64, below).filter(|&q| q > 2 * plaintext)?;
        primes.push(Prime { q, root: 0 });
    }
    let (parameters, shrinks) =
        (Parameters { ring, plaintext, primes }, method == Method::Leveled { shrinks: true });
    let mut plan = Plan { parameters, shrinks, needs: Needs::default() };
    let mut evaluator = plan.evaluator(Rehearsal { method, needs: Needs::default() });
    workload.run(&mut evaluator, vec![0; workload.ciphertexts().0]).ok()?;
    plan.needs = evaluator.machine.needs;
    for prime in &mut plan.parameters.primes {
        prime.root = bridge::root(prime.q, ring)?;
    }
    plan.parameters.check().is_ok().then_some(plan)
}

/// For `teefhe`: the given ring, or else the smallest in which each single operation fits.
pub fn with_refresh(workload: Workload, mut ring: Option<usize>) -> Result<Plan> {
    if let Workload::BasicOperations { ring: own, .. } = workload {
        ensure!(ring.replace(own).is_none(), "the basic operations name their own ring");
    }
    let mut allowed = RINGS.into_iter().zip(PRIMES).filter(|&(each, _)| ring.is_none_or(|ring| ring == each));
    let found = allowed.find_map(|(ring, count)| candidate(workload, ring, count, Method::Refreshing));
    found.context("at 128-bit security, there is no such ring that holds one operation of this workload")
}

/// For `bfv-leveled`: the smallest ring, and in it the fewest primes, that hold the whole workload.
pub fn leveled(workload: Workload, shrinks: bool) -> Result<Plan> {
    // `fhe` switches keys only with two primes or more.
    let mut all = RINGS.into_iter().flat_map(|ring| (2..=MAX_LEVELED_PRIMES).map(move |count| (ring, count)));
    let found = all.find_map(|(ring, count)| candidate(workload, ring, count, Method::Leveled { shrinks }));
    found.context("no 128-bit parameters, up to a ring size of 32,768 and 20 primes, hold this workload without a refresh")
}
