//! Aggressive early deflation (Braman, Byers and Mathias), which saves most sweeps of a large matrix.

use core::ops::Range;

use super::{Mat, Real, Schur};

/// The size from which it pays. Every window is smaller.
pub(super) const LARGE: usize = 64;

impl<'a, S: Real> Schur<'a, S> {
    /// Splits off the eigenvalues that have converged in a window at the foot of the `active` block.
    ///
    /// Returns the window's other eigenvalues, as shifts for the next sweeps, unless so many have
    /// converged that another window is the better step. `None`, with nothing changed, if the
    /// window's Schur form cannot be found or reordered.
    #[inline(never)]
    pub(super) fn deflate_early(&mut self, active: Range<usize>) -> Option<Shifts<S>> {
        let usual = (self.t.rows / 10).clamp(12, 40) & !3;
        let size = if active.len() < usual * 3 / 2 { active.len() } else { usual };
        let rows = active.end - size..active.end;
        let mut window = Schur::new(self.t.block(rows.clone(), rows.clone()))?;
        // In the window's Schur basis, the one entry that ties it to the rest becomes a spike.
        let tie = if rows == active { S::ZERO } else { self.t[(rows.start, rows.start - 1)] };
        let tied = window.sink_converged(tie.size())?;

        let shifts = Shifts::of(&window, if 5 * tied > 3 * size { size / 2 } else { 0 });
        if tied < size {
            let mut bordered = Mat::zeros(self.t.pool, size + 1, size + 1);
            bordered.set_block(1, 1, &window.t);
            (0..tied).for_each(|i| bordered[(i + 1, 0)] = tie * window.u[(0, i)]);
            let Schur { t, u } = Schur::hessenberg(bordered);
            self.change_basis(rows.clone(), &(&window.u * &u.block(1..size + 1, 1..size + 1)));
            self.t.set_block(rows.start, rows.start, &t.block(1..size + 1, 1..size + 1));
            if rows != active {
                self.t[(rows.start, rows.start - 1)] = t[(1, 0)];
            }
        }
        Some(shifts)
    }

    /// Leaves at the foot the eigenvalues whose part of the spike is negligible, and counts the rest.
    fn sink_converged(&mut self, tie: f64) -> Option<usize> {
        let (mut tied, mut end) = (0, self.t.rows);
        while tied < end {
            let block = self.block_before(end, tied);
            let spike: f64 = block.clone().map(|j| tie * self.u[(0, j)].size()).sum();
            if spike <= S::EPSILON * self.block_eigenvalues(&block)[0].l1_norm() {
                end = block.start;
            } else {
                self.raise(block.clone(), tied)?;
                tied += block.len();
            }
        }
        Some(tied)
    }

    /// Applies the orthogonal `z` of a window to U, and to T above and right of the window.
    fn change_basis(&mut self, window: Range<usize>, z: &Mat<'a, S>) {
        let (Self { t, u }, Range { start, end }) = (self, window);
        u.set_block(0, start, &(&u.block(0..u.rows, start..end) * z));
        t.set_block(0, start, &(&t.block(0..start, start..end) * z));
        t.set_block(start, end, &(&z.t() * &t.block(start..end, end..t.rows)));
    }
}

/// Pairs of shifts that wait for their sweeps, each as a 2×2 matrix that has them as eigenvalues.
pub(super) struct Shifts<S> {
    pairs: [[S; 4]; 12],
    waiting: Range<usize>,
}

impl<S: Real> Shifts<S> {
    pub const NONE: Self = Self { pairs: [[S::ZERO; 4]; 12], waiting: 0..0 };

    /// The first `count` eigenvalues of `schur`, or as many as there is room for.
    fn of(schur: &Schur<'_, S>, count: usize) -> Self {
        let (mut shifts, mut single) = (Self::NONE, None);
        let pairs = schur.blocks().take_while(|block| block.start < count).filter_map(|block| {
            if block.len() == 2 {
                return Some(schur.pair_at(block.start));
            }
            // A real shift waits for another.
            let own = schur.t[(block.start, block.start)];
            let other = single.take();
            single = other.is_none().then_some(own);
            other.map(|other| [other, S::ZERO, S::ZERO, own])
        });
        for (place, pair) in shifts.pairs.iter_mut().zip(pairs) {
            *place = pair;
            shifts.waiting.end += 1;
        }
        shifts
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    pub fn next(&mut self) -> Option<[S; 4]> {
        self.waiting.next().map(|k| self.pairs[k])
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;
    use crate::testing::*;

    #[test]
    fn real_shifts_pair_up_around_complex_ones() {
        let mut t = Matrix::from_fn(7, 7, |i, j| if i > j { 0.0 } else { (j + 1) as f64 });
        t[(2, 1)] = -9.0;
        pooled(7, |pool| {
            let pairs = |count| {
                let mut shifts = Shifts::of(&Schur::hessenberg(mat(pool, &t)), count);
                assert_eq!(shifts.is_empty(), count == 0);
                core::iter::from_fn(|| shifts.next()).collect::<Vec<_>>()
            };
            let all = [[2.0, 3.0, -9.0, 3.0], [1.0, 0.0, 0.0, 4.0], [5.0, 0.0, 0.0, 6.0]];
            for (count, expected) in [(0, 0), (3, 1), (5, 2), (7, 3)] {
                assert_eq!(pairs(count), all[..expected]);
            }
        });
    }

    #[test]
    fn an_eigenvalue_has_converged_if_its_spike_is_a_rounding_of_it() {
        pooled(2, |pool| {
            let tied = |roundings: f64| {
                let (t, u) = (dmatrix![1.0, 0.0; 0.0, 6.0], dmatrix![0.8, 0.6; -0.6, 0.8]);
                let mut window = Schur { t: mat(pool, &t), u: mat(pool, &u) };
                window.sink_converged(roundings * f64::EPSILON).unwrap()
            };
            assert_eq!([1.2, 1.3, 9.9, 10.1].map(tied), [0, 1, 1, 2]);
        });
    }
}
