//! Francis's implicit sweep, and the short reflections that it is made of.

use core::array::from_fn;
use core::ops::Range;

use super::columns::one_group_at_a_time;
use super::hessenberg::householder;
use super::{Mat, Real, Schur};

/// The rows of T that a sweep works on at a time.
pub(super) const STRIP: usize = 24;

/// I − τvvᵀ on `N` neighbouring rows or columns, with v₀ = 1.
pub(super) struct Reflection<S, const N: usize> {
    v: [S; N],
    /// −τv.
    scaled: [S; N],
}

impl<S: Real, const N: usize> Reflection<S, N> {
    /// The one that takes `x` to a multiple of the first axis, and that multiple.
    #[inline(always)]
    pub fn new(mut x: [S; N]) -> (Self, S) {
        match householder(&mut x) {
            Some((tau, beta)) => (Self { v: x, scaled: x.map(|v| v * -tau) }, beta),
            None => (Self { v: [S::ZERO; N], scaled: [S::ZERO; N] }, x[0]),
        }
    }

    #[inline(always)]
    pub fn apply(&self, x: [S; N]) -> [S; N] {
        let sum = (1..N).rev().fold(x[0], |sum, l| sum.plus_product(self.v[l], x[l]));
        from_fn(|l| x[l].plus_product(sum, self.scaled[l]))
    }

    /// Applies it from the left at row `k`.
    #[inline(always)]
    fn apply_to_rows(&self, matrix: &mut Mat<'_, S>, k: usize, columns: Range<usize>) {
        let stride = matrix.stride();
        let data = matrix.data_mut();
        for j in columns {
            one_group_at_a_time();
            let x = &mut data[j * stride + k..][..N];
            x.copy_from_slice(&self.apply(from_fn(|l| x[l])));
        }
    }

    /// Applies it from the right at column `k`, in the first `rows` rows at least.
    #[inline(always)]
    fn apply_to_columns(&self, matrix: &mut Mat<'_, S>, k: usize, rows: usize) {
        let stride = matrix.stride();
        let groups = matrix.data_mut()[k * stride..][..N * stride].as_chunks_mut::<4>().0;
        let (count, mut rest) = (rows.div_ceil(4), groups);
        let columns: [_; N] = from_fn(|_| {
            let (column, later) = core::mem::take(&mut rest).split_at_mut(stride / 4);
            rest = later;
            &mut column[..count]
        });
        #[allow(clippy::needless_range_loop, reason = "`group` and `i` are inner indices")]
        for group in 0..count {
            one_group_at_a_time();
            let mut x: [[S; 4]; N] = from_fn(|l| columns[l][group]);
            for i in 0..4 {
                let reflected = self.apply(from_fn(|l| x[l][i]));
                (0..N).for_each(|l| x[l][i] = reflected[l]);
            }
            (0..N).for_each(|l| columns[l][group] = x[l]);
        }
    }
}

impl<S: Real> Schur<'_, S> {
    /// One sweep, whose two shifts are the eigenvalues of [a b; c d].
    ///
    /// Rows do not lie in vectors. So the part of a strip of rows that is well right of the diagonal
    /// is transposed into `strip`, and takes its reflections there.
    #[inline(always)]
    pub(super) fn sweep(
        &mut self,
        Range { start, end }: Range<usize>,
        [a, b, c, d]: [S; 4],
        strip: &mut Mat<'_, S>,
    ) {
        let (t, n, stride) = (&self.t, self.t.rows, self.t.stride());
        let (first, below) = (t[(start, start)], t[(start + 1, start)]);
        let mut bulge = [
            (first - a) * (first - d) - b * c + t[(start, start + 1)] * below,
            below * ((first - a) + (t[(start + 1, start + 1)] - d)),
            below * t[(start + 2, start + 1)],
        ];
        for top in (start & !3..end - 2).step_by(STRIP - 4) {
            let far = top + STRIP;
            let width = stride.saturating_sub(far);
            if width > 0 {
                strip.set_transposed(0, 0, &self.t, top..far, far..stride);
            }
            for k in top.max(start)..(far - 4).min(end - 2) {
                let (reflection, beta) = Reflection::new(bulge);
                if k > start {
                    self.t.column_mut(k - 1)[k..k + 3].copy_from_slice(&[beta, S::ZERO, S::ZERO]);
                }
                self.reflect(&reflection, k, k..far.min(n), end.min(k + 4));
                let below = &self.t.column(k)[k + 1..end];
                bulge = [below[0], below[1], *below.get(2).unwrap_or(&S::ZERO)];
                if width > 0 {
                    reflection.apply_to_columns(strip, k - top, width);
                }
            }
            if width > 0 {
                self.t.set_transposed(top, far, strip, 0..width, 0..STRIP);
            }
        }
        let (k, (reflection, beta)) = (end - 2, Reflection::new([bulge[0], bulge[1]]));
        self.t.column_mut(k - 1)[k..k + 2].copy_from_slice(&[beta, S::ZERO]);
        self.reflect(&reflection, k, k..n, end);
    }

    /// Applies a reflection at index `k`: to T from the left in `columns`, to T from the right in its
    /// first `rows` rows, below which it must be zero there, and to U.
    #[inline(always)]
    pub(super) fn reflect<const N: usize>(
        &mut self,
        reflection: &Reflection<S, N>,
        k: usize,
        columns: Range<usize>,
        rows: usize,
    ) {
        reflection.apply_to_rows(&mut self.t, k, columns);
        reflection.apply_to_columns(&mut self.t, k, rows);
        reflection.apply_to_columns(&mut self.u, k, self.t.rows);
    }
}
