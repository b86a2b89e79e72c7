//! Cuts a byte stream into records.

use alloc::vec::Vec;

use super::ChannelError;

/// Collects the records of a stream that arrives in pieces.
#[derive(Default)]
pub struct Records {
    partial: Vec<u8>,
}

impl Records {
    /// Takes bytes from the front of `stream` until a record is whole, or until there are none left.
    pub fn next(&mut self, stream: &mut &[u8]) -> Result<Option<Vec<u8>>, ChannelError> {
        if !self.fill(stream, 2)? {
            return Ok(None);
        }
        let length = usize::from(u16::from_be_bytes([self.partial[0], self.partial[1]]));
        if !self.fill(stream, 2 + length)? {
            return Ok(None);
        }
        self.partial.drain(..2);
        Ok(Some(core::mem::take(&mut self.partial)))
    }

    /// The memory in a record that has not fully arrived.
    pub fn held_bytes(&self) -> usize {
        self.partial.capacity()
    }

    fn fill(&mut self, stream: &mut &[u8], length: usize) -> Result<bool, ChannelError> {
        let missing = length.saturating_sub(self.partial.len());
        let (taken, rest) = stream.split_at(missing.min(stream.len()));
        self.partial.try_reserve(taken.len())?;
        self.partial.extend_from_slice(taken);
        *stream = rest;
        Ok(taken.len() == missing)
    }
}

/// Appends `record` to a stream.
pub fn put_record(stream: &mut Vec<u8>, record: &[u8]) -> Result<(), ChannelError> {
    let length = u16::try_from(record.len()).map_err(|_| ChannelError::TooLarge)?;
    stream.try_reserve(2 + record.len())?;
    stream.extend_from_slice(&length.to_be_bytes());
    stream.extend_from_slice(record);
    Ok(())
}
