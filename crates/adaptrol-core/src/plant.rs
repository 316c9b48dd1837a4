use crate::{Error, Real, Size, State, With};
use nalgebra::{OMatrix, OVector};

/// A system `ẋ = f(t, x, u)`, `y = h(x)`. It has no feedthrough, so a loop around it is never
/// algebraic.
///
/// Time is an `f64` in every precision: an `f32` clock cannot count milliseconds for long.
pub trait Plant {
    /// The state `x`.
    type State: State;
    /// The input `u`.
    type Input;
    /// The output `y`.
    type Output;

    /// `ẋ`. At a jump it is the value just after the jump.
    fn rate(&self, t: f64, x: &Self::State, u: &Self::Input) -> Self::State;

    /// `y`.
    fn output(&self, x: &Self::State) -> Self::Output;

    /// The first time later than `after` at which [`rate`](Self::rate) jumps.
    fn next_jump(&self, after: f64) -> Option<f64> {
        let _ = after;
        None
    }

    /// Refuses a state or an input of the wrong size. Only run-time sizes need it.
    fn check(&self, x: &Self::State, u: &Self::Input) -> Result<(), Error> {
        let _ = (x, u);
        Ok(())
    }
}

impl<P: Plant + ?Sized> Plant for &P {
    type State = P::State;
    type Input = P::Input;
    type Output = P::Output;

    #[inline]
    fn rate(&self, t: f64, x: &P::State, u: &P::Input) -> P::State {
        P::rate(self, t, x, u)
    }

    #[inline]
    fn output(&self, x: &P::State) -> P::Output {
        P::output(self, x)
    }

    fn next_jump(&self, after: f64) -> Option<f64> {
        P::next_jump(self, after)
    }

    fn check(&self, x: &P::State, u: &P::Input) -> Result<(), Error> {
        P::check(self, x, u)
    }
}

/// A model in state-dependent coefficient form, `ẋ = A(x) x + B(x) u + d(x)`, with `N` states and
/// `M` inputs.
pub trait Sdc<T: Real, N: With<M>, M: Size> {
    /// The numbers of states and inputs.
    fn sizes(&self) -> (N, M);

    /// `A`, `B` and `d` at `x`.
    fn coefficients(&self, x: &OVector<T, N>) -> Coefficients<T, N, M>;
}

/// The coefficients of `ẋ = A x + B u + d` at one state.
#[derive(Clone, Debug, PartialEq)]
pub struct Coefficients<T: Real, N: With<M>, M: Size> {
    /// `A`.
    pub a: OMatrix<T, N, N>,
    /// `B`.
    pub b: OMatrix<T, N, M>,
    /// `d`, the part that does not vanish with `x`, such as gravity.
    pub offset: OVector<T, N>,
}

impl<T: Real, N: With<M>, M: Size> Coefficients<T, N, M> {
    /// `A x + B u + d`.
    #[inline]
    pub fn rate(&self, x: &OVector<T, N>, u: &OVector<T, M>) -> OVector<T, N> {
        &self.a * x + &self.b * u + &self.offset
    }
}
