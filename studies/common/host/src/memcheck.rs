//! A study's enclave under the constant-time check.
//!
//! A finding makes the call fail. It is also written beside the program, since a party may notice the failure first.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail};
use sgx2pc::{
    boundary::{Boundary, Usage},
    memcheck::Valgrind,
};

pub struct Memcheck {
    process: Valgrind,
    usage: Usage,
    findings: PathBuf,
}

impl Memcheck {
    pub fn start(program: &Path) -> Result<Self> {
        let findings = program.with_extension("findings");
        Ok(Self { process: Valgrind::start(program)?, usage: Usage::default(), findings })
    }
}

impl Boundary for Memcheck {
    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        // The service marks its secrets itself, so no range of the request is.
        let (reply, [uses, in_reply, in_live_blocks, in_freed_blocks, on_stack]) =
            self.process.call(request, 0..0)?;
        self.usage.calls += 1;
        // Here the heap's figure is of its secret bytes, which shows that there was something to check.
        self.usage.peak_heap_bytes = self.usage.peak_heap_bytes.max(Some(in_live_blocks));
        let findings = [
            (uses, "branches or addresses depend on secrets"),
            (in_reply, "secret bytes leave the enclave unencrypted"),
            (in_freed_blocks, "secret bytes are freed without being wiped"),
            (on_stack, "bytes are left on the stack"),
        ];
        let found = findings.iter().filter(|(count, _)| *count > 0);
        let found: Vec<_> = found.map(|(count, what)| format!("{count} {what}")).collect();
        if !found.is_empty() {
            let verdict = format!("the constant-time check failed: {}", found.join("; "));
            fs::write(&self.findings, &verdict)?;
            bail!(verdict);
        }
        Ok(reply)
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}
