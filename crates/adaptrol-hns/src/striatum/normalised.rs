use super::ringing::{Ringing, Swing};
use super::{finite_limits, limit::nearest, surface::surface};
use crate::{Cost, Setup};
use adaptrol_core::{
    Bounds, Coefficients, Error, Float, Real, Size, State, With, check, dense, impl_state,
};
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OMatrix, OVector, U1};

/// The adaptation's rate, as a share of the bandwidth.
const ADAPTATION: f64 = 1.0 / 3.0;
/// The fastest decay of the error along the surface, as a share of the bandwidth.
const SLIDING: f64 = 1.0 / 16.0;
/// The least share of the bandwidth that backing off leaves before it gives up.
const LEAST_SHARE: f64 = 1.0 / 32.0;
/// The share of the room between holding and a limit that the model may use.
const USABLE_ROOM: f64 = 0.9;
/// The least room that the model is given, as a share of the input's range.
const LEAST_ROOM: f64 = 0.05;

/// The striatum for a sampled loop, whose gains follow from the period, the delay and the model.
///
/// ```text
/// σ = (C B(x))⁻¹ C e    b = u_r − L̂    u = limit(b − (ω/β) σ)    dL̂/dt = (ω/3)(b − u)
/// ```
///
/// On an arm, `σ = M(q)(ė + Λ e)`. Off the limits the update is the published gradient, normalised,
/// for a constant regressor. On them it cannot wind up.
///
/// Each time the loop rings, `ω` is halved. After five halvings, ringing is a fault.
#[derive(Clone, Debug, PartialEq)]
pub struct NormalisedStriatum<T: Float, N: With<M>, M: Size> {
    surface: OMatrix<T, M, N>,
    lower: OVector<T, M>,
    upper: OVector<T, M>,
    bias_limit: Bounds<OVector<T, M>>,
    bandwidth: T,
    model_error: T,
}

/// The state of a [`NormalisedStriatum`] at one sample.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<M> + Allocator<M, M>, T: serde::Serialize,
            OVector<T, M>: serde::Serialize, OMatrix<T, M, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<M> + Allocator<M, M>, T: serde::Deserialize<'de>,
            OVector<T, M>: serde::Deserialize<'de>, OMatrix<T, M, M>: serde::Deserialize<'de>"
    ))
)]
pub struct NormalisedStriatumState<T: Real, M: Size> {
    /// `u_r`, the input that the model needs.
    pub model_command: OVector<T, M>,
    /// `L̂`, by how much the machine needs less.
    pub adapted_bias: OVector<T, M>,
    /// `−(ω/β) σ`.
    pub feedback: OVector<T, M>,
    /// The share of `ω` in use, as a single entry. Below one, the loop has rung and backed off.
    pub bandwidth_share: OVector<T, U1>,
    inertia: OMatrix<T, M, M>,
    ringing: Ringing<T, M>,
}
impl_state!([T: Real, M: Size] NormalisedStriatumState<T, M>: T {
    model_command, adapted_bias, feedback, bandwidth_share, inertia, ringing
});

/// What a [`NormalisedStriatum`] is told at each sample.
#[derive(Clone, Debug)]
pub struct Deviation<'a, T: Float, N: With<M>, M: Size> {
    /// `e = x − x_r`.
    pub error: OVector<T, N>,
    /// The nominal `B` at the measured state.
    pub input_matrix: &'a OMatrix<T, N, M>,
    /// `u_r`.
    pub model_command: OVector<T, M>,
    /// The commands that the actuators can deliver now.
    pub bounds: &'a Bounds<OVector<T, M>>,
}

impl<T: Float, N: With<M>, M: Size> NormalisedStriatum<T, N, M> {
    /// Designs the feedback for the `model` at one state, and for finite `limits`.
    pub fn new(
        model: &Coefficients<T, N, M>,
        cost: &Cost<T, N, M>,
        limits: &Bounds<OVector<T, M>>,
        setup: Setup,
    ) -> Result<Self, Error> {
        let bandwidth = setup.checked_bandwidth()?;
        cost.check(&model.b)?;
        check::finite("the model's A", &model.a)?;
        check::finite("the model's B", &model.b)?;
        let [lower, upper] = finite_limits(limits, model.b.ncols())?;
        Ok(Self {
            surface: surface(model, cost, 1.0 / (SLIDING * bandwidth))?,
            lower: lower.clone(),
            upper: upper.clone(),
            bias_limit: Bounds::none(),
            bandwidth: T::of(bandwidth),
            model_error: T::of(setup.model_error),
        })
    }

    /// Keeps each entry of `L̂` within `±limit`. Without this, `L̂` still never exceeds the largest
    /// gap that there has been between `u_r` and the command.
    pub fn with_bias_limit(self, limit: OVector<T, M>) -> Result<Self, Error> {
        limit.check_shape("bias limit", &self.lower)?;
        Ok(Self { bias_limit: Bounds::symmetric(limit)?, ..self })
    }

