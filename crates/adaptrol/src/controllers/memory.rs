//! The controllers of `adaptrol-mann`.

use adaptrol_core::{Size, With};
use adaptrol_mann::{Backstepping, Envelope, Episodic, Layout, Learning, Mrac};
use nalgebra::{DMatrix, DVector, Dyn, U1};

use super::reference::Baseline;
use super::{Design, Designed, motion};
use crate::erased::{AnyLaw, matrix, sized, vector};
use crate::error::Result;
use crate::expression::Expression;
use crate::file::Range::{Limit, NonNegative, Positive};
use crate::file::{Names, Variables};

type Field<T> = fn(&mut Learning<f64>) -> &mut T;

const RATES: [(&str, Field<f64>); 8] = [
    ("output_rate", |gains| &mut gains.output_rate),
    ("bias_rate", |gains| &mut gains.bias_rate),
    ("hidden_rate", |gains| &mut gains.hidden_rate),
    ("memory_rate", |gains| &mut gains.memory_rate),
    ("write_gain", |gains| &mut gains.write_gain),
    ("robust_gain", |gains| &mut gains.robust_gain),
    ("leakage", |gains| &mut gains.leakage),
    ("error_leakage", |gains| &mut gains.error_leakage),
];

const SWITCHES: [(&str, Field<bool>, bool); 2] = [
    ("read_in_update", |gains| &mut gains.read_in_update, false),
    ("memory_in_robust_term", |gains| &mut gains.memory_in_robust_term, true),
];

/// The settings that every network has.
struct Network {
    neurons: usize,
    slots: usize,
    seed: u64,
    rates: Vec<(Field<f64>, f64)>,
    switches: Vec<(Field<bool>, bool)>,
    anti_windup: bool,
    /// What the gains are derived from, unless they are the published ones.
    envelope: Option<Envelope<f64, Dyn, Dyn>>,
}

impl Network {
    /// `unknowns` names the entries of `f`, and is `None` for a published law.
    fn read(design: &Design<'_>, neurons: i64, unknowns: Option<&Names>) -> Result<Self> {
        let section = design.section;
        let (mut rates, mut switches) = (Vec::new(), Vec::new());
        for (key, field) in RATES {
            rates.extend(section.optional(key, NonNegative)?.map(|rate| (field, rate)));
        }
        for (key, field, usual) in SWITCHES {
            switches.push((field, section.flag(key, usual)?));
        }
        Ok(Self {
            neurons: section.or("neurons", neurons).count(1..=4096)?,
            slots: section.or("slots", 1).count(0..=4096)?,
            seed: section.or("seed", design.experiment.seed as i64).seed()?,
            rates,
            switches,
            anti_windup: section.flag("anti_windup", unknowns.is_some())?,
            envelope: unknowns.map(|unknowns| envelope(design, unknowns)).transpose()?,
        })
    }

    fn layout<H: Size, S: Size>(&self) -> Layout<H, S> {
        Layout {
            neurons: H::from_usize(self.neurons),
            slots: S::from_usize(self.slots),
            seed: self.seed,
        }
    }

    fn envelope<N: Size, M: Size>(&self) -> Option<Envelope<f64, N, M>> {
        self.envelope.as_ref().map(sized_envelope::<N, M>)
    }

    fn edit(&self, gains: &mut Learning<f64>) {
        self.rates.iter().for_each(|(field, rate)| *field(gains) = *rate);
        self.switches.iter().for_each(|(field, on)| *field(gains) = *on);
    }
}

fn envelope(design: &Design<'_>, unknowns: &Names) -> Result<Envelope<f64, Dyn, Dyn>> {
    // What the actuators cannot deliver, no law can cancel.
    let usual = design.flaws.upper.map(|limit| if limit.is_finite() { limit / 2.0 } else { 1.0 });
    Ok(Envelope {
        period: design.flaws.period,
        delay: design.delay()?,
        state_range: design.state_range(Limit)?,
        uncertainty: design.section.vector("uncertainty", unknowns, Positive, usual.as_slice())?,
    })
}

