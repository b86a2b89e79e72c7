//! One worker of the refresh service: it takes a key from one user, once, and then refreshes for its host.

use enclave_platform::{PlatformError, PublicKey};
use enclave_service::{Outbox, Peer, Refusal, Service, secrecy};

use crate::{Entropy, Key, Parameters, require};

/// The first byte of a command: the public key of the user follows.
pub const ADMIT: u8 = 0;
/// The first byte of a command: a ciphertext follows, and the host is told a fresh one.
pub const REFRESH: u8 = 1;

/// The enclave's state.
#[derive(Default)]
pub struct Refresher {
    user: Option<PublicKey>,
    key: Option<Key>,
}

impl Service for Refresher {
    const PROTOCOL: &'static [u8] = b"bench2pc teefhe 1";

    fn start() -> Result<Self, PlatformError> {
        Ok(Self::default())
    }

    /// The message is the parameters' length in two bytes, the parameters, and the key. The answer is empty.
    fn message(&mut self, from: Peer, message: &mut [u8], out: &mut Outbox) -> Result<(), Refusal> {
        const SHORT: Refusal = Refusal("the message ends before its key");
        require(self.user == Some(from.key), "this worker serves another user")?;
        require(self.key.is_none(), "this worker has a key already")?;
        let (length, rest) = message.split_first_chunk_mut().ok_or(SHORT)?;
        let length = u16::from_le_bytes(secrecy::published(*length));
        let (parameters, coefficients) = rest.split_at_mut_checked(length.into()).ok_or(SHORT)?;
        secrecy::publish(parameters);
        self.key = Some(Key::new(Parameters::decode(parameters)?, coefficients)?);
        out.send(from.connection, &[])
    }

    fn command(&mut self, command: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        match command {
            [ADMIT, user @ ..] => {
                require(self.user.is_none(), "this worker has a user already")?;
                self.user = Some(user.try_into().map_err(|_| Refusal("a public key has 32 bytes"))?);
                Ok(())
            }
            [REFRESH, ciphertext @ ..] => {
                let key = self.key.as_ref().ok_or(Refusal("this worker has no key yet"))?;
                let mut entropy = Entropy::default();
                out.random(entropy.as_flattened_mut())?;
                out.tell(&key.encrypt(key.decrypt(ciphertext)?, &entropy)?)
            }
            _ => Err(Refusal("there is no such command")),
        }
    }
}
