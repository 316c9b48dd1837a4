//! The real Schur form, by Francis's QR iteration with a bounded number of sweeps.

use core::ops::Range;

use nalgebra::Complex;

use super::deflation::{LARGE, Shifts};
use super::sweep::{Reflection, STRIP};
use super::{Mat, Real, power_of_two, vectorised};

/// A = UTUᵀ, with U orthogonal and T upper triangular but for 2×2 diagonal blocks.
pub(crate) struct Schur<'a, S: Real = f64> {
    pub t: Mat<'a, S>,
    pub u: Mat<'a, S>,
}

impl<'a, S: Real> Schur<'a, S> {
    /// `None` if `a` is not finite or the sweeps run out.
    pub fn new(a: Mat<'a, S>) -> Option<Self> {
        if !a.is_finite() {
            return None;
        }
        let scale = power_of_two(a.largest());
        let mut schur = Self::hessenberg(a * (1.0 / scale));
        vectorised(
            #[inline(always)]
            || schur.iterate(),
        )?;
        Some(Self { t: schur.t * scale, u: schur.u })
    }

    /// The rows of the diagonal block that starts at `start`.
    #[inline(always)]
    pub fn block_at(&self, start: usize) -> Range<usize> {
        let is_pair = start + 1 < self.t.rows && self.t[(start + 1, start)].size() != 0.0;
        start..start + 1 + usize::from(is_pair)
    }

    /// The rows of the diagonal block that ends at `end`, where one starts at `top`.
    #[inline(always)]
    pub(super) fn block_before(&self, end: usize, top: usize) -> Range<usize> {
        end - if end >= top + 2 { self.block_at(end - 2).len() } else { 1 }..end
    }

    #[inline(always)]
    pub fn blocks(&self) -> impl Iterator<Item = Range<usize>> {
        let block = |start| (start < self.t.rows).then(|| self.block_at(start));
        core::iter::successors(block(0), move |previous| block(previous.end))
    }

    /// The eigenvalues of a diagonal block; a 1×1 block gives its own twice.
    pub fn block_eigenvalues(&self, block: &Range<usize>) -> [Complex<f64>; 2] {
        let (k, t) = (block.start, &self.t);
        if block.len() == 1 {
            return [Complex::new(t[(k, k)].rounded(), 0.0); 2];
        }
        let mean = ((t[(k, k)] + t[(k + 1, k + 1)]) * 0.5.into()).rounded();
        let (discriminant, scale) = self.discriminant(k);
        let spread = discriminant.size().root() * scale;
        let offset = if discriminant.rounded() < 0.0 { (0.0, spread) } else { (spread, 0.0) };
        [Complex::new(mean + offset.0, offset.1), Complex::new(mean - offset.0, -offset.1)]
    }

    pub fn eigenvalues(&self) -> impl Iterator<Item = Complex<f64>> {
        self.blocks().flat_map(|block| self.block_eigenvalues(&block).into_iter().take(block.len()))
    }

    /// d and s such that the 2×2 block at `k` has eigenvalues s√d either side of their mean.
    fn discriminant(&self, k: usize) -> (S, f64) {
        let t = &self.t;
        let (half, b, c) =
            ((t[(k, k)] - t[(k + 1, k + 1)]) * 0.5.into(), t[(k, k + 1)], t[(k + 1, k)]);
        let scale = power_of_two(half.size().max(b.size()).max(c.size()));
        let [half, b, c] = [half, b, c].map(|x| x * (1.0 / scale).into());
        (half * half + b * c, scale)
    }

    #[inline(always)]
    fn iterate(&mut self) -> Option<()> {
        let (mut end, mut stalled) = (self.t.rows, 0);
        let (mut sweeps_left, mut shifts) = (60 * end.max(10), Shifts::NONE);
        let mut strip = Mat::zeros(self.t.pool, end, if end > STRIP { STRIP } else { 0 });
        while end > 0 {
            let mut start = end - 1;
            while start > 0 && !self.is_negligible(start, stalled) {
                start -= 1;
            }
            if start > 0 {
                self.t[(start, start - 1)] = S::ZERO;
            }
            if end - start > 2 {
                sweeps_left = sweeps_left.checked_sub(1)?;
                stalled += 1;
                if self.t.rows >= LARGE
                    && stalled < 30
                    && shifts.is_empty()
                    && let Some(found) = self.deflate_early(start..end)
                {
                    shifts = found;
                    continue;
                }
                let pair = shifts.next().unwrap_or_else(|| self.own_shifts(start..end, stalled));
                self.sweep(start..end, pair, &mut strip);
                continue;
            }
            if end - start == 2 {
                self.split_if_real(start);
            }
            (end, stalled) = (start, 0);
        }
        Some(())
    }

