//! BFV's decryption and secret-key encryption, one prime at a time.
//!
//! A ciphertext `(c0, c1)` of `m` has the phase `c0 + c1 * s = floor(q * m / t) + noise`, modulo `q`.
//!
//! The key is kept transformed, so a refresh takes 2 NTTs for each prime where `fhe` takes 6.

use alloc::vec::Vec;

use enclave_service::{Refusal, secrecy};

use crate::{
    Parameters, Prime,
    modulus::{Factor, Modulus, fold},
    ntt::Ntt,
    require,
    sampling::{self, Mask},
    wire, zeros,
};

/// The randomness of one encryption: a seed that is published with the ciphertext, and a secret one for the errors.
pub type Entropy = [[u8; 32]; 2];

/// What belongs to one prime `p`.
struct Limb {
    prime: Prime,
    modulus: Modulus,
    ntt: Ntt,
    /// The key's transform.
    key: Vec<Factor>,
    /// `1 / (n * q / p)`: it ends the backward transform, and weighs the residue for the Chinese remainder theorem.
    weight: Factor,
    /// `-1 / t`.
    lift: Factor,
}

impl Limb {
    fn new(parameters: &Parameters, place: usize, coefficients: &[u8]) -> Result<Self, Refusal> {
        let prime = parameters.primes[place];
        let modulus = Modulus::new(prime.q);
        let invert = |value| modulus.invert(value).ok_or(Refusal("the moduli are not distinct primes"));
        let others = parameters.primes.iter().enumerate().filter(|&(other, _)| other != place);
        let cofactor = others.fold(parameters.ring as u64, |x, (_, other)| modulus.product(other.q, x));
        let weight = modulus.factor(invert(cofactor)?);
        let lift = modulus.factor(prime.q - invert(parameters.plaintext)?);
        let ntt = Ntt::new(modulus, prime.root, parameters.ring)?;

        let (mut residues, mut key) = (zeros(parameters.ring)?, zeros(parameters.ring)?);
        for (residue, &coefficient) in residues.iter_mut().zip(coefficients) {
            *residue = modulus.signed(coefficient as i8);
        }
        ntt.forward(&mut residues);
        for (factor, &residue) in key.iter_mut().zip(&residues) {
            *factor = modulus.factor(fold(fold(residue, 2 * prime.q), prime.q));
        }
        Ok(Self { prime, modulus, ntt, key, weight, lift })
    }
}

/// A secret key, with its parameters' tables.
pub struct Key {
    parameters: Parameters,
    limbs: Vec<Limb>,
    plain: Modulus,
    /// `q` modulo `t`.
    remainder: Factor,
}

impl Key {
    /// Takes each coefficient as a signed byte.
    #[inline(never)]
    pub fn new(parameters: Parameters, coefficients: &[u8]) -> Result<Self, Refusal> {
        parameters.check()?;
        require(coefficients.len() == parameters.ring, "the key does not have the ring's size")?;
        let limbs = (0..parameters.primes.len()).map(|place| Limb::new(&parameters, place, coefficients));
        let (limbs, plain) = (limbs.collect::<Result<_, _>>()?, Modulus::new(parameters.plaintext));
        let remainder = plain.factor(parameters.primes.iter().fold(1, |x, prime| plain.product(prime.q, x)));
        Ok(Self { parameters, limbs, plain, remainder })
    }

    /// The plaintext's coefficients, which are secret.
    ///
    /// The phase over `q` is the sum of each weighted residue over its prime, modulo 1. That is added up as a 64-bit
    /// fraction, whose product with `t` is then rounded (Halevi, Polyakov and Shoup, CT-RSA 2019).
    #[inline(never)]
    pub fn decrypt(&self, ciphertext: &[u8]) -> Result<Vec<u64>, Refusal> {
        let (ring, size) = (self.parameters.ring, wire::polynomial_bytes(&self.parameters));
        require(ciphertext.len() == 2 * size, wire::WRONG_SIZE)?;
        let (mut first, mut second) = ciphertext.split_at(size);
        let (mut phase, mut mask, mut sums) = (zeros(ring)?, zeros(ring)?, zeros::<u64>(ring)?);
        for Limb { prime, modulus, ntt, key, weight, .. } in &self.limbs {
            wire::unpack(prime, &mut first, &mut phase)?;
            wire::unpack(prime, &mut second, &mut mask)?;
            for ((phase, &mask), &key) in phase.iter_mut().zip(&mask).zip(key) {
                *phase += modulus.times(mask, key);
            }
            ntt.backward(&mut phase);
            let reciprocal = modulus.reciprocal();
            for (sum, &phase) in sums.iter_mut().zip(&phase) {
                let fraction = reciprocal.wrapping_mul(modulus.times_lazily(phase, *weight).into());
                *sum = sum.wrapping_add((fraction >> 64) as u64);
            }
        }
        let t = self.plain.q;
        for sum in &mut sums {
            *sum = fold(((u128::from(*sum) * u128::from(t) + (1 << 63)) >> 64) as u64, t);
        }
        Ok(sums)
    }

    /// A fresh ciphertext of a whole plaintext, which may be published.
    #[inline(never)]
    pub fn encrypt(&self, mut plaintext: Vec<u64>, entropy: &Entropy) -> Result<Vec<u8>, Refusal> {
        let ring = self.parameters.ring;
        require(plaintext.len() == ring, "the plaintext does not have the ring's size")?;
        let (mut errors, mut residues, mut fresh) = (zeros(ring)?, zeros(ring)?, Vec::new());
        fresh.try_reserve_exact(wire::fresh_bytes(&self.parameters))?;
        let seed = secrecy::published(entropy[0]);
        fresh.extend_from_slice(&seed);
        let mut mask = Mask::new(&seed);
        sampling::errors(&entropy[1], &mut errors);

        // floor(q * m / t) is (q * m - r) / t for r = q * m mod t, and so -r / t modulo each prime.
        for value in &mut plaintext {
            *value = self.plain.times(*value, self.remainder);
        }
        for Limb { prime, modulus, ntt, key, lift, .. } in &self.limbs {
            for ((residue, &value), &error) in residues.iter_mut().zip(&plaintext).zip(&errors) {
                *residue = modulus.times_lazily(value, *lift) + modulus.signed(error);
            }
            ntt.forward(&mut residues);
            let twice = 2 * prime.q;
            for (residue, &key) in residues.iter_mut().zip(key) {
                let masked = fold(*residue, twice) + twice - modulus.times_lazily(mask.residue(prime), key);
                *residue = fold(fold(masked, twice), prime.q);
            }
            secrecy::publish(&mut residues);
            wire::pack(prime, &residues, &mut fresh);
        }
        Ok(fresh)
    }
}
