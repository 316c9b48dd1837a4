//! Study `sampled-two-link`: the paper's own cases, against its law in ideal continuous time.

use adaptrol_plants::{Schedule, TwoLinkArm};
use adaptrol_report::{Figure, Panel, Series, row, significant};
use adaptrol_sim::{Trace, ensemble, metrics, ndarray::s};
use nalgebra::{U2, Vector2, Vector4, vector};

use super::baselines::{self, METHOD};
use super::trial::{self, Machine, Outcome, PERIOD, Trial};
use super::{DRAWS, LOOP, REPORTED, TRAINING};
use crate::experience_inference::case::{Case, START};
use crate::experience_inference::inference::{flat_law, published_run};
use crate::frame::{Context, Output, Result, Score};

/// A name, a setting, and when 1 kg is added at the tip.
const CASES: [(&str, Case, Option<f64>); 6] = [
    ("flat", Case::FLAT, None),
    ("flat_payload", Case::FLAT, Some(0.5)),
    ("gravity", Case::GRAVITY, None),
    ("gravity_payload", Case::GRAVITY, Some(5.0)),
    ("flat_doubled", Case::FLAT_DOUBLED, None),
    ("gravity_doubled", Case::GRAVITY_DOUBLED, None),
];

/// The published law's ideal run, and the same move within 1.25 times its peak torque.
pub fn paper_trial(case: Case, payload: Option<f64>) -> Result<(Trace, Trial<U2, TwoLinkArm>)> {
    let (real, loaded) = (case.real()?, case.real()?.with_payload(1.0)?);
    let machine: Machine<_> =
        Schedule::new(real, payload.map(|t| (t, loaded)).into_iter().collect())?;
    let ideal = published_run(case, machine.clone())?;
    let peak = metrics::column_peaks(ideal.signal("command")?).fold(0.0, |a: f64, &b| a.max(b));
    let trial = Trial {
        model: case.model()?,
        machine,
        start: START.xy(),
        goal: Vector2::zeros(),
        duration: case.duration(),
        cost: case.cost()?,
        limits: Vector2::repeat(1.25 * peak),
        // The real arm is 1.5 to 9 times heavier than Table I's model, and up to 7 times lighter
        // than the doubled one.
        model_error: if case.doubled { 8.0 } else { 1.0 },
        delay: PERIOD,
        seed: REPORTED,
    };
    Ok((ideal, trial))
}

pub fn study(context: &Context) -> Result<Output> {
    let cases = CASES.map(|(_, case, payload)| paper_trial(case, payload));
    let cases = cases.into_iter().collect::<Result<Vec<_>>>()?;
    let tuned = baselines::tune(cases.len(), |index| {
        let start = vector![1.2, -0.8];
        Ok(Trial { start, duration: 6.0, seed: TRAINING, ..cases[index].1.clone() })
    })?;

    let (mut table, mut panels) = (trial::table(), Vec::new());
    let mut output = Output::new().headline(
        "The default controller's error at 1 kHz ÷ the published law's in ideal continuous time",
    );
    for ((name, ..), (ideal, trial)) in CASES.into_iter().zip(&cases) {
        let draws = ensemble(REPORTED, context.seeds().min(DRAWS), |mut random| {
            let trial = Trial { seed: random.seed(), ..trial.clone() };
            let (ours, path) = trial.ours()?;
            Ok([ours, tuned[0].follow(&trial, &path)?, tuned[1].follow(&trial, &path)?])
        });
        let draws: Vec<[Outcome; 3]> = draws.into_iter().collect::<Result<_>>()?;
        let runs =
            [0, 1, 2].map(|law| draws.iter().map(|draw| draw[law].clone()).collect::<Vec<_>>());

        let error = ideal.signal("law.model_error")?;
        let (published, peak) = (metrics::rms(error), trial.limits[0] / 1.25);
        table =
            table.row(row![name, "Published, ideal", published, None::<f64>, None::<f64>, peak]);
        for (law, runs) in ["Ours", tuned[0].name(), tuned[1].name()].into_iter().zip(&runs) {
            table = table.row(trial::table_row(name, law, runs)?);
        }
        let worst = trial::over(&runs[0], |run| run.summary.rms_error)?.at(1.0);
        output = output.score(Score::new(name, "e_rms", worst, published).at_most(0.5));

        let (every, ours) = (s![..;4], &runs[0][0]);
        panels.push(
            Panel::new(name, "Time (s)", "‖x − x_{r}‖ (rad, rad/s)")
                .series(
                    Series::line(
                        "Published, ideal",
                        ideal.time().slice(every),
                        metrics::norms(error).slice(every),
                    )
                    .colour(1),
                )
                .series(
                    Series::line("Ours, sampled", ours.time.slice(every), ours.error.slice(every))
                        .colour(0),
                ),
        );
    }
    let sampled = published_in_the_loop(&cases[0].1)?;
    Ok(output
        .note(format!(
            "{LOOP} Each limit is 1.25 times the published law's peak. The error is the distance \
             from each law's own reference model; ours cancels gravity where the paper's adds a \
             state. Scores are the worst of the noise draws. Put in this same loop, the published \
             law's flat error is {} times its ideal one.",
            significant(sampled / metrics::rms(cases[0].0.signal("law.model_error")?), 2)
        ))
        .figure(Figure::new(panels), "The distance from the reference model, in the first draw.")
        .table(table, "Medians over the noise draws, except where marked worst.")
        .note(format!("{METHOD} {} {}", tuned[0].tuning(), tuned[1].tuning())))
}

/// The error of the published flat law, sampled, delayed and limited.
fn published_in_the_loop(trial: &Trial<U2, TwoLinkArm>) -> Result<f64> {
    let law = flat_law(Case::FLAT, nalgebra::zero())?;
    let runner = adaptrol_sim::Sampled::new(law, PERIOD)?.with_bounds(trial.bounds()?)?;
    let (mut sum, mut samples) = (0.0, 0.0);
    trial.simulation(|_| Vector4::zeros()).watch(runner, |now| {
        sum += (now.state - now.law_state.model_state).norm_squared();
        samples += 1.0;
    })?;
    Ok(f64::sqrt(sum / samples))
}

#[test]
fn every_case_has_at_most_half_the_published_error() {
    for (name, case, payload) in CASES {
        let (ideal, trial) = paper_trial(case, payload).unwrap();
        let published = metrics::rms(ideal.signal("law.model_error").unwrap());
        let ours = trial.ours().unwrap().0.summary.rms_error;
        assert!(ours <= 0.5 * published, "{name}: {ours} against {published}");
    }
}
