use crate::{Bounds, Error, Field, FixedStep, Real, Size, State, impl_state};
use nalgebra::OVector;
#[cfg(feature = "serde")]
use nalgebra::{DefaultAllocator, allocator::Allocator};

/// What every control law declares. `self` holds the gains, and all that changes is in `State`.
///
/// A law also implements [`ContinuousLaw`] or, if it exists only in discrete time,
/// [`DiscreteLaw`].
pub trait Law: Sized {
    /// The type of each number.
    type Scalar: Real;
    /// What the law remembers.
    type State: State<Scalar = Self::Scalar>;
    /// What it measures, `y`.
    type Measurement: State<Scalar = Self::Scalar>;
    /// What it is asked to follow, `r`.
    type Reference: State<Scalar = Self::Scalar>;
    /// What it commands, `u`.
    type Command: State<Scalar = Self::Scalar>;

    /// The state at the first sample. Refuses a measurement or reference of the wrong size.
    fn start(&self, y: &Self::Measurement, r: &Self::Reference) -> Result<Self::State, Error>;

    /// Adjusts a fresh state so that the law commands `command`, as by presetting an integrator.
    /// [`Sampled::engage`](crate::Sampled::engage) fades out whatever difference is left.
    fn take_over(&self, state: &mut Self::State, now: Sample<'_, Self>, command: &Self::Command) {
        let _ = (state, now, command);
    }

    /// Copies what adaptation has learnt from `before` to `after`, undoing one step's learning.
    /// [`Sampled::freeze`](crate::Sampled::freeze) calls it.
    fn keep_learnt(&self, before: &Self::State, after: &mut Self::State) {
        let _ = (before, after);
    }

    /// Names the derived quantities that traces record beside the state.
    fn signals(
        &self,
        state: &Self::State,
        now: Sample<'_, Self>,
        signals: &mut Signals<'_, Self::Scalar>,
    ) {
        let _ = (state, now, signals);
    }
}

