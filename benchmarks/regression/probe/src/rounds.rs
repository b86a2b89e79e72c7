//! What a workload reports: its times, and what it computed in them.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

#[derive(Default)]
pub struct Rounds {
    ns: Vec<u64>,
    outputs: usize,
    digest: Sha256,
}

impl Rounds {
    /// Notes a round's time, and each output that the measured code gave in it.
    pub fn add<'a>(&mut self, ns: u64, outputs: impl IntoIterator<Item = &'a [u8]>) {
        self.ns.push(ns);
        for output in outputs {
            self.outputs += 1;
            self.digest.update(output);
        }
    }

    pub fn to_json(&self) -> Value {
        let digest = hex::encode(self.digest.clone().finalize());
        json!({"rounds_ns": self.ns, "outputs": self.outputs, "outputs_sha256": digest})
    }
}
