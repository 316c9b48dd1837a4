//! One flight through a sequence of regimes, and what is measured on it.

use adaptrol_core::nalgebra::{SVector, Vector1};
use adaptrol_core::{DiscreteLaw, FixedStep, Plant, Sampled};
use adaptrol_plants::FnPlant;
use adaptrol_sim::ndarray::{Array2, ArrayView2, Axis, s};
use adaptrol_sim::{Fixed, Random, Simulation, Trace, delay_margin, metrics};
use anyhow::Result;

use super::aircraft::{Aircraft, MARGIN, PERIOD, Regime};

/// The regimes A B C A B C D A B C E.
const ORDER: [usize; 11] = [0, 1, 2, 0, 1, 2, 3, 0, 1, 2, 4];
/// The samples after each jump over which the error is taken.
const WINDOW: usize = 1000;
/// The standard deviation of the noise on every state.
const NOISE: f64 = 1e-3;
/// A flight has diverged once a state is this many times its usual size.
const LIMIT: f64 = 20.0;

/// How a flight departs from the nominal one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Condition {
    Nominal,
    Noisy,
    Delayed,
    MuchDelayed,
    Inexact,
    Gusty,
    WeakInput,
}

impl Condition {
    pub const ALL: [Self; 7] = [
        Self::Nominal,
        Self::Noisy,
        Self::Delayed,
        Self::MuchDelayed,
        Self::Inexact,
        Self::Gusty,
        Self::WeakInput,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Nominal => "Nominal",
            Self::Noisy => "3× the noise",
            Self::Delayed => "Delay of 0.05 s",
            Self::MuchDelayed => "Delay of 0.15 s",
            Self::Inexact => "Regimes return within ±10 %",
            Self::Gusty => "Gusts",
            Self::WeakInput => "Input gain of 0.7",
        }
    }
}

/// A sampled law for an aircraft of `N` states.
pub trait Pilot<const N: usize>:
    DiscreteLaw<
        Scalar = f64,
        Measurement = SVector<f64, N>,
        Reference = Vector1<f64>,
        Command = Vector1<f64>,
    > + Clone
{
}
impl<const N: usize, L> Pilot<N> for L where
    L: DiscreteLaw<
            Scalar = f64,
            Measurement = SVector<f64, N>,
            Reference = Vector1<f64>,
            Command = Vector1<f64>,
        > + Clone
{
}

/// The RMS of `‖x − x_r‖` in the 10 s after a jump, averaged over the jumps of each kind.
#[derive(Clone, Copy, Debug)]
pub struct Errors {
    pub seen: f64,
    pub new: f64,
    /// The command's largest change in one sample.
    pub largest_step: f64,
}

pub struct Flight<'a, const N: usize> {
    aircraft: &'a Aircraft<N>,
    condition: Condition,
    /// Each regime, with the sample at which it begins.
    pub regimes: Vec<(usize, Regime)>,
    samples: usize,
    /// The sample from which the reference stops switching.
    calm_from: usize,
    /// What gusts add to `f` at each sample.
    gusts: Vec<f64>,
    noise_seed: u64,
}

impl<'a, const N: usize> Flight<'a, N> {
    /// Eleven regimes of 10 to 30 s each. Every condition has the same draws.
    pub fn new(aircraft: &'a Aircraft<N>, condition: Condition, mut random: Random) -> Self {
        let kinds = [0, 1, 2, 3, 4].map(|index| (aircraft.regime)(index, &mut random));
        let spread = if condition == Condition::Inexact { 0.1 } else { 0.0 };
        let (mut regimes, mut samples) = (Vec::new(), 0);
        for index in ORDER {
            regimes
                .push((samples, kinds[index].map(|c| c * (1.0 + random.uniform(-spread, spread)))));
            samples += (random.uniform(10.0, 30.0) / PERIOD) as usize;
        }
        let noise_seed = random.seed();
        // A tenth of the aircraft's size in RMS, correlated over one second.
        let blow = |gust: &mut f64, _| {
            *gust += 0.1 * aircraft.size * (2.0 * PERIOD).sqrt() * random.normal() - PERIOD * *gust;
            Some(*gust)
        };
        let gusts =
            (0..if condition == Condition::Gusty { samples } else { 0 }).scan(0.0, blow).collect();
        Self { aircraft, condition, regimes, samples, calm_from: samples, gusts, noise_seed }
    }

    /// The first three regimes for 20 s each, and then 60 s at a constant reference.
    pub fn ending_calm(aircraft: &'a Aircraft<N>, random: Random) -> Self {
        let whole = Self::new(aircraft, Condition::Nominal, random);
        let regimes = (0..3).map(|i| (2000 * i, whole.regimes[i].1)).collect();
        Self { regimes, samples: 12_000, calm_from: 6000, ..whole }
    }