/// A law given by differential equations. It runs in continuous time and, as a [`DiscreteLaw`],
/// from a timer.
pub trait ContinuousLaw: Law {
    /// The command and the state's time derivative, together because they share most of their work.
    ///
    /// The plant receives `now.bounds.clamp(command)`, which a law can use against wind-up.
    fn eval(&self, state: &Self::State, now: Sample<'_, Self>) -> (Self::Command, Self::State);

    /// The command alone. Override it where that takes much less work than [`eval`](Self::eval).
    #[inline(always)]
    fn output(&self, state: &Self::State, now: Sample<'_, Self>) -> Self::Command {
        self.eval(state, now).0
    }

    /// Returns the state to its allowed set after a step: a projection, a symmetry or a floor.
    fn constrain(&self, state: &mut Self::State) {
        let _ = state;
    }

    /// The longest RK4 step that the law's own equations tolerate, in seconds. A longer sampling
    /// period is divided into steps no longer than this.
    fn longest_step(&self) -> f64 {
        f64::INFINITY
    }
}

/// A law that runs from a timer. At each sample its state is first brought up to date over the
/// period that has just ended, and then gives the command.
pub trait DiscreteLaw: Law {
    /// The state at the end of `period`, from the state at its start.
    fn advance(&self, state: &Self::State, period: Period<'_, Self>) -> Result<Self::State, Error>;

    /// The command to hold until the next sample.
    fn command(&self, state: &Self::State, now: Sample<'_, Self>) -> Self::Command;
}

/// The most RK4 steps that one sampling period is divided into.
const MOST_STEPS: usize = 10_000;

/// RK4 over the period that has ended, with the measurement and reference interpolated linearly.
/// Holding them instead would bias every tracking error by half a period of motion.
impl<L: ContinuousLaw> DiscreteLaw for L {
    #[inline(always)]
    fn advance(&self, state: &L::State, period: Period<'_, L>) -> Result<L::State, Error> {
        let Period { start, end, duration, .. } = period;
        let per_second = duration.recip();
        let rate = |since: f64, state: &L::State| {
            let measurement = &between(start.measurement, end.measurement, since * per_second);
            let reference = &between(start.reference, end.reference, since * per_second);
            self.eval(state, Sample { time: start.time + since, measurement, reference, ..end }).1
        };
        let (steps, h) = divide(duration, self.longest_step())?;
        let mut state = state.clone();
        for since in (0..steps).map(|step| step as f64 * h) {
            state = FixedStep::Rk4.step(rate, since, &state, h);
            self.constrain(&mut state);
        }
        Ok(state)
    }

    #[inline(always)]
    fn command(&self, state: &L::State, now: Sample<'_, L>) -> L::Command {
        self.output(state, now)
    }
}

/// The number and length of the steps, each shorter than `longest`, that make up `duration`.
#[inline(always)]
fn divide(duration: f64, longest: f64) -> Result<(usize, f64), Error> {
    if duration < longest {
        return Ok((1, duration));
    }
    match ((duration / longest) as usize).saturating_add(1) {
        steps @ ..=MOST_STEPS => Ok((steps, duration / steps as f64)),
        _ => Err(Error::Fault("the period is too long for the law's fastest dynamics")),
    }
}

#[inline(always)]
fn between<S: State>(start: &S, end: &S, share: f64) -> S {
    start.clone().combined([end], |start, [end]| start + S::Scalar::of(share) * (end - start))
}

/// What a law sees at one instant.
pub struct Sample<'a, L: Law> {
    /// Seconds since the law started.
    pub time: f64,
    /// `y`.
    pub measurement: &'a L::Measurement,
    /// `r`.
    pub reference: &'a L::Reference,
    /// The commands that the actuators can deliver now.
    pub bounds: &'a Bounds<L::Command>,
}

/// The sampling period that has just ended.
pub struct Period<'a, L: Law> {
    /// The previous sample, with the present bounds.
    pub start: Sample<'a, L>,
    /// The present sample.
    pub end: Sample<'a, L>,
    /// The time between them, above zero.
    pub duration: f64,
    /// The command that was sent at the previous sample, within the limits.
    pub applied: &'a L::Command,
}

// Deriving these would ask the law itself to be `Copy`.
impl<L: Law> Copy for Sample<'_, L> {}
impl<L: Law> Clone for Sample<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}
impl<L: Law> Copy for Period<'_, L> {}
impl<L: Law> Clone for Period<'_, L> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Collects the named quantities of [`Law::signals`].
pub struct Signals<'a, T>(&'a mut dyn FnMut(Field<'_, T>));

impl<'a, T: Real> Signals<'a, T> {
    /// Hands each added matrix to `record`.
    pub fn new(record: &'a mut dyn FnMut(Field<'_, T>)) -> Self {
        Self(record)
    }

    /// Records `value` under `name`. A law adds the same names and sizes at every sample.
    pub fn add(&mut self, name: &'static str, value: &impl State<Scalar = T>) {
        value.visit(name, &mut self.0);
    }
}

/// One instant of a trajectory to follow: the reference of the tracking laws.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(bound(
        serialize = "DefaultAllocator: Allocator<D>, OVector<T, D>: serde::Serialize",
        deserialize = "DefaultAllocator: Allocator<D>, OVector<T, D>: serde::Deserialize<'de>"
    ))
)]
pub struct Motion<T: Real, D: Size> {
    /// The wanted value.
    pub position: OVector<T, D>,
    /// Its first time derivative.
    pub velocity: OVector<T, D>,
    /// Its second time derivative.
    pub acceleration: OVector<T, D>,
}
impl_state!([T: Real, D: Size] Motion<T, D>: T { position, velocity, acceleration });

impl<T: Real, D: Size> Motion<T, D> {
    /// A set-point: at rest at `position`.
    pub fn rest(position: OVector<T, D>) -> Self {
        let zero = position.map(|_| T::zero());
        Self { position, velocity: zero.clone(), acceleration: zero }
    }

    /// Refuses a motion that does not have `size` entries in each part.
    pub fn check(&self, size: usize) -> Result<(), Error> {
        crate::check::shape("reference position", &self.position, (size, 1))?;
        crate::check::shape("reference velocity", &self.velocity, (size, 1))?;
        crate::check::shape("reference acceleration", &self.acceleration, (size, 1))
    }
}
