//! The host and the party, over loopback.

mod support;

use std::{
    io::{Read, Write},
    net::{Shutdown, TcpListener, TcpStream},
    sync::mpsc,
    thread,
    time::Duration,
};

use anyhow::Result;
use circuit_form::Party;
use enclave_platform::KeyPair;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sgx2pc::{evidence::Policy, host::Host, party::Channel, port::Timeouts};
use sgx2pc_core::{
    boundary::MAX_CONNECTIONS,
    messages::{Ending, Refusal, Terms},
};
use support::{half_adder, keys, terms};

const PATIENCE: Duration = Duration::from_secs(30);

/// Starts a host that ends with the test's process, and returns its address.
fn host(timeouts: Timeouts) -> String {
    let mut host = Host::bind("127.0.0.1:0", support::enclave(), timeouts).unwrap();
    host.enclave().load(&half_adder()).unwrap();
    let address = host.address().unwrap().to_string();
    thread::spawn(move || host.serve_until(|_| false).unwrap());
    address
}

fn connect(address: &str, keys: &KeyPair) -> Channel {
    Channel::connect(address, keys, &Policy::insecure(), PATIENCE).unwrap()
}

/// A party that soon gives up waiting for its verdict.
fn impatient(address: &str, keys: &KeyPair) -> Channel {
    Channel::connect(address, keys, &Policy::insecure(), Duration::from_secs(2)).unwrap()
}

fn compute(channel: &mut Channel, role: Party, terms: &Terms, input: &str) -> Result<String> {
    Ok(channel.compute(role, terms, &input.parse()?)?.unwrap().to_text())
}

#[test]
fn pairs_are_served_side_by_side_while_others_idle() {
    let address = host(Timeouts::default());
    let _idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&address).unwrap()).collect();
    let pairs = [(); 4].map(|()| [keys(), keys()]);
    thread::scope(|scope| {
        for (pair, role) in pairs.iter().flat_map(|pair| Party::BOTH.map(|role| (pair, role))) {
            let address = &address;
            scope.spawn(move || {
                let mut channel = connect(address, &pair[role as usize]);
                for (inputs, expected) in [(["0", "0"], "00"), (["1", "0"], "01"), (["1", "1"], "10")] {
                    let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], expected);
                    assert_eq!(compute(&mut channel, role, &terms, inputs[role as usize]).unwrap(), expected);
                }
            });
        }
    });
}

#[test]
fn idle_channels_cannot_keep_a_pair_out() {
    let (address, stranger, pair) = (host(Timeouts::default()), keys(), [keys(), keys()]);
    // Both ends of each are in this process, and the usual limit is 1,024 descriptors.
    let (_, most) = getrlimit(Resource::RLIMIT_NOFILE).unwrap();
    setrlimit(Resource::RLIMIT_NOFILE, most.min(4096), most).unwrap();
    let _idle: Vec<_> = (0..MAX_CONNECTIONS).map(|_| connect(&address, &stranger)).collect();
    let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], "a");
    // Alice's handshake is under way, and stays so until Bob has connected.
    let ((answered, wait_for_alice), (go_on, wait_for_bob)) = (mpsc::channel(), mpsc::channel());
    let hold = move |index, record| {
        (index != 1 || answered.send(()).is_ok() && wait_for_bob.recv().is_ok()).then_some(record)
    };
    let through = relay(&address, faithfully(), Box::new(hold));
    let mut channels = thread::scope(|scope| {
        let alice = scope.spawn(|| connect(&through, &pair[0]));
        wait_for_alice.recv().unwrap();
        let bob = connect(&address, &pair[1]);
        go_on.send(()).unwrap();
        [alice.join().unwrap(), bob]
    });
    assert_eq!(compute_both(channels.each_mut(), &terms, ["1", "1"]).map(Result::unwrap), ["10", "10"]);
    // Nor can silent connections push the pair out again.
    let _silent: Vec<_> = (0..MAX_CONNECTIONS).map(|_| TcpStream::connect(&address).unwrap()).collect();
    assert_serves(&address, &[keys(), keys()]);
    let terms = Terms { id: [1; 16], ..terms };
    assert_eq!(compute_both(channels.each_mut(), &terms, ["1", "0"]).map(Result::unwrap), ["01", "01"]);
}

#[test]
fn mock_evidence_is_refused_by_default() {
    let refused = Channel::connect(&host(Timeouts::default()), &keys(), &Policy::default(), PATIENCE);
    assert!(refused.err().unwrap().to_string().contains("--insecure-mock-evidence"));
}

