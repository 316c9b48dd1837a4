use crate::method::{Engine, Rate, STATE, resolution};
use crate::{Cause, FixedStep, InputError, Method, Real, State};
use adaptrol_core::check;

/// Euler, Heun or RK4 on the grid `start + k · step`.
///
/// A step that holds a jump, an event or an end time is split there, and the grid then resumes.
/// Dense output is the cubic through both ends of a step with their slopes. The scalar may be any
/// [`Real`], including a group of SIMD lanes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fixed {
    method: FixedStep,
    step: f64,
}

impl Fixed {
    /// `step` is positive in both directions of time.
    pub fn new(method: FixedStep, step: f64) -> Self {
        Self { method, step }
    }
}

impl<S: State> Method<S> for Fixed {
    type Engine = Grid<S>;

    fn engine(self, origin: f64, state: &S) -> Result<Grid<S>, InputError> {
        check::positive("the step", self.step)?;
        Ok(Grid { fixed: self, origin, slope: state.clone(), end: None, reusable: false })
    }
}

pub struct Grid<S> {
    fixed: Fixed,
    origin: f64,
    /// The rate at the start of the last step.
    slope: S,
    /// The time, state and rate at the end of the last step, once dense output has needed them.
    end: Option<(f64, S, S)>,
    reusable: bool,
}

impl<S> Grid<S> {
    /// The next grid point, or `edge` if that comes first or differs by mere rounding.
    #[inline]
    fn next_time(&self, t: f64, edge: f64) -> f64 {
        let step = self.fixed.step.copysign(edge - t);
        let slack = 1e-9 * self.fixed.step + resolution(t.abs() + self.origin.abs());
        let position = (t - self.origin + slack.copysign(step)) / step;
        let passed = position as i64 as f64 - f64::from(position < 0.0);
        let next = self.origin + (passed + 1.0) * step;
        if (next - t).abs() + slack < (edge - t).abs() { next } else { edge }
    }
}

impl<S: State> Engine<S> for Grid<S> {
    const MAX_STEPS: u64 = 1_000_000_000;

    #[inline]
    fn step<F: FnMut(f64, &S) -> S>(
        &mut self,
        rate: &mut Rate<F>,
        t: f64,
        x: &S,
        next: &mut S,
    ) -> Result<f64, Cause> {
        rate.check_reach(t, self.fixed.step)?;
        if self.fixed.step < 2.0 * resolution(t.abs() + self.origin.abs()) {
            let (name, expected) = ("the step", "longer than the rounding of the time");
            return Err(InputError::OutOfRange { name, value: self.fixed.step, expected }.into());
        }
        let end = self.next_time(t, rate.edge);
        let (mut first, mut known) = (true, self.end.take().filter(|_| self.reusable));
        self.reusable = true;
        let slope = |t, x: &S| {
            let slope = match known.take() {
                Some((_, _, slope)) => slope,
                None => rate.at(t, x),
            };
            if core::mem::take(&mut first) {
                self.slope.clone_from(&slope);
            }
            slope
        };
        *next = self.fixed.method.step(slope, t, x, end - t);
        match next.non_finite(STATE) {
            None => Ok(end),
            // Only on the first step is a bad rate surely the model's doing, not the method's.
            Some(entry) => Err(match self.slope.non_finite(STATE) {
                Some(entry) if rate.counts.steps == 0 => Cause::NonFiniteRate(entry),
                _ => Cause::Diverged(entry),
            }),
        }
    }

    fn interpolate<F: FnMut(f64, &S) -> S>(
        &mut self,
        rate: &mut Rate<F>,
        (t0, x0): (f64, &S),
        (t1, x1): (f64, &S),
        t: f64,
    ) -> S {
        let (t1, x1, k1) = self.end.get_or_insert_with(|| (t1, x1.clone(), rate.at(t1, x1)));
        let (h, s) = (*t1 - t0, (t - t0) / (*t1 - t0));
        let [a, b, c] =
            [s * s * (3.0 - 2.0 * s), h * s * (1.0 - s) * (1.0 - s), h * s * s * (s - 1.0)]
                .map(S::Scalar::of);
        x0.clone().combined([x1, &self.slope, k1], |x0, [x1, k0, k1]| {
            x0 + (a * (x1 - x0) + b * k0 + c * k1)
        })
    }

    #[inline]
    fn restart(&mut self) {
        self.reusable = false;
    }
}
