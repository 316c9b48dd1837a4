//! Linear systems of one to four unknowns, as arise between two diagonal blocks of a Schur form.

use core::array::from_fn;
use core::hint::select_unpredictable;

use super::Real;

/// Solves Σₖₗ coefficient(i, j, k, l)·Y(k, l) = right(i, j) for an `I`×`J` block Y, which is
/// returned row by row. A singular system gives entries that are not finite.
#[inline(always)]
pub(crate) fn solve_block<S: Real, const I: usize, const J: usize>(
    coefficient: impl Fn(usize, usize, usize, usize) -> S,
    right: impl Fn(usize, usize) -> S,
) -> [[S; J]; I] {
    let n = I * J;
    // Rows of coefficients, each ending in its right-hand side.
    macro_rules! rows {
        ($($e:literal)*) => { [$({
            let (i, j) = ($e % I, $e / I);
            let entry = |u| if u < n { coefficient(i, j, u % I, u / I) } else { S::ZERO };
            if $e < n { [entry(0), entry(1), entry(2), entry(3), right(i, j)] } else { [S::ZERO; 5] }
        }),*] };
    }
    let mut m = rows!(0 1 2 3);
    // Unrolled by hand and without a branch on the data, the rows stay in registers.
    eliminate::<S, 0>(&mut m, n);
    eliminate::<S, 1>(&mut m, n);
    eliminate::<S, 2>(&mut m, n);
    eliminate::<S, 3>(&mut m, n);
    let mut y = [S::ZERO; 4];
    for k in (0..n).rev() {
        let known = |sum, j| if j > k { sum - m[k][j] * y[j] } else { sum };
        y[k] = (0..n).fold(m[k][4], known) * m[k][k];
    }
    from_fn(|i| from_fn(|j| y[j * I + i]))
}

/// Step `K` of Gaussian elimination on `n` rows. It leaves the pivot's reciprocal in its place.
#[inline(always)]
fn eliminate<S: Real, const K: usize>(m: &mut [[S; 5]; 4], n: usize) {
    if K >= n {
        return;
    }
    for i in K + 1..n {
        let (upper, lower) = (m[K], m[i]);
        let is_larger = lower[K].size() > upper[K].size();
        m[K] = from_fn(|j| select_unpredictable(is_larger, lower[j], upper[j]));
        m[i] = from_fn(|j| select_unpredictable(is_larger, upper[j], lower[j]));
    }
    m[K][K] = S::ONE / m[K][K];
    for i in K + 1..n {
        let (factor, pivot_row) = (m[i][K] * m[K][K], m[K]);
        (K + 1..5).for_each(|j| m[i][j] -= factor * pivot_row[j]);
    }
}