#[test]
fn the_host_ends_the_wait_for_a_peer() {
    let address = host(Timeouts { peer: Duration::from_millis(20), ..Timeouts::default() });
    let (alice, bob) = (keys(), keys());
    let terms = terms(half_adder().hash(), [&alice, &bob], "a");
    let error = compute(&mut connect(&address, &alice), Party::Zero, &terms, "1").unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Refusal::TimedOut));
}

#[test]
fn a_party_that_gave_up_cannot_take_a_late_verdict_for_a_new_one() {
    let (alice, bob) = (keys(), keys());
    let address = host(Timeouts::default());
    let mut channel = impatient(&address, &alice);
    let [first, second] = ["a", "b"].map(|id| terms(half_adder().hash(), [&alice, &bob], id));
    let error = compute(&mut channel, Party::Zero, &first, "1").unwrap_err();
    assert!(error.root_cause().to_string().contains("timed out"));
    assert!(compute(&mut connect(&address, &bob), Party::One, &first, "1").is_err());
    assert!(compute(&mut channel, Party::Zero, &second, "1").is_err());
}

/// What a relay makes of a record, given how many came before it in its direction. `None` hangs up.
type Tamper = Box<dyn FnMut(usize, Vec<u8>) -> Option<Vec<u8>> + Send>;

/// Starts a relay for one connection to `host`, and returns its address.
fn relay(host: &str, to_host: Tamper, to_party: Tamper) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, far) = (listener.local_addr().unwrap().to_string(), TcpStream::connect(host).unwrap());
    let carry = |mut from: TcpStream, mut to: TcpStream, mut tamper: Tamper| {
        (0..).find(|&index| {
            let mut record = vec![0; 2];
            let read = from.read_exact(&mut record).and_then(|()| {
                record.resize(2 + usize::from(u16::from_be_bytes([record[0], record[1]])), 0);
                from.read_exact(&mut record[2..])
            });
            read.ok().and_then(|()| to.write_all(&tamper(index, record)?).ok()).is_none()
        });
        to.shutdown(Shutdown::Write).ok();
    };
    thread::spawn(move || {
        let near = listener.accept().unwrap().0;
        let (near_too, far_too) = (near.try_clone().unwrap(), far.try_clone().unwrap());
        thread::spawn(move || carry(near_too, far_too, to_host));
        carry(far, near, to_party);
    });
    address
}

fn faithfully() -> Tamper {
    Box::new(|_, record| Some(record))
}

/// Runs a computation on both channels at once.
fn compute_both([alice, bob]: [&mut Channel; 2], terms: &Terms, inputs: [&str; 2]) -> [Result<String>; 2] {
    thread::scope(|scope| {
        let theirs = scope.spawn(|| compute(bob, Party::One, terms, inputs[1]));
        [compute(alice, Party::Zero, terms, inputs[0]), theirs.join().unwrap()]
    })
}

#[track_caller]
fn assert_serves(address: &str, pair: &[KeyPair; 2]) {
    let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], "afterwards");
    let mut channels = pair.each_ref().map(|keys| connect(address, keys));
    assert_eq!(compute_both(channels.each_mut(), &terms, ["1", "1"]).map(Result::unwrap), ["10", "10"]);
}

/// A party sends three records: two of the handshake, and its submission.
#[test]
fn a_party_that_leaves_or_stalls_at_any_step() {
    let wait = Duration::from_secs(3);
    let address = &host(Timeouts { peer: wait, ..Timeouts::default() });
    let steps = (0..3).flat_map(|record| [0, 1, 20].map(|bytes| (record, bytes)));
    thread::scope(|scope| {
        for ((last, bytes), leaves) in steps.flat_map(|step| [(step, false), (step, true)]) {
            scope.spawn(move || {
                let stop = move |index: usize, record: Vec<u8>| match index.cmp(&last) {
                    std::cmp::Ordering::Less => Some(record),
                    std::cmp::Ordering::Equal => Some(record[..bytes].to_vec()),
                    std::cmp::Ordering::Greater => Some(Vec::new()),
                };
                let (through, pair) = (relay(address, Box::new(stop), faithfully()), [keys(), keys()]);
                let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], "a");
                // Alice leaves by giving up, before Bob's wait ends or after.
                let patience = if leaves { wait / 3 } else { wait * 4 / 3 };
                thread::scope(|scope| {
                    let alice = scope.spawn(|| {
                        let mut channel =
                            Channel::connect(&through, &pair[0], &Policy::insecure(), patience)?;
                        compute(&mut channel, Party::Zero, &terms, "1")
                    });
                    let error =
                        compute(&mut connect(address, &pair[1]), Party::One, &terms, "1").unwrap_err();
                    assert_eq!(error.downcast_ref(), Some(&Refusal::TimedOut));
                    assert!(format!("{:#}", alice.join().unwrap().unwrap_err()).contains("timed out"));
                });
                assert_serves(address, &pair);
            });
        }
    });
}