    /// `ω` in rad/s, before any backing off.
    pub fn bandwidth(&self) -> T {
        self.bandwidth
    }

    /// The state at the first sample, with `L̂ = 0`.
    pub fn start(&self, now: Deviation<T, N, M>) -> Result<NormalisedStriatumState<T, M>, Error> {
        let zero = self.lower.map(|_| T::zero());
        self.respond(now, zero.clone(), T::one(), Ringing::quiet(zero))
    }

    /// The state at the next sample, after `applied` was held for `duration` seconds.
    #[inline]
    pub fn advance(
        &self,
        before: &NormalisedStriatumState<T, M>,
        applied: &OVector<T, M>,
        duration: T,
        now: Deviation<T, N, M>,
    ) -> Result<NormalisedStriatumState<T, M>, Error> {
        let share = before.bandwidth_share.x;
        if share < T::of(LEAST_SHARE) {
            return Err(Error::Fault(
                "the loop rings at every bandwidth: check the model, its error bound and the delay",
            ));
        }
        let angle = duration * self.bandwidth * share;
        let b = &before.model_command - &before.adapted_bias;
        let bias =
            &before.adapted_bias + (&b - applied) * (angle * T::of(ADAPTATION)).min(T::one());

        let (lower, upper) = self.reachable(now.bounds);
        let mut state = self.respond(now, bias, share, before.ringing.clone())?;
        let swing = |i: usize| Swing {
            feedback: state.feedback[i],
            forcing: state.model_command[i] - before.model_command[i],
            room: (upper[i] - b[i]).min(b[i] - lower[i]),
            range: self.upper[i] - self.lower[i],
        };
        if state.ringing.observe(angle, swing) {
            state.bandwidth_share *= T::of(0.5);
        }
        Ok(state)
    }

    /// The command, within both the limits and `bounds`.
    #[inline]
    pub fn command(
        &self,
        state: &NormalisedStriatumState<T, M>,
        bounds: &Bounds<OVector<T, M>>,
    ) -> OVector<T, M> {
        let wanted = &state.model_command - &state.adapted_bias + &state.feedback;
        let (lower, upper) = self.reachable(bounds);
        nearest(&wanted, &state.inertia, (&lower, &upper))
    }

    /// Presets `L̂` so that the command is `command`.
    pub fn take_over(&self, state: &mut NormalisedStriatumState<T, M>, command: &OVector<T, M>) {
        state.adapted_bias =
            self.bias_limit.clamp(&state.model_command + &state.feedback - command);
    }

    /// `(C B)⁻¹`, which is the mass matrix of an arm.
    #[inline]
    pub(crate) fn inertia(&self, b: &OMatrix<T, N, M>) -> Result<OMatrix<T, M, M>, Error> {
        let inverse = dense::inverse::<T, M>(&self.surface * b);
        inverse.ok_or(Error::Fault("the model's inputs have lost their effect at this state"))
    }

    /// The part of `steering` that can be added to `holding` with room left for feedback. Some is
    /// always allowed, so that a model too heavy for the limits still reaches its target.
    #[inline]
    pub(crate) fn affordable(
        &self,
        holding: &OVector<T, M>,
        steering: &OVector<T, M>,
        inertia: &OMatrix<T, M, M>,
    ) -> OVector<T, M> {
        let least = (&self.upper - &self.lower) * T::of(LEAST_ROOM);
        let room = |room: OVector<T, M>| (room * T::of(USABLE_ROOM)).sup(&least);
        let (down, up) = (room(holding - &self.lower), room(&self.upper - holding));
        nearest(steering, inertia, (&-down, &up))
    }

    /// `C`.
    pub(crate) fn surface(&self) -> &OMatrix<T, M, N> {
        &self.surface
    }

    /// The lower and upper limits, each moved into `bounds`.
    #[inline]
    pub(crate) fn reachable(
        &self,
        bounds: &Bounds<OVector<T, M>>,
    ) -> (OVector<T, M>, OVector<T, M>) {
        (bounds.clamp(self.lower.clone()), bounds.clamp(self.upper.clone()))
    }

    #[inline]
    fn respond(
        &self,
        now: Deviation<T, N, M>,
        bias: OVector<T, M>,
        share: T,
        ringing: Ringing<T, M>,
    ) -> Result<NormalisedStriatumState<T, M>, Error> {
        let inertia = self.inertia(now.input_matrix)?;
        let sigma = &inertia * (&self.surface * now.error);
        Ok(NormalisedStriatumState {
            model_command: now.model_command,
            adapted_bias: self.bias_limit.clamp(bias),
            feedback: sigma * (-self.bandwidth * share / self.model_error),
            bandwidth_share: nalgebra::Vector1::new(share),
            inertia,
            ringing,
        })
    }
}
