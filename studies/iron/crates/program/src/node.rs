//! A decryption node: the host of a decryption enclave and of function enclaves, which carries their messages.

use anyhow::{Context, Result, ensure};
use circuit_form::{Shape, bits::Bits};
use circuitgen::Circuit;
use iron_function::{MAX_TUPLES, tuple_bytes};
use iron_scheme::{Parameters, Signature, exactly};
use sgx2pc::enclave::{BASE_HEAP_BYTES, heap_bytes_for};
use study_host::Hosted;

/// A command's ciphertexts and outputs stay within this, unless one tuple's are larger.
const COMMAND_BYTES: usize = 128 << 10;

fn command(enclave: &mut Hosted, kind: u8, parts: &[&[u8]]) -> Result<Vec<u8>> {
    enclave.command(&[&[&[kind][..]], parts].concat().concat())
}

/// A running decryption enclave.
pub struct DecryptionEnclave(pub Hosted);

impl DecryptionEnclave {
    /// Its request for the key manager.
    pub fn ask(&mut self, parameters: &Parameters) -> Result<Vec<u8>> {
        command(&mut self.0, iron_decryption::command::ASK, &[&parameters.encode()])
    }

    /// Takes the key manager's answer, and returns the sealed key.
    pub fn accept(&mut self, answer: &[u8]) -> Result<Vec<u8>> {
        command(&mut self.0, iron_decryption::command::ACCEPT, &[answer])
    }

    /// Takes a sealed key instead, and returns the parameters that it belongs to.
    pub fn restore(&mut self, sealed: &[u8]) -> Result<Parameters> {
        Ok(Parameters::decode(exactly(&command(&mut self.0, iron_decryption::command::RESTORE, &[sealed])?)?))
    }

    /// Its answer to a function enclave's request.
    pub fn release(&mut self, function_key: &Signature, request: &[u8]) -> Result<Vec<u8>> {
        command(&mut self.0, iron_decryption::command::RELEASE, &[function_key, request])
    }
}

fn tuples_per_command(shape: &Shape) -> usize {
    (COMMAND_BYTES / (tuple_bytes(shape) + shape.outputs as usize / 8 + 1)).clamp(1, MAX_TUPLES)
}

/// The heap of a circuit's function enclave. A function key covers it, so it does not follow the number of tuples.
pub fn function_heap_bytes(circuit: &Circuit) -> u64 {
    BASE_HEAP_BYTES + heap_bytes_for(circuit, tuples_per_command(circuit.shape()) as u32)
}

/// A running function enclave.
pub struct FunctionEnclave {
    /// The enclave.
    pub hosted: Hosted,
    shape: Shape,
}

impl FunctionEnclave {
    /// Gives a new enclave its circuit.
    pub fn load(mut hosted: Hosted, circuit: &Circuit) -> Result<Self> {
        for chunk in circuit.encoding().chunks() {
            command(&mut hosted, iron_function::command::CIRCUIT_CHUNK, &[chunk])?;
        }
        Ok(Self { hosted, shape: circuit.shape().clone() })
    }

    /// Its request for the decryption enclave.
    pub fn ask(&mut self, parameters: &Parameters) -> Result<Vec<u8>> {
        command(&mut self.hosted, iron_function::command::ASK, &[&parameters.encode()])
    }

    /// Takes the decryption enclave's answer.
    pub fn accept(&mut self, answer: &[u8]) -> Result<()> {
        command(&mut self.hosted, iron_function::command::ACCEPT, &[answer]).map(drop)
    }

    /// Local attestation in both directions, after which it has the decryption key.
    pub fn attest(
        &mut self,
        parameters: &Parameters,
        giver: &mut DecryptionEnclave,
        function_key: &Signature,
    ) -> Result<()> {
        let request = self.ask(parameters)?;
        self.accept(&giver.release(function_key, &request)?)
    }

    /// The outputs for `count` tuples, one after the other, as `0` and `1`.
    pub fn decrypt(&mut self, count: usize, tuples: &[u8]) -> Result<String> {
        let (size, step) = (tuple_bytes(&self.shape), tuples_per_command(&self.shape));
        ensure!(tuples.len() == count * size, "{count} tuples must have {} bytes", count * size);
        let mut outputs = String::new();
        for first in (0..count).step_by(step) {
            let some = step.min(count - first);
            let parts = [&(some as u32).to_le_bytes(), &tuples[first * size..][..some * size]];
            let packed = command(&mut self.hosted, iron_function::command::DECRYPT, &parts)?;
            let bits = Bits::from_packed(&packed, some * self.shape.outputs as usize);
            outputs += &bits.context("the enclave's output has the wrong size")?.to_text();
        }
        Ok(outputs)
    }
}
