//! The constant-time check: an image's compiled library under Valgrind, in the place of the enclave.
//!
//! The program is `tests/constant_time/host.c`, linked with the library. A finding makes the call fail. It is
//! also written beside the program, since a party may notice the failure first.

use std::{
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result, bail};
use sgx2pc::{
    enclave::{Boundary, Mode, Usage},
    evidence::Evidence,
};

pub struct Memcheck {
    process: Child,
    usage: Usage,
    findings: PathBuf,
}

impl Memcheck {
    pub fn start(program: &Path) -> Result<Self> {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-limit=no", "--expensive-definedness-checks=yes", "--vgdb=no"]);
        valgrind.arg(program).stdin(Stdio::piped()).stdout(Stdio::piped());
        Ok(Self {
            process: valgrind.spawn().context("cannot start valgrind")?,
            usage: Usage::default(),
            findings: program.with_extension("findings"),
        })
    }
}

impl Boundary for Memcheck {
    fn mode(&self) -> Mode {
        Mode::Native
    }

    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let pipes = self.process.stdin.as_mut().zip(self.process.stdout.as_mut());
        let (stdin, stdout) = pipes.context("valgrind has no pipes")?;
        // The service marks its secrets itself, so no range of the request is.
        let question = [request.len() as u64, 0, 0].map(u64::to_le_bytes);
        stdin.write_all(&[question.as_flattened(), request].concat())?;
        let mut answer = [[0; 8]; 6];
        stdout.read_exact(answer.as_flattened_mut()).context("the enclave ended under valgrind")?;
        let [size, uses, in_reply, in_live_blocks, in_freed_blocks, on_stack] =
            answer.map(u64::from_le_bytes);
        let mut reply = vec![0; size as usize];
        stdout.read_exact(&mut reply)?;

        self.usage.calls += 1;
        // Here the heap's figure is of its secret bytes, which shows that there was something to check.
        self.usage.peak_heap_bytes = self.usage.peak_heap_bytes.max(Some(in_live_blocks));
        let findings = [
            (uses, "branches or addresses depend on secrets"),
            (in_reply, "secret bytes leave the enclave unencrypted"),
            (in_freed_blocks, "secret bytes are freed without being wiped"),
            // The wiping itself calls `memset`, which leaves a return address.
            (on_stack.saturating_sub(8), "bytes are left on the stack"),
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

    fn report_target(&mut self) -> Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn evidence(&mut self, report: &[u8]) -> Result<Evidence> {
        Ok(Evidence::Mock(*report.first_chunk().context("the report is too short")?))
    }

    fn usage(&self) -> Usage {
        self.usage
    }
}

impl Drop for Memcheck {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        self.process.wait().ok();
    }
}
