//! polytune's `Channel` over one TCP connection. Each message follows its length, in four bytes.

use std::{
    cell::Cell,
    io::{self, BufReader, BufWriter, Read, Write},
    net::TcpStream,
    sync::mpsc,
    thread,
};

use anyhow::{Context, Error, Result};
use polytune::channel::Channel;
use tokio::sync::{Mutex, mpsc as awaited};

/// polytune's name for the first message after its preprocessing.
const FIRST_ONLINE: &str = "wire shares";

/// A thread sends and another receives, so that sending never blocks. polytune's own channel never does.
pub struct Link {
    outbox: mpsc::Sender<Vec<u8>>,
    inbox: Mutex<awaited::UnboundedReceiver<Vec<u8>>>,
    pub setup_end_ns: Cell<Option<u64>>,
}

impl Link {
    pub fn over(stream: TcpStream) -> Result<Self> {
        stream.set_nodelay(true)?;
        let (mut reader, mut writer) = (BufReader::new(stream.try_clone()?), BufWriter::new(stream));
        let ((outbox, to_send), (received, inbox)) =
            (mpsc::channel::<Vec<u8>>(), awaited::unbounded_channel());
        thread::spawn(move || -> Result<()> {
            for message in to_send {
                writer.write_all(&u32::try_from(message.len())?.to_le_bytes())?;
                writer.write_all(&message)?;
                writer.flush()?;
            }
            Ok(())
        });
        thread::spawn(move || -> Result<()> {
            loop {
                received.send(read_message(&mut reader)?)?;
            }
        });
        Ok(Self { outbox, inbox: Mutex::new(inbox), setup_end_ns: Cell::new(None) })
    }
}

fn read_message(reader: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    reader.read_exact(&mut length)?;
    let mut message = vec![0; u32::from_le_bytes(length) as usize];
    reader.read_exact(&mut message).map(|()| message)
}

impl Channel for Link {
    type SendError = Error;
    type RecvError = Error;

    async fn send_bytes_to(&self, _: usize, message: Vec<u8>, phase: &str) -> Result<()> {
        if phase == FIRST_ONLINE {
            self.setup_end_ns.set(Some(runner_protocol::now_ns()));
        }
        self.outbox.send(message).context("the connection to the peer failed")
    }

    async fn recv_bytes_from(&self, _: usize, _: &str) -> Result<Vec<u8>> {
        self.inbox.lock().await.recv().await.context("the peer closed the connection")
    }
}
