//! The crate's only unsafe code: products and transposes in AVX2 with fused multiply-add.
#![allow(unsafe_code)]

use core::arch::x86_64::*;

use super::Product;
use crate::dense::{Double, pool::padded};

/// Proof that this processor has AVX2 and FMA.
#[derive(Clone, Copy)]
pub(super) struct Cpu(());

impl Cpu {
    #[inline(always)]
    pub fn detect() -> Option<Self> {
        (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then_some(Self(()))
    }

    #[inline(always)]
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        #[target_feature(enable = "avx2,fma")]
        fn run<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: `self` proves the features.
        unsafe { run(work) }
    }

    #[inline(always)]
    pub fn multiply(self, product: Product<'_, f64>) {
        check(&product);
        let Product { rows, columns, depth, accumulate, .. } = product;
        let (c, a, b) = (product.c.as_mut_ptr(), product.a.as_ptr(), product.b.as_ptr());
        // SAFETY: `self` proves the features, and `check` the bounds.
        unsafe {
            // Entries of a lone tile's B spread more quickly from memory than from registers.
            match (rows, columns) {
                (4, 4) => tile::<1>(
                    c,
                    4,
                    a,
                    4,
                    core::hint::black_box(b),
                    padded(depth),
                    depth,
                    accumulate,
                ),
                (8, 4 | 8) => strip(c, a, b, columns, depth, accumulate),
                _ => blocked(product),
            }
        }
    }

    #[inline(always)]
    pub fn transpose(self, tile: [[f64; 4]; 4]) -> [[f64; 4]; 4] {
        let [a, b, c, d]: [__m256d; 4] = bytemuck::cast(tile);
        // SAFETY: `self` proves the features.
        bytemuck::cast(unsafe {
            let (even, odd) = (_mm256_unpacklo_pd(a, b), _mm256_unpackhi_pd(a, b));
            let (later_even, later_odd) = (_mm256_unpacklo_pd(c, d), _mm256_unpackhi_pd(c, d));
            [
                _mm256_permute2f128_pd::<0x20>(even, later_even),
                _mm256_permute2f128_pd::<0x20>(odd, later_odd),
                _mm256_permute2f128_pd::<0x31>(even, later_even),
                _mm256_permute2f128_pd::<0x31>(odd, later_odd),
            ]
        })
    }

    pub fn multiply_extended(self, product: Product<'_, Double>) {
        check(&product);
        let has_low = |x: &[Double]| x.iter().any(|x| x.low() != 0.0);
        let (a, b) = (
            &product.a[..product.rows * product.depth],
            &product.b[..padded(product.depth) * product.columns],
        );
        // SAFETY: `self` proves the features, and `check` the bounds.
        unsafe {
            if has_low(a) || has_low(b) {
                extended::<true>(product)
            } else {
                extended::<false>(product)
            }
        }
    }
}

#[inline(always)]
fn check<S>(p: &Product<'_, S>) {
    assert!((p.rows | p.columns).is_multiple_of(4) && (p.rows | p.columns | p.depth) < 1 << 24);
    assert!(p.c.len() >= p.rows * p.columns && p.a.len() >= p.rows * p.depth);
    assert!(p.b.len() >= padded(p.depth) * p.columns);
}

/// A product of eight rows, without the set-up of [`blocked`].
///
/// # Safety
/// The arguments must be those of a product that has passed [`check`].
#[target_feature(enable = "avx2,fma")]
unsafe fn strip(
    c: *mut f64,
    a: *const f64,
    b: *const f64,
    columns: usize,
    depth: usize,
    add: bool,
) {
    let b_stride = padded(depth);
    for j in 0..columns / 4 {
        // SAFETY: the caller's promise.
        unsafe { tile::<2>(c.add(32 * j), 8, a, 8, b.add(4 * j * b_stride), b_stride, depth, add) }
    }
}

/// Works through blocks of B that stay in the second-level cache and strips of A that stay in the
/// first.
///
/// # Safety
/// `p` must have passed [`check`].
#[target_feature(enable = "avx2,fma")]
unsafe fn blocked(p: Product<'_, f64>) {
    const DEPTH: usize = 256;
    const WIDTH: usize = 128;
    let (c, a, b, b_stride) = (p.c.as_mut_ptr(), p.a.as_ptr(), p.b.as_ptr(), padded(p.depth));
    let mut packed = core::mem::MaybeUninit::<[__m256d; 2 * DEPTH]>::uninit();
    let packed = packed.as_mut_ptr().cast::<f64>();
    for k in (0..p.depth.max(1)).step_by(DEPTH) {
        let (depth, add) = (DEPTH.min(p.depth - k), p.accumulate || k > 0);
        for first in (0..p.columns).step_by(WIDTH) {
            let mut i = if p.lower { first } else { 0 };
            while i < p.rows {
                let height = 8.min(p.rows - i);
                let end =
                    p.columns.min(first + WIDTH).min(if p.lower { i + height } else { usize::MAX });
                // SAFETY: rows i..i + height, columns first..end and depths k..k + depth lie inside
                // the checked shapes, and the part of `packed` that is read has just been written.
                unsafe {
                    let (mut a, mut a_stride) = (a.wrapping_add(k * p.rows + i), p.rows);
                    if height == 8 && p.rows > 64 {
                        (0..depth).for_each(|l| {
                            packed.add(8 * l).copy_from_nonoverlapping(a.add(l * p.rows), 8)
                        });
                        (a, a_stride) = (packed, 8);
                    }
                    for j in (first..end).step_by(4) {
                        let (c, b) = (c.add(j * p.rows + i), b.add(j * b_stride + k));
                        match height {
                            8 => tile::<2>(c, p.rows, a, a_stride, b, b_stride, depth, add),
                            _ => tile::<1>(c, p.rows, a, a_stride, b, b_stride, depth, add),
                        }
                    }
                }
                i += height;
            }
        }
    }
}

