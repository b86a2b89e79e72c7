//! Turns the OT matrix's 128 long rows into one block for each OT.

use circuit_form::slices::transpose_squares;

use super::KAPPA;
use crate::block::{Block, ZERO, vectorised};

/// The tiles that share a row's cache line. One at a time, they would each fetch it again.
const SIDE_BY_SIDE: usize = 4;

/// Bit `i` of `columns[j]` becomes bit `j` of row `i`, where `rows` holds the 128 rows one after the other.
pub fn transpose(rows: &[Block], columns: &mut Vec<Block>) {
    let width = rows.len() / KAPPA;
    columns.resize(rows.len(), ZERO);
    let mut band = [[0; 2 * SIDE_BY_SIDE]; KAPPA];
    for (first, tiles) in (0..width).step_by(SIDE_BY_SIDE).zip(columns.chunks_mut(SIDE_BY_SIDE * KAPPA)) {
        for (words, row) in band.iter_mut().zip(rows.chunks_exact(width)) {
            let row: &[u64] = bytemuck::cast_slice(&row[first..]);
            match row.first_chunk() {
                Some(line) => *words = *line,
                None => words[..row.len()].copy_from_slice(row),
            }
        }
        vectorised(
            #[inline(always)]
            || transpose_squares(&mut band),
        );
        let (top, bottom) = band.split_at(KAPPA / 2);
        for (word, half_tile) in (0..2 * SIDE_BY_SIDE).zip(tiles.chunks_exact_mut(KAPPA / 2)) {
            for (column, (top, bottom)) in half_tile.iter_mut().zip(top.iter().zip(bottom)) {
                *column = Block::new([top[word], bottom[word]]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        block::{bit, number},
        cipher::Prg,
    };

    #[test]
    fn it_agrees_with_moving_each_bit() {
        let mut columns = vec![];
        for width in [9, 1, 3, 4] {
            let rows = Prg::new(number(1)).blocks(width * KAPPA);
            transpose(&rows, &mut columns);
            assert_eq!(columns.len(), width * 128);
            for (index, row) in rows.chunks(width).enumerate() {
                assert!((0..width * 128).all(|column| bit(row, column) == bit(&columns[column..], index)));
            }
        }
    }
}
