//! Study `learning-model`: how near a hippocampus that learns brings an arm to its own optimum.

use adaptrol_core::{Joints, Motion, Regressor, join_state, split_state};
use adaptrol_hns::Controller;
use adaptrol_plants::{Robot, Schedule, TwoLinkArm};
use adaptrol_report::{Figure, Panel, Series, Table, row};
use adaptrol_sim::{Quantiles, Sampled, ensemble};
use nalgebra::{DefaultAllocator, SVector, U2, U6};

use super::six_joint::{Description, PAYLOAD_TIME};
use super::trial::{Arm, ArmLaw, PERIOD, Room, Trial};
use super::{DRAWS, LOOP, REPORTED, two_link::paper_trial};
use crate::experience_inference::case::Case;
use crate::frame::{Context, Output, Result, Score};

/// The least cost of the paper's move for the real arm, without limits. These come from direct
/// collocation in an independent implementation.
const OPTIMA: [(Case, f64); 2] = [(Case::FLAT, 276.15), (Case::GRAVITY, 8707.6)];
/// The two-link arm's inertial parameters.
const PARAMETERS: [&str; 5] = ["a", "b", "d", "h_{1}", "h_{2}"];

/// Whether a cost counts the torque that holds the arm up.
#[derive(Clone, Copy, PartialEq)]
enum Holding {
    Counted,
    Free,
}

/// The cost of each of `moves` moves in one unbroken run, to the goal and back in turn. `look` sees
/// the law's state at each sample.
fn costs<J: Joints, A: Arm<J>, L: ArmLaw<J>>(
    trial: &Trial<J, A>,
    runner: Sampled<L>,
    (moves, holding): (usize, Holding),
    mut look: impl FnMut(f64, &L::State),
) -> Result<Vec<f64>>
where
    DefaultAllocator: Room<J>,
{
    let index = |t: f64| (((t + PERIOD / 2.0) / trial.duration) as usize).min(moves - 1);
    let target = |t| Motion::rest([&trial.goal, &trial.start][index(t) % 2].clone());
    let whole = Trial { duration: trial.duration * moves as f64, ..trial.clone() };
    let mut costs = vec![0.0; moves];
    whole.simulation(target).watch(runner, |now| {
        let (arm, goal) = (trial.machine.at(now.time), now.sample.reference);
        let mut torque = now.command.clone();
        if holding == Holding::Free {
            torque -= arm.gravity_torque(&split_state::<f64, J>(arm.joints(), now.state).0);
        }
        let distance = now.state - join_state::<f64, J>(&goal.position, &goal.velocity);
        costs[index(now.time)] += PERIOD * trial.cost.rate(&distance, &torque);
        look(now.time, now.law_state);
    })?;
    Ok(costs)
}

type TwoLink = Trial<U2, TwoLinkArm>;

/// The cost of each move under the learning controller, and the parameters at every tenth sample.
fn learn(trial: &TwoLink, moves: usize) -> Result<(Vec<f64>, Vec<SVector<f64, 7>>)> {
    let law =
        Controller::learning(trial.model, trial.cost.clone(), &trial.bounds()?, trial.setup())?;
    let mut history = Vec::new();
    let costs = costs(trial, law.sampled()?, (moves, Holding::Counted), |_, state| {
        history.push(state.hippocampus.parameters);
    })?;
    Ok((costs, history.into_iter().step_by(10).collect()))
}

/// The cost of the paper's move: as the learner's first, as its second, and as the second of the
/// default controller. A second move follows one the other way.
fn paper_move(trial: &TwoLink) -> Result<[f64; 3]> {
    let round_trip = Trial { start: trial.goal, goal: trial.start, ..trial.clone() };
    let fixed = Controller::new(trial.model, trial.cost.clone(), &trial.bounds()?, trial.setup())?;
    let fixed = costs(&round_trip, fixed.sampled()?, (2, Holding::Counted), |_, _| ())?;
    Ok([learn(trial, 1)?.0[0], learn(&round_trip, 2)?.0[1], fixed[1]])
}

/// `K` figures from each of `draws` runs, as quantiles of each figure.
fn quantiles<const K: usize>(
    draws: usize,
    run: impl Fn(adaptrol_sim::Random) -> Result<[f64; K]> + Sync,
) -> Result<Vec<Quantiles>> {
    let runs: Vec<_> = ensemble(REPORTED, draws, run).into_iter().collect::<Result<_>>()?;
    (0..K).map(|k| Ok(Quantiles::new(runs.iter().map(|run| run[k]))?)).collect()
}

fn two_link(mut output: Output, draws: usize) -> Result<Output> {
    let header = [
        "Case",
        "Optimum",
        "Published, ideal",
        "Fixed model",
        "Learning, first move",
        "Learning, second move",
    ];
    let mut table = Table::new(header);
    for (case, optimum) in OPTIMA {
        let (ideal, trial) = paper_trial(case, None)?;
        let costs = quantiles(draws, |mut random| {
            paper_move(&Trial { seed: random.seed(), ..trial.clone() })
        })?;
        let [first, second, fixed] = [0, 1, 2].map(|k| costs[k].at(1.0));
        let ratios = [case.total_cost(&ideal)?, fixed, first, second].map(|cost| cost / optimum);
        table = table.row(row![case.name(), optimum, ratios[0], ratios[1], ratios[2], ratios[3]]);
        output = output
            .score(Score::new(case.name(), "cost", second, optimum).at_most(1.03))
            .score(Score::new(case.name(), "first_move_cost", first, optimum));
    }
    Ok(output.table(
        table,
        "The paper's move on the two-link arm: cost over the optimum, in the worst noise draw. A \
         second move follows one the other way, in one unbroken run. The optima come from direct \
         collocation in an independent implementation, without limits.",
    ))
}

