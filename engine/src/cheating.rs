//! The one way in which a check of the peer fails, and the tests' peer that cheats.

use anyhow::{Result, ensure};

/// Aborts unless a check `holds`. `what` says what was wrong.
pub fn check(holds: bool, what: &str) -> Result<()> {
    // A peer that cheats would not be stopped by its own checks.
    #[cfg(test)]
    let holds = holds || peer::CHEATS.get();
    ensure!(holds, "the peer cheated: {what}");
    Ok(())
}

#[cfg(test)]
pub mod peer {
    use std::cell::{Cell, RefCell};

    use anyhow::Result;
    use circuit_form::Party;

    use crate::{Channel, Transport, channel::pair};

    type Change = Box<dyn FnMut(&mut [u8])>;

    thread_local! {
        pub static CHEATS: Cell<bool> = const { Cell::new(false) };
        /// What an `Echo` has been sent.
        pub static SENT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
        static CHANGE: RefCell<Option<Change>> = const { RefCell::new(None) };
    }

    /// From now on this party ignores its checks, and `change` gets each of its messages before the peer does.
    pub fn cheat(change: impl FnMut(&mut [u8]) + 'static) {
        CHEATS.set(true);
        CHANGE.set(Some(Box::new(change)));
    }

    struct Altering(Channel);

    impl Transport for Altering {
        fn send(&mut self, bytes: &[u8]) -> Result<()> {
            let mut bytes = bytes.to_vec();
            if !bytes.is_empty() {
                CHANGE.with_borrow_mut(|change| change.iter_mut().for_each(|change| change(&mut bytes)));
            }
            self.0.send(&bytes)
        }

        fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
            self.0.receive(bytes)
        }

        fn has(&mut self, _: usize) -> Result<bool> {
            Ok(false)
        }
    }

    /// A peer that sends each message back.
    #[derive(Default)]
    pub struct Echo(std::collections::VecDeque<u8>);

    impl Transport for Echo {
        fn send(&mut self, bytes: &[u8]) -> Result<()> {
            SENT.with_borrow_mut(|sent| sent.extend_from_slice(bytes));
            self.0.extend(bytes);
            Ok(())
        }

        fn receive(&mut self, bytes: &mut [u8]) -> Result<()> {
            Ok(std::io::Read::read_exact(&mut self.0, bytes)?)
        }

        fn has(&mut self, _: usize) -> Result<bool> {
            Ok(false)
        }
    }

    /// Runs each party in a thread of its own. Its end closes when it returns, so its peer never waits for ever.
    pub fn both<R: Send>(run: impl Fn(&mut Channel, Party) -> R + Sync) -> [R; 2] {
        let ([near, far], run) = (pair(), &run);
        std::thread::scope(|scope| {
            [(near, Party::Zero), (far, Party::One)]
                .map(|(link, party)| scope.spawn(move || run(&mut Channel::over(Altering(link)), party)))
                .map(|thread| thread.join().unwrap())
        })
    }
}
