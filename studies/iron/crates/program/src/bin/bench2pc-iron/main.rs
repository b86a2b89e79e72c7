//! The `bench2pc-iron` command. Its roles speak bench2pc's runner protocol.
//!
//! In both schemes the keys are made and handed out before `go`, one step at a time, starting when the last role has
//! connected. After `go` the encryptor encrypts and sends the whole batch, and only then does the decryptor begin.
//!
//! Of a record's shared columns, `enclave_create_ms` is the decryption enclave's, and `evaluate_ms` is the calls that
//! decrypt and evaluate. The calls and the heap are the function enclave's, but in `native` the heap includes the
//! decryption enclave's. Creating the key manager and the decryption enclave is outside `one_time_ms` and `total_ms`.

mod iron;
mod link;
mod pairing;
mod role;
mod sealed_file;

use std::process::ExitCode;

use clap::Parser;
use study_host::{Allocator, exit_status, play};

#[global_allocator]
static ALLOCATOR: Allocator = Allocator;

/// Functional encryption from three enclaves, and identity-based encryption from pairings.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Hosts the key manager.
    KeyManager(iron::KeyManagerHost),
    /// Sets the key manager up, and gets the decryptor a function key.
    Authority(iron::Authority),
    /// Hosts the decryption and function enclaves, and gets the outputs.
    Decryptor(iron::Decryptor),
    /// Encrypts each input group, outside any enclave.
    Encryptor(iron::Encryptor),
    /// The baseline: makes the master key, and the decryptor's key.
    PairingAuthority(pairing::Authority),
    /// The baseline: gets the payloads that are for its identity.
    PairingDecryptor(pairing::Decryptor),
    /// The baseline: encrypts each payload to its tag.
    PairingEncryptor(pairing::Encryptor),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::KeyManager(role) => play(&role),
        Command::Authority(role) => play(&role),
        Command::Decryptor(role) => play(&role),
        Command::Encryptor(role) => play(&role),
        Command::PairingAuthority(role) => play(&role),
        Command::PairingDecryptor(role) => play(&role),
        Command::PairingEncryptor(role) => play(&role),
    };
    exit_status("bench2pc-iron", outcome)
}
