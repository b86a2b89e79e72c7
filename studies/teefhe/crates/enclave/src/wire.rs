//! Ciphertexts on their way to and from the enclave. Nothing here is secret.
//!
//! A polynomial is its transform's residues, for one prime after another, each in as many bits as its prime has. A
//! ciphertext to refresh is two of them. A fresh one is the seed of its second polynomial, and then its first.

use alloc::vec::Vec;

use enclave_service::Refusal;

use crate::{Parameters, Prime, require, sampling::Mask, zeros};

const SEED_BYTES: usize = 32;
pub(crate) const WRONG_SIZE: &str = "a ciphertext does not have the size that the parameters give it";

/// The size of one polynomial.
pub fn polynomial_bytes(parameters: &Parameters) -> usize {
    (parameters.ring >> 3) * parameters.modulus_bits() as usize
}

/// The size of a fresh ciphertext.
pub fn fresh_bytes(parameters: &Parameters) -> usize {
    SEED_BYTES + polynomial_bytes(parameters)
}

/// Appends the residues for one prime. Their number must be a multiple of 64.
pub fn pack(prime: &Prime, residues: &[u64], bytes: &mut Vec<u8>) {
    let (bits, mut pending, mut filled) = (prime.bits(), 0u128, 0);
    for &residue in residues {
        pending |= u128::from(residue) << filled;
        filled += bits;
        if filled >= 64 {
            bytes.extend_from_slice(&(pending as u64).to_le_bytes());
            (pending, filled) = (pending >> 64, filled - 64);
        }
    }
}

/// Takes the residues for one prime from the front of `bytes`.
pub(crate) fn unpack(prime: &Prime, bytes: &mut &[u8], residues: &mut [u64]) -> Result<(), Refusal> {
    let (bits, mut pending, mut filled, mut are_reduced) = (prime.bits(), 0u128, 0, true);
    for residue in residues {
        if filled < bits {
            let (word, rest) = bytes.split_first_chunk().ok_or(Refusal(WRONG_SIZE))?;
            pending |= u128::from(u64::from_le_bytes(*word)) << filled;
            (*bytes, filled) = (rest, filled + 64);
        }
        *residue = pending as u64 & ((1 << bits) - 1);
        (pending, filled) = (pending >> bits, filled - bits);
        are_reduced &= *residue < prime.q;
    }
    require(are_reduced, "a ciphertext has a residue that is not below its prime")
}

/// The residues of a fresh ciphertext's two polynomials.
pub fn expand(parameters: &Parameters, fresh: &[u8]) -> Result<[Vec<u64>; 2], Refusal> {
    let parts = fresh.split_first_chunk().filter(|_| fresh.len() == fresh_bytes(parameters));
    let (seed, mut packed) = parts.ok_or(Refusal(WRONG_SIZE))?;
    let (ring, mut mask) = (parameters.ring, Mask::new(seed));
    let (mut first, mut second) =
        (zeros(ring * parameters.primes.len())?, zeros(ring * parameters.primes.len())?);
    for (place, prime) in parameters.primes.iter().enumerate() {
        unpack(prime, &mut packed, &mut first[place * ring..][..ring])?;
        second[place * ring..][..ring].fill_with(|| mask.residue(prime));
    }
    Ok([first, second])
}
