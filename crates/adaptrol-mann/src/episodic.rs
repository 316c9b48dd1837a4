//! Model-reference control that detects changes of regime, and recalls earlier ones.

mod estimator;

use crate::baseline::{self, UNSEEN_INPUT};
use crate::numeric::spectral_radius;
use crate::{Each, Envelope, Layout, ReferenceModel};
use adaptrol_core::dense::{matrix, times, transpose_times, vector};
use adaptrol_core::{
    DiscreteLaw, Error, FixedStep, Float, Law, Period, Sample, Signals, Size, State, With, check,
    impl_state,
};
pub use estimator::Episodes;
use estimator::{CONSTANT, DELAY, Evidence};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector, U1};

/// The default of [`Episodic::with_tolerance`].
const TOLERANCE: f64 = 3e-4;
/// The least lag that is designed for, in time constants of the model.
const LEAST_LAG: f64 = 0.15;
/// The phase, in radians, that the lag may take from the error feedback at its crossover.
const FEEDBACK_PHASE: f64 = 0.7;
/// The time constants of the filters on the error feedback and on the command, in lags.
const FILTERS: [f64; 2] = [0.15, 0.5];
/// The slope of each neuron, over states of size one.
const STEEPNESS: f64 = 1.2;

/// Makes `ẋ = Ax + B(u + f(x)) + B_r r` follow its [`ReferenceModel`] when `f` jumps between
/// regimes, some of which return:
///
/// ```text
/// u = −Kx + K_r r − θ*ᵀφ(x) − filtered K_e (x − x_r)
/// ```
///
/// For each input, a Kalman filter fits `θ` to the measured `f` over `H` fixed features `φ`. When
/// its predictions fail, the fit is stored in one of `S` slots and the filter starts afresh. `θ*`
/// weighs that learner and the slots by how well each has predicted since. The noise and the real
/// delay are estimated as it runs. There is no proof of stability.
///
/// Traces record `error` (`x − x_r`), `estimate` (`f̂`), `slot` (the leading slot, or −1) and
/// `noise_level` (the standard deviation taken for the noise on `B⁺x`).
#[derive(Clone, Debug, PartialEq)]
pub struct Episodic<T: Float, N: With<M> + With<H>, M: Size, H: With<S>, S: Size> {
    model: ReferenceModel<T, N, M>,
    feature_weights: OMatrix<T, N, H>,
    feature_offsets: OVector<T, H>,
    slots: S,
    uncertainty: OVector<T, M>,
    /// `K_e`.
    error_feedback: OMatrix<T, M, N>,
    period: T,
    lag: T,
    tolerance: T,
    /// The rate of the model's fastest pole.
    fastest: f64,
}

/// What an [`Episodic`] law remembers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N> + Allocator<M>, OVector<T, N>: serde::Serialize,
            OVector<T, M>: serde::Serialize, Each<Episodes<T, H, S>, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N> + Allocator<M>,
            OVector<T, N>: serde::Deserialize<'de>, OVector<T, M>: serde::Deserialize<'de>,
            Each<Episodes<T, H, S>, M>: serde::Deserialize<'de>"
    ))
)]
pub struct EpisodicState<T: Float, N: Size, M: Size, H: With<S>, S: Size> {
    /// `x_r`.
    pub model_state: OVector<T, N>,
    /// The filtered `K_e (x − x_r)`.
    pub feedback: OVector<T, M>,
    /// The command, filtered as a delay would.
    pub lagged_command: OVector<T, M>,
    /// What is known of each entry of `f`.
    pub episodes: Each<Episodes<T, H, S>, M>,
}
impl_state!([T: Float + State<Scalar = T>, N: Size, M: Size, H: With<S>, S: Size]
    EpisodicState<T, N, M, H, S>: T { model_state, feedback, lagged_command, episodes });

