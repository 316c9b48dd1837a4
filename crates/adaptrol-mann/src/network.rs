use adaptrol_core::dense::{times, transpose_times, vector};
use adaptrol_core::{Real, Size, With, impl_state};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector};

/// A two-layer network `Wᵀσ(Vᵀx + b_v) + b_w`, with `D` inputs, `H` neurons and `M` outputs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<H, D> + Allocator<H> + Allocator<H, M> + Allocator<M>,
            OMatrix<T, H, D>: serde::Serialize, OVector<T, H>: serde::Serialize,
            OMatrix<T, H, M>: serde::Serialize, OVector<T, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<H, D> + Allocator<H> + Allocator<H, M> + Allocator<M>,
            OMatrix<T, H, D>: serde::Deserialize<'de>, OVector<T, H>: serde::Deserialize<'de>,
            OMatrix<T, H, M>: serde::Deserialize<'de>, OVector<T, M>: serde::Deserialize<'de>"
    ))
)]
pub struct Network<T: Real, D: With<H>, H: With<M>, M: Size> {
    /// `Vᵀ`. Like `W`, it has one row for each neuron.
    pub hidden_weights: OMatrix<T, H, D>,
    /// `b_v`.
    pub hidden_bias: OVector<T, H>,
    /// `W`.
    pub output_weights: OMatrix<T, H, M>,
    /// `b_w`.
    pub output_bias: OVector<T, M>,
}
impl_state!([T: Real, D: With<H>, H: With<M>, M: Size] Network<T, D, H, M>: T {
    hidden_weights, hidden_bias, output_weights, output_bias
});

impl<T: Real, D: With<H>, H: With<M>, M: Size> Network<T, D, H, M> {
    /// What each neuron receives, `a = Vᵀx + b_v`, and what it gives, `h = 1 / (1 + exp(−a))` (7).
    #[inline(always)]
    pub fn hidden_layer(&self, x: &OVector<T, D>) -> (OVector<T, H>, OVector<T, H>) {
        let neurons = self.hidden_bias.shape_generic().0;
        let vx = times::<T, H, D>(&self.hidden_weights, x);
        let a = vector(neurons, |j| vx[j] + self.hidden_bias[j]);
        let mut h = a.clone();
        T::logistics(h.as_mut_slice());
        (a, h)
    }

    /// `Wᵀh + b_w`.
    #[inline(always)]
    pub fn output_layer(&self, h: &OVector<T, H>) -> OVector<T, M> {
        transpose_times::<T, H, M>(&self.output_weights, h) + &self.output_bias
    }
}