fn payload(output: Output, draws: usize) -> Result<Output> {
    let mut table =
        Table::new(["Case", "Largest error after that move (%)", "After the next move (%)"]);
    let mut panels = Vec::new();
    for (case, _) in OPTIMA {
        // The limits are those of the paper's cases with a payload.
        let limits =
            paper_trial(case, Some(if case.gravity { 5.0 } else { PAYLOAD_TIME }))?.1.limits;
        let trial = Trial { limits, ..paper_trial(case, Some(PAYLOAD_TIME))?.1 };
        let truth = trial.machine.at(PAYLOAD_TIME).parameters();
        // Without gravity, the first moments have no effect.
        let count = if case.gravity { 5 } else { 3 };
        let errors = quantiles(draws, |mut random| {
            let (_, history) = learn(&Trial { seed: random.seed(), ..trial.clone() }, 2)?;
            let error = |k: usize| (history[k] - truth).component_div(&truth).rows(0, count).amax();
            Ok([history.len() / 2 - 1, history.len() - 1].map(|k| 100.0 * error(k)))
        })?;
        table = table.row(row![case.name(), errors[0].at(1.0), errors[1].at(1.0)]);

        let history = &learn(&trial, 1)?.1[..300];
        let time = || (0..history.len()).map(|k| 10.0 * PERIOD * k as f64);
        let line =
            |i: usize| Series::line(PARAMETERS[i], time(), history.iter().map(|p| p[i] / truth[i]));
        panels.push(
            Panel::new(
                format!("Parameters, {}", case.plane()),
                "Time (s)",
                "Statistic over final true value",
            )
            .all_series((0..count).map(line))
            .x_guide("Payload", PAYLOAD_TIME)
            .y_guide("", 1.0),
        );
    }
    Ok(output
        .figure(
            Figure::new(panels),
            "The first move, from Table I's model, with 1 kg added on the way.",
        )
        .table(table, "The inertial parameters after that payload, in the worst noise draw."))
}

/// The costs of three moves, for the learner, the fixed model and the true model in turn.
fn robot_costs(trial: &Trial<U6, Robot<f64, U6>>) -> Result<[Vec<f64>; 3]> {
    let (bounds, moves) = (trial.bounds()?, (3, Holding::Free));
    let learner = |model| Controller::learning(model, trial.cost.clone(), &bounds, trial.setup());
    let fixed = Controller::new(trial.model.clone(), trial.cost.clone(), &bounds, trial.setup())?;
    let loaded = trial.machine.at(PAYLOAD_TIME);
    let known = Trial { machine: Schedule::new(loaded.clone(), vec![])?, ..trial.clone() };
    Ok([
        costs(trial, learner(trial.model.clone())?.sampled()?, moves, |_, _| ())?,
        costs(trial, fixed.sampled()?, moves, |_, _| ())?,
        costs(
            &known,
            learner(loaded.clone().with_dry_friction(&nalgebra::zero())?)?.sampled()?,
            moves,
            |_, _| (),
        )?,
    ])
}

fn robot(mut output: Output, draws: usize) -> Result<Output> {
    let arm = Description::own()?;
    let mut table = Table::new([
        "Case",
        "Move",
        "Learning",
        "Learning, worst",
        "Fixed model",
        "Fixed model, worst",
    ]);
    for (case, dry) in [("six_joint", 0.0), ("six_joint_dry_friction", 0.03)] {
        let figures = quantiles(draws, |mut random| {
            let [ours, fixed, known] =
                robot_costs(&Trial { duration: 4.0, ..arm.draw(&mut random, dry)? })?;
            let [a, b, c] = [0, 1, 2].map(|k| [ours[k] / known[k], fixed[k] / known[k]]);
            Ok([a[0], a[1], b[0], b[1], c[0], c[1], ours[1], known[1]])
        })?;
        for (k, [ours, fixed]) in figures[..6].as_chunks().0.iter().enumerate() {
            table = table.row(row![
                case,
                k + 1,
                ours.median(),
                ours.at(1.0),
                fixed.median(),
                fixed.at(1.0)
            ]);
        }
        let (ours, known) = (figures[6].median(), figures[7].median());
        output = output.score(Score::new(case, "cost_against_true_model", ours, known));
    }
    Ok(output.table(
        table,
        "The six-joint arm of the sampled study, moving to and fro: cost over that of the same \
         controller given the true model, as a median over the draws. The payload appears during \
         the first move, except for the true model, which carries it throughout. Torque counts \
         beyond what holds the arm up. The dry friction, 3 % of each limit, is in no model.",
    ))
}

pub fn study(context: &Context) -> Result<Output> {
    let draws = context.seeds().min(DRAWS);
    let output = Output::new()
        .headline("A learning model's cost on its second move ÷ the true optimum")
        .note(format!("{LOOP} Every case has {draws} draws."));
    robot(payload(two_link(output, draws)?, draws)?, draws)
}

#[test]
fn the_second_move_is_within_three_percent_of_the_optimum() {
    for (case, optimum) in OPTIMA {
        let [_, second, _] = paper_move(&paper_trial(case, None).unwrap().1).unwrap();
        assert!((optimum..=1.03 * optimum).contains(&second), "{case:?}: {second}");
    }
}
