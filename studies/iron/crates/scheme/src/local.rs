//! What an enclave gets from its own processor: its identity, reports for its neighbours, and sealing.

use alloc::vec::Vec;

use enclave_service::{Refusal, secrecy};

use crate::{Parameters, Secret, exactly, take};

/// An enclave's identity: its MRENCLAVE.
pub type Measurement = [u8; 32];
/// What a report vouches for.
pub type ReportData = [u8; 64];

/// Local attestation and sealing.
///
/// An image always has [`crate::Sdk`]. The mock for `native` is in the program's crate, on which no image depends.
pub trait Local {
    /// This enclave's identity.
    fn measurement() -> Measurement;

    /// A statement that this enclave vouches for `data`, which only an enclave with the identity `target` can verify.
    fn report(target: &Measurement, data: &ReportData) -> Option<Vec<u8>>;

    /// Who made a report for this enclave, and its data.
    fn verify(report: &[u8]) -> Option<(Measurement, ReportData)>;

    /// Encrypts for enclaves with this one's identity.
    fn seal(plain: &[u8]) -> Option<Vec<u8>>;

    /// The reverse, for a plaintext of `size` bytes.
    fn unseal(sealed: &[u8], size: usize) -> Option<Vec<u8>>;
}

/// Seals an enclave's keys together with the parameters that they belong to, and publishes the result.
pub fn seal_keys<L: Local>(parameters: &Parameters, keys: &[Secret]) -> Result<Vec<u8>, Refusal> {
    let sealed = L::seal(&[&parameters.encode(), keys.as_flattened()].concat());
    let mut sealed = sealed.ok_or(Refusal("the platform cannot seal"))?;
    secrecy::publish(&mut sealed);
    Ok(sealed)
}

/// The reverse. The keys are secret.
pub fn unseal_keys<L: Local, const N: usize>(sealed: &[u8]) -> Result<(Parameters, [Secret; N]), Refusal> {
    let plain = L::unseal(sealed, Parameters::BYTES + size_of::<[Secret; N]>());
    let mut plain = plain.ok_or(Refusal("the sealed keys were altered, or another enclave sealed them"))?;
    let (parameters, keys) = plain.split_at_mut(Parameters::BYTES);
    secrecy::conceal(keys);
    let (mut rest, mut keys) = (&*keys, [Secret::default(); N]);
    for key in &mut keys {
        *key = *take(&mut rest)?;
    }
    Ok((Parameters::decode(exactly(parameters)?), keys))
}