impl<T: Float, N: With<M> + With<H>, M: Size, H: With<S>, S: Size> Episodic<T, N, M, H, S> {
    /// Derives every gain from `envelope`. The real delay may be anything up to the stated one.
    ///
    /// Two of the layout's neurons stand for a constant and the delay. 24 neurons and 16 slots suit
    /// an `f` of two states.
    pub fn new(
        model: ReferenceModel<T, N, M>,
        envelope: &Envelope<T, N, M>,
        layout: Layout<H, S>,
    ) -> Result<Self, Error> {
        let ((n, m), neurons) = (model.input_matrix().shape_generic(), layout.neurons);
        envelope.check(n.value(), m.value())?;
        layout.check()?;
        let count = neurons.value();
        check::range("neurons", count as f64, (2..=512).contains(&count), "2 to 512")?;
        baseline::check(&model, envelope.lag())?;
        let lag = envelope.lag().max(T::of(LEAST_LAG) * T::of(model.time_constant()));

        // Feeding back BᵀPe only adds damping to eᵀPe, so this may use all the room that is left.
        let room = (T::of(FEEDBACK_PHASE) / lag - baseline::crossover(&model)).max(T::zero());
        let weight = model.error_weight();
        let stiffness: OMatrix<T, M, M> = weight * model.input_matrix();
        let error_feedback = stiffness.cholesky().ok_or(UNSEEN_INPUT)?.inverse() * weight * room;

        let mut draw = layout.draws(0);
        let mut centred = || T::of(2.0 * draw() - 1.0);
        let mut feature_weights = matrix::<T, N, H>(n, neurons, |_, _| T::zero());
        let range = &envelope.state_range;
        for j in 0..count {
            let direction = vector(n, |i| if range[i].is_finite() { centred() } else { T::zero() });
            let steepness = T::of(STEEPNESS) / direction.norm().max(T::default_epsilon());
            feature_weights.set_column(j, &(direction.component_div(range) * steepness));
        }
        Ok(Self {
            feature_weights,
            feature_offsets: vector(neurons, |_| centred() * T::of(STEEPNESS)),
            slots: layout.slots,
            uncertainty: envelope.uncertainty.clone(),
            error_feedback,
            period: T::of(envelope.period),
            lag,
            tolerance: T::of(TOLERANCE),
            fastest: spectral_radius::<T, N>(model.closed_loop()).as_f64(),
            model,
        })
    }

    /// Sets the least noise that is assumed: the error of `∫f dt` averaged over one time constant
    /// of the model, relative to the uncertainty times that time. The default is 3·10⁻⁴.
    ///
    /// With very clean sensors a lower value reacts faster, but takes more of what the features
    /// cannot fit for a change of regime. Raise it if the sensors are filtered, which hides noise.
    pub fn with_tolerance(self, tolerance: T) -> Result<Self, Error> {
        check::positive("tolerance", tolerance)?;
        Ok(Self { tolerance, ..self })
    }

    /// The reference model.
    pub fn model(&self) -> &ReferenceModel<T, N, M> {
        &self.model
    }

    /// `φ(x)`: one, zero, and then the neurons `a/√(1 + a²)`, with each `a` affine in `x`.
    #[inline]
    pub fn features(&self, x: &OVector<T, N>) -> OVector<T, H> {
        let drive = transpose_times::<T, N, H>(&self.feature_weights, x) + &self.feature_offsets;
        let mut features =
            vector(drive.shape_generic().0, |j| drive[j] / (T::one() + drive[j] * drive[j]).sqrt());
        (features[CONSTANT], features[DELAY]) = (T::one(), T::zero());
        features
    }

    /// `f̂(x)`.
    #[inline]
    pub fn estimate(
        &self,
        state: &EpisodicState<T, N, M, H, S>,
        x: &OVector<T, N>,
    ) -> OVector<T, M> {
        let features = self.features(x);
        self.each_input(|j| self.uncertainty[j] * state.episodes.0[j].estimate(&features))
    }

    #[inline(always)]
    fn each_input(&self, entry: impl FnMut(usize) -> T) -> OVector<T, M> {
        vector(self.uncertainty.shape_generic().0, entry)
    }

    /// `x_r` after `duration`, with `extra` added to its command.
    fn follow(
        &self,
        x: &OVector<T, N>,
        r: &OVector<T, M>,
        extra: &OVector<T, M>,
        duration: f64,
    ) -> OVector<T, N> {
        let push = times::<T, N, M>(self.model.input_matrix(), extra);
        let rate = |_, x: &OVector<T, N>| self.model.rate(x, r) + &push;
        let steps = ((duration * self.fastest) as u16).saturating_add(1);
        let step = duration / f64::from(steps);
        (0..steps).fold(x.clone(), |x, _| FixedStep::Rk4.step(rate, 0.0, &x, step))
    }
}