/// Four columns of C, each `VECTORS` × 4 rows high. Three vectors would spill a register.
///
/// # Safety
/// That tile of `c`, its rows of `a` and its columns of `b` must be valid to the given depth.
#[inline]
#[target_feature(enable = "avx2,fma")]
#[allow(clippy::too_many_arguments)]
unsafe fn tile<const VECTORS: usize>(
    c: *mut f64,
    c_stride: usize,
    a: *const f64,
    a_stride: usize,
    b: *const f64,
    b_stride: usize,
    depth: usize,
    accumulate: bool,
) {
    let mut sums = [[_mm256_setzero_pd(); VECTORS]; 4];
    // SAFETY: the caller's promise.
    unsafe {
        for k in 0..depth {
            let mut column = [_mm256_setzero_pd(); VECTORS];
            for (v, part) in column.iter_mut().enumerate() {
                *part = _mm256_loadu_pd(a.add(k * a_stride + 4 * v));
            }
            for (j, sums) in sums.iter_mut().enumerate() {
                let b = _mm256_set1_pd(*b.add(j * b_stride + k));
                for (sum, part) in sums.iter_mut().zip(column) {
                    *sum = _mm256_fmadd_pd(part, b, *sum);
                }
            }
        }
        for (j, sums) in sums.iter().enumerate() {
            for (v, &sum) in sums.iter().enumerate() {
                let c = c.add(j * c_stride + 4 * v);
                _mm256_storeu_pd(
                    c,
                    if accumulate { _mm256_add_pd(_mm256_loadu_pd(c), sum) } else { sum },
                );
            }
        }
    }
}

/// Sums the high parts exactly, and gathers what each product and sum loses in the low parts.
/// Without `HAS_LOW`, A and B are taken to be plain doubles.
///
/// # Safety
/// `p` must have passed [`check`].
#[target_feature(enable = "avx2,fma")]
unsafe fn extended<const HAS_LOW: bool>(p: Product<'_, Double>) {
    let exact_sum = |a, b| {
        let sum = _mm256_add_pd(a, b);
        let part = _mm256_sub_pd(sum, a);
        (sum, _mm256_add_pd(_mm256_sub_pd(a, _mm256_sub_pd(sum, part)), _mm256_sub_pd(b, part)))
    };
    // The adders are the bottleneck, so two additions go to the multipliers.
    let one = core::hint::black_box(_mm256_set1_pd(1.0));
    // Parts four (high, low) pairs into highs and lows, and is its own inverse.
    let unzip = |x, y| (_mm256_unpacklo_pd(x, y), _mm256_unpackhi_pd(x, y));
    let (c, a, b) =
        (p.c.as_mut_ptr().cast::<f64>(), p.a.as_ptr().cast::<f64>(), p.b.as_ptr().cast::<f64>());
    for i in (0..p.rows).step_by(4) {
        for j in (0..if p.lower { p.columns.min(i + 4) } else { p.columns }).step_by(4) {
            // SAFETY: the 4×4 tile at (i, j) lies inside the checked shapes, and a `Double` is two
            // `f64`s.
            unsafe {
                let load = |at: *const f64| unzip(_mm256_loadu_pd(at), _mm256_loadu_pd(at.add(4)));
                let column = |l: usize| c.add(2 * ((j + l) * p.rows + i));
                let mut sums = [(_mm256_setzero_pd(), _mm256_setzero_pd()); 4];
                if p.accumulate {
                    sums = [load(column(0)), load(column(1)), load(column(2)), load(column(3))];
                }
                for k in 0..p.depth {
                    let (a_high, a_low) = load(a.add(2 * (k * p.rows + i)));
                    for (l, (high, low)) in sums.iter_mut().enumerate() {
                        let b = b.add(2 * ((j + l) * padded(p.depth) + k));
                        let (b_high, b_low) = (_mm256_set1_pd(*b), _mm256_set1_pd(*b.add(1)));
                        // As in `exact_sum`, but the part lost of the term is taken from the
                        // exact product.
                        let sum = _mm256_add_pd(*high, _mm256_mul_pd(a_high, b_high));
                        let part = _mm256_sub_pd(sum, *high);
                        let lost = _mm256_sub_pd(*high, _mm256_sub_pd(sum, part));
                        let mut rest = _mm256_fmsub_pd(a_high, b_high, part);
                        if HAS_LOW {
                            rest = _mm256_fmadd_pd(
                                a_high,
                                b_low,
                                _mm256_fmadd_pd(a_low, b_high, rest),
                            );
                        }
                        (*high, *low) =
                            (sum, _mm256_fmadd_pd(one, _mm256_fmadd_pd(one, lost, rest), *low));
                    }
                }
                for (l, (high, low)) in sums.into_iter().enumerate() {
                    let (high, low) = exact_sum(high, low);
                    let (first, second) = unzip(high, low);
                    _mm256_storeu_pd(column(l), first);
                    _mm256_storeu_pd(column(l).add(4), second);
                }
            }
        }
    }
}