fn sized_envelope<N: Size, M: Size>(envelope: &Envelope<f64, Dyn, Dyn>) -> Envelope<f64, N, M> {
    Envelope {
        period: envelope.period,
        delay: envelope.delay,
        state_range: vector::<N>(envelope.state_range.as_slice()),
        uncertainty: vector::<M>(envelope.uncertainty.as_slice()),
    }
}

/// Without a `lyapunov_weight`, `P` is the baseline's own cost matrix.
fn baseline(design: &Design<'_>) -> Result<Baseline> {
    let weight = design.section.get("lyapunov_weight").map(|_| Baseline::lyapunov_weight(design));
    Baseline::read(design, weight.transpose()?)
}

pub(super) fn mrac(design: &Design<'_>) -> Result<Designed> {
    any_mrac(design, &Network::read(design, 8, Some(&design.nominal.model.inputs))?)
}

pub(super) fn published_mrac(design: &Design<'_>) -> Result<Designed> {
    any_mrac(design, &Network::read(design, 4, None)?)
}

fn any_mrac(design: &Design<'_>, network: &Network) -> Result<Designed> {
    fn wire<N: With<M> + With<H>, M: Size, H: With<M> + With<S>, S: Size>(
        design: &Design<'_>,
        network: &Network,
        baseline: &Baseline,
        feedback: Option<&DMatrix<f64>>,
    ) -> Designed {
        let (model, layout) = (baseline.model::<N, M>(design)?, network.layout::<H, S>());
        let law = match network.envelope::<N, M>() {
            Some(envelope) => Mrac::<f64, N, M, H, S>::new(model, &envelope, layout)?,
            None => Mrac::published(model, layout)?,
        };
        let mut law =
            law.with_learning(|gains| network.edit(gains))?.with_anti_windup(network.anti_windup);
        if let Some(gain) = feedback {
            law = law.with_error_feedback(matrix::<M, N>(gain))?;
        }
        Ok(AnyLaw::continuous(law, design.relative::<N, _>(design.set_point::<M>()))?)
    }

    let (baseline, (n, m)) = (baseline(design)?, design.sizes());
    let feedback = design.feedback("error_feedback")?;
    Ok(sized!(
        (n, m, network.neurons, network.slots),
        [(2, 1, 8, 0), (2, 1, 8, 1), (3, 1, 4, 0), (3, 1, 4, 1), (3, 1, 8, 1)],
        wire(design, network, &baseline, feedback.as_ref())
    ))
}

pub(super) fn episodic(design: &Design<'_>) -> Result<Designed> {
    fn wire<N: With<M> + With<H>, M: Size, H: With<S>, S: Size>(
        design: &Design<'_>,
        (baseline, envelope): (&Baseline, &Envelope<f64, Dyn, Dyn>),
        Layout { neurons, slots, seed }: Layout<usize, usize>,
        tolerance: Option<f64>,
    ) -> Designed {
        let layout = Layout { neurons: H::from_usize(neurons), slots: S::from_usize(slots), seed };
        let (model, envelope) = (baseline.model::<N, M>(design)?, sized_envelope::<N, M>(envelope));
        let mut law = Episodic::<f64, N, M, H, S>::new(model, &envelope, layout)?;
        if let Some(tolerance) = tolerance {
            law = law.with_tolerance(tolerance)?;
        }
        Ok(AnyLaw::discrete(law, design.relative::<N, _>(design.set_point::<M>()))?)
    }

    let (section, (n, m)) = (design.section, design.sizes());
    let parts = (&baseline(design)?, &envelope(design, &design.nominal.model.inputs)?);
    let layout = Layout {
        neurons: section.or("neurons", 24).count(2..=512)?,
        slots: section.or("slots", 16).count(0..=4096)?,
        seed: section.or("seed", design.experiment.seed as i64).seed()?,
    };
    let tolerance = section.optional("tolerance", Positive)?;
    Ok(sized!(
        (n, m, layout.neurons, layout.slots),
        [(2, 1, 24, 16), (3, 1, 24, 16)],
        wire(design, parts, layout, tolerance)
    ))
}

