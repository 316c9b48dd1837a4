use crate::numeric::sum;
use adaptrol_core::dense::{matrix, times, transpose_times, vector};
use adaptrol_core::{Real, Size, With, impl_state};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// A working memory of `S` slots, each of `H` numbers. With no slots it reads as zero.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<H, S>, OMatrix<T, H, S>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<H, S>, OMatrix<T, H, S>: serde::Deserialize<'de>"
    ))
)]
pub struct Memory<T: Real, H: With<S>, S: Size> {
    /// `μ`, with one slot in each column.
    pub slots: OMatrix<T, H, S>,
}
impl_state!([T: Real, H: With<S>, S: Size] Memory<T, H, S>: T { slots });

impl<T: Real, H: With<S>, S: Size> Memory<T, H, S> {
    /// How relevant each slot is to `query`: `z = softmax(μᵀ query)` (5).
    #[inline(always)]
    pub fn attention(&self, query: &OVector<T, H>) -> OVector<T, S> {
        let slots = self.slots.shape_generic().1;
        if slots.value() <= 1 {
            return vector(slots, |_| T::one());
        }
        let scores = transpose_times::<T, H, S>(&self.slots, query);
        let top = scores.as_slice().iter().fold(scores[0], |top, &score| top.simd_max(score));
        let weights = vector(slots, |i| (scores[i] - top).exponential());
        let total = sum(slots.value(), |i| weights[i]);
        vector(slots, |i| weights[i] / total)
    }

    /// The memory read `M_r = μz` (5).
    #[inline(always)]
    pub fn read(&self, attention: &OVector<T, S>) -> OVector<T, H> {
        times::<T, H, S>(&self.slots, attention)
    }

    /// The memory write `dμ_i/dt = z_i (target − μ_i)` (4).
    #[inline(always)]
    pub fn write_rate(&self, attention: &OVector<T, S>, target: &OVector<T, H>) -> Self {
        let (neurons, slots) = self.slots.shape_generic();
        let rate = |j: usize, i: usize| attention[i] * (target[j] - self.slots[(j, i)]);
        Self { slots: matrix::<T, H, S>(neurons, slots, rate) }
    }
}
