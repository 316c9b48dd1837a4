use crate::{Real, State};
use nalgebra::SimdValue;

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
        let (mut stages, mut time, mut stage) = (stages.iter(), t, x.clone());
        let mut sum = x.clone().combined([], |_, []| S::Scalar::of(0.0));
        if S::Scalar::LANES > 1 {
            // Lanes never fit in registers. Kept whole in memory, they are not copied between spills.
            core::hint::black_box((&mut stage, &mut sum));
        }
        // With `f` called from one place, it is inlined and a small state stays in registers.
        loop {
            let k = f(time, &stage);
            let Some(&(weight, next)) = stages.next() else {
                let share = S::Scalar::of(h * total.recip());
                return k.combined([x, &sum], |k, [x, sum]| x + share * (sum + k));
            };
            assign(&mut sum, None, weight, &k);
            assign(&mut stage, Some(x), next * h, &k);
            time = t + next * h;
        }
    }
}

/// `y = x + h · k`, or `y += h · k` without an `x`.
#[inline(always)]
fn assign<S: State>(y: &mut S, x: Option<&S>, h: f64, k: &S) {
    match x {
        Some(x) => y.zip([x, k], &mut |y, [x, k]| add_scaled(y, Some(x), h, k)),
        None => y.zip([k], &mut |y, [k]| add_scaled(y, None, h, k)),
    }
}

#[inline(always)]
fn add_scaled<T: Real>(y: &mut [T], x: Option<&[T]>, h: f64, k: &[T]) {
    // Left to itself, the optimiser groups numbers across fields, and then has to shuffle them.
    let done = cfg_select! {
        feature = "std" => crate::vectorised::add_scaled(y, x, h, k),
        _ => 0,
    };
    for i in done..y.len() {
        y[i] = x.map_or(y[i], |x| x[i]) + T::of(h) * k[i];
    }
}
