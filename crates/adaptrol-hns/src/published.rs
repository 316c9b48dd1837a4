use crate::hippocampus::{Hippocampus, first_recall, resized};
use crate::striatum::{LyapunovStriatum, LyapunovStriatumState};
use crate::{Target, neocortex::Neocortex};
use adaptrol_core::{
    ContinuousLaw, Error, Float, Law, Real, Sample, Signals, Size, State, With, impl_state,
};
use core::marker::PhantomData;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};
use nalgebra::{OVector, U1};

/// Experience inference as Perrusquía and Guo publish it, in continuous time.
///
/// The hippocampus `H` runs under the policy of the neocortex `C` towards a [`Target`] `R`, and
/// the striatum adapts until the machine does the same.
///
/// Traces record `model_command` (`u_r`), `model_gain` (`K`) and `model_error` (`x − x_r`).
#[derive(Clone, Debug)]
pub struct Published<T: Float, N, Z: With<M>, M: Size, H, C, R> {
    hippocampus: H,
    neocortex: C,
    striatum: LyapunovStriatum<T, Z, M>,
    types: PhantomData<(N, R)>,
}

/// The state of the [`Published`] law.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<N>, OVector<T, N>: serde::Serialize,
            C: serde::Serialize, LyapunovStriatumState<T, Z, M>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<N>, OVector<T, N>: serde::Deserialize<'de>,
            C: serde::Deserialize<'de>, LyapunovStriatumState<T, Z, M>: serde::Deserialize<'de>"
    ))
)]
pub struct PublishedState<T: Real, N: Size, Z: With<M>, M: Size, C> {
    /// `x_r`.
    pub model_state: OVector<T, N>,
    /// The neocortex's state.
    pub neocortex: C,
    /// `𝒫` and `L̂`.
    pub striatum: LyapunovStriatumState<T, Z, M>,
}
impl_state!([T: Real, N: Size, Z: With<M>, M: Size, C: State<Scalar = T>]
    PublishedState<T, N, Z, M, C>: T { model_state, neocortex, striatum });

impl<T: Float, N: Size, Z: With<M>, M: Size, H, C, R> Published<T, N, Z, M, H, C, R>
where
    H: Hippocampus<T, N, Z, M>,
    C: Neocortex<T, Z, M>,
{
    /// Joins the three parts. Run-time sizes are checked when the law starts.
    pub fn new(hippocampus: H, neocortex: C, striatum: LyapunovStriatum<T, Z, M>) -> Self {
        Self { hippocampus, neocortex, striatum, types: PhantomData }
    }
}

impl<T: Float, N: Size, Z: With<M>, M: Size, H, C, R> Law for Published<T, N, Z, M, H, C, R>
where
    H: Hippocampus<T, N, Z, M>,
    C: Neocortex<T, Z, M>,
    R: Target<T, N>,
{
    type Scalar = T;
    type State = PublishedState<T, N, Z, M, C::State>;
    type Measurement = OVector<T, N>;
    type Reference = R;
    type Command = OVector<T, M>;

    fn start(&self, x: &Self::Measurement, target: &R) -> Result<Self::State, Error> {
        let recall = first_recall(&self.hippocampus, x, target)?;
        Ok(PublishedState {
            model_state: x.clone(),
            neocortex: self.neocortex.start(&recall)?,
            striatum: self.striatum.start(&recall)?,
        })
    }

    /// Presets the gain on the augmented state `y`, where there is one.
    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &Self::Command) {
        let goal = now.reference.goal();
        let y = self.hippocampus.recall(now.time, &goal.state, &goal).coordinates;
        if !y.norm_squared().is_zero() {
            let excess = self.eval(state, now).0 - command;
            state.striatum.adapted_gain += excess * y.transpose() / y.norm_squared();
            self.constrain(state);
        }
    }

    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        self.neocortex.keep_learnt(&before.neocortex, &mut after.neocortex);
        after.striatum.adapted_gain.copy_from(&before.striatum.adapted_gain);
    }

    fn signals(&self, state: &Self::State, now: Sample<'_, Self>, signals: &mut Signals<'_, T>) {
        let recall = self.hippocampus.recall(now.time, &state.model_state, &now.reference.goal());
        let (k, _) = self.neocortex.eval(&state.neocortex, &recall);
        signals.add("model_command", &(recall.holding_input() - &k * recall.coordinates));
        signals.add("model_gain", &k);
        signals.add("model_error", &(now.measurement - &state.model_state));
    }
}

impl<T: Float, N: Size, Z: With<M>, M: Size, H, C, R> ContinuousLaw
    for Published<T, N, Z, M, H, C, R>
where
    H: Hippocampus<T, N, Z, M>,
    C: Neocortex<T, Z, M>,
    R: Target<T, N>,
{
    #[inline(always)]
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (Self::Command, Self::State) {
        let goal = now.reference.goal();
        let ideal = self.hippocampus.recall(now.time, &state.model_state, &goal);
        let real = self.hippocampus.recall(now.time, now.measurement, &goal);
        let (model, z_r) = (&ideal.model, &ideal.coordinates);

        let (k, neocortex) = self.neocortex.eval(&state.neocortex, &ideal);
        let u_r = ideal.holding_input() - &k * z_r; // (17)
        let a_c = &model.a - &model.b * k; // (22)
        let e = &real.coordinates - z_r; // (23)
        let (u, striatum) = self.striatum.eval(&state.striatum, &real, &e, &a_c, now.bounds);

        let states = self.hippocampus.sizes().0;
        let model_state = goal.rate + resized(&model.rate(z_r, &u_r), states, U1, T::zero());
        (u, PublishedState { model_state, neocortex, striatum })
    }

    #[inline(always)]
    fn output(&self, state: &Self::State, now: Sample<'_, Self>) -> Self::Command {
        state.striatum.command(&self.hippocampus.recall(
            now.time,
            now.measurement,
            &now.reference.goal(),
        ))
    }

    #[inline]
    fn constrain(&self, state: &mut Self::State) {
        self.striatum.constrain(&mut state.striatum);
    }

    fn longest_step(&self) -> f64 {
        self.neocortex.longest_step()
    }
}
