//! Everything in a scenario but its controllers, ready to run them.

use std::rc::Rc;

use adaptrol_core::{Bounds, FixedStep, Sampled};
use adaptrol_sim::{Adaptive, Continuous, Fixed, Reference, Runner, Simulation, Stopped, Trace};
use nalgebra::DVector;

use crate::command::Command;
use crate::erased::{AnyLaw, AnyPlant, Values};
use crate::error::Result;
use crate::file::Range::{Below, Bound, Finite, Limit, NonNegative, Positive};
use crate::file::Section;
use crate::machine::{Common, Machine};
use crate::model::Model;
use crate::nominal::Nominal;
use crate::scoring::Scoring;

/// The scenario format that this release writes, and the newest that it reads.
const FORMAT: usize = 1;

pub(crate) struct Experiment<'a> {
    pub title: String,
    pub model_section: Section<'a>,
    pub nominal: Nominal,
    pub machine: Machine,
    pub start: DVector<f64>,
    pub command: Rc<Command>,
    pub flaws: Loop,
    pub duration: f64,
    pub seed: u64,
    /// How far the command takes each state from the operating point or from its start.
    pub reach: DVector<f64>,
    pub scoring: Scoring,
    pub record_controller: bool,
    integrator: Integrator,
    divergence_limit: f64,
}

/// How a controller meets the plant.
#[derive(Clone)]
pub(crate) struct Loop {
    pub continuous: bool,
    pub period: f64,
    pub delay: f64,
    pub lower: DVector<f64>,
    pub upper: DVector<f64>,
    jitter: f64,
    pub noise: Option<Values>,
    quantisation: Option<Values>,
    pub rate_limits: Option<Values>,
    initial_input: Option<Values>,
}

#[derive(Clone, Copy)]
enum Integrator {
    Adaptive { tolerance: f64 },
    Rk4 { step: f64 },
}

impl Loop {
    fn read(section: &Section<'_>, model: &Model) -> Result<Self> {
        let Model { states, inputs, .. } = model;
        let values = |vector: DVector<f64>| Values::new(vector.as_slice());
        let sensor = |key| {
            let size = section.vector(key, states, NonNegative, &[0.0]);
            size.map(|size| (size.max() > 0.0).then(|| values(size)))
        };
        let limits = section.vector("limits", inputs, Limit, &model.limits)?;
        let rate_limits = section.vector("rate_limits", inputs, Limit, &[f64::INFINITY])?;
        let flaws = Self {
            continuous: section.flag("continuous", false)?,
            period: section.number("period", Positive, 0.001)?,
            delay: section.number("delay", NonNegative, 0.0)?,
            lower: match section.get("lower_limits") {
                Some(_) => section.vector("lower_limits", inputs, Bound, (-&limits).as_slice())?,
                None => -&limits,
            },
            upper: limits,
            jitter: section.number("jitter", Below(0.5), 0.0)?,
            noise: sensor("noise")?,
            quantisation: sensor("quantisation")?,
            rate_limits: rate_limits.min().is_finite().then(|| values(rate_limits)),
            initial_input: section
                .optional_vector("initial_input", inputs, Finite, 0.0)?
                .map(values),
        };
        section.finish()?;
        let Self { continuous, period, delay, .. } = flaws;
        let faults = [
            (
                "lower_limits",
                (&flaws.upper - &flaws.lower).iter().any(|width| width.is_nan() || *width <= 0.0),
                "must lie below `limits`",
            ),
            (
                "delay",
                continuous && delay > 0.0 && delay < period,
                "must be zero, or at least the period, in continuous time",
            ),
            ("jitter", continuous && flaws.jitter > 0.0, "needs a sampled loop"),
            ("rate_limits", continuous && flaws.rate_limits.is_some(), "needs a sampled loop"),
        ];
        let fault = faults.into_iter().find(|fault| fault.1);
        fault.map_or(Ok(flaws), |(key, _, problem)| Err(section.error_at(key, problem)))
    }

