//! The experiments against an independent Python implementation, at its stated tolerances.

use adaptrol_core::State;
use adaptrol_core::With;
use adaptrol_core::nalgebra::{Dim, Dyn, RowVector3, U1, U2, U3};
use adaptrol_mann::{Backstepping, Layout, Weights};
use rayon::prelude::*;
use serde_json::Value;

use super::ensembles::{Metrics, backstepping_metrics, flight_metrics};
use super::flight::{self, Example, Experiment, Reading};
use super::integrator::integral_gain;
use super::response::index;
use super::strict_feedback::{MANN3, STEP, input_gain, simulate};
use crate::{Options, REPRODUCTION};

fn reference(section: &str) -> Vec<(String, Value)> {
    let all: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    all[section].as_object().unwrap().clone().into_iter().collect()
}

/// Every number in `value`, in the order written.
fn numbers(value: &Value) -> Vec<f64> {
    match value {
        Value::Array(items) => items.iter().flat_map(numbers).collect(),
        _ => value.as_f64().into_iter().collect(),
    }
}

#[track_caller]
fn agree(what: &str, ours: impl IntoIterator<Item = f64>, theirs: &[f64], tolerance: f64) {
    let ours: Vec<f64> = ours.into_iter().collect();
    let close = ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(close && ours.len() == theirs.len(), "{what}: {ours:?} is not {theirs:?}");
}

fn layout(settings: &Value) -> Layout<Dyn, Dyn> {
    let size = |name: &str| Dyn(settings[name].as_u64().unwrap() as usize);
    Layout { neurons: size("N"), slots: size("slots"), seed: 0 }
}

/// The weights in `value`, with zeros for those that it leaves out.
fn weights<D: With<Dyn>>(
    inputs: D,
    settings: &Value,
    value: &Value,
) -> Weights<f64, D, Dyn, U1, Dyn> {
    let layout = layout(settings);
    let (v, neurons) = (numbers(&value["V"]), layout.neurons.value());
    let output = match value.get("W") {
        Some(w) => [numbers(w), numbers(&value["b_w"])].concat(),
        None => vec![0.0; neurons + 1],
    };
    let mut all =
        v.into_iter().chain(numbers(&value["b_v"])).chain(output).chain(numbers(&value["mu"]));
    Weights::<f64, D, Dyn, U1, Dyn>::random(inputs, U1, layout)
        .unwrap()
        .combined([], |_, []| all.next().unwrap())
}

fn entries(state: &impl State<Scalar = f64>) -> Vec<f64> {
    let mut values = Vec::new();
    state.visit("", &mut |field| values.extend(field.values));
    values
}

/// Compares a run's samples and metrics. `floor` is the least tolerance.
fn compare(
    name: &str,
    case: &Value,
    state: &[impl State<Scalar = f64>],
    command: &[f64],
    metrics: &Metrics,
    floor: f64,
) {
    let samples: Vec<usize> = numbers(&case["t"]).into_iter().map(index).collect();
    agree(name, samples.iter().flat_map(|&k| entries(&state[k])), &numbers(&case["x"]), floor);
    agree(name, samples.iter().map(|&k| command[k]), &numbers(&case["u"]), floor.max(1e-6));
    for (metric, value) in case["metrics"].as_object().unwrap() {
        let tolerance = if metric.starts_with("settling") { 0.01 } else { floor.max(1e-6) };
        agree(&format!("{name} {metric}"), [metrics[metric.as_str()]], &numbers(value), tolerance);
    }
}

