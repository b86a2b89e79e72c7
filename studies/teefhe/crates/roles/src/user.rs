//! The user, who has the key and the data.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use enclave_platform::KeyPair;
use enclave_service::Service;
use fhe::bfv::{Ciphertext, Encoding, EvaluationKeyBuilder, Plaintext, RelinearizationKey, SecretKey};
use fhe_traits::{FheDecoder, FheDecrypter, FheEncoder, FheEncrypter, Serialize};
use rand::CryptoRng;
use study_host::{Channel, Policy, Socket};
use teefhe_enclave::Refresher;

use crate::{
    bridge::{Scheme, key_bytes},
    plan::Needs,
    stopwatch::Stopwatch,
    workload::Workload,
};

/// Holds a new key.
pub struct User<'a, R> {
    scheme: &'a Scheme,
    random: R,
    /// The secret key.
    pub key: SecretKey,
    /// The times of `fhe`'s encryption and decryption alone, without encoding or serialising.
    pub stopwatch: Stopwatch,
}

impl<'a, R: CryptoRng> User<'a, R> {
    /// Generates the secret key.
    pub fn new(scheme: &'a Scheme, mut random: R) -> Self {
        let key = SecretKey::random(&scheme.bfv, &mut random);
        Self { scheme, random, key, stopwatch: Stopwatch::default() }
    }

    /// Attests one worker of the refresh service, and gives it the parameters and the key.
    pub fn provision(&self, worker: SocketAddr, identity: &KeyPair, policy: &Policy) -> Result<()> {
        let mut channel = Channel::connect(&worker.to_string(), Refresher::PROTOCOL, identity, policy)?;
        let parameters = self.scheme.parameters.encode();
        let length = u16::try_from(parameters.len())?.to_le_bytes();
        channel.send(&[&length, &parameters, &key_bytes(&self.key)])?;
        channel.receive().map(drop)
    }

    /// Each key for products, and then each for rotations.
    pub fn evaluation_keys(&mut self, needs: &Needs) -> Result<Vec<Vec<u8>>> {
        let mut keys = Vec::new();
        for &level in &needs.products {
            keys.push(RelinearizationKey::new_leveled(&self.key, level, level, &mut self.random)?.to_bytes());
        }
        for (&level, distances) in &needs.rotations {
            let mut builder = EvaluationKeyBuilder::new_leveled(&self.key, level, level)?;
            distances.iter().try_for_each(|&slots| builder.enable_column_rotation(slots).map(drop))?;
            keys.push(builder.build(&mut self.random)?.to_bytes());
        }
        Ok(keys)
    }

    /// Encrypts `slots`, repeated to fill the plaintext.
    pub fn encrypt(&mut self, slots: &[i64]) -> Result<Ciphertext> {
        let t = self.scheme.parameters.plaintext as i64;
        let period: Vec<_> = slots.iter().map(|slot| slot.rem_euclid(t) as u64).collect();
        let all = period.repeat(self.scheme.parameters.ring / period.len());
        let plaintext = Plaintext::try_encode(&all, Encoding::simd(), &self.scheme.bfv)?;
        Ok(self.stopwatch.time("encrypt_ms", || self.key.try_encrypt(&plaintext, &mut self.random))?)
    }

    /// The number that a result has in all of its slots.
    pub fn decrypt(&mut self, result: &Ciphertext) -> Result<u64> {
        let plaintext = self.stopwatch.time("decrypt_ms", || self.key.try_decrypt(result))?;
        let slots = Vec::<u64>::try_decode(&plaintext, Encoding::simd_at_level(plaintext.level()))?;
        ensure!(
            slots.iter().all(|&slot| slot == slots[0]),
            "a result's slots differ, so its noise overflowed"
        );
        Ok(slots[0])
    }

    /// Has the nodes compute on these plaintexts. It sends once all are encrypted, and decrypts once all have come back,
    /// so that no other role works while it times an operation.
    pub fn outsource(
        &mut self,
        workload: Workload,
        inputs: &[Vec<i64>],
        nodes: &mut Socket,
    ) -> Result<Vec<u64>> {
        let encrypted = inputs.iter().map(|slots| Ok(self.encrypt(slots)?.to_bytes()));
        encrypted.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(|bytes| nodes.send(&bytes))?;
        let (scheme, count) = (self.scheme, workload.clients() * workload.ciphertexts().1);
        let results = (0..count).map(|_| nodes.receive(scheme.most_bytes(2))).collect::<Result<Vec<_>>>()?;
        results.iter().map(|bytes| self.decrypt(&scheme.read(bytes)?)).collect()
    }
}
