//! Matrix products and transposes: AVX2 tiles chosen at run time, and their portable twin.

use super::real::{Double, Real};

/// C = AB or C += AB, on column-major storage whose rows and columns come in groups of four.
pub(crate) struct Product<'a, S> {
    pub c: &'a mut [S],
    pub a: &'a [S],
    pub b: &'a [S],
    /// Of C and A, padded.
    pub rows: usize,
    /// Of C and B, padded.
    pub columns: usize,
    /// Columns of A and rows of B, not padded.
    pub depth: usize,
    pub accumulate: bool,
    /// Whether entries above the diagonal may be left out.
    pub lower: bool,
}

#[inline(always)]
pub(super) fn multiply(product: Product<'_, f64>) {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if let Some(cpu) = avx2::Cpu::detect() {
        return cpu.multiply(product);
    }
    outlined(product);
}

pub(super) fn multiply_extended(product: Product<'_, Double>) {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if let Some(cpu) = avx2::Cpu::detect() {
        return cpu.multiply_extended(product);
    }
    outlined(product);
}

#[inline(always)]
pub(super) fn transpose(tile: [[f64; 4]; 4]) -> [[f64; 4]; 4] {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if let Some(cpu) = avx2::Cpu::detect() {
        return cpu.transpose(tile);
    }
    portable_transpose(tile)
}

#[inline(always)]
pub(super) fn portable_transpose<S: Copy>([a, b, c, d]: [[S; 4]; 4]) -> [[S; 4]; 4] {
    let row = |i: usize| [a[i], b[i], c[i], d[i]];
    [row(0), row(1), row(2), row(3)]
}

/// Runs `work`, which must be `#[inline(always)]`, compiled for the widest vectors available.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    if let Some(cpu) = avx2::Cpu::detect().filter(|_| !cfg!(target_feature = "avx2")) {
        return cpu.run(work);
    }
    work()
}

#[inline(never)]
fn outlined<S: Real>(product: Product<'_, S>) {
    portable(product);
}

#[inline(always)]
pub(super) fn portable<S: Real>(product: Product<'_, S>) {
    let Product { c, a, b, rows, columns, depth, accumulate, lower } = product;
    let b_stride = super::pool::padded(depth);
    for j in (0..columns).step_by(4) {
        let column = |l: usize| &b[(j + l) * b_stride..][..depth];
        let b = [column(0), column(1), column(2), column(3)];
        for i in (if lower { j } else { 0 }..rows).step_by(4) {
            let mut tile = [[S::ZERO; 4]; 4];
            for k in 0..depth {
                let a = &a[k * rows + i..][..4];
                for (sums, b) in tile.iter_mut().zip(b) {
                    sums.iter_mut().zip(a).for_each(|(sum, &a)| *sum += a * b[k]);
                }
            }
            for (l, sums) in tile.iter().enumerate() {
                for (c, &sum) in c[(j + l) * rows + i..][..4].iter_mut().zip(sums) {
                    *c = if accumulate { *c + sum } else { sum };
                }
            }
        }
    }
}

#[cfg(all(feature = "std", target_arch = "x86_64"))]
mod avx2;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dense::{Noise, pool::padded};

    /// A `divisor` of 1 leaves the entries plain doubles.
    fn agrees_with_portable<S: Real>(divisor: f64) {
        let mut noise = Noise::default();
        let mut random = |length| -> Vec<S> {
            (0..length).map(|_| S::from(noise.draw()) / divisor.into()).collect()
        };
        let shapes = [
            (0, 4, 3),
            (4, 4, 0),
            (4, 4, 4),
            (8, 4, 7),
            (8, 8, 5),
            (16, 16, 1),
            (20, 20, 18),
            (28, 8, 5),
            (140, 140, 261),
        ];
        for (rows, columns, depth) in shapes {
            for (accumulate, lower) in [(false, false), (true, false), (false, true), (true, true)]
            {
                let (a, b) = (&random(rows * depth), &random(padded(depth) * columns));
                let mut fast = random(rows * columns);
                let mut twin = fast.clone();
                S::multiply(Product {
                    c: &mut fast,
                    a,
                    b,
                    rows,
                    columns,
                    depth,
                    accumulate,
                    lower,
                });
                portable(Product { c: &mut twin, a, b, rows, columns, depth, accumulate, lower });
                for k in (0..rows * columns).filter(|k| !lower || k % rows >= k / rows) {
                    assert!(
                        (fast[k] - twin[k]).size()
                            <= S::EPSILON * depth as f64 * (3.0 / divisor).powi(2),
                        "{rows}×{depth}×{columns}"
                    );
                }
            }
        }
    }

    #[test]
    fn vector_kernels_agree_with_their_portable_twin() {
        agrees_with_portable::<f64>(3.0);
        agrees_with_portable::<Double>(3.0);
        agrees_with_portable::<Double>(1.0);
        let tile = [0.0, 4.0, 8.0, 12.0].map(|x| [x, x + 1.0, x + 2.0, x + 3.0]);
        assert_eq!(transpose(tile), portable_transpose(tile));
        assert_eq!(transpose(tile)[1], [1.0, 5.0, 9.0, 13.0]);
    }
}
