use super::{column, dot, matrix};
use crate::{Float, Size, With};
use nalgebra::{OMatrix, OVector, U1};

/// `A⁻¹` of a square `a`, by Gauss–Jordan elimination with row exchanges. It is `None` if a pivot
/// is zero.
#[inline(always)]
pub fn inverse<T: Float, N: Size>(mut a: OMatrix<T, N, N>) -> Option<OMatrix<T, N, N>> {
    let n = a.nrows();
    if n <= 2 {
        return a.try_inverse();
    }
    let mut pivots = OVector::<usize, N>::from_fn_generic(a.shape_generic().0, U1, |k, _| k);
    for k in 0..n {
        // A pivot within a quarter of the largest is good enough, and spares most exchanges.
        let size = |i: usize| a[(i, k)].abs();
        if (k + 1..n).any(|i| size(i) > size(k) * T::of(4.0)) {
            pivots[k] = (k..n).fold(k, |best, i| if size(i) > size(best) { i } else { best });
            a.swap_rows(k, pivots[k]);
        }
        if a[(k, k)].is_zero() {
            return None;
        }
        exchange::<T, N>(&mut a, k);
    }
    (0..n).rev().for_each(|k| a.swap_columns(k, pivots[k]));
    Some(a)
}

/// `(BᵀB)⁻¹Bᵀ Y`, the `X` that brings `B X` nearest to `Y`. Columns of `B` that depend on one another
/// share the work, and a zero column does none.
#[inline(always)]
pub fn least_squares<T: Float, N: With<M> + With<C>, M: With<C>, C: Size>(
    b: &OMatrix<T, N, M>,
    y: &OMatrix<T, N, C>,
) -> OMatrix<T, M, C> {
    // BᵀB squares the spread of an arm's inertias, which is too much for `f32`.
    let b: OMatrix<f64, N, M> = b.map(T::as_f64);
    let y: OMatrix<f64, N, C> = y.map(T::as_f64);
    let (m, c) = (b.shape_generic().1, y.shape_generic().1);
    let along = |i: usize, other: &[f64]| dot(column::<f64, N, M>(&b, i), other);
    let mut gram = OMatrix::<f64, M, M>::zeros_generic(m, m);
    let mut x = matrix::<f64, M, C>(m, c, |i, j| along(i, column::<f64, N, C>(&y, j)));
    let (m, c) = (m.value(), c.value());
    for j in 0..m {
        (j..m).for_each(|i| gram[(i, j)] = along(i, column::<f64, N, M>(&b, j)));
        gram[(j, j)] = if gram[(j, j)] == 0.0 { 1.0 } else { (1.0 + 1e-14) * gram[(j, j)] };
    }
    // Unlike a product with the inverse, elimination leaves a small residual at any conditioning.
    for k in 0..m {
        gram[(k, k)] = gram[(k, k)].recip();
        for j in k + 1..m {
            let share = gram[(j, k)] * gram[(k, k)];
            (j..m).for_each(|i| gram[(i, j)] -= share * gram[(i, k)]);
            (0..c).for_each(|l| x[(j, l)] -= share * x[(k, l)]);
        }
    }
    for l in 0..c {
        for k in (0..m).rev() {
            (k + 1..m).rev().for_each(|j| x[(k, l)] -= gram[(j, k)] * x[(j, l)]);
            x[(k, l)] *= gram[(k, k)];
        }
    }
    x.map(T::of)
}

/// Rewrites `y = A x` so that `xₖ` and `yₖ` change places.
#[inline(always)]
fn exchange<T: Float, N: Size>(a: &mut OMatrix<T, N, N>, k: usize) {
    let (size, n, inverse) = (a.shape_generic().0, a.nrows(), a[(k, k)].recip());
    // Masking row k, rather than storing to it, keeps each column in whole registers.
    let kept = OVector::<T, N>::from_fn_generic(size, U1, |i, _| T::of(f64::from(i != k)));
    let mut shares = kept.clone();
    for (share, &entry) in shares.as_mut_slice().iter_mut().zip(&a.as_slice()[k * n..][..n]) {
        *share = (entry * *share + (T::one() - *share)) * inverse;
    }
    for (j, column) in a.as_mut_slice().chunks_exact_mut(n).enumerate() {
        let factor = column[k];
        if j == k {
            column.copy_from_slice(shares.as_slice());
        } else if !factor.is_zero() {
            for ((entry, &share), &kept) in
                column.iter_mut().zip(shares.as_slice()).zip(kept.as_slice())
            {
                *entry = *entry * kept - factor * share;
            }
        }
    }
}
