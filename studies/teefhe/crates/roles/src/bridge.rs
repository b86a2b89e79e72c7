//! Between `fhe`'s types and the enclave's bytes. Ciphertexts stay transformed, so nothing here needs an NTT of them.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use fhe::bfv::{BfvParameters, BfvParametersBuilder, Ciphertext, SecretKey, traits::TryConvertFrom as _};
use fhe_math::{
    ntt::NttOperator,
    rq::{Poly, Representation, traits::TryConvertFrom},
    zq::Modulus,
};
use prost::Message;
use teefhe_enclave::{Parameters, VARIANCE, wire};
use zeroize::Zeroizing;

/// The root of unity that `fhe` has chosen for a prime: the first value in its transform of `X`.
pub fn root(q: u64, ring: usize) -> Option<u64> {
    let mut x = vec![0; ring];
    x[1] = 1;
    NttOperator::new(&Modulus::new(q).ok()?, ring)?.forward(&mut x);
    Some(x[0])
}

/// The key's coefficients, as signed bytes.
pub fn key_bytes(key: &SecretKey) -> Zeroizing<Vec<u8>> {
    let coefficients = Zeroizing::new(fhe::proto::bfv::SecretKey::from(key).coeffs);
    Zeroizing::new(coefficients.iter().map(|&coefficient| coefficient as u8).collect())
}

/// One set of parameters, in both forms.
pub struct Scheme {
    /// As the enclave has them.
    pub parameters: Parameters,
    /// With `fhe`'s tables.
    pub bfv: Arc<BfvParameters>,
}

impl Scheme {
    /// Builds the tables, which takes seconds in the largest ring.
    pub fn new(parameters: Parameters) -> Result<Self> {
        let primes: Vec<_> = parameters.primes.iter().map(|prime| prime.q).collect();
        let mut builder = BfvParametersBuilder::new();
        builder.set_degree(parameters.ring).set_plaintext_modulus(parameters.plaintext).set_moduli(&primes);
        Ok(Self { bfv: builder.set_variance(VARIANCE as usize).build_arc()?, parameters })
    }

    /// A ciphertext as the enclave takes it.
    pub fn export(&self, ciphertext: &Ciphertext) -> Result<Vec<u8>> {
        ensure!(ciphertext.len() == 2, "a ciphertext must be relinearised before its refresh");
        let mut bytes = Vec::with_capacity(2 * wire::polynomial_bytes(&self.parameters));
        for polynomial in ciphertext.iter() {
            for (prime, residues) in self.parameters.primes.iter().zip(polynomial.coefficients().rows()) {
                wire::pack(prime, residues.as_slice().context("a polynomial is scattered")?, &mut bytes);
            }
        }
        Ok(bytes)
    }

    /// A fresh ciphertext from the enclave.
    pub fn import(&self, fresh: &[u8]) -> Result<Ciphertext> {
        let context = self.bfv.context_at_level(0)?;
        // A ciphertext is public, so `fhe` may take its variable-time paths, as it does with its own.
        let polynomial = |residues| Poly::try_convert_from(residues, context, true, Representation::Ntt);
        let [first, second] = wire::expand(&self.parameters, fresh)?.map(polynomial);
        Ok(Ciphertext::new(vec![first?, second?], &self.bfv)?)
    }

    /// A peer's ciphertext, as `fhe` wrote it. `fhe` itself would take any number of polynomials, in any form.
    pub fn read(&self, bytes: &[u8]) -> Result<Ciphertext> {
        let message = fhe::proto::bfv::Ciphertext::decode(bytes).context("a ciphertext is malformed")?;
        let polynomials = message.c.len() + usize::from(!message.seed.is_empty());
        ensure!(polynomials == 2, "a ciphertext has {polynomials} polynomials, and not 2");
        let ciphertext = Ciphertext::try_convert_from(&message, &self.bfv)?;
        let is_transformed = ciphertext.iter().all(|each| *each.representation() == Representation::Ntt);
        ensure!(is_transformed, "a ciphertext is not in the form of its transform");
        Ok(ciphertext)
    }

    /// The primes that its modulus has lost.
    pub fn level(&self, ciphertext: &Ciphertext) -> usize {
        self.parameters.primes.len() - ciphertext[0].ctx().moduli().len()
    }

    /// More than `fhe` writes for this many polynomials.
    pub fn most_bytes(&self, polynomials: usize) -> usize {
        polynomials * (wire::polynomial_bytes(&self.parameters) + 256)
    }
}
