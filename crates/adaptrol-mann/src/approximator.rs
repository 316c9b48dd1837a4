//! A network and its memory together: the estimate of an unknown function, and how it learns.

use crate::numeric::{confine, norm};
use crate::{Learning, Memory, Network};
use adaptrol_core::dense::{matrix, times, vector};
use adaptrol_core::{Error, Float, Real, Size, State, With, check, impl_state};
use nalgebra::OVector;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// The most neurons or slots that are accepted.
const LARGEST: usize = 4096;

/// The size of a network and its memory: `Const::<8>` at compile time, or `Dyn(8)` at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout<H, S> {
    /// The number of neurons, from 1 to 4096.
    pub neurons: H,
    /// The number of slots, up to 4096. None gives the plain network.
    pub slots: S,
    /// Fixes the random hidden layer, which is the same for any number of slots.
    pub seed: u64,
}

impl<H: Size, S: Size> Layout<H, S> {
    pub(crate) fn check(&self) -> Result<(), Error> {
        let (neurons, slots) = (self.neurons.value(), self.slots.value());
        check::range("neurons", neurons as f64, (1..=LARGEST).contains(&neurons), "1 to 4096")?;
        check::range("slots", slots as f64, slots <= LARGEST, "at most 4096")
    }

    /// Numbers drawn uniformly from `[0, 1)`. Each `stream` is independent of the others.
    pub(crate) fn draws(&self, stream: usize) -> impl FnMut() -> f64 + use<H, S> {
        let mut generator = ChaCha8Rng::seed_from_u64(self.seed);
        generator.set_stream(stream as u64);
        move || generator.random()
    }
}

/// All that an [`Approximator`] learns.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "Network<T, D, H, M>: serde::Serialize, Memory<T, H, S>: serde::Serialize",
        deserialize = "Network<T, D, H, M>: serde::Deserialize<'de>,
            Memory<T, H, S>: serde::Deserialize<'de>"
    ))
)]
pub struct Weights<T: Real, D: With<H>, H: With<M> + With<S>, M: Size, S: Size> {
    /// The working memory.
    pub memory: Memory<T, H, S>,
    /// The network.
    pub network: Network<T, D, H, M>,
}
impl_state!([T: Real, D: With<H>, H: With<M> + With<S>, M: Size, S: Size]
    Weights<T, D, H, M, S>: T { network, memory });

/// What the network and the memory give for one input.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forward<T: Real, H: Size, M: Size, S: Size> {
    /// `a = Vᵀx + b_v`.
    pub drive: OVector<T, H>,
    /// `h = σ(a)`.
    pub hidden: OVector<T, H>,
    /// `z = softmax(μᵀh)`.
    pub attention: OVector<T, S>,
    /// `M_r = μz`.
    pub read: OVector<T, H>,
    /// `f̂ = Wᵀ(h + M_r) + b_w` (6).
    pub estimate: OVector<T, M>,
}

impl<T: Real, D: With<H>, H: With<M> + With<S>, M: Size, S: Size> Weights<T, D, H, M, S> {
    /// The paper's initial weights: a zero output layer, and all else uniform on `[0, 1)`.
    pub fn random(inputs: D, outputs: M, layout: Layout<H, S>) -> Result<Self, Error> {
        Self::drawn(inputs, outputs, layout, 0, false)
    }

    /// `centred` spreads the hidden layer over `[−2, 2)`, to suit inputs of size one.
    pub(crate) fn drawn(
        inputs: D,
        outputs: M,
        layout: Layout<H, S>,
        stream: usize,
        centred: bool,
    ) -> Result<Self, Error> {
        layout.check()?;
        let (Layout { neurons, slots, .. }, mut draw) = (layout, layout.draws(stream));
        let mut weight = || T::of(if centred { 4.0 * draw() - 2.0 } else { draw() });
        let network = Network {
            // Drawn neuron by neuron.
            hidden_weights: matrix::<T, D, H>(inputs, neurons, |_, _| weight()).transpose(),
            hidden_bias: vector(neurons, |_| weight()),
            output_weights: matrix::<T, H, M>(neurons, outputs, |_, _| T::zero()),
            output_bias: vector(outputs, |_| T::zero()),
        };
        let slots = matrix::<T, H, S>(neurons, slots, |_, _| T::of(draw()));
        Ok(Self { network, memory: Memory { slots } })
    }

