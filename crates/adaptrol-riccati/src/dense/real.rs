//! The two working precisions.

use core::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

use bytemuck::{Pod, Zeroable};
use nalgebra::ComplexField;

use super::kernel::{self, Product};

/// `f64` or [`Double`].
pub(crate) trait Real:
    Pod
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
    + AddAssign
    + SubAssign
{
    const ZERO: Self;
    const ONE: Self;
    const EPSILON: f64;

    /// The nearest `f64`.
    fn rounded(self) -> f64;
    fn widen(self) -> Double;
    fn narrow(value: Double) -> Self;
    fn root(self) -> Self;
    /// This number, which must not be negative, with the sign of `other`.
    fn with_sign(self, other: f64) -> Self;
    fn multiply(product: Product<'_, Self>);

    /// self + ab, with one rounding where the build has an instruction for that.
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        self + a * b
    }

    #[inline(always)]
    fn transpose(tile: [[Self; 4]; 4]) -> [[Self; 4]; 4] {
        kernel::portable_transpose(tile)
    }

    #[inline(always)]
    fn size(self) -> f64 {
        self.rounded().abs()
    }
}

impl Real for f64 {
    const ZERO: Self = 0.0;
    const ONE: Self = 1.0;
    const EPSILON: f64 = f64::EPSILON;

    #[inline(always)]
    fn rounded(self) -> f64 {
        self
    }
    #[inline(always)]
    fn widen(self) -> Double {
        self.into()
    }
    #[inline(always)]
    fn narrow(value: Double) -> Self {
        value.high
    }
    #[inline(always)]
    fn root(self) -> Self {
        ComplexField::sqrt(self)
    }
    #[inline(always)]
    fn with_sign(self, other: f64) -> Self {
        self.copysign(other)
    }
    #[inline(always)]
    fn multiply(product: Product<'_, Self>) {
        kernel::multiply(product);
    }
    #[cfg(all(feature = "std", target_feature = "fma"))]
    #[inline(always)]
    fn plus_product(self, a: Self, b: Self) -> Self {
        a.mul_add(b, self)
    }
    #[inline(always)]
    fn transpose(tile: [[Self; 4]; 4]) -> [[Self; 4]; 4] {
        kernel::transpose(tile)
    }
}

/// A 106-bit number: the unevaluated sum of two doubles.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Double {
    high: f64,
    low: f64,
}

impl Double {
    #[cfg(all(feature = "std", target_arch = "x86_64"))]
    pub(super) fn low(self) -> f64 {
        self.low
    }

    /// The exact sum of two doubles.
    #[inline(always)]
    fn sum(a: f64, b: f64) -> Self {
        let high = a + b;
        let part = high - a;
        Self { high, low: (a - (high - part)) + (b - part) }
    }

    /// [`Self::sum`] where `a` is the larger.
    #[inline(always)]
    fn ordered_sum(a: f64, b: f64) -> Self {
        let high = a + b;
        Self { high, low: b - (high - a) }
    }
}

impl Real for Double {
    const ZERO: Self = Self { high: 0.0, low: 0.0 };
    const ONE: Self = Self { high: 1.0, low: 0.0 };
    const EPSILON: f64 = 2.0 * f64::EPSILON * f64::EPSILON;

    #[inline(always)]
    fn rounded(self) -> f64 {
        self.high
    }
    #[inline(always)]
    fn widen(self) -> Double {
        self
    }
    #[inline(always)]
    fn narrow(value: Double) -> Self {
        value
    }
    fn root(self) -> Self {
        if self.high == 0.0 {
            return self;
        }
        let guess = Self::from(self.high.root());
        guess + ((self - guess * guess).high / (2.0 * guess.high)).into()
    }
    fn with_sign(self, other: f64) -> Self {
        if other.is_sign_negative() { -self } else { self }
    }
    fn multiply(product: Product<'_, Self>) {
        kernel::multiply_extended(product);
    }
}

impl From<f64> for Double {
    #[inline(always)]
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl Add for Double {
    type Output = Self;
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        let sum = Self::sum(self.high, other.high);
        Self::ordered_sum(sum.high, sum.low + (self.low + other.low))
    }
}

impl Neg for Double {
    type Output = Self;
    #[inline(always)]
    fn neg(self) -> Self {
        Self { high: -self.high, low: -self.low }
    }
}

impl Sub for Double {
    type Output = Self;
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Mul for Double {
    type Output = Self;
    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        let high = self.high * other.high;
        let lost = ComplexField::mul_add(self.high, other.high, -high);
        Self::ordered_sum(high, lost + (self.high * other.low + self.low * other.high))
    }
}

impl Div for Double {
    type Output = Self;
    #[inline(always)]
    fn div(self, other: Self) -> Self {
        let first = self.high / other.high;
        Self::ordered_sum(first, (self - other * first.into()).high / other.high)
    }
}

impl AddAssign for Double {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Double {
    #[inline(always)]
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

/// A fixed, patternless sequence for probes, so that every call gives the same answer.
#[derive(Default)]
pub(crate) struct Noise(u64);

impl Noise {
    /// A number of either sign and of size ½ to 1.
    pub fn draw(&mut self) -> f64 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let half = f64::from((self.0 >> 32) as i32) / 4_294_967_296.0;
        half + 0.5f64.copysign(half)
    }
}
