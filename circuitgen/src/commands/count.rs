//! Whole numbers on the command line, in the spellings that bench2pc's configs take.

use anyhow::{Context, Result, bail, ensure};

/// Up to here, a float holds every whole number.
const EXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

pub fn count(text: &str) -> Result<u64> {
    let text = text.trim().replace('_', "");
    if let Ok(value) = text.parse() {
        return Ok(value);
    }
    ensure!(!text.contains(','), "a comma can mean decimals or thousands, so leave it out");
    ensure!(!text.ends_with(".000"), "the point can mean decimals or thousands, so leave it out");
    match text.parse::<f64>() {
        Ok(value) if value > EXACT => bail!("the number is too large"),
        Ok(value) if value >= 0.0 && value.fract() == 0.0 => Ok(value as u64),
        _ => bail!("expected a whole number, such as 10000 or 1e4"),
    }
}

pub fn small_count(text: &str) -> Result<u32> {
    count(text)?.try_into().ok().context("the number is too large")
}
