//! One enclave behind its boundary: whose key it takes, and what it refuses.

use std::thread;

use anyhow::Result;
use bench2pc_teefhe::user::User;
use enclave_platform::KeyPair;
use rand::rngs::StdRng;
use study_host::{EnclaveOptions, Mode, NativePlatform, Policy, Server};
use teefhe_enclave::{ADMIT, Enclave, Key, Parameters, REFRESH};

use crate::rig::{keyed, scheme};

fn provision(server: &mut Server, user: &User<StdRng>, identity: &KeyPair, trusting: bool) -> Result<()> {
    let policy = Policy { insecure_mock_evidence: trusting, ..Policy::default() };
    let (address, before) = (server.address()?, server.progress().messages);
    thread::scope(|scope| {
        let provisioning = scope.spawn(|| user.provision(address, identity, &policy));
        server.serve_until(|progress| progress.messages > before).ok();
        provisioning.join().unwrap()
    })
}

fn admitting(identity: &KeyPair) -> Server {
    let options = EnclaveOptions { enclave: Mode::Native, images: None, memcheck: None };
    let mut enclave = options.start::<Enclave<NativePlatform>>("teefhe", 0).unwrap();
    enclave.command(&[&[ADMIT][..], &identity.public()].concat()).unwrap();
    Server::bind("127.0.0.1:0", enclave).unwrap()
}

#[track_caller]
fn refused<T>(outcome: Result<T>, cause: &str) {
    let error = format!("{:#}", outcome.err().expect("it was accepted"));
    assert!(error.contains(cause), "{error}");
}

#[test]
fn it_takes_no_key_from_a_stranger_and_gets_none_without_attestation() {
    let (scheme, [own, other]) = (scheme(2048), [1, 2].map(|seed| KeyPair::from_private(&[seed; 32])));
    let user = keyed(&scheme, 0).0;
    for (identity, trusting, cause) in [(&other, true, "serves another user"), (&own, false, "evidence")] {
        let mut server = admitting(&own);
        refused(provision(&mut server, &user, identity, trusting), cause);
        refused(server.enclave().command(&[REFRESH]), "no key yet");
    }
}

#[test]
fn it_refreshes_with_new_randomness_and_refuses_what_is_malformed() {
    let (scheme, own) = (scheme(2048), KeyPair::from_private(&[1; 32]));
    let (mut user, mut server) = (keyed(&scheme, 0).0, admitting(&own));
    provision(&mut server, &user, &own, true).unwrap();
    let command = [vec![REFRESH], scheme.export(&user.encrypt(&[42]).unwrap()).unwrap()].concat();
    let enclave = server.enclave();
    refused(enclave.command(&command[..command.len() - 1]), "does not have the size");
    refused(enclave.command(&[&command[..], &[0]].concat()), "does not have the size");
    refused(enclave.command(&[&command[..1], &[255; 8], &command[9..]].concat()), "not below its prime");
    refused(enclave.command(&[ADMIT; 33]), "has a user already");
    refused(enclave.command(&[]), "no such command");

    let fresh = [(); 2].map(|()| scheme.import(&enclave.command(&command).unwrap()).unwrap());
    assert!(fresh[0][0] != fresh[1][0] && fresh[0][1] != fresh[1][1]);
    assert_eq!(fresh.map(|each| user.decrypt(&each).unwrap()), [42, 42]);
}

#[test]
fn weak_or_faulty_parameters_are_refused() {
    let good = scheme(4096).parameters;
    type Change = fn(&mut Parameters);
    let changes: [(Change, &str); 9] = [
        (|each| each.ring = 2048, "too large for 128-bit security"),
        (|each| each.ring = 1024, "power of two from"),
        (|each| each.ring = 3000, "power of two from"),
        (|each| each.plaintext = 65536, "must be odd"),
        (|each| each.plaintext = (1 << 40) + 1, "must lie between"),
        (|each| each.primes.clear(), "1 to 32 primes"),
        (|each| each.primes[1].q += 2, "1 modulo twice"),
        (|each| each.primes[1].root = 1, "root of unity"),
        (|each| each.primes[1] = each.primes[2], "not distinct primes"),
    ];
    for (change, cause) in changes {
        let mut parameters = good.clone();
        change(&mut parameters);
        refused(Key::new(parameters, &[0; 4096]).map_err(Into::into), cause);
    }
    refused(Key::new(good.clone(), &[0; 4095]).map_err(Into::into), "the ring's size");
    assert_eq!(Parameters::decode(&good.encode()).as_ref(), Ok(&good));
    assert!(Parameters::decode(&good.encode()[1..]).is_err() && Parameters::decode(&[]).is_err());
}