    /// `x − x_r` at each sample and the trace, or `None` if the flight diverges.
    pub fn fly(&self, law: impl Pilot<N>) -> Result<Option<(Array2<f64>, Trace)>> {
        let delay = match self.condition {
            Condition::Delayed => 0.05,
            Condition::MuchDelayed => 0.15,
            _ => 0.0,
        };
        let trace = match self.simulate(law, delay) {
            Err(error) if error.is_divergence() => return Ok(None),
            other => other?,
        };
        let (model, mut wanted) = (self.aircraft.model()?, SVector::<f64, N>::zeros());
        let mut error = trace.signal("state")?.to_owned();
        for (sample, mut row) in error.rows_mut().into_iter().enumerate() {
            row.iter_mut().zip(&wanted).for_each(|(x, wanted)| *x -= wanted);
            let rate = |_, x: &_| model.rate(x, &Vector1::new(self.reference(sample)));
            wanted = FixedStep::Rk4.step(rate, 0.0, &wanted, PERIOD);
        }
        Ok(Some((error, trace)))
    }

    /// A flight that diverges counts as the size at which it was stopped.
    pub fn errors(&self, law: impl Pilot<N>) -> Result<Errors> {
        let Some((error, trace)) = self.fly(law)? else {
            let limit = LIMIT * self.aircraft.size;
            return Ok(Errors { seen: limit, new: limit, largest_step: limit });
        };
        let [seen, new] = [true, false].map(|seen| {
            let windows: Vec<_> = self.windows(error.view(), seen).map(metrics::rms).collect();
            windows.iter().sum::<f64>() / windows.len() as f64
        });
        let largest_step = metrics::peak(trace.signal("command")?.diff(1, Axis(0)).view());
        Ok(Errors { seen, new, largest_step })
    }

    /// The stretches of `signal` after each jump into a regime that was `seen` before, or was not.
    pub fn windows<'s>(
        &self,
        signal: ArrayView2<'s, f64>,
        seen: bool,
    ) -> impl Iterator<Item = ArrayView2<'s, f64>> {
        let jumps = (1..ORDER.len()).filter(move |&i| ORDER[..i].contains(&ORDER[i]) == seen);
        jumps.map(move |i| signal.slice_move(s![self.regimes[i].0..self.regimes[i].0 + WINDOW, ..]))
    }

    /// The delay margin, and the command's noise over the last quarter without delay.
    pub fn margin_and_noise(&self, law: impl Pilot<N>) -> Result<[f64; 2]> {
        let mut noise = f64::NAN;
        let margin = delay_margin(MARGIN / 8.0, 4.0 * MARGIN, |delay| {
            let trace = self.simulate(law.clone(), delay)?;
            if delay == 0.0 {
                noise =
                    metrics::noise(trace.signal("command")?.slice(s![self.samples * 3 / 4.., ..]));
            }
            Ok(trace)
        })?;
        Ok([margin, noise])
    }

    /// A square wave of period 10 s.
    fn reference(&self, sample: usize) -> f64 {
        let high = sample >= self.calm_from || (sample / 500).is_multiple_of(2);
        if high { self.aircraft.size } else { -self.aircraft.size }
    }

    fn simulate(&self, law: impl Pilot<N>, delay: f64) -> Result<Trace, adaptrol_sim::Error> {
        let Aircraft { linear, command_input, uncertainty, size, .. } = self.aircraft;
        let input_gain = if self.condition == Condition::WeakInput { 0.7 } else { 1.0 };
        let noise = if self.condition == Condition::Noisy { 3.0 * NOISE } else { NOISE };
        // Everything changes at a sample, and a step's last stage is evaluated just before one.
        let plant = FnPlant::new(|t, x: &SVector<f64, N>, u: &Vector1<f64>| {
            let sample = sample_at(t);
            let regime =
                &self.regimes[self.regimes.partition_point(|&(from, _)| from <= sample) - 1].1;
            let f = uncertainty(regime, x) + self.gusts.get(sample).unwrap_or(&0.0);
            linear.rate(t, x, &(u * input_gain).add_scalar(f))
                + command_input * self.reference(sample)
        });
        let reference = |t| Vector1::new(self.reference(sample_at(t)));
        let simulation = Simulation::new(plant, SVector::zeros(), reference, time(self.samples))
            .with_method(Fixed::new(FixedStep::Heun, PERIOD))
            .with_noise(SVector::repeat(noise))
            .with_seed(self.noise_seed)
            .with_delay(delay)
            .with_divergence_limit(LIMIT * size)
            .without_law_signals();
        Ok(simulation.run(Sampled::new(law, PERIOD)?)?.trace)
    }
}

pub fn time(sample: usize) -> f64 {
    sample as f64 * PERIOD
}

/// The last sample at or before `t`, exactly.
fn sample_at(t: f64) -> usize {
    let nearest = (t / PERIOD + 0.5) as usize;
    nearest - usize::from(time(nearest) > t)
}