    /// The loop in continuous time, with no flaws and no limits.
    pub fn ideal(&self) -> Self {
        Self {
            continuous: true,
            period: self.period,
            delay: 0.0,
            lower: self.lower.map(|_| f64::NEG_INFINITY),
            upper: self.upper.map(|_| f64::INFINITY),
            jitter: 0.0,
            noise: None,
            quantisation: None,
            rate_limits: None,
            initial_input: None,
        }
    }

    fn bounds(&self) -> Result<Bounds<Values>, adaptrol_core::Error> {
        if self.lower.iter().chain(&self.upper).all(|bound| bound.is_infinite()) {
            return Ok(Bounds::none());
        }
        Bounds::new(Values::new(self.lower.as_slice()), Values::new(self.upper.as_slice()))
    }
}

/// A run's trace, and why it ended early if it did.
pub(crate) type Run = (Trace, Option<adaptrol_sim::Error>);

impl<'a> Experiment<'a> {
    pub fn read(root: &Section<'a>) -> Result<Self> {
        let format = root.or("format", FORMAT as i64);
        if format.count(1..=1000)? > FORMAT {
            return Err(
                format.error(format!("this release reads formats up to {FORMAT}: update adaptrol"))
            );
        }
        let title = root.or("title", "Scenario").text()?.to_owned();
        let [model, plant] = ["model", "plant"].map(|name| root.section(name));
        let changes = root.sections("change")?;
        let [command, flaws, simulation, cost, metrics] =
            ["command", "loop", "simulation", "cost", "metrics"].map(|name| root.section(name));
        root.section("controller")?;
        root.section("sweep")?;
        root.finish()?;

        let model_section = model?.with_own_parameters()?;
        let nominal = Nominal::read(&model_section)?;
        let (model, simulation) = (&nominal.model, simulation?);
        let plant = plant?.over(&model_section).with_own_parameters()?;
        let start = plant.vector("initial", &model.states, Finite, nominal.point.as_slice())?;
        let first_outputs = &nominal.c * &start;
        let command = command?.with_parameters_of(&model_section);
        let command = Rc::new(Command::read(&command, &nominal.outputs, first_outputs.as_slice())?);
        let seed = simulation.or("seed", 0).seed()?;
        let common = Common { model, model_section: &model_section, command: &command, seed };
        let machine = Machine::read(plant, changes, &common)?;
        let flaws = Loop::read(&flaws?, model)?;

        let duration = simulation.number("duration", Positive, command.usual_duration())?;
        let times = (0..=100).map(|k| duration * f64::from(k) / 100.0);
        let (mut reach, mut travel) = ((&start - &nominal.point).abs(), 0.0_f64);
        for r in times.map(|t| (&*command).at(t)) {
            let wanted = nominal.wanted_state(&r);
            reach = reach.sup(&(&wanted - &nominal.point).abs()).sup(&(&wanted - &start).abs());
            travel = travel.max(
                (DVector::from_column_slice(&r[..first_outputs.len()]) - &first_outputs).norm(),
            );
        }
        let kinds = [("adaptive", false), ("rk4", true)];
        let integrator = match simulation
            .or("integrator", "adaptive")
            .choice("integrator", &kinds)?
        {
            true => Integrator::Rk4 { step: simulation.number("step", Positive, flaws.period)? },
            false => {
                Integrator::Adaptive { tolerance: simulation.number("tolerance", Positive, 1e-8)? }
            }
        };
        match integrator {
            Integrator::Rk4 { step } if step < 1e-5 * flaws.period || step < 1e-9 * duration => {
                return Err(
                    simulation.error_at("step", "gives more than 10⁵ steps a period, or 10⁹ a run")
                );
            }
            Integrator::Adaptive { tolerance } if !(1e-13..=0.1).contains(&tolerance) => {
                return Err(simulation.error_at("tolerance", "must be from 1e-13 to 0.1"));
            }
            _ => {}
        }
        let scale = reach.max().max(start.amax()).max(1.0).log10().ceil();
        let divergence_limit =
            simulation.number("divergence_limit", Positive, 10_f64.powf(6.0 + scale))?;
        let record_controller = simulation.flag("record_controller", false)?;
        simulation.finish()?;
        let scoring = Scoring::read(&cost?, &metrics?, &nominal, &flaws, duration, travel)?;
        Ok(Self {
            title,
            model_section,
            nominal,
            machine,
            start,
            command,
            flaws,
            duration,
            seed,
            reach,
            scoring,
            record_controller,
            integrator,
            divergence_limit,
        })
    }