#[test]
fn flights_match_the_reference() {
    reference("flight").par_iter().for_each(|(name, case)| {
        let (settings, number) =
            (&case["settings"], |key: &str| case["settings"][key].as_f64().unwrap());
        let reading = Reading::ALL
            .into_iter()
            .find(|reading| reading.lyapunov_weight == number("lyap_q"))
            .unwrap();
        let example = Example::BOTH[number("example") as usize - 1];
        let (step, tolerance) = if number("delay") > 0.0 { (2e-4, 1e-5) } else { (1e-3, 1e-8) };
        let experiment =
            Experiment { step, delay: number("delay"), reading, ..Experiment::detailed(example) };
        let feedback = RowVector3::from_vec(numbers(&settings["Ke"]));
        let law = (experiment.law(layout(settings)).unwrap())
            .with_initial(weights(U3, settings, &case["init"]))
            .and_then(|law| law.with_error_feedback(feedback))
            .and_then(|law| {
                law.with_learning(|gains| {
                    (gains.write_gain, gains.robust_gain) = (number("cw"), number("kz"))
                })
            })
            .unwrap();
        let gamma = integral_gain(&law, number("slots").min(1.0) * number("cw"));
        let (flights, controller) = experiment.run::<f64, _, _>(&[law]).unwrap();
        let flight = &flights[0];

        compare(
            name,
            case,
            &flight.state,
            &flight.command,
            &flight_metrics(flight, reading),
            tolerance,
        );
        let last = entries(&weights(U3, settings, &case["final"]));
        agree(name, entries(&controller.state().unwrap().weights), &last, tolerance);
        // The linearised loop is that of the printed laws.
        if !reading.altered_laws && number("kz") == 0.0 && feedback.norm() == 0.0 {
            agree(name, [gamma], &numbers(&case["gamma"]), 1e-8);
            agree(name, flight.delay_margins, &numbers(&case["delay_margins"]), 1e-4);
        }
    });
}

#[test]
fn backstepping_matches_the_reference() {
    reference("backstep").par_iter().for_each(|(name, case)| {
        let stage = |key: &str, i: usize| weights(U1, &case["settings"], &case[key][i]);
        let law = Backstepping::published(input_gain, U2, U1, layout(&case["settings"])).unwrap();
        let law = law.with_initial(|i| stage("init", i)).unwrap();
        let (runs, end) = simulate::<f64, _, _, _>(&[law], 1e-4).unwrap();
        let run = &runs[0];
        compare(name, case, &run.state, &run.command, &backstepping_metrics(run), 1e-8);
        let last = entries(&[stage("final", 0), stage("final", 1)]);
        agree(name, entries(&end.unwrap().weights), &last, 1e-8);
    });
}

#[test]
fn runs_in_lanes_match_single_runs() {
    let experiment = Experiment::new(Example::One, Reading::CALIBRATED);
    let flights = experiment.fly(flight::Controller::Mann, 4..8).unwrap();
    let histories = MANN3.run(4..8).unwrap();
    for (seed, (flight, history)) in (4..).zip(flights.iter().zip(histories)) {
        let law = experiment.law(Layout { neurons: Dyn(4), slots: Dyn(1), seed }).unwrap();
        let (alone, _) = experiment.run::<f64, _, _>(&[law]).unwrap();
        agree("flight", flight.command.clone(), &alone[0].command, 1e-12);

        let layout = Layout { neurons: Dyn(3), slots: Dyn(3), seed };
        let law = Backstepping::published(input_gain, U2, U1, layout).unwrap();
        let (alone, _) = simulate::<f64, _, _, _>(&[law], STEP).unwrap();
        agree("backstepping", history.command, &alone[0].command, 1e-9);
    }
}

/// Our generator differs from the reference's, so each median must lie within its 5–95 % range,
/// which is given to four digits.
#[test]
fn ensembles_match_the_reference() {
    let folder = tempfile::tempdir().unwrap();
    let only = vec!["working-memory".into()];
    let options =
        Options { out: Some(folder.path().into()), only, seeds: 15, ..Options::default() };
    REPRODUCTION.run(&options).unwrap();
    let results = std::fs::read(folder.path().join("results.json")).unwrap();
    let results: Value = serde_json::from_slice(&results).unwrap();
    for (name, metrics) in reference("ensembles") {
        for (metric, theirs) in metrics.as_object().unwrap() {
            let (ours, theirs) =
                (numbers(&results["working-memory"][&name][metric]), numbers(theirs));
            let range = theirs[1] * (1.0 - 5e-4)..=theirs[3] * (1.0 + 5e-4);
            assert!(range.contains(&ours[2]), "{name} {metric}: {ours:?} against {theirs:?}");
        }
    }
}
