//! All that is public about a computation. Nothing in it depends on the function, but for its dimensions.

use alloc::{string::String, vec::Vec};

use circuit_form::{FIRST_INPUT, MAX_GATES, MAX_INPUTS, MAX_OUTPUTS, Wire};
use enclave_platform::PublicKey;
use enclave_service::Refusal;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::require;

/// The most data owners in a computation.
pub const MAX_DATA_OWNERS: usize = 64;

/// How the function is kept from the data owners, and their data from the function owner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Technique {
    /// The paper's technique 1: the function owner's own enclave evaluates the circuit.
    Direct,
    /// The paper's technique 2: anybody's enclave garbles it, and the function owner evaluates.
    Garble,
}

/// A party that gives an input and gets the output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataOwner {
    /// The key that it must prove to hold.
    #[serde(with = "hex")]
    pub key: PublicKey,
    /// How many input wires it fills, from where the data owner before it left off.
    pub input_bits: u32,
}

/// What every party must agree to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Terms {
    /// Tells this computation from others among the same parties.
    pub id: String,
    /// Which enclave serves it.
    pub technique: Technique,
    /// Gates of two inputs. The function may have fewer.
    pub gates: u32,
    /// Output bits.
    pub outputs: u32,
    /// The key of the party that chooses the function. It gets no output.
    #[serde(with = "hex")]
    pub function_owner: PublicKey,
    /// In the order of their input wires.
    pub data_owners: Vec<DataOwner>,
}

impl Terms {
    /// Everything else here takes terms that have passed this.
    pub fn check(&self) -> Result<(), Refusal> {
        let bits = || self.data_owners.iter().map(|owner| u64::from(owner.input_bits));
        require((1..=200).contains(&self.id.len()), "an id has from 1 to 200 bytes")?;
        require((1..=MAX_DATA_OWNERS).contains(&bits().len()), "there must be from 1 to 64 data owners")?;
        require(bits().all(|bits| bits > 0), "each data owner needs an input bit")?;
        require(bits().sum::<u64>() <= MAX_INPUTS.into(), "a function has at most 10^7 inputs")?;
        require(self.gates <= MAX_GATES, "a function has at most 10^8 gates of two inputs")?;
        require((1..=MAX_OUTPUTS).contains(&self.outputs), "a function has from 1 to 10^7 outputs")?;
        // Above all, the function owner must not get the output, which it could make a copy of the inputs.
        require(
            self.keys().enumerate().all(|(party, key)| self.party_of(key) == Some(party)),
            "two parties have one key",
        )
    }

    fn keys(&self) -> impl Iterator<Item = &PublicKey> {
        [&self.function_owner].into_iter().chain(self.data_owners.iter().map(|owner| &owner.key))
    }

    /// The function owner is party 0, and the data owners follow.
    pub fn party_of(&self, key: &PublicKey) -> Option<usize> {
        self.keys().position(|each| each == key)
    }

    /// The input bits of a party.
    pub fn input_bits(&self, party: usize) -> usize {
        party.checked_sub(1).map_or(0, |index| self.data_owners[index].input_bits as usize)
    }

    /// The input bits of all data owners.
    pub fn inputs(&self) -> u32 {
        self.data_owners.iter().map(|owner| owner.input_bits).sum()
    }

    /// The wire that the first gate defines.
    pub fn first_gate_wire(&self) -> Wire {
        FIRST_INPUT + self.inputs()
    }

    /// The bytes in which the host gives them to the enclave.
    pub fn encode(&self) -> Vec<u8> {
        postcard::to_allocvec(self).expect("terms have nothing that postcard cannot write")
    }

    /// The reverse, checked.
    pub fn decode(bytes: &[u8]) -> Result<Self, Refusal> {
        match postcard::take_from_bytes::<Self>(bytes) {
            Ok((terms, [])) => terms.check().map(|()| terms),
            _ => Err(Refusal("the terms are malformed")),
        }
    }

    /// What a party names them by.
    pub fn digest(&self) -> [u8; 32] {
        Sha256::new().chain_update(b"bench2pc pfe terms 1").chain_update(self.encode()).finalize().into()
    }
}
