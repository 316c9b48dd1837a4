use super::NominalModel;
use adaptrol_core::{Coefficients, Empty, Float, Sdc, Size, State, With};
use nalgebra::OVector;

/// The hippocampus of a [`Controller`](crate::Controller): a nominal model, and whatever is learnt
/// about it from sample to sample.
pub trait Experience<T: Float, N: With<M>, M: Size> {
    /// What has been learnt.
    type State: State<Scalar = T>;

    /// Whether the model comes to need the inputs that the machine needs. If so, its policy starts
    /// at full strength and keeps within the machine's limits.
    const FITS_THE_MACHINE: bool = false;

    /// The model that the user gave.
    fn nominal(&self) -> &impl Sdc<T, N, M>;

    /// The state before anything is learnt.
    fn start(&self) -> Self::State;

    /// Notes that the actuators deliver `command` at the start.
    fn take_over(&self, state: &mut Self::State, command: &OVector<T, M>) {
        let _ = (state, command);
    }

    /// The state after the machine has made `transition`.
    fn learn(&self, state: &Self::State, transition: Transition<'_, T, N, M>) -> Self::State;

    /// The best model now known, at `x`.
    fn coefficients(&self, state: &Self::State, x: &OVector<T, N>) -> Coefficients<T, N, M>;

    /// Copies what has been learnt from `before` to `after`, to freeze learning.
    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        after.clone_from(before);
    }
}

/// What the machine did over one sampling period.
#[derive(Clone, Debug)]
pub struct Transition<'a, T: Float, N: Size, M: Size> {
    /// The measured state at the start.
    pub from: &'a OVector<T, N>,
    /// The measured state at the end.
    pub to: &'a OVector<T, N>,
    /// The command that was sent at the start.
    pub command: &'a OVector<T, M>,
    /// The length of the period in seconds.
    pub duration: T,
}

impl<T: Float, N: With<M>, M: Size, Model: Sdc<T, N, M>> Experience<T, N, M>
    for NominalModel<Model>
{
    type State = Empty<T>;

    fn nominal(&self) -> &impl Sdc<T, N, M> {
        &self.0
    }

    fn start(&self) -> Empty<T> {
        Empty::zeros()
    }

    #[inline]
    fn learn(&self, state: &Empty<T>, _: Transition<'_, T, N, M>) -> Empty<T> {
        *state
    }

    #[inline]
    fn coefficients(&self, _: &Empty<T>, x: &OVector<T, N>) -> Coefficients<T, N, M> {
        self.0.coefficients(x)
    }
}
