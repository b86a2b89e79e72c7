//! How the decryption key passes from one enclave to the next.
//!
//! The receiver sends a fresh public key, in a report. The giver encrypts the decryption key to it, and vouches for that
//! ciphertext as the answer to this request: the key manager with a signature, and the decryption enclave with a report.

use alloc::vec::Vec;

use enclave_platform::PublicKey;
use enclave_service::{Outbox, Refusal};
use sha2::{Digest, Sha256, Sha512};

use crate::{
    Local, Measurement, Parameters, ReportData, Secret,
    encryption::{self, Context, ciphertext_bytes},
    require, take,
};

const KEY_BITS: usize = 8 * size_of::<Secret>();

/// The decryption key, encrypted for one request.
pub type WrappedKey = [u8; ciphertext_bytes(KEY_BITS)];

/// What the key is asked for. A request for one purpose is none for another.
#[derive(Clone, Copy)]
pub enum Purpose<'a> {
    /// A decryption enclave asks the key manager.
    Provisioning,
    /// A function enclave, which has loaded the circuit with this hash, asks the decryption enclave.
    Function(&'a [u8; 32]),
}

/// One request, as both ends know it.
pub struct Request {
    key: PublicKey,
    data: ReportData,
}

impl Request {
    fn new(parameters: &Parameters, purpose: Purpose, key: PublicKey) -> Self {
        let hasher =
            Sha512::new().chain_update(b"bench2pc iron request 1").chain_update(parameters.context());
        let hasher = match purpose {
            Purpose::Provisioning => hasher.chain_update([0]),
            Purpose::Function(circuit) => hasher.chain_update([1]).chain_update(circuit),
        };
        Self { key, data: hasher.chain_update(key).finalize().into() }
    }

    /// Checks a request's report, and returns it with the enclave that made it.
    pub fn verify<L: Local>(
        parameters: &Parameters,
        purpose: Purpose,
        mut bytes: &[u8],
    ) -> Result<(Self, Measurement), Refusal> {
        let request = Self::new(parameters, purpose, *take(&mut bytes)?);
        let (author, data) = L::verify(bytes).ok_or(BAD_REPORT)?;
        require(data == request.data, "the report is for another request, or for other parameters")?;
        Ok((request, author))
    }

    /// Encrypts the decryption key to the enclave that asks.
    pub fn wrap(&self, decryption_key: &Secret, out: &mut Outbox) -> Result<WrappedKey, Refusal> {
        let (mut randomness, mut wrapped) = (Secret::default(), Vec::new());
        out.random(&mut randomness)?;
        encryption::encrypt(&self.key, &self.context(), &randomness, decryption_key, KEY_BITS, &mut wrapped);
        Ok(wrapped.try_into().expect("a ciphertext has its size"))
    }

    /// What the giver vouches for.
    pub fn answer(&self, wrapped: &WrappedKey) -> ReportData {
        let hasher = Sha512::new().chain_update(b"bench2pc iron answer 1");
        hasher.chain_update(self.data).chain_update(wrapped).finalize().into()
    }

    fn context(&self) -> Context {
        Sha256::digest(self.data).into()
    }
}

/// For a report that does not verify.
pub const BAD_REPORT: Refusal = Refusal("the report is forged, or was made for another enclave");
/// For a platform that fails.
pub const NO_REPORT: Refusal = Refusal("the platform gave no report");

/// An enclave that has asked for the key.
pub struct Receiver {
    /// The system whose key it has asked for.
    pub parameters: Parameters,
    /// What the answer must be to.
    pub request: Request,
    secret: Secret,
}

impl Receiver {
    /// Tells the host a request, to take to the enclave that the parameters name for this purpose.
    pub fn ask<L: Local>(
        parameters: Parameters,
        purpose: Purpose,
        out: &mut Outbox,
    ) -> Result<Self, Refusal> {
        let mut secret = Secret::default();
        out.random(&mut secret)?;
        let request = Request::new(&parameters, purpose, encryption::public_key(&secret));
        let giver = match purpose {
            Purpose::Provisioning => &parameters.key_manager,
            Purpose::Function(_) => &parameters.decryption_enclave,
        };
        out.tell(&request.key)?;
        out.tell(&L::report(giver, &request.data).ok_or(NO_REPORT)?)?;
        Ok(Self { parameters, request, secret })
    }

    /// The decryption key. The caller has checked who vouches for `wrapped`.
    pub fn unwrap(&self, wrapped: &WrappedKey) -> Result<Secret, Refusal> {
        let mut key = Secret::default();
        let opened = encryption::decrypt(&self.secret, &self.request.context(), wrapped, KEY_BITS, &mut key);
        require(opened, "the decryption key was encrypted to another enclave")?;
        Ok(key)
    }
}
