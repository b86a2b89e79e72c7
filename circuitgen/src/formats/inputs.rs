//! Input files: a bit string or a number on each line.

use circuit_form::bits::{Bits, NotABit};

use super::{lines::LineError, secret::SecretText};
use crate::{
    Port,
    values::{self, BitOrder},
};

/// Enough for the largest batch of a circuit with 16 input groups.
const MAX_LINES: usize = 1 << 24;

/// Errors never quote a line, since inputs are secret.
fn read(text: &SecretText) -> Result<Vec<Bits>, LineError> {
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

pub fn read_values(
    text: &SecretText,
    ports: Option<&[Port]>,
    order: BitOrder,
) -> Result<(Vec<Bits>, bool), LineError> {
    let is_number =
        |line: &[u8]| line.contains(&b'=') || matches!(line, [b'0', b'x' | b'X' | b'd' | b'D', ..]);
    let Some((first, _)) = text.lines().find(|(_, line)| is_number(line)) else {
        return Ok((read(text)?, false));
    };
    let failed = |line, cause: &str| LineError { line: Some(line), cause: cause.into() };
    let ports =
        ports.ok_or_else(|| failed(first, "a number takes its width from the circuit, so give --circuit"))?;
    let (mut lines, mut inputs) = (text.lines().peekable(), Vec::new());
    let each = ports.iter().filter(|port| port.bits > 0).count().max(1);
    while let Some(&(start, _)) = lines.peek() {
        if inputs.len() >= MAX_LINES {
            return Err(failed(start, &format!("the file has more lines than the limit of {MAX_LINES}")));
        }
        let (numbers, texts): (Vec<_>, Vec<_>) =
            lines.by_ref().take(each).map(|(number, line)| (number, String::from_utf8_lossy(line))).unzip();
        inputs.extend(
            values::assign(&texts, ports, order).map_err(|(index, cause)| failed(numbers[index], &cause))?,
        );
    }
    Ok((inputs, true))
}
