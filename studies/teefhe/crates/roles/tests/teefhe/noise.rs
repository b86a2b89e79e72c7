//! The estimate, against the noise that `fhe` measures with the key.

use std::{net::TcpListener, thread};

use bench2pc_teefhe::{
    bridge::Scheme,
    evaluator::{Evaluator, Machine, Value},
    node::{Client, Keys, Node},
    noise::MARGIN_BITS,
    plan::{self, Plan},
    scheduler::serve,
    user::User,
    workload::Workload,
};
use circuit_form::bits::Bits;
use rand::{Rng, SeedableRng, rngs::StdRng};
use study_host::Socket;
use teefhe_enclave::wire;

use crate::rig::{chain, keyed, noise_bits, plan};

/// Runs `program` on a node with a refresh service, and returns the number of refreshes.
fn with_node(
    plan: &Plan,
    (seed, early): (u64, bool),
    program: impl FnOnce(&mut User<StdRng>, &mut Evaluator<Node>),
) -> usize {
    let scheme = &Scheme::new(plan.parameters.clone()).unwrap();
    let ((mut user, key), mut random) = (keyed(scheme, seed), StdRng::seed_from_u64(!seed));
    let mut keys = user.evaluation_keys(&plan.needs).unwrap().into_iter();
    let keys =
        Keys::read(scheme, &plan.needs, |most| Ok(keys.next().filter(|key| key.len() <= most).unwrap()))
            .unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = Client { link: Socket::connect(listener.local_addr().unwrap()).unwrap(), early };
    let (accepted, size) =
        (Socket::accept(&listener).unwrap(), 2 * wire::polynomial_bytes(&scheme.parameters));
    let worker = move |command: &[u8]| Ok(key.encrypt(key.decrypt(&command[1..])?, &random.random())?);
    let service = thread::spawn(move || serve(&mut [accepted], vec![worker], size).unwrap());
    let mut evaluator = plan.evaluator(Node::new(scheme, &keys, Some(client)));
    program(&mut user, &mut evaluator);
    evaluator.machine.finish().unwrap();
    service.join().unwrap().waits.len()
}

/// The true noise leaves half of the margin unused, and the estimate wastes at most `slack` bits.
fn compare(user: &User<StdRng>, value: &Value<Node>, slack: f64) {
    let (estimate, truth) = (value.noise.bits, noise_bits(user, &value.ciphertext));
    assert!(truth <= estimate + MARGIN_BITS / 2.0 && estimate <= truth + slack, "{estimate} for {truth}");
}

/// Multiplies by 5, or squares, and checks each step.
fn steps(plan: &Plan, setting: (u64, bool), depth: usize, squares: bool, slack: f64) -> usize {
    with_node(plan, setting, |user, evaluator| {
        let [mut x, mut y] = [3, 5].map(|number| evaluator.input(user.encrypt(&[number]).unwrap()));
        compare(user, &x, 0.0);
        let mut clear = 3;
        for _ in 0..depth {
            x = if squares { evaluator.square(&mut x) } else { evaluator.multiply(&mut x, &mut y) }.unwrap();
            clear = clear * if squares { clear } else { 5 } % 65537;
            compare(user, &x, slack);
            assert_eq!(user.decrypt(&x.ciphertext).unwrap(), clear);
        }
    })
}

#[test]
fn it_follows_chains_through_their_refreshes() {
    let (small, large) = (plan(4096), plan(8192));
    for seed in 0..3 {
        assert_eq!(steps(&small, (seed, false), 20, seed == 0, 5.0), 9);
    }
    assert_eq!(steps(&small, (3, true), 10, false, 5.0), 9);
    assert_eq!(steps(&large, (4, false), 11, false, 10.0), 2);
}

fn leveled_steps(depth: usize, shrinks: bool) {
    let plan = plan::leveled(chain(depth), shrinks).unwrap();
    assert_eq!(plan.needs.products.len() > 1, shrinks);
    assert_eq!(steps(&plan, (0, false), depth, false, 2.0 * depth as f64), 0);
}

#[test]
fn it_follows_a_chain_whose_modulus_shrinks() {
    leveled_steps(6, true);
}

#[test]
#[ignore = "it takes minutes, and 8 GiB"]
fn it_follows_the_longest_chains_without_a_refresh() {
    [(12, false), (12, true), (24, true)]
        .into_iter()
        .for_each(|(depth, shrinks)| leveled_steps(depth, shrinks));
}

#[test]
fn it_covers_the_regression() {
    let workload = Workload::LogisticRegression { iterations: 2 };
    let mut random = StdRng::seed_from_u64(0);
    let columns = workload.encode(&Bits::from_fn(3000, |_| random.random()));
    let plans = [plan::with_refresh(workload, None), plan::leveled(workload, true)];
    let refreshes = plans.map(|plan| {
        with_node(&plan.unwrap(), (0, false), |user, evaluator| {
            let inputs = columns.iter().map(|column| user.encrypt(column).unwrap()).collect();
            for weight in workload.run(evaluator, inputs).unwrap() {
                compare(user, &weight, 16.0);
                user.decrypt(&weight.ciphertext).unwrap();
            }
        })
    });
    assert!(refreshes[0] > 0 && refreshes[1] == 0);
}

#[test]
fn one_more_multiplication_than_it_allows_is_lost() {
    with_node(&plan(4096), (0, false), |user, evaluator| {
        let [mut x, y] = [3, 5].map(|number| user.encrypt(&[number]).unwrap());
        let results = [(); 3].map(|()| {
            x = evaluator.machine.multiply(&x, Some(&y)).unwrap();
            user.decrypt(&x).ok()
        });
        assert_eq!(results, [Some(15), Some(75), None]);
    });
}
