use crate::bounds::all_positive;
use crate::{Bounds, DiscreteLaw, Error, Float, Law, Period, Real, Sample, State, check};

/// The checkpoint format that this release writes.
const FORMAT_VERSION: u32 = 1;
/// The longest gap between samples that is accepted, in periods.
const LONGEST_GAP: f64 = 10.0;
/// The default length of a bumpless transfer, in periods.
const TRANSFER: f64 = 200.0;

/// Runs a law from a timer: one call per measurement, with no allocation at compile-time sizes.
///
/// Every command is finite and within the limits. A call that returns an error changes nothing,
/// so the caller can hold the last command, or stop the machine, and try the next sample.
#[derive(Clone)]
pub struct Sampled<L: Law> {
    law: L,
    period: f64,
    bounds: Bounds<L::Command>,
    rate_limit: Option<L::Command>,
    transfer_time: f64,
    frozen: bool,
    run: Option<RunOf<L>>,
}

type RunOf<L> =
    Run<<L as Law>::State, <L as Law>::Measurement, <L as Law>::Reference, <L as Law>::Command>;

/// All that is carried from one sample to the next.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Run<S, Y, R, U> {
    time: f64,
    state: S,
    measurement: Y,
    reference: R,
    command: U,
    /// The step that engagement would have caused, which fades over the transfer time.
    bump: U,
}

/// All that changes in a [`Sampled`] controller. The gains and limits are not part of it.
///
/// With the `serde` feature it can be stored. It resumes bit for bit through any format that keeps
/// floating-point numbers exactly, such as `serde_json` with its `float_roundtrip` feature.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Checkpoint<S, Y, R, U> {
    format_version: u32,
    frozen: bool,
    run: Option<Run<S, Y, R, U>>,
}

impl<L: DiscreteLaw<Scalar: Float>> Sampled<L> {
    /// Runs `law` every `period` seconds, without limits.
    pub fn new(law: L, period: f64) -> Result<Self, Error> {
        check::positive("period", period)?;
        let (bounds, transfer_time) = (Bounds::none(), TRANSFER * period);
        Ok(Self { law, period, bounds, rate_limit: None, transfer_time, frozen: false, run: None })
    }

    /// Keeps every command within `bounds`.
    pub fn with_bounds(self, bounds: Bounds<L::Command>) -> Result<Self, Error> {
        Self { bounds, ..self }.checked()
    }

    /// Keeps each entry of the command from changing by more than `limit` per second. The
    /// actuators are taken to start at zero, unless [`engage`](Self::engage) says otherwise.
    pub fn with_rate_limit(self, limit: L::Command) -> Result<Self, Error> {
        all_positive("rate limit", &limit)?;
        Self { rate_limit: Some(limit), ..self }.checked()
    }

    /// Sets how long [`engage`](Self::engage) takes to hand over. The default is 200 periods.
    pub fn with_transfer_time(self, transfer_time: f64) -> Result<Self, Error> {
        check::positive("transfer time", transfer_time)?;
        Ok(Self { transfer_time, ..self })
    }

    /// The command for a sample taken one period after the last. The first call starts the law.
    pub fn step(&mut self, y: &L::Measurement, r: &L::Reference) -> Result<L::Command, Error> {
        self.step_after(self.period, y, r)
    }

    /// The command for a sample taken `elapsed` seconds after the last, which may be up to ten
    /// periods.
    pub fn step_after(
        &mut self,
        elapsed: f64,
        y: &L::Measurement,
        r: &L::Reference,
    ) -> Result<L::Command, Error> {
        let plausible = elapsed > 0.0 && elapsed <= LONGEST_GAP * self.period;
        check::range("elapsed time", elapsed, plausible, "above zero and at most ten periods")?;
        let Some(run) = &mut self.run else { return self.begin(y, r, None) };
        accept("measurement", y, &run.measurement)?;
        accept("reference", r, &run.reference)?;

        let time = run.time + elapsed;
        let bounds = self.bounds.reachable(&run.command, self.rate_limit.as_ref(), elapsed);
        let fade = (1.0 - time / self.transfer_time).max(0.0);
        let for_law = &bounds.less(fade, &run.bump);
        let end = Sample { time, measurement: y, reference: r, bounds: for_law };
        let start = Sample {
            time: run.time,
            measurement: &run.measurement,
            reference: &run.reference,
            ..end
        };

        let period = Period { start, end, duration: elapsed, applied: &run.command };
        let mut state = self.law.advance(&run.state, period)?;
        if self.frozen {
            self.law.keep_learnt(&run.state, &mut state);
        }
        let wanted = self.law.command(&state, end).advanced(fade, &run.bump);
        still_finite(&state, &wanted, time)?;

        run.time = time;
        run.state = state;
        run.measurement.clone_from(y);
        run.reference.clone_from(r);
        run.command = bounds.clamp(wanted);
        Ok(run.command.clone())
    }

