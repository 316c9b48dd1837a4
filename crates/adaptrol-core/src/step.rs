use crate::{Real, State};

/// An explicit method with a fixed step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FixedStep {
    /// First order, one evaluation per step.
    Euler,
    /// Second order, two evaluations per step.
    Heun,
    /// The classical Runge–Kutta method: fourth order, four evaluations per step.
    #[default]
    Rk4,
}

impl FixedStep {
    /// The state of `ẋ = f(t, x)` at `t + h`. The first evaluation is `f(t, x)`.
    #[inline(always)]
    pub fn step<S: State>(self, mut f: impl FnMut(f64, &S) -> S, t: f64, x: &S, h: f64) -> S {
        // For each stage but the last, which has weight one: its weight, and the share of the step
        // at which its slope puts the next stage.
        let (stages, total): (&[(f64, f64)], f64) = match self {
            Self::Euler => (&[], 1.0),
            Self::Heun => (&[(1.0, 1.0)], 2.0),
            Self::Rk4 => (&[(1.0, 0.5), (2.0, 0.5), (2.0, 1.0)], 6.0),
        };
        let (of, mut stages) = (S::Scalar::of, stages.iter());
        let (mut time, mut stage) = (t, x.clone());
        let mut sum = x.clone().combined([], |_, []| of(0.0));
        // With `f` called from one place, it is inlined and a small state stays in registers.
        loop {
            let k = f(time, &stage);
            let Some(&(weight, next)) = stages.next() else {
                let share = of(h * total.recip());
                return k.combined([x, &sum], |k, [x, sum]| x + share * (sum + k));
            };
            sum.update([&k], |sum, [k]| sum + of(weight) * k);
            stage.update([x, &k], |_, [x, k]| x + of(next * h) * k);
            time = t + next * h;
        }
    }
}
