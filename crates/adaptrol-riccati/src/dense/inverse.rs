//! Gauss–Jordan inversion, and the test for positive definiteness.

use core::array::from_fn;
use core::hint::select_unpredictable;

use super::{Mat, Real, add_multiple, vectorised};

impl<S: Real, const N: usize> Mat<'_, S, N> {
    /// The inverse, unless a pivot is zero or not finite.
    #[inline]
    pub fn inverse(self) -> Option<Self> {
        self.inverse_with_growth(1.0)
    }

    /// [`Self::inverse`] for an iteration whose result is checked. It may lose a digit, since it
    /// keeps to the diagonal unless another pivot is much larger.
    #[inline(always)]
    pub fn quick_inverse(self) -> Option<Self> {
        self.inverse_with_growth(16.0)
    }

    #[inline(always)]
    fn inverse_with_growth(self, growth: f64) -> Option<Self> {
        if self.stride() <= 8 && self.rows > 0 {
            let mut inverse = self.clone();
            let data = inverse.data_mut();
            let is_sound = Self::vectorised(
                #[inline(always)]
                || match self.stride() {
                    4 => eliminate_in_order::<S, 4>(data, self.rows, growth),
                    _ => eliminate_in_order::<S, 8>(data, self.rows, growth),
                },
            );
            if is_sound {
                return Some(inverse);
            }
        }
        Some(self.moved::<0>().pivoted_inverse()?.moved())
    }
}

impl<S: Real> Mat<'_, S> {
    #[inline(never)]
    fn pivoted_inverse(mut self) -> Option<Self> {
        let (n, stride) = (self.rows, self.stride());
        let mut notes = Mat::<f64>::zeros(self.pool, n, 2);
        let (used, rows) = notes.data_mut().split_at_mut(stride);
        let (used, rows) = (&mut used[..n], &mut rows[..n]);
        if n <= 32 {
            let data = self.data_mut();
            vectorised(
                #[inline(always)]
                || match n {
                    0 => Some(()),
                    1..=4 => eliminate(data, 4, used, rows),
                    5..=8 => eliminate(data, 8, used, rows),
                    9..=12 => eliminate(data, 12, used, rows),
                    13..=16 => eliminate(data, 16, used, rows),
                    _ => eliminate(data, stride, used, rows),
                },
            )?;
        } else {
            // Eliminating within a panel, and applying it to the rest as one product, is faster.
            let width = if n > 400 {
                48
            } else if n > 100 {
                16
            } else {
                8
            };
            for (first, rows) in (0..n).step_by(width).zip(rows.chunks_mut(width)) {
                let mut panel = self.block(0..n, first..first + rows.len());
                vectorised(
                    #[inline(always)]
                    || eliminate(panel.data_mut(), stride, used, rows),
                )?;
                let mut pivot_rows = Mat::zeros(self.pool, rows.len(), n);
                for j in 0..n {
                    let column = self.column_mut(j);
                    for (&row, pivot) in rows.iter().zip(pivot_rows.column_mut(j)) {
                        *pivot = core::mem::replace(&mut column[index(row)], S::ZERO);
                    }
                }
                self = self.plus_product(&panel, &pivot_rows);
                self.set_block(0, first, &panel);
            }
        }
        if rows.iter().enumerate().all(|(k, &row)| index(row) == k) {
            return Some(self);
        }
        let mut inverse = Mat::zeros(self.pool, n, n);
        for (k, &target) in rows.iter().enumerate() {
            let column = self.column(k);
            inverse
                .column_mut(index(target))
                .iter_mut()
                .zip(&*rows)
                .for_each(|(x, &row)| *x = column[index(row)]);
        }
        Some(inverse)
    }

    /// Whether a symmetric matrix has only positive pivots.
    pub fn is_positive_definite(&self) -> bool {
        let (mut rest, n, stride) = (self.clone(), self.rows, self.stride());
        (0..n).all(|k| {
            let (pivot, later) = rest.data_mut()[k * stride..].split_at_mut(stride);
            for (j, column) in (k + 1..n).zip(later.chunks_exact_mut(stride)) {
                add_multiple(&mut column[j..], -pivot[j] / pivot[k], &pivot[j..]);
            }
            pivot[k].rounded() > 0.0
        })
    }
}