    /// Starts the law afresh on a machine whose actuators now deliver `command`, without a step.
    /// Returns the first command, which is `command` within the bounds.
    pub fn engage(
        &mut self,
        y: &L::Measurement,
        r: &L::Reference,
        command: &L::Command,
    ) -> Result<L::Command, Error> {
        self.begin(y, r, Some(command))
    }

    /// Stops adaptation, or lets it go on. The rest of the law keeps running.
    pub fn freeze(&mut self, frozen: bool) {
        self.frozen = frozen;
    }

    /// Forgets everything, so that the next sample starts the law afresh. On a running machine,
    /// [`engage`](Self::engage) does the same without a step in the command.
    pub fn reset(&mut self) {
        self.run = None;
    }

    /// The law.
    pub fn law(&self) -> &L {
        &self.law
    }

    /// The nominal period in seconds.
    pub fn period(&self) -> f64 {
        self.period
    }

    /// The magnitude limits.
    pub fn bounds(&self) -> &Bounds<L::Command> {
        &self.bounds
    }

    /// The law's state at the last sample, once there has been one.
    pub fn state(&self) -> Option<&L::State> {
        self.run.as_ref().map(|run| &run.state)
    }

    /// A copy of all that changes.
    pub fn checkpoint(&self) -> Checkpoint<L::State, L::Measurement, L::Reference, L::Command> {
        Checkpoint { format_version: FORMAT_VERSION, frozen: self.frozen, run: self.run.clone() }
    }

    /// Goes on from `checkpoint`, which must come from a law of the same sizes.
    pub fn restore(
        &mut self,
        checkpoint: Checkpoint<L::State, L::Measurement, L::Reference, L::Command>,
    ) -> Result<(), Error> {
        let Checkpoint { format_version, frozen, run } = checkpoint;
        let known = format_version == FORMAT_VERSION;
        check::range("checkpoint format version", f64::from(format_version), known, "1")?;
        if let Some(run) = &run {
            check::non_negative("checkpoint time", run.time)?;
            let (state, command) = self.fresh(&run.measurement, &run.reference)?;
            accept("state", &run.state, &state)?;
            accept("command", &run.command, &command)?;
            accept("bump", &run.bump, &command)?;
        }
        (self.frozen, self.run) = (frozen, run);
        Ok(())
    }

    fn begin(
        &mut self,
        y: &L::Measurement,
        r: &L::Reference,
        present: Option<&L::Command>,
    ) -> Result<L::Command, Error> {
        let (mut state, unlimited) = self.fresh(y, r)?;
        let zero = unlimited.combined([], |_, []| L::Scalar::of(0.0));
        present.map_or(Ok(()), |present| accept("command", present, &zero))?;
        let delivered = self.bounds.clamp(present.unwrap_or(&zero).clone());
        let bounds = &self.bounds.reachable(&delivered, self.rate_limit.as_ref(), self.period);
        let now = Sample { time: 0.0, measurement: y, reference: r, bounds };
        if present.is_some() {
            self.law.take_over(&mut state, now, &delivered);
        }
        let wanted = self.law.command(&state, now);
        still_finite(&state, &wanted, 0.0)?;

        let (command, bump) = match present {
            Some(_) => (delivered.clone(), delivered.advanced(-1.0, &wanted)),
            None => (bounds.clamp(wanted), zero),
        };
        let (time, measurement, reference) = (0.0, y.clone(), r.clone());
        self.run =
            Some(Run { time, state, measurement, reference, command: command.clone(), bump });
        Ok(command)
    }

    /// The law's first state and unlimited command, which show the sizes that all else must have.
    fn fresh(&self, y: &L::Measurement, r: &L::Reference) -> Result<(L::State, L::Command), Error> {
        check::finite("measurement", y)?;
        check::finite("reference", r)?;
        let state = self.law.start(y, r)?;
        let now = Sample { time: 0.0, measurement: y, reference: r, bounds: &Bounds::none() };
        let command = self.law.command(&state, now);
        self.check_limits(&command)?;
        Ok((state, command))
    }

    fn checked(self) -> Result<Self, Error> {
        self.run.as_ref().map_or(Ok(()), |run| self.check_limits(&run.command))?;
        Ok(self)
    }

    fn check_limits(&self, command: &L::Command) -> Result<(), Error> {
        self.bounds.check(command)?;
        self.rate_limit.as_ref().map_or(Ok(()), |limit| limit.check_shape("rate limit", command))
    }
}

#[inline]
fn accept<S: State>(name: &'static str, value: &S, template: &S) -> Result<(), Error> {
    value.check_shape(name, template)?;
    check::finite(name, value)
}

#[inline(always)]
fn still_finite(state: &impl State, command: &impl State, time: f64) -> Result<(), Error> {
    let entry = state.non_finite("state").or_else(|| command.non_finite("command"));
    entry.map_or(Ok(()), |entry| Err(Error::Diverged { entry, time }))
}
