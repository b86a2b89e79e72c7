//! Drives the enclave's compiled library under memcheck. `tests/programs/test_constant_time.py` builds it and runs this.
//!
//! The bytes of a ciphertext that carry an input are marked secret. So memcheck follows the inputs from decryption
//! through unpacking, evaluation and packing to encryption, in the very code that goes into the signed enclave.

mod support;

use std::{
    ops::Range,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use circuit_form::{CircuitHash, Owners, Party, Receivers};
use circuitgen::{
    Circuit,
    generate::{self, Kind},
};
use sgx2pc::{
    boundary::{Boundary, Usage},
    enclave::Enclave,
    memcheck::Valgrind,
};
use sgx2pc_core::{
    boundary::{ConnectionId, Request},
    messages::{Refusal, Term, Terms},
};
use support::{
    circuits::{every_loop, instances, long_universal, patterned},
    rig::{ALICE, BOB, Rig, output},
};
use word_cases::{TYPES, every_kernel, unaligned};
use word_form::{Program, Type};

const TAG_BYTES: usize = 16;

/// What the host program has found since the last look.
#[derive(Default)]
struct Watch {
    /// The secret bytes of the next request, counted from its end.
    marked: Option<Range<usize>>,
    secret_uses: u64,
    in_replies: u64,
    in_live_blocks: u64,
    in_freed_blocks: u64,
    on_stack: u64,
}

struct Memcheck {
    process: Valgrind,
    watch: Arc<Mutex<Watch>>,
}

impl Boundary for Memcheck {
    fn call(&mut self, request: &[u8]) -> Result<Vec<u8>> {
        let mut watch = self.watch.lock().unwrap();
        let marked = watch.marked.take().unwrap_or_default();
        let (reply, [secret_uses, in_reply, in_live_blocks, in_freed_blocks, on_stack]) =
            self.process.call(request, request.len() - marked.end..request.len() - marked.start)?;
        // Whether a record's tag is right is public, though it is computed from the marked bytes. That is one branch.
        watch.secret_uses += secret_uses.abs_diff(u64::from(!marked.is_empty()));
        watch.in_replies += in_reply;
        watch.in_live_blocks = in_live_blocks;
        watch.in_freed_blocks += in_freed_blocks;
        watch.on_stack += on_stack;
        Ok(reply)
    }

    fn usage(&self) -> Usage {
        Usage::default()
    }
}

struct Check {
    rig: Rig,
    watch: Arc<Mutex<Watch>>,
    marks: bool,
    seen: Vec<(String, Watch)>,
}

impl Check {
    fn new(marks: bool) -> Self {
        let host = std::env::var_os("SGX2PC_TEST_MEMCHECK_HOST").expect("pytest names the host program");
        let (process, watch) = (Valgrind::start(host.as_ref()).unwrap(), Arc::default());
        let rig = Rig::around(Enclave::new(Box::new(Memcheck { process, watch: Arc::clone(&watch) })));
        Self { rig, watch, marks, seen: Vec::new() }
    }

    /// Sends a record at a time. The input is the end of the message.
    fn submit(&mut self, id: ConnectionId, role: Party, terms: &Terms, input: &str) {
        let stream = self.rig.seal(id, role, terms, input);
        let records: Vec<&[u8]> = stream.chunks(2 + usize::from(u16::MAX)).collect();
        let mut public = stream.len() - records.len() * (2 + TAG_BYTES) - input.len().div_ceil(8);
        for record in records {
            let secret = TAG_BYTES..record.len() - 2 - std::mem::take(&mut public);
            self.watch.lock().unwrap().marked = self.marks.then_some(secret);
            self.rig.request(Request::Receive(id, record));
        }
    }

    /// Notes what has been found now that a computation has ended, and returns the secret bytes that were sent out.
    fn look(&mut self, case: &str, encrypted_bytes: usize) -> u64 {
        let mut seen = std::mem::take(&mut *self.watch.lock().unwrap());
        let sent = seen.in_replies;
        seen.in_replies = sent.saturating_sub(encrypted_bytes as u64);
        self.seen.push((case.into(), seen));
        sent
    }

    fn evaluate(&mut self, name: &str, circuit: &Circuit, batch: u32) {
        let (inputs, expected) = instances(circuit, &Owners::default(), batch, batch.into());
        let hash = self.rig.enclave.load(circuit).unwrap();
        self.compute(name, hash, batch, inputs, expected);
    }

    fn evaluate_program(&mut self, name: &str, program: &Program, batch: u32) {
        let (inputs, expected) = word_cases::instances(program, &Owners::default(), batch as usize, 1);
        let hash = self.rig.enclave.load_program(program).unwrap();
        self.compute(name, hash, batch, inputs.map(|bits| bits.to_text()), expected.to_text());
    }

    fn compute(
        &mut self,
        name: &str,
        circuit: CircuitHash,
        batch: u32,
        inputs: [String; 2],
        expected: String,
    ) {
        let (case, receivers) = (format!("{name}, batch {batch}"), Receivers::Only(Party::One));
        let terms = Terms { circuit, receivers, batch, ..self.rig.terms(&case) };
        self.submit(ALICE, Party::Zero, &terms, &inputs[0]);
        self.submit(BOB, Party::One, &terms, &inputs[1]);
        assert!(
            [ALICE, BOB].map(|id| self.rig.outcome(id)) == [Some(Ok(None)), Some(output(&expected))],
            "{case}"
        );
        // The output's ciphertext and its tags depend on secrets, unless the marks have got lost on the way.
        let (sent, output_bytes) =
            (self.look(&case, expected.len().div_ceil(8) + TAG_BYTES), expected.len() / 8);
        assert!(
            !self.marks || sent as usize > TAG_BYTES + output_bytes / 4,
            "{case}: only {sent} secret bytes were sent"
        );
    }
}

fn run_cases(marks: bool) -> Vec<(String, Watch)> {
    let mut check = Check::new(marks);
    let circuits = [
        ("every ordinary gate in every loop", every_loop()),
        ("layers of ANDs and of XORs", generate::parallel(Kind::Mixed, 64 * 64).unwrap()),
        ("blocks of mixed types", patterned(1)),
        ("switches and universal gates", long_universal()),
    ];
    for (name, circuit) in &circuits {
        // One instance, and each width of lanes, full and not.
        [1, 7, 64, 300].into_iter().for_each(|batch| check.evaluate(name, circuit, batch));
    }
    let long_inputs = generate::random(Kind::Xor, 100, Some(600_000), 1).unwrap();
    check.evaluate("inputs of several records", &long_inputs, 1);

    let (ours, other) = (check.rig.terms("differ"), Terms { batch: 2, ..check.rig.terms("differ") });
    check.submit(ALICE, Party::Zero, &ours, "1");
    check.submit(BOB, Party::One, &other, "11");
    assert_eq!(check.rig.outcome(BOB), Some(Err(Refusal::Mismatch(Term::Batch))));
    check.look("different terms", 0);
    for (case, request) in
        [("a timeout", Request::Expire(ALICE)), ("a party that leaves", Request::Close(ALICE))]
    {
        check.submit(ALICE, Party::Zero, &check.rig.terms(case), "1");
        check.rig.request(request);
        check.look(case, 0);
    }
    check.seen.into_iter().chain(TYPES.into_iter().flat_map(|dtype| run_kernels(marks, dtype))).collect()
}

/// Each type has an enclave of its own, since the host program searches all live blocks after each call.
fn run_kernels(marks: bool, dtype: Type) -> Vec<(String, Watch)> {
    let mut check = Check::new(marks);
    // The compiler makes several loops of a kernel: for whole vectors, for shorter ones, and for what is left.
    for (rows, row, batch) in [(1, 1, 2), (37, 2, 1), (37, 3, 1), (37, 4, 1), (3, 7, 1), (1, 303, 1)] {
        let name = format!("every kernel on {rows} by {row} of {dtype:?}");
        check.evaluate_program(&name, &every_kernel(dtype, rows, row), batch);
    }
    check.evaluate_program(&format!("unaligned {dtype:?}"), &unaligned(dtype), 2);
    check.seen
}

#[test]
#[ignore = "tests/programs/test_constant_time.py runs it"]
fn no_branch_or_address_depends_on_a_secret_and_none_is_left_behind() {
    // The padding in structures is undefined too. A run without marks tells how much there is of it.
    let unmarked = std::thread::spawn(|| run_cases(false));
    let mut findings = Vec::new();
    for ((case, seen), (_, padding)) in run_cases(true).into_iter().zip(unmarked.join().unwrap()) {
        for (count, what) in [
            (seen.secret_uses, "branches or addresses depend on secrets"),
            (seen.in_replies, "secret bytes are sent beside the encrypted output"),
            (seen.in_live_blocks.abs_diff(padding.in_live_blocks), "secret bytes are left in the heap"),
            (seen.in_freed_blocks, "secret bytes are freed without being wiped"),
            (seen.on_stack, "bytes are left on the stack"),
        ] {
            findings.extend((count > 0).then(|| format!("finding: {case}: {count} {what}")));
        }
    }
    assert!(findings.is_empty(), "\n{}", findings.join("\n"));
}