    /// About how many numbers a trace of `law` holds.
    pub fn trace_size(&self, law: &AnyLaw) -> f64 {
        let ((n, m), r) = (self.nominal.model.sizes(), (&*self.command).at(0.0));
        let start = Values::new(self.start.as_slice());
        let inner = if self.record_controller { law.signal_count(&start, &r) } else { 0 };
        (self.duration / self.flaws.period + 1.0) * (2 + 3 * n + 2 * m + r.len() + inner) as f64
    }

    pub fn run(&self, law: &AnyLaw, flaws: &Loop) -> Run {
        self.try_run(law, flaws).unwrap_or_else(|error| (Trace::default(), Some(error)))
    }

    fn try_run(&self, law: &AnyLaw, flaws: &Loop) -> Result<Run, adaptrol_sim::Error> {
        let (n, m) = self.nominal.model.sizes();
        let actuator = |i: usize| flaws.initial_input.as_ref().map_or(0.0, |input| input[i - n]);
        let size = if self.machine.lag > 0.0 { n + m } else { n };
        let start = Values::from_fn(size, |i| if i < n { self.start[i] } else { actuator(i) });
        let mut simulation =
            Simulation::new(self.machine.plant.clone(), start, &*self.command, self.duration)
                .with_delay(flaws.delay)
                .with_jitter(flaws.jitter)
                .with_seed(self.seed)
                .with_divergence_limit(self.divergence_limit);
        if let Some(noise) = flaws.noise.clone() {
            simulation = simulation.with_noise(noise);
        }
        if let Some(resolution) = flaws.quantisation.clone() {
            simulation = simulation.with_quantisation(resolution);
        }
        if let Some(input) = flaws.initial_input.clone() {
            simulation = simulation.with_initial_input(input);
        }
        if !self.record_controller {
            simulation = simulation.without_law_signals();
        }
        if let Some(law) = law.in_continuous_time().filter(|_| flaws.continuous) {
            let controller = Continuous::new(law, flaws.period)?.with_bounds(flaws.bounds()?);
            return Ok(self.integrate(simulation, controller));
        }
        let mut controller =
            Sampled::new(law.clone(), flaws.period)?.with_bounds(flaws.bounds()?)?;
        if let Some(limits) = flaws.rate_limits.clone() {
            controller = controller.with_rate_limit(limits)?;
        }
        Ok(self.integrate(simulation, controller))
    }

    fn integrate<'c, L, C>(
        &self,
        simulation: Simulation<AnyPlant, &'c Command>,
        controller: C,
    ) -> Run
    where
        L: adaptrol_core::Law<Scalar = f64, Measurement = Values>,
        C: Runner<AnyPlant, &'c Command, Fixed, Law = L>,
        C: Runner<AnyPlant, &'c Command, Adaptive<adaptrol_ode::FifthOrder>, Law = L>,
    {
        let run = match self.integrator {
            Integrator::Rk4 { step } => {
                simulation.with_method(Fixed::new(FixedStep::Rk4, step)).run(controller)
            }
            Integrator::Adaptive { tolerance } => {
                // A loop at rest would otherwise stride over a brief pulse in an expression.
                let method = Adaptive::fifth_order()
                    .with_tolerance(tolerance, tolerance / 100.0)
                    .with_max_step(10.0 * self.flaws.period);
                simulation.with_method(method).run(controller)
            }
        };
        match run {
            Ok(run) => (run.trace, None),
            Err(Stopped { trace, cause, .. }) => (*trace, Some(cause)),
        }
    }
}
