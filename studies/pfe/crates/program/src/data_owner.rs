//! A data owner. It knows the terms, and nothing else about the function.

use anyhow::{Context, Result};
use circuit_form::bits::Bits;
use enclave_platform::KeyPair;
use enclave_service::Service;
use pfe_direct::Direct;
use pfe_garble::{Entropy, Garble};
use pfe_protocol::{Technique, Terms};
use study_host::{Channel, Policy, os_random};

/// Attests the enclave of the terms' technique.
pub fn connect(host: &str, terms: &Terms, keys: &KeyPair, policy: &Policy) -> Result<Channel> {
    let protocol = match terms.technique {
        Technique::Direct => Direct::PROTOCOL,
        Technique::Garble => Garble::PROTOCOL,
    };
    Channel::connect(host, protocol, keys, policy)
}

/// Joins: names the terms, and gives an input and any entropy that the technique needs.
pub fn submit(channel: &mut Channel, terms: &Terms, input: &Bits) -> Result<()> {
    let mut entropy = vec![0; if terms.technique == Technique::Garble { size_of::<Entropy>() } else { 0 }];
    os_random(&mut entropy)?;
    channel.send(&[&terms.digest(), &entropy, input.packed()])
}

/// Submits an input and waits for the output.
pub fn compute(channel: &mut Channel, terms: &Terms, input: &Bits) -> Result<Bits> {
    submit(channel, terms, input)?;
    let output = channel.receive().context("no output came")?;
    Bits::from_packed(&output, terms.outputs as usize).context("the output has the wrong length")
}
