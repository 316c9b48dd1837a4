#[cfg(feature = "std")]
mod vectorised;

use nalgebra::{RealField, SimdBool, SimdRealField};

/// A number that laws and plants compute with: `f64`, `f32`, a dual number or a group of SIMD
/// lanes.
///
/// Code over `Real` cannot branch on values, and calls `simd_sqrt`, `simd_max` and their kin.
pub trait Real: SimdRealField + Copy {
    /// The constant `value` in this type.
    #[inline(always)]
    fn of(value: f64) -> Self {
        nalgebra::convert(value)
    }

    /// `exp(self)`. Prefer it to `simd_exp`, which takes SIMD lanes one at a time.
    #[inline(always)]
    fn exponential(self) -> Self {
        #[cfg(feature = "std")]
        if let Some(all_lanes) = vectorised::exponential(self) {
            return all_lanes;
        }
        self.simd_exp()
    }

    /// Replaces each `x` by `1 / (1 + exp(−x))`. `f64` takes four at a time.
    #[inline(always)]
    fn logistics(values: &mut [Self]) {
        #[cfg(feature = "std")]
        let values = vectorised::logistics(values);
        values.iter_mut().for_each(|x| *x = Self::one() / (Self::one() + (-*x).simd_exp()));
    }

    /// The sines of `angles`, and their cosines. `f64` takes up to four at once.
    #[inline(always)]
    fn sines_and_cosines<const N: usize>(angles: [Self; N]) -> [[Self; N]; 2] {
        #[cfg(feature = "std")]
        if let Some(all) = vectorised::sines_and_cosines(angles) {
            return all;
        }
        let both = angles.map(Self::simd_sin_cos);
        [both.map(|(sin, _)| sin), both.map(|(_, cos)| cos)]
    }

    /// Whether no lane is NaN or infinite.
    #[inline(always)]
    fn all_finite(self) -> bool {
        (self * Self::zero()).simd_eq(Self::zero()).all()
    }
}
impl<T: SimdRealField + Copy> Real for T {}

/// A single [`Real`], which can be compared and factorised: `f64`, `f32` or a dual number.
pub trait Float: Real + RealField {
    /// The value as an `f64`.
    #[inline(always)]
    fn as_f64(self) -> f64 {
        nalgebra::convert_unchecked(self)
    }

    /// The value in another number type.
    #[inline(always)]
    fn cast<U: Real>(self) -> U {
        U::of(self.as_f64())
    }
}
impl<T: RealField + Copy> Float for T {}
