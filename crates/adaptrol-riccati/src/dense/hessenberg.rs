//! Householder reflections, and the reduction to Hessenberg form.

use core::array::from_fn;

use super::{Mat, Real, Schur, add_multiple, add_products, power_of_two, vectorised};

impl<'a, S: Real> Schur<'a, S> {
    /// A = UTUᵀ, with T zero below its subdiagonal.
    pub(super) fn hessenberg(mut t: Mat<'a, S>) -> Self {
        let (n, stride) = (t.rows, t.stride());
        // Column k of U holds reflection k until the end.
        let (mut u, mut work) = (Mat::zeros(t.pool, n, n), Mat::zeros(t.pool, n, 4));
        let (basis, rest) = work.data_mut().split_at_mut(2 * stride);
        let (along, taus) = rest.split_at_mut(stride);
        vectorised(
            #[inline(always)]
            || {
                for k in 1..n.saturating_sub(1) {
                    let v = &mut u.data_mut()[k * stride..][..stride];
                    v[k..n].copy_from_slice(&t.column(k - 1)[k..]);
                    let Some((tau, beta)) = householder(&mut v[k..n]) else { continue };
                    t.column_mut(k - 1)[k..].fill(S::ZERO);
                    (t[(k, k - 1)], taus[k]) = (beta, tau);

                    // Both sides at once: T −= τ(Tv)vᵀ + τv(Tᵀv − τ(vᵀTv)v)ᵀ, on pairs of columns.
                    let (image, copy) = basis.split_at_mut(stride);
                    image.fill(S::ZERO);
                    copy.copy_from_slice(v);
                    let (first, end) = (k & !1, n.next_multiple_of(2));
                    let columns = &mut t.data_mut()[first * stride..end * stride];
                    for (j, pair) in (first..).step_by(2).zip(columns.chunks_exact(2 * stride)) {
                        add_products::<S, 1>(image, stride, 0, pair, 2, |l, _| v[j + l]);
                        along[j..j + 2]
                            .copy_from_slice(&[dot(v, pair, k), dot(v, &pair[stride..], k)]);
                    }
                    along[k - 1] = S::ZERO;
                    let both = tau * dot(v, image, k);
                    for (j, pair) in (first..).step_by(2).zip(columns.chunks_exact_mut(2 * stride))
                    {
                        add_products::<S, 2>(pair, stride, 0, basis, 2, |l, i| {
                            -tau * [v[j + i], along[j + i] - both * v[j + i]][l]
                        });
                    }
                }
                // Multiplied from the last, each reflection meets only a corner of U.
                for k in (0..n).rev() {
                    let (v, later) = u.data_mut()[k * stride..n * stride].split_at_mut(stride);
                    if taus[k].size() != 0.0 {
                        for (along, column) in along.iter_mut().zip(later.chunks_exact(stride)) {
                            *along = -taus[k] * dot(v, column, k);
                        }
                        for (&along, column) in along.iter().zip(later.chunks_exact_mut(stride)) {
                            add_multiple(&mut column[k & !3..], along, &v[k & !3..]);
                        }
                    }
                    v[k..].iter_mut().for_each(|x| *x = -taus[k] * *x);
                    v[k] += S::ONE;
                }
            },
        );
        Self { t, u }
    }
}

/// Turns x into v, with v₀ = 1, and returns τ and β such that (I − τvvᵀ)x = βe₀. `None` if x is
/// already along e₀.
#[inline(always)]
pub(super) fn householder<S: Real>(x: &mut [S]) -> Option<(S, S)> {
    if x[1..].iter().all(|x| x.size() == 0.0) {
        return None;
    }
    let square_of = |x: &[S]| x[1..].iter().fold(x[0] * x[0], |sum, &x| sum + x * x);
    let (mut square, mut scale) = (square_of(x), 1.0);
    if !(1e-200..1e200).contains(&square.rounded()) {
        scale = power_of_two(x.iter().fold(0.0, |largest, x| x.size().max(largest)));
        x.iter_mut().for_each(|x| *x = *x / scale.into());
        square = square_of(x);
    }
    let beta = square.root().with_sign(-x[0].rounded());
    let (tau, factor) = ((beta - x[0]) / beta, S::ONE / (x[0] - beta));
    x.iter_mut().for_each(|x| *x = *x * factor);
    x[0] = S::ONE;
    Some((tau, beta * scale.into()))
}

/// Of padded columns, the first of which is zero above row `from`.
#[inline(always)]
fn dot<S: Real>(x: &[S], y: &[S], from: usize) -> S {
    let [x, y] = [x, y].map(|column| &column.as_chunks::<4>().0[from / 4..]);
    let mut sums = [[S::ZERO; 4]; 2];
    for (x, y) in x.iter().zip(y) {
        // Two sums take turns, so that neither waits for its last addition.
        sums = [sums[1], from_fn(|l| sums[0][l].plus_product(x[l], y[l]))];
    }
    let sums: [S; 4] = from_fn(|l| sums[0][l] + sums[1][l]);
    (sums[0] + sums[2]) + (sums[1] + sums[3])
}
