//! The baseline's three roles. Their inputs and outputs are those of the workload `ibe`.

use std::{net::TcpListener, path::PathBuf};

use anyhow::Result;
use bench2pc_iron::pairing::{CIPHERTEXT_BYTES, EncryptionKey, IdentityKey, MasterKey, Payload, Tag};
use circuit_form::bits::Bits;
use enclave_platform::{KeyPair, PublicKey};
use runner_protocol::{Report, now_ns};
use study_host::{Role, Socket, key_file, listen, wipe_freed_memory};

use crate::{
    link::{SIGNAL, receive_key, send_key},
    role::{Batch, DecryptorOptions, stand_by, step},
};

/// A tag and its payload.
const INPUT_BYTES: usize = size_of::<Tag>() + size_of::<Payload>();

#[derive(clap::Args)]
struct Identity {
    /// The decryptor's tag, as a number.
    #[arg(long, value_parser = clap::value_parser!(u32).range(..1 << 24))]
    tag: u32,
}

impl Identity {
    fn tag(&self) -> Tag {
        let [tag @ .., _] = self.tag.to_le_bytes();
        tag
    }
}

#[derive(clap::Args)]
pub struct Authority {
    /// The address and port to listen on, for the decryptor and then for the encryptor.
    #[arg(long, value_name = "ADDRESS")]
    listen: String,
    /// The public key of the decryptor, who gets the identity's key.
    #[arg(long, value_name = "FILE")]
    decryptor_key: PathBuf,
    #[command(flatten)]
    identity: Identity,
}

impl Role for Authority {
    type Prepared = (PublicKey, TcpListener);

    fn prepare(&self, _: &mut Report) -> Result<Self::Prepared> {
        wipe_freed_memory();
        Ok((key_file::read_public(&self.decryptor_key)?, listen(&self.listen)?))
    }

    fn run(&self, (recipient, listener): Self::Prepared, mut report: Report) -> Result<()> {
        let (start, mut decryptor) = (now_ns(), Socket::accept(&listener)?);
        let (master, public_key) = step(&mut report, "key_setup_ms", |_| MasterKey::generate())?;
        let key = step(&mut report, "keygen_ms", |_| Ok(master.extract(&self.identity.tag())))?;
        send_key(&mut decryptor, &recipient, &key)?;
        let mut encryptor = Socket::accept(&listener)?;
        encryptor.write(&public_key)?;
        report.one_time_ns = Some([start, now_ns()]);
        stand_by(report)
    }
}

#[derive(clap::Args)]
pub struct Decryptor {
    #[command(flatten)]
    own: DecryptorOptions,
    #[command(flatten)]
    identity: Identity,
    #[command(flatten)]
    batch: Batch,
}

impl Role for Decryptor {
    type Prepared = (KeyPair, TcpListener);

    fn prepare(&self, _: &mut Report) -> Result<Self::Prepared> {
        Ok((key_file::read_private(&self.own.key)?, listen(&self.own.listen)?))
    }

    fn run(&self, (keys, listener): Self::Prepared, mut report: Report) -> Result<()> {
        let (start, mut encryptor) = (now_ns(), Socket::accept(&listener)?);
        let mut authority = Socket::reach(&self.own.authority)?;
        let key = receive_key(&mut authority, &keys)?;
        encryptor.write(SIGNAL)?;
        report.one_time_ns = Some([start, now_ns()]);
        // There is no circuit to read.
        report.load_ns = Some([now_ns(); 2]);

        let (go, ()) =
            self.batch.decrypt(CIPHERTEXT_BYTES, &mut encryptor, &mut report, |ciphertexts, report| {
                // Once for the batch, as Iron checks its function key.
                let key =
                    step(report, "key_prepare_ms", |_| IdentityKey::prepare(self.identity.tag(), &key))?;
                let outputs = ciphertexts.as_chunks().0.iter().map(|ciphertext| {
                    let payload = key.decrypt(ciphertext);
                    let bits = u64::from(u32::from_le_bytes(payload.unwrap_or_default())) << 1;
                    let bits = bits | u64::from(payload.is_some());
                    Bits::from_fn(1 + 8 * size_of::<Payload>(), |index| bits >> index & 1 == 1).to_text()
                });
                Ok((outputs.collect(), ()))
            })?;
        report.metrics.insert("tuple_ciphertexts", 1.into());
        go.report(&report)
    }
}

#[derive(clap::Args)]
pub struct Encryptor {
    /// The decryptor's address and port.
    #[arg(long, value_name = "ADDRESS")]
    decryptor: String,
    /// The authority's address and port.
    #[arg(long, value_name = "ADDRESS")]
    authority: String,
    #[command(flatten)]
    batch: Batch,
}

impl Role for Encryptor {
    type Prepared = ();

    fn prepare(&self, _: &mut Report) -> Result<()> {
        wipe_freed_memory();
        Ok(())
    }

    fn run(&self, (): (), mut report: Report) -> Result<()> {
        let (start, mut decryptor) = (now_ns(), Socket::reach(&self.decryptor)?);
        decryptor.byte()?;
        let mut authority = Socket::reach(&self.authority)?;
        let key = EncryptionKey::decode(&authority.array()?)?;
        report.one_time_ns = Some([start, now_ns()]);

        self.batch.encrypt(8 * INPUT_BYTES, &mut decryptor, report, |input| {
            let instances = input.packed().as_chunks::<INPUT_BYTES>().0.iter();
            let ciphertexts = instances.map(|&[a, b, c, payload @ ..]| key.encrypt(&[a, b, c], payload));
            Ok(ciphertexts.collect::<Result<Vec<_>>>()?.into_flattened())
        })
    }
}
