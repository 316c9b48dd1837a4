//! Elementary functions of four `f64` values at once. Each test of a type costs nothing at run time.

use crate::{Real, lanes::Lanes};
use core::any::{Any, TypeId};
use core::f64::consts::{FRAC_2_PI, LN_2, LOG2_E};
use simba::simd::WideF64x4;
use wide::f64x4;

/// Adding this rounds to a whole number, and leaves that number in the low bits.
const ROUND: f64 = (3_u64 << 51) as f64;

/// `value`, if its type is `U`.
#[inline(always)]
fn cast<T: Any, U: Any + Copy>(value: T) -> Option<U> {
    (&value as &dyn Any).downcast_ref().copied()
}

/// `exp` of all lanes at once, if `T` is [`Lanes`].
#[inline(always)]
pub fn exponential<T: Real>(value: T) -> Option<T> {
    cast(WideF64x4(cast::<T, Lanes>(value)?.0.exp()))
}

/// Takes the logistic function of lanes, or of `f64`s in fours. Returns the values left to do.
#[inline(always)]
pub fn logistics<T: Real>(values: &mut [T]) -> &mut [T] {
    if size_of_val(values) > size_of::<f64x4>() {
        // A larger network spills registers, and one that straddles two pages costs a third of the
        // time. This aligns the caller's stack frame.
        core::hint::black_box(f64x4::ZERO);
    }
    if TypeId::of::<T>() == TypeId::of::<Lanes>() {
        for value in values {
            if let Some(lanes) = (value as &mut dyn Any).downcast_mut::<Lanes>() {
                lanes.0 = logistic(lanes.0);
            }
        }
        return &mut [];
    }
    if TypeId::of::<T>() != TypeId::of::<f64>() {
        return values;
    }
    let (fours, rest) = values.as_chunks_mut::<4>();
    for four in fours {
        if let Some(four) = (four as &mut dyn Any).downcast_mut::<[f64; 4]>() {
            *four = logistic(f64x4::from(*four)).to_array();
        }
    }
    rest
}

/// The sines and cosines of up to four `f64` angles of ordinary size.
#[inline(always)]
pub fn sines_and_cosines<T: Real, const N: usize>(angles: [T; N]) -> Option<[[T; N]; 2]> {
    let (angles, mut four) = (cast::<_, [f64; N]>(angles)?, [0.0; 4]);
    four.get_mut(..N)?.copy_from_slice(&angles);
    let (sin, cos) = sin_cos(four.into())?;
    cast([*sin.to_array().first_chunk::<N>()?, *cos.to_array().first_chunk::<N>()?])
}

/// `1 / (1 + 2ᵏ exp(r))` with `|r| ≤ ln(2)/2`. Padé's `exp(r) ≈ p(r) / p(−r)` shares its division
/// with that of the logistic function, for which a network waits at every evaluation.
#[inline(always)]
fn logistic(x: f64x4) -> f64x4 {
    let of = f64x4::splat;
    let biased = x.mul_add(of(-LOG2_E), of(ROUND + 1023.0));
    let r = (biased - of(ROUND + 1023.0)).mul_sub(of(-LN_2), x);
    let (r2, scale) = (r * r, f64x4::from_bits(biased.to_bits() << 52));
    let high = r2.mul_add(of(1.0 / 665_280.0), of(1.0 / 792.0));
    let even = (r2 * r2).mul_add(high, r2.mul_add(of(5.0 / 44.0), of(1.0)));
    let odd = (r2 * r).mul_add(r2.mul_add(of(1.0 / 15_840.0), of(1.0 / 66.0)), r * of(0.5));
    let inside = (even - odd) / scale.mul_add(even + odd, even - odd);
    x.abs().simd_gt(of(700.0)).select(x.simd_gt(of(0.0)) & of(1.0), inside)
}

/// The sine and cosine of `kπ/2 + r` by Taylor's series in `r`, or `None` for an angle too large to
/// reduce exactly. wide's own `sin_cos` rounds its lanes one at a time.
#[inline(always)]
fn sin_cos(x: f64x4) -> Option<(f64x4, f64x4)> {
    /// π/2, split so that the first two parts times `k` are exact.
    const QUARTER_TURN: [f64; 3] =
        [1.570_796_326_734_125_6, 6.077_100_506_303_966e-11, 2.022_266_248_795_950_6e-21];
    /// The coefficient of each power of `r`.
    const SERIES: [f64; 18] = {
        let (mut series, mut n) = ([1.0; 18], 2);
        while n < 18 {
            series[n] = -series[n - 2] / (n * (n - 1)) as f64;
            n += 1;
        }
        series
    };
    let of = f64x4::splat;
    if !x.abs().simd_lt(of(1e6)).all() {
        return None;
    }
    let rounded = x.mul_add(of(FRAC_2_PI), of(ROUND));
    let (k, [high, middle, low]) = (of(ROUND) - rounded, QUARTER_TURN.map(of));
    let r = k.mul_add(low, k.mul_add(middle, k.mul_add(high, x)));

    // Estrin's scheme takes three dependent steps, where Horner's takes seven.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let two = |n: usize| r2.mul_add(of(SERIES[n + 2]), of(SERIES[n]));
    let four = |n: usize| r4.mul_add(two(n + 4), two(n));
    let sin = (r * r2).mul_add((r4 * r4).mul_add(four(11), four(3)), r);
    let cos = r2.mul_add((r4 * r4).mul_add(four(10), four(2)), of(1.0));

    // An odd k swaps the two, and each half turn changes a sign.
    let k = rounded.to_bits();
    let odd = f64x4::from_bits(k << 63 | of(1.0).to_bits()).simd_lt(of(0.0));
    let (sin_sign, cos_sign) = (k >> 1 << 63, (k >> 1 ^ k) << 63);
    Some((
        odd.select(cos, sin) ^ f64x4::from_bits(sin_sign),
        odd.select(sin, cos) ^ f64x4::from_bits(cos_sign),
    ))
}
