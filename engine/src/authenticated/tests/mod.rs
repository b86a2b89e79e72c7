//! What a right output cannot show. `tests/programs/test_planted_faults.py` plants a fault for each check.

mod parts;
mod peers;
