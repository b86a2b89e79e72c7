//! Input files: a bit string on each line.

use circuit_form::bits::{Bits, NotABit};

use super::{lines::LineError, secret::SecretText};

/// Enough for the largest batch of a circuit with 16 input groups.
const MAX_LINES: usize = 1 << 24;

/// Errors never quote a line, since inputs are secret.
pub fn read(text: &SecretText) -> Result<Vec<Bits>, LineError> {
    // A line takes far more memory as a string of its own than as text, so none is made before all are checked.
    for (index, (number, line)) in text.lines().enumerate() {
        let failed = |cause: String| Err(LineError { line: Some(number), cause });
        if index == MAX_LINES {
            return failed(format!("the file has more lines of bits than the limit of {MAX_LINES}"));
        }
        if let Some(place) = line.iter().position(|byte| byte | 1 != b'1') {
            return failed(NotABit(place + 1).to_string());
        }
    }
    Ok(text.lines().map(|(_, line)| Bits::from_fn(line.len(), |index| line[index] & 1 == 1)).collect())
}