/// The settings of backstepping beside its networks.
struct Stages {
    input_gains: Vec<Expression>,
    bandwidth: f64,
    gains: Option<DVector<f64>>,
    filter_time: Option<f64>,
    cross_term: bool,
    inputs: usize,
}

pub(super) fn backstepping(design: &Design<'_>) -> Result<Designed> {
    let (states, n) = (&design.nominal.model.states, design.sizes().0);
    let bandwidth = design.section.number(
        "bandwidth",
        Positive,
        10_f64.min(0.2 / (n as f64 * design.lag())),
    )?;
    any_backstepping(design, &Network::read(design, 8, Some(states))?, bandwidth, n)
}

pub(super) fn published_backstepping(design: &Design<'_>) -> Result<Designed> {
    any_backstepping(design, &Network::read(design, 3, None)?, 0.0, 1)
}

fn any_backstepping(
    design: &Design<'_>,
    network: &Network,
    bandwidth: f64,
    inputs: usize,
) -> Result<Designed> {
    fn wire<N: Size, D: With<H>, H: With<U1> + With<S>, S: Size>(
        design: &Design<'_>,
        network: &Network,
        stages: Stages,
    ) -> Designed {
        let Stages { input_gains, bandwidth, gains, filter_time, cross_term, inputs } = stages;
        let (order, inputs) = (N::from_usize(input_gains.len()), D::from_usize(inputs));
        let g = move |stage: usize, x: &[f64]| input_gains[stage].at(0.0, x, &[]);
        let law = match network.envelope::<N, N>() {
            Some(envelope) => Backstepping::<f64, N, D, H, S, _>::new(
                g,
                bandwidth,
                &envelope,
                inputs,
                network.layout(),
            )?,
            None => Backstepping::published(g, order, inputs, network.layout())?,
        };
        let mut law = law.with_learning(|_, gains| network.edit(gains))?;
        if let Some(gains) = gains {
            law = law.with_gains(vector::<N>(gains.as_slice()))?;
        }
        if let Some(seconds) = filter_time {
            law = law.with_filter_time(seconds)?;
        }
        let law = law.with_cross_term(cross_term).with_anti_windup(network.anti_windup);
        Ok(AnyLaw::continuous(law, design.absolute::<N, _>(motion::<U1>))?)
    }

    let (section, nominal, (n, m)) = (design.section, design.nominal, design.sizes());
    design.check_no_command_input()?;
    if m != 1 || nominal.c != DMatrix::identity(1, n) {
        return design.refuse("one input, and the first state as the tracked output");
    }
    let states = &nominal.model.states;
    let usual: Vec<_> =
        (1..=n).map(|i| if i < n { nominal.a[(i - 1, i)] } else { nominal.b[n - 1] }).collect();
    let mut input_gains: Vec<_> = usual.iter().copied().map(Expression::Number).collect();
    for (i, gain) in section.or("input_gains", usual).spread_over(states)? {
        input_gains[i] =
            gain.expression(Variables { states: &states.names, ..Variables::default() })?;
    }
    if input_gains.iter().any(|gain| matches!(gain, Expression::Number(0.0))) {
        return design
            .refuse("each state to drive the one before it, and the input to drive the last");
    }
    let stages = Stages {
        input_gains,
        bandwidth,
        gains: section.optional_vector("gains", states, Positive, 10.0)?,
        filter_time: section.optional("filter_time", Positive)?,
        cross_term: section.flag("cross_term", false)?,
        inputs: section.or("inputs_per_stage", inputs as i64).count(1..=n)?,
    };
    Ok(sized!(
        (n, stages.inputs, network.neurons, network.slots),
        [(2, 1, 3, 0), (2, 1, 3, 1), (2, 2, 8, 1)],
        wire(design, network, stages)
    ))
}
