//! Who has joined a computation, and the data owners' inputs.

use alloc::vec::Vec;

use circuit_form::bits::packed_bit;
use enclave_service::{ConnectionId, Outbox, Peer, Refusal, secrecy};

use crate::{DONE, Technique, Terms, require, zeros};

/// The function owner's number among the parties.
pub const FUNCTION_OWNER: usize = 0;

/// The parties of one computation. Each joins once, with its own key and on the same terms.
pub struct Parties {
    terms: Terms,
    digest: [u8; 32],
    connections: Vec<Option<ConnectionId>>,
    inputs: Vec<u8>,
}

impl Parties {
    /// Takes the terms from the host, who may have made them up: they bind only those who name them too.
    pub fn new(encoded: &[u8], technique: Technique) -> Result<Self, Refusal> {
        let terms = Terms::decode(encoded)?;
        require(terms.technique == technique, "the terms are for the other technique")?;
        let (connections, inputs) = (1 + terms.data_owners.len(), terms.inputs().div_ceil(8) as usize);
        Ok(Self { digest: terms.digest(), connections: zeros(connections)?, inputs: zeros(inputs)?, terms })
    }

    /// The terms, which have been checked.
    pub fn terms(&self) -> &Terms {
        &self.terms
    }

    /// Admits a party, whose message is the terms' digest, `N` bytes of entropy, and its packed input. Returns its
    /// number and the entropy. A refusal changes nothing.
    pub fn admit<const N: usize>(
        &mut self,
        from: Peer,
        message: &mut [u8],
    ) -> Result<(usize, [u8; N]), Refusal> {
        const MALFORMED: Refusal = Refusal("the submission does not have this party's length");
        let party = self.terms.party_of(&from.key).ok_or(Refusal("the terms do not name this key"))?;
        // In technique 1, the host is the function owner.
        let is_hosts = party == FUNCTION_OWNER && self.terms.technique == Technique::Direct;
        require(self.connections[party].is_none() && !is_hosts, "this party has already joined")?;
        let (digest, rest) = message.split_first_chunk_mut::<32>().ok_or(MALFORMED)?;
        secrecy::publish(digest);
        require(*digest == self.digest, "this party has other terms than the enclave")?;
        let bits = self.terms.input_bits(party);
        let parts = rest.split_first_chunk().filter(|(_, input)| input.len() == bits.div_ceil(8));
        let (entropy, input) = parts.ok_or(MALFORMED)?;

        let first: usize = (0..party).map(|earlier| self.terms.input_bits(earlier)).sum();
        for (index, place) in (first..first + bits).enumerate() {
            self.inputs[place / 8] |= packed_bit(input, index) << (place % 8);
        }
        self.connections[party] = Some(from.connection);
        Ok((party, *entropy))
    }

    /// The function owner's channel, once it has joined.
    pub fn function_owner(&self) -> Option<ConnectionId> {
        self.connections[FUNCTION_OWNER]
    }

    /// All input bits, packed, once every data owner has given its own.
    pub fn inputs(&self) -> Option<&[u8]> {
        self.data_owners().iter().all(Option::is_some).then_some(&self.inputs)
    }

    /// Sends the packed output to the data owners and to nobody else, and so ends the computation.
    pub fn deliver(self, output: &[u8], out: &mut Outbox) -> Result<(), Refusal> {
        // One that has left does not keep the output from the others.
        let sent = self.data_owners().iter().flatten().map(|&connection| out.send(connection, &[output]));
        sent.fold(Ok(()), Result::and)?;
        out.tell(DONE)
    }

    fn data_owners(&self) -> &[Option<ConnectionId>] {
        &self.connections[FUNCTION_OWNER + 1..]
    }
}
