//! The enclave of Choi et al.'s hybrid (AsiaCCS 2019): it evaluates the odd rounds of a partitioned function.
//!
//! [`Oracle`] is the protocol, for any [`OddRounds`]. [`Functions`] are those of the study's three workloads.
//! Alice, party 0, hosts the enclave. Bob, party 1, reaches it over an attested channel.
#![no_std]
#![forbid(unsafe_code)]

extern crate alloc;

pub mod database;
pub mod dijkstra;
mod functions;
pub mod graph;
mod millionaires;
mod oblivious;
mod oracle;
mod oram;
mod terms;

use alloc::vec::Vec;

use enclave_service::{Refusal, Served};

pub use functions::Functions;
pub use oracle::{Fault, OddRounds, Oracle, Outcome, Random};
pub use terms::{Form, Task, Terms};

/// What the image is built from.
pub type Enclave<P> = Served<Oracle<Functions>, P>;

/// Collects without the abort that a failed allocation would be.
fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, Refusal> {
    let mut all = Vec::new();
    all.try_reserve_exact(items.len())?;
    all.extend(items);
    Ok(all)
}

fn filled<T: Clone>(value: T, count: usize) -> Result<Vec<T>, Refusal> {
    collect(core::iter::repeat_n(value, count))
}

/// The little-endian numbers of `N` bytes each in `bytes`.
pub fn numbers<const N: usize>(bytes: &[u8]) -> impl ExactSizeIterator<Item = u64> + Clone {
    bytes.as_chunks::<N>().0.iter().map(|number| {
        let mut wide = [0; 8];
        wide[..N].copy_from_slice(number);
        u64::from_le_bytes(wide)
    })
}

/// The reverse of [`numbers`].
fn put_numbers<const N: usize>(bytes: &mut [u8], numbers: impl IntoIterator<Item = u64>) {
    for (place, number) in bytes.as_chunks_mut::<N>().0.iter_mut().zip(numbers) {
        place.copy_from_slice(&number.to_le_bytes()[..N]);
    }
}