    /// The estimate at `x`, and the values on the way to it.
    #[inline(always)]
    pub fn forward(&self, x: &OVector<T, D>) -> Forward<T, H, M, S> {
        let (drive, hidden) = self.network.hidden_layer(x);
        let attention = self.memory.attention(&hidden);
        let read = self.memory.read(&attention);
        let augmented = vector(hidden.shape_generic().0, |j| hidden[j] + read[j]);
        let estimate = self.network.output_layer(&augmented);
        Forward { drive, hidden, attention, read, estimate }
    }

    fn map<U: Real>(&self, f: impl Fn(T) -> U + Copy) -> Weights<U, D, H, M, S> {
        let Self { network, memory } = self;
        let network = Network {
            hidden_weights: network.hidden_weights.map(f),
            hidden_bias: network.hidden_bias.map(f),
            output_weights: network.output_weights.map(f),
            output_bias: network.output_bias.map(f),
        };
        Weights { network, memory: Memory { slots: memory.slots.map(f) } }
    }
}

/// Learns an unknown function of `D` inputs with `M` outputs from an error signal `q`, with `H`
/// neurons and `S` slots. Build your own adaptive law around it, with [`Weights`] in its state.
#[derive(Clone, Debug, PartialEq)]
pub struct Approximator<T: Real, D: With<H>, H: With<M> + With<S>, M: Size, S: Size> {
    initial: Weights<T, D, H, M, S>,
    learning: Learning<T>,
}

impl<T: Float, D: With<H>, H: With<M> + With<S>, M: Size, S: Size> Approximator<T, D, H, M, S> {
    /// Starts from `initial`, which is also where leakage pulls the weights.
    pub fn new(initial: Weights<T, D, H, M, S>, learning: Learning<T>) -> Result<Self, Error> {
        let Weights { network, memory } = &initial;
        let (neurons, outputs) = (network.hidden_weights.nrows(), network.output_bias.len());
        check::shape("hidden_bias", &network.hidden_bias, (neurons, 1))?;
        check::shape("output_weights", &network.output_weights, (neurons, outputs))?;
        check::shape("slots", &memory.slots, (neurons, memory.slots.ncols()))?;
        check::finite("initial weights", &initial)?;
        learning.check()?;
        Ok(Self { initial, learning })
    }

    /// The same gains in another number type, such as `f32` or a group of SIMD lanes.
    pub fn cast<U: Real>(&self) -> Approximator<U, D, H, M, S> {
        Approximator { initial: self.initial.map(T::cast), learning: self.learning.cast() }
    }

    /// The fastest rate at which weights or slots relax by themselves, in 1/s.
    pub(crate) fn fastest_decay(&self) -> f64 {
        self.learning.leakage.as_f64().max(1.0)
    }

    pub(crate) fn with_learning(self, edit: impl FnOnce(&mut Learning<T>)) -> Result<Self, Error> {
        let mut learning = self.learning;
        edit(&mut learning);
        Self::new(self.initial, learning)
    }

    pub(crate) fn with_initial(self, initial: Weights<T, D, H, M, S>) -> Result<Self, Error> {
        initial.check_shape("initial weights", &self.initial)?;
        Self::new(initial, self.learning)
    }
}

impl<T: Real, D: With<H>, H: With<M> + With<S>, M: Size, S: Size> Approximator<T, D, H, M, S> {
    /// The weights to start from.
    pub fn initial(&self) -> &Weights<T, D, H, M, S> {
        &self.initial
    }

