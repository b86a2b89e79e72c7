//! A seeded user, and the enclave's key for it.

use bench2pc_teefhe::{
    bridge::{Scheme, key_bytes},
    plan::{self, Plan},
    user::User,
    workload::Workload,
};
use fhe::bfv::Ciphertext;
use rand::{SeedableRng, rngs::StdRng};
use teefhe_enclave::Key;

pub fn chain(depth: usize) -> Workload {
    Workload::MultiplyChain { depth, clients: 1 }
}

pub fn plan(ring: usize) -> Plan {
    plan::with_refresh(Workload::BasicOperations { ring, rounds: 1 }, None).unwrap()
}

pub fn scheme(ring: usize) -> Scheme {
    Scheme::new(plan(ring).parameters).unwrap()
}

pub fn keyed(scheme: &Scheme, seed: u64) -> (User<'_, StdRng>, Key) {
    let user = User::new(scheme, StdRng::seed_from_u64(seed));
    let key = Key::new(scheme.parameters.clone(), &key_bytes(&user.key)).unwrap();
    (user, key)
}

/// The size of the largest coefficient of the true noise.
pub fn noise_bits(user: &User<StdRng>, ciphertext: &Ciphertext) -> f64 {
    // SAFETY: it is only unsafe in that its time depends on the noise.
    unsafe { user.key.measure_noise(ciphertext) }.unwrap() as f64
}