#[test]
fn a_party_that_leaves_after_its_submission() {
    let (address, pair) = (host(Timeouts::default()), [keys(), keys()]);
    let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], "a");
    let mut alice = impatient(&address, &pair[0]);
    compute(&mut alice, Party::Zero, &terms, "1").unwrap_err();
    let error = compute(&mut connect(&address, &pair[1]), Party::One, &terms, "1").unwrap_err();
    assert_eq!(error.downcast_ref(), Some(&Refusal::IdSpent(Ending::Aborted)));
    assert_serves(&address, &pair);
}

/// A party gets the evidence, the handshake's answer, and then a verdict for each computation.
#[test]
fn a_party_takes_no_verdict_that_is_altered_cut_short_replayed_or_withheld() {
    let address = host(Timeouts::default());
    type Change = fn(&[u8], &[u8]) -> Option<Vec<u8>>;
    let changes: [(Change, _); 4] = [
        (|_, second| Some([&second[..8], &[second[8] ^ 1], &second[9..]].concat()), "altered"),
        (|_, second| Some([&[0, second[1] - 1], &second[2..second.len() - 1]].concat()), "altered"),
        (|first, _| Some(first.to_vec()), "replayed"),
        (|_, _| None, "the host closed"),
    ];
    for (change, complaint) in changes {
        let (pair, mut first) = ([keys(), keys()], Vec::new());
        let tamper = move |index, record: Vec<u8>| match index {
            3 => change(&first, &record),
            _ => Some(record).inspect(|record| first.clone_from(record)),
        };
        let through = relay(&address, faithfully(), Box::new(tamper));
        let mut channels = [connect(&through, &pair[0]), connect(&address, &pair[1])];
        let [a, b] = ["a", "b"].map(|id| terms(half_adder().hash(), [&pair[0], &pair[1]], id));
        assert_eq!(compute_both(channels.each_mut(), &a, ["1", "1"]).map(Result::unwrap), ["10", "10"]);
        let [alice, bob] = compute_both(channels.each_mut(), &b, ["0", "1"]);
        assert!(format!("{:#}", alice.unwrap_err()).contains(complaint));
        assert_eq!(bob.unwrap(), "01");
        assert_serves(&address, &pair);
    }
}

#[test]
fn a_party_sends_nothing_to_an_enclave_with_anothers_evidence() {
    let mut evidence = Vec::new();
    enclave_platform::channel::put_record(&mut evidence, &support::enclave().evidence().unwrap().encode())
        .unwrap();
    let swap = move |index, record| Some(if index == 0 { evidence.clone() } else { record });
    let through = relay(&host(Timeouts::default()), faithfully(), Box::new(swap));
    let error = Channel::connect(&through, &keys(), &Policy::insecure(), PATIENCE).err().unwrap();
    assert!(error.to_string().contains("does not bind"), "{error}");
}

#[test]
fn an_altered_handshake_gives_no_channel() {
    let (address, pair) = (host(Timeouts::default()), [keys(), keys()]);
    let terms = terms(half_adder().hash(), [&pair[0], &pair[1]], "a");
    let flip = |chosen| -> Tamper {
        Box::new(move |index, mut record| {
            record[20] ^= u8::from(index == chosen);
            Some(record)
        })
    };
    for (to_host, to_party) in [(flip(0), faithfully()), (faithfully(), flip(1)), (flip(1), faithfully())] {
        let channel =
            Channel::connect(&relay(&address, to_host, to_party), &pair[0], &Policy::insecure(), PATIENCE);
        let error = format!(
            "{:#}",
            channel.and_then(|mut channel| compute(&mut channel, Party::Zero, &terms, "1")).unwrap_err()
        );
        assert!(error.contains("altered") || error.contains("connection"), "{error}");
    }
    assert_serves(&address, &pair);
}
