//! Sums of columns, for updates too thin to be worth a matrix product.

use core::array::from_fn;

use super::Real;

/// y += factor·x.
#[inline(always)]
pub(crate) fn add_multiple<S: Real>(y: &mut [S], factor: S, x: &[S]) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y = y.plus_product(factor, x));
}

/// Marks a loop whose body is already one vector of four wide. Vectorising it again, the compiler
/// would put checks for overlap before it that take longer than a short loop does.
#[inline(always)]
pub(super) fn one_group_at_a_time() {
    core::hint::black_box(());
}

/// Y += XF from row `from` down, where Y has `J` columns, X has `depth`, and `factor` gives the
/// entries of F. Columns are `stride` apart. Whole groups of four rows change, so up to three above
/// `from` do too.
#[inline(always)]
pub(crate) fn add_products<S: Real, const J: usize>(
    y: &mut [S],
    stride: usize,
    from: usize,
    x: &[S],
    depth: usize,
    factor: impl Fn(usize, usize) -> S,
) {
    let (from, height) = (from / 4, stride / 4);
    let (first, rest) = y.as_chunks_mut::<4>().0.split_at_mut(height);
    let first = &mut first[from..];
    let column = |l: usize| &x.as_chunks::<4>().0[l * height..][from..height];
    let add = |y: &mut [S; 4], p: [S; 4], q: [S; 4], [f, g]: [S; 2]| {
        one_group_at_a_time();
        *y = from_fn(|i| y[i].plus_product(f, p[i]).plus_product(g, q[i]));
    };
    // Two columns of X at a time, with an odd one paired with nothing.
    for l in (0..depth).step_by(2) {
        let is_pair = l + 1 < depth;
        let factors = |j| [factor(l, j), if is_pair { factor(l + 1, j) } else { S::ZERO }];
        let pairs = column(l).iter().zip(column(l + usize::from(is_pair)));
        let (f, g) = (factors(0), factors(J - 1));
        if J == 1 {
            first.iter_mut().zip(pairs).for_each(|(y, (&p, &q))| add(y, p, q, f));
        } else {
            for ((y, z), (&p, &q)) in first.iter_mut().zip(&mut rest[from..height]).zip(pairs) {
                add(y, p, q, f);
                add(z, p, q, g);
            }
        }
    }
}