impl<T, N, M, H, S> Law for Episodic<T, N, M, H, S>
where
    T: Float + State<Scalar = T>,
    N: With<M> + With<H>,
    M: Size,
    H: With<S>,
    S: Size,
{
    type Scalar = T;
    type State = EpisodicState<T, N, M, H, S>;
    type Measurement = OVector<T, N>;
    type Reference = OVector<T, M>;
    type Command = OVector<T, M>;

    fn start(&self, x: &OVector<T, N>, r: &OVector<T, M>) -> Result<Self::State, Error> {
        self.model.check(x, r)?;
        let blank = Episodes::new(self.feature_offsets.shape_generic().0, self.slots);
        let inputs = self.uncertainty.shape_generic().0;
        Ok(EpisodicState {
            model_state: x.clone(),
            feedback: self.each_input(|_| T::zero()),
            lagged_command: self.each_input(|_| T::zero()),
            episodes: Each(OVector::<_, M>::from_element_generic(inputs, U1, blank)),
        })
    }

    /// Takes the plant to be at rest, so that `command` reveals `f`.
    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &OVector<T, M>) {
        let f = -(self.model.drift(now.measurement, now.reference) + command);
        for (j, episodes) in state.episodes.0.iter_mut().enumerate() {
            episodes.preset(f[j] / self.uncertainty[j]);
        }
        state.lagged_command.copy_from(command);
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.episodes.clone_from(&before.episodes);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        let episodes = &state.episodes.0;
        let slot = |j: usize| T::of(episodes[j].leader().map_or(-1.0, |slot| slot as f64));
        let unit = |j: usize| self.uncertainty[j] * T::of(self.model.time_constant());
        signals.add("error", &(now.measurement - &state.model_state));
        signals.add("estimate", &self.estimate(state, now.measurement));
        signals.add("slot", &self.each_input(slot));
        signals.add(
            "noise_level",
            &self.each_input(|j| episodes[j].noise_variance().sqrt() * unit(j)),
        );
    }
}

impl<T, N, M, H, S> DiscreteLaw for Episodic<T, N, M, H, S>
where
    T: Float + State<Scalar = T>,
    N: With<M> + With<H>,
    M: Size,
    H: With<S>,
    S: Size,
{
    fn advance(&self, state: &Self::State, period: Period<'_, Self>) -> Result<Self::State, Error> {
        let Period { start, end, duration, applied } = period;
        let (dt, unit) = (T::of(duration), T::of(self.model.time_constant()));
        let [feedback_share, command_share] =
            FILTERS.map(|lags| dt / (dt + T::of(lags) * self.lag));
        let mut next = state.clone();

        // What the limits took from the command is taken from the model too.
        let shortfall = applied - self.command(state, start);
        next.model_state = self.follow(&state.model_state, start.reference, &shortfall, duration);
        let feedback =
            times::<T, M, N>(&self.error_feedback, &(end.measurement - &next.model_state));
        next.feedback += (feedback - &state.feedback) * feedback_share;
        next.lagged_command += (applied - &state.lagged_command) * command_share;

        // ∫f dt over the period is what the known dynamics leave unexplained.
        let moved = end.measurement - start.measurement;
        let middle = start.measurement + &moved * T::of(0.5);
        let known = (self.model.drift(&middle, start.reference) + applied) * dt;
        let change = times::<T, M, N>(self.model.input_inverse(), &moved) - known;
        let features = self.features(&middle);
        for (j, episodes) in next.episodes.0.as_mut_slice().iter_mut().enumerate() {
            episodes.observe(&Evidence {
                duration: dt / unit,
                change: change[j] / (self.uncertainty[j] * unit),
                features: features.clone(),
                lag: (next.lagged_command[j] - applied[j]) / self.uncertainty[j],
                noise_floor: self.tolerance * self.tolerance * unit / self.period,
            });
        }
        Ok(next)
    }

    /// The command is held, so it is made for the state expected in the middle of the period.
    fn command(&self, state: &Self::State, now: Sample<'_, Self>) -> OVector<T, M> {
        let (x, r) = (now.measurement, now.reference);
        let ahead = x + self.model.rate(x, r) * (self.period * T::of(0.5));
        self.model.command(&ahead, r) - self.estimate(state, &ahead) - &state.feedback
    }
}
