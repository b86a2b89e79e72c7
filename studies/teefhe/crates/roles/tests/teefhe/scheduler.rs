//! The scheduler, with workers that stand in for enclaves and ciphertexts of one byte.

use std::{
    net::TcpListener,
    sync::{Arc, Barrier, mpsc::channel},
    thread::{self, JoinHandle},
};

use anyhow::{Result, bail};
use bench2pc_teefhe::scheduler::{DONE, OFFER, REQUEST, Tally, serve};
use study_host::Socket;

fn start<const N: usize>(
    workers: Vec<impl FnMut(&[u8]) -> Result<Vec<u8>> + Send + 'static>,
) -> ([Socket; N], JoinHandle<Result<Tally>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let nodes = [(); N].map(|()| Socket::connect(listener.local_addr().unwrap()).unwrap());
    let mut accepted = [(); N].map(|()| Socket::accept(&listener).unwrap());
    (nodes, thread::spawn(move || serve(&mut accepted, workers, 1)))
}

fn ask(node: &mut Socket, bytes: &[u8]) -> u8 {
    node.write(bytes).and_then(|()| node.byte()).unwrap()
}

fn finish(nodes: &mut [Socket], service: JoinHandle<Result<Tally>>) -> (usize, usize, usize) {
    nodes.iter_mut().for_each(|node| node.write(&[DONE]).unwrap());
    let tally = service.join().unwrap().unwrap();
    (tally.waits.len(), tally.early, tally.declined)
}

fn echo(command: &[u8]) -> Result<Vec<u8>> {
    Ok(command[1..].into())
}

#[test]
fn offers_are_admitted_until_twice_the_pool_is_waiting_and_requests_always() {
    for pool in [1, 2] {
        let (mut nodes, service) = start::<5>(vec![echo; pool]);
        let (admitted, [last, ..]) = nodes.split_at_mut(2 * pool) else { unreachable!() };
        assert!(admitted.iter_mut().all(|node| ask(node, &[OFFER]) == 1));
        assert_eq!([ask(last, &[OFFER]), ask(last, &[REQUEST, 7]), ask(last, &[OFFER])], [0, 7, 0]);
        assert!(admitted.iter_mut().zip(10..).all(|(node, own)| ask(node, &[REQUEST, own]) == own));
        assert_eq!([ask(last, &[OFFER]), ask(last, &[REQUEST, 8])], [1, 8]);
        assert_eq!(finish(&mut nodes, service), (2 * pool + 2, 2 * pool + 1, 2));
    }
}

#[test]
fn a_task_in_a_workers_hands_is_not_waiting() {
    let ((started, has_started), (release, released)) = (channel(), channel());
    let (mut nodes, service) = start::<4>(vec![move |command: &[u8]| {
        started.send(())?;
        released.recv().map(|()| command[1..].into()).map_err(Into::into)
    }]);
    nodes[0].write(&[REQUEST, 0]).unwrap();
    has_started.recv().unwrap();
    assert_eq!([1, 2, 3].map(|node| ask(&mut nodes[node], &[OFFER])), [1, 1, 0]);
    (0..3).for_each(|_| release.send(()).unwrap());
    assert_eq!([1, 2].map(|node| ask(&mut nodes[node], &[REQUEST, node as u8])), [1, 2]);
    assert_eq!(nodes[0].byte().unwrap(), 0);
    assert_eq!(finish(&mut nodes, service), (3, 2, 1));
}

#[test]
fn the_workers_work_side_by_side_and_each_answer_finds_its_node() {
    let all_busy = Arc::new(Barrier::new(3));
    let worker = move |command: &[u8]| {
        all_busy.wait();
        echo(command)
    };
    let (mut nodes, service) = start::<6>(vec![worker; 3]);
    nodes.iter_mut().zip(0..).for_each(|(node, own)| node.write(&[REQUEST, own]).unwrap());
    assert_eq!(nodes.each_mut().map(|node| node.byte().unwrap()), [0, 1, 2, 3, 4, 5]);
    assert_eq!(finish(&mut nodes, service), (6, 0, 0));
}

#[test]
fn a_refusal_or_an_unknown_message_ends_the_connection_with_its_cause() {
    for (message, cause) in [(&[REQUEST, 0][..], "refused"), (&[9], "does not follow the protocol")] {
        let ([mut node], service) = start(vec![|_: &[u8]| bail!("refused")]);
        assert!(node.write(message).and_then(|()| node.byte()).is_err());
        assert!(service.join().unwrap().unwrap_err().to_string().contains(cause));
    }
}
