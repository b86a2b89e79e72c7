//! What a party asks of the key manager.

use anyhow::{Result, ensure};
use enclave_platform::{KeyPair, PublicKey};
use iron_key_manager::{PROTOCOL, message};
use iron_scheme::{FunctionIdentity, Measurement, Parameters, Signature, exactly};
use study_host::{Channel, Policy};

/// An attested channel to the key manager.
pub struct Client(Channel);

impl Client {
    /// Attests it. Only the authority's `keys` matter to it.
    pub fn connect(host: &str, keys: &KeyPair, policy: &Policy) -> Result<Self> {
        Channel::connect(host, PROTOCOL, keys, policy).map(Self)
    }

    /// FE.Setup. Keys that were restored must be for this authority and this decryption enclave.
    pub fn set_up(&mut self, decryption_enclave: &Measurement) -> Result<Parameters> {
        Ok(Parameters::decode(exactly(&self.ask(message::SET_UP, &[decryption_enclave])?)?))
    }

    /// FE.Keygen.
    pub fn issue(&mut self, function: &FunctionIdentity) -> Result<Signature> {
        Ok(*exactly(&self.ask(message::ISSUE, &[&function.enclave, &function.circuit])?)?)
    }

    /// The parameters, if `authority` has set them up. Anyone can run a key manager, and make itself the authority.
    pub fn parameters(&mut self, authority: &PublicKey) -> Result<Parameters> {
        let parameters = Parameters::decode(exactly(&self.ask(message::PARAMETERS, &[])?)?);
        ensure!(parameters.authority == *authority, "the key manager serves another authority");
        Ok(parameters)
    }

    /// The answer to a decryption enclave's request.
    pub fn provision(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        self.ask(message::PROVISION, &[request])
    }

    fn ask(&mut self, kind: u8, parts: &[&[u8]]) -> Result<Vec<u8>> {
        self.0.send(&[&[&[kind][..]], parts].concat())?;
        Ok(self.0.receive()?.to_vec())
    }
}