    /// The gains.
    pub fn learning(&self) -> &Learning<T> {
        &self.learning
    }

    /// The estimate `f̂(x)`, and the rate of the weights under the error signal `q`: the laws of
    /// [`Learning`].
    #[inline(always)]
    #[allow(clippy::type_complexity, reason = "the sizes are part of each type")]
    pub fn eval(
        &self,
        weights: &Weights<T, D, H, M, S>,
        x: &OVector<T, D>,
        q: &OVector<T, M>,
    ) -> (OVector<T, M>, Weights<T, D, H, M, S>) {
        let gains = &self.learning;
        let Forward { drive: a, hidden: h, attention, read, estimate } = weights.forward(x);
        let (neurons, inputs) = weights.network.hidden_weights.shape_generic();
        let outputs = q.shape_generic().0;

        let slope = vector(neurons, |j| h[j] * (T::one() - h[j])); // (3)
        let mut feature = vector(neurons, |j| h[j] - slope[j] * a[j]);
        if gains.read_in_update {
            feature += read;
        }
        let wq = times::<T, H, M>(&weights.network.output_weights, q);
        let back = vector(neurons, |j| slope[j] * (gains.hidden_rate * wq[j]));
        let forth = vector(outputs, |k| gains.output_rate * q[k]);
        let mut network = Network {
            hidden_weights: matrix::<T, H, D>(neurons, inputs, |j, i| back[j] * x[i]), // (11)
            hidden_bias: back,
            output_weights: matrix::<T, H, M>(neurons, outputs, |j, k| feature[j] * forth[k]),
            output_bias: vector(outputs, |k| gains.bias_rate * q[k]),
        };
        if !(gains.leakage + gains.error_leakage).is_zero() {
            let leak = gains.leakage + gains.error_leakage * norm(q.as_slice());
            let anchors = [&weights.network, &self.initial.network];
            network = network.combined(anchors, |rate, [now, start]| rate - leak * (now - start));
        }
        let target = vector(neurons, |j| gains.write_gain * h[j] + gains.memory_rate * wq[j]);
        (estimate, Weights { network, memory: weights.memory.write_rate(&attention, &target) })
    }

    /// `k_z (‖W‖ + ‖V‖ + ‖μ‖)`. The robustifying term is minus this, times the error.
    #[inline(always)]
    pub fn robust_gain(&self, weights: &Weights<T, D, H, M, S>) -> T {
        let Weights { network, memory } = weights;
        if self.learning.robust_gain.is_zero() {
            return T::zero();
        }
        let mut size =
            norm(network.output_weights.as_slice()) + norm(network.hidden_weights.as_slice());
        if self.learning.memory_in_robust_term {
            size += norm(memory.slots.as_slice());
        }
        self.learning.robust_gain * size
    }

    /// Projects the weights onto their box. Call it after each step.
    #[inline(always)]
    pub fn constrain(&self, weights: &mut Weights<T, D, H, M, S>) {
        let Weights { network, memory } = weights;
        if let Some(bound) = self.learning.projection {
            confine(network.hidden_weights.as_mut_slice(), bound.hidden);
            confine(network.hidden_bias.as_mut_slice(), bound.hidden);
            confine(network.output_weights.as_mut_slice(), bound.output);
            confine(network.output_bias.as_mut_slice(), bound.output);
            confine(memory.slots.as_mut_slice(), T::one() + self.learning.write_gain);
        }
    }

    /// Moves the output bias so that the estimate at `x` is `value`, as far as the box allows.
    pub(crate) fn preset(
        &self,
        weights: &mut Weights<T, D, H, M, S>,
        x: &OVector<T, D>,
        value: OVector<T, M>,
    ) {
        let estimate = weights.forward(x).estimate;
        weights.network.output_bias += value - estimate;
        self.constrain(weights);
    }
}