    /// Compares a subdiagonal entry with its neighbours, which keeps small eigenvalues accurate, and
    /// with the whole matrix (scaled to 1) only once the iteration has stalled.
    #[inline(always)]
    fn is_negligible(&self, k: usize, stalled: usize) -> bool {
        let t = &self.t;
        let neighbours = t[(k - 1, k - 1)].size() + t[(k, k)].size();
        t[(k, k - 1)].size() <= S::EPSILON * (neighbours + if stalled > 30 { 1.0 } else { 1e-140 })
    }

    /// The entries of the 2×2 block at `k`, row by row.
    #[inline(always)]
    pub(super) fn pair_at(&self, k: usize) -> [S; 4] {
        [self.t[(k, k)], self.t[(k, k + 1)], self.t[(k + 1, k)], self.t[(k + 1, k + 1)]]
    }

    /// Francis's shifts, or now and then exceptional ones, which break the cycles that permutations
    /// fall into.
    #[inline(always)]
    fn own_shifts(&self, Range { start, end }: Range<usize>, stalled: usize) -> [S; 4] {
        if !stalled.is_multiple_of(10) {
            return self.pair_at(end - 2);
        }
        let (t, k) = (&self.t, if stalled.is_multiple_of(20) { start + 2 } else { end - 1 });
        let size = t[(k, k - 1)].size() + t[(k - 1, k - 2)].size();
        let centre = t[(k, k)] + (0.75 * size).into();
        [centre, size.into(), (-0.4375 * size).into(), centre]
    }

    /// Makes the 2×2 block at `k` triangular if its eigenvalues are real.
    fn split_if_real(&mut self, k: usize) {
        let (discriminant, scale) = self.discriminant(k);
        if discriminant.rounded() < 0.0 {
            return;
        }
        let [a, b, c, d] = self.pair_at(k);
        let half = (a - d) * 0.5.into();
        let offset = half + discriminant.root() * scale.copysign(half.rounded()).into();
        self.reflect(&Reflection::new([offset, c]).0, k, k..self.t.rows, k + 2);
        self.t[(k + 1, k)] = S::ZERO;
        if offset.size() != 0.0 {
            // These forms keep a small eigenvalue beside a large one.
            (self.t[(k, k)], self.t[(k + 1, k + 1)]) = (a + b / offset * c, d - b / offset * c);
        }
    }
}

#[cfg(test)]
mod tests {
    use nalgebra::dmatrix;

    use super::*;
    use crate::testing::*;

    #[test]
    fn every_tenth_sweep_has_exceptional_shifts() {
        let t = Matrix::from_fn(7, 7, |i, j| if i > j + 1 { 0.0 } else { (10 * i + j * j) as f64 });
        pooled(7, |pool| {
            let schur = Schur::hessenberg(mat(pool, &t));
            assert_eq!(schur.own_shifts(1..7, 9), [75.0, 86.0, 85.0, 96.0]);
            // From the foot and from the head in turn, at a distance set by the subdiagonal there.
            assert_eq!(schur.own_shifts(1..7, 10), [209.25, 151.0, -66.0625, 209.25]);
            assert_eq!(schur.own_shifts(1..7, 20), [80.25, 55.0, -24.0625, 80.25]);
        });
    }

    #[test]
    fn an_entry_is_negligible_beside_its_neighbours_until_the_iteration_stalls() {
        pooled(3, |pool| {
            let is_negligible = |roundings: f64, stalled| {
                let t =
                    dmatrix![1.0, 1.0, 1.0; 1.0, 0.25, 1.0; 0.0, roundings * f64::EPSILON, -0.5];
                Schur::hessenberg(mat(pool, &t)).is_negligible(2, stalled)
            };
            assert!(is_negligible(0.75, 0) && !is_negligible(0.76, 0) && !is_negligible(0.76, 30));
            assert!(is_negligible(1.75, 31) && is_negligible(1.75, 40) && !is_negligible(1.76, 31));
        });
    }

    #[test]
    fn a_block_gives_its_eigenvalues_even_if_they_have_become_real() {
        pooled(2, |pool| {
            let of = |t| {
                Schur::hessenberg(mat(pool, &t)).block_eigenvalues(&(0..2)).map(|z| (z.re, z.im))
            };
            assert_eq!(of(dmatrix![13.0, 8.0; 2.0, 7.0]), [(15.0, 0.0), (5.0, 0.0)]);
            assert_eq!(of(dmatrix![13.0, 5.0; -5.0, 7.0]), [(10.0, 4.0), (10.0, -4.0)]);
        });
    }
}