/// Inverts an `n`×`n` matrix in place with its diagonal as the pivots, so that no step waits for a
/// search. Fails if an entry below a pivot exceeds it by more than `growth`.
#[inline(always)]
fn eliminate_in_order<S: Real, const STRIDE: usize>(data: &mut [S], n: usize, growth: f64) -> bool {
    let columns = &mut data.as_chunks_mut::<STRIDE>().0[..STRIDE];
    let mut is_sound = true;
    for k in 0..n.min(STRIDE) {
        let (keep, below) = (&BESIDE_PIVOT[8 - k..][..STRIDE], &BELOW_PIVOT[8 - k..][..STRIDE]);
        let (mut x, pivot) = (columns[k], columns[k][k]);
        for i in 0..STRIDE {
            x[i] = (S::from(1.0 - keep[i]) - x[i] * keep[i].into()) / pivot;
        }
        // A pivot that is zero or not finite gives NaN in its own row.
        is_sound &= (0..STRIDE).fold(true, |all, i| all & (below[i] * x[i].size() <= growth));
        for column in columns.iter_mut() {
            let (mut new, factor) = (*column, column[k]);
            (0..STRIDE).for_each(|i| new[i] = (new[i] * keep[i].into()).plus_product(factor, x[i]));
            *column = new;
        }
        columns[k] = x;
    }
    is_sound
}

/// Masks of rows, with the pivot's at index 8.
static BESIDE_PIVOT: [f64; 16] = [1., 1., 1., 1., 1., 1., 1., 1., 0., 1., 1., 1., 1., 1., 1., 1.];
static BELOW_PIVOT: [f64; 16] = [0., 0., 0., 0., 0., 0., 0., 0., 0., 1., 1., 1., 1., 1., 1., 1.];

/// The pool lends only doubles, so row numbers are kept in their bits.
#[inline(always)]
fn index(row: f64) -> usize {
    row.to_bits() as usize
}

/// Eliminates the columns of a panel in place, and records each pivot's row in `rows` and `used`.
///
/// Rows are not swapped, because a scalar store would stall the vector loads that follow it.
#[inline(always)]
fn eliminate<S: Real>(
    panel: &mut [S],
    stride: usize,
    used: &mut [f64],
    rows: &mut [f64],
) -> Option<()> {
    let width = rows.len();
    for (k, chosen) in rows.iter_mut().enumerate() {
        let (left, rest) = panel[..width * stride].split_at_mut(k * stride);
        let (pivots, right) = rest.split_at_mut(stride);
        // The bits of a magnitude sort as it does, with infinity and NaN last.
        let (mut row, mut largest) = (0, 0);
        for (i, (x, used)) in pivots.iter().zip(&*used).enumerate() {
            let size = x.size().to_bits() & !used.to_bits();
            (row, largest) = select_unpredictable(size > largest, (i, size), (row, largest));
        }
        if largest == 0 || largest >= f64::INFINITY.to_bits() {
            return None;
        }
        (*chosen, used[row]) = (f64::from_bits(row as u64), f64::from_bits(u64::MAX));
        let reciprocal = S::ONE / pivots[row];
        let pivots = pivots.as_chunks_mut::<4>().0;
        let others = |group: usize| OTHERS[if group == row / 4 { row % 4 } else { 4 }].map(S::from);
        for (group, x) in pivots.iter_mut().enumerate() {
            let keep = others(group);
            *x = from_fn(|l| ((S::ONE - keep[l]) - x[l] * keep[l]) * reciprocal);
        }
        for side in [left, right] {
            for column in side.chunks_exact_mut(stride) {
                let factor = column[row];
                let column = column.as_chunks_mut::<4>().0;
                if stride <= 16 {
                    for (group, (y, x)) in column.iter_mut().zip(&*pivots).enumerate() {
                        let keep = others(group);
                        *y = from_fn(|l| (y[l] * keep[l]).plus_product(factor, x[l]));
                    }
                } else {
                    add_multiple(column.as_flattened_mut(), factor, pivots.as_flattened());
                    column[row / 4][row % 4] = factor * reciprocal;
                }
            }
        }
    }
    Some(())
}

/// Masks that drop one row of a group of four, or none.
static OTHERS: [[f64; 4]; 5] = [
    [0.0, 1.0, 1.0, 1.0],
    [1.0, 0.0, 1.0, 1.0],
    [1.0, 1.0, 0.0, 1.0],
    [1.0, 1.0, 1.0, 0.0],
    [1.0; 4],
];
