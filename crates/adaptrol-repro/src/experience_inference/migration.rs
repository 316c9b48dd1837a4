//! Figs. 8 and 9: a policy that was learnt on the model is applied to the real arm.

use adaptrol_hns::{Migrated, hippocampus::NominalModel};
use adaptrol_plants::TwoLinkArm;
use adaptrol_report::{Figure, Panel, significant};
use adaptrol_sim::ndarray::s;
use adaptrol_sim::{Sampled, Simulation, Trace, metrics};
use nalgebra::{U2, U4, Vector4};

use super::actor_critic::{ArmPolicy, policy};
use super::case::{Case, INTERVAL, START, at, last};
use super::plot::{self, STATE_AXIS, STATES, Source, TORQUE_AXIS, TORQUES};
use super::{inference, tracking::follows};
use crate::frame::{Claim, Context, Output, Result, Verdict};

/// A final angle beyond this, in radians, is a steady error. It is 1 % of the move.
const OFFSET: f64 = 0.0189;

type Law = Migrated<f64, U4, U4, U2, NominalModel<TwoLinkArm>, ArmPolicy, Vector4<f64>>;

/// The learnt policy, guarding against input disturbances of up to `bound` (`ω̄`).
fn law(context: &Context, case: Case, bound: f64) -> Result<Law> {
    let policy = ArmPolicy::clone(&*policy(context, case)?);
    Ok(Migrated::new(NominalModel(case.model()?), policy).with_worst_case(bound, 1.0)?)
}

/// Adds the numbers of a run without a reference model under `name`.
pub fn results(output: Output, name: &str, case: Case, trace: &Trace) -> Result<Output> {
    Ok(output
        .result(name, "J", case.total_cost(trace)?)
        .result(name, "u_peak", metrics::column_peaks(trace.signal("command")?).to_vec())
        .result(name, "x_at_1", at(trace.signal("state")?, 1.0))
        .result(name, "x_end", last(trace.signal("state")?)))
}

/// The policy's runs on its own model and on the real arm, with their numbers added.
fn migrate(output: Output, context: &Context, case: Case) -> Result<(Output, [Trace; 2])> {
    let on_model = case.regulate(case.model()?, law(context, case, 0.0)?)?;
    let on_real = case.regulate(case.real()?, law(context, case, 0.0)?)?;
    let output = results(output, &format!("rl_{}_on_model", case.name()), case, &on_model)?;
    let output = results(output, &format!("rl_{}", case.name()), case, &on_real)?;
    Ok((output, [on_model, on_real]))
}

/// The states and the torques of two runs.
fn panels(case: Case, runs: [(&str, &Trace); 2]) -> Result<[Panel; 2]> {
    let sources = |signal| runs.map(|(owner, trace)| Source { owner, trace, signal });
    let title = |what| format!("{what}, {}", case.plane());
    Ok([
        plot::compare(&title("States"), STATE_AXIS, &STATES, 0..4, sources("state"))?,
        plot::compare(&title("Torques"), TORQUE_AXIS, &TORQUES, 0..2, sources("command"))?,
    ])
}

/// The distance of the joints from the origin at the end.
fn offset(trace: &Trace) -> Result<f64> {
    let end = last(trace.signal("state")?);
    Ok(end[0].hypot(end[1]))
}

pub fn fig8(context: &Context) -> Result<Output> {
    let (output, [flat_model, flat_real]) = migrate(Output::new(), context, Case::FLAT)?;
    let (output, [model, real]) = migrate(output, context, Case::GRAVITY)?;
    let flat = panels(Case::FLAT, [("model", &flat_model), ("real", &flat_real)])?;
    let gravity = panels(Case::GRAVITY, [("model", &model), ("real", &real)])?;

    let overshoot = |trace: &Trace| -> Result<f64> {
        Ok(trace.signal("state")?.slice(s![.., ..2]).fold(0.0, |most: f64, q| most.max(-q)))
    };
    let overshoot = overshoot(&flat_model)?.max(overshoot(&model)?);
    let end = offset(&flat_model)?.max(offset(&model)?);
    let apart = &flat_real.signal("state")? - &flat_model.signal("state")?;
    let (apart, offset) = (metrics::peak(apart.slice(s![.., ..2])), offset(&real)?);
    Ok(output
        .figure(
            Figure::new(flat.into_iter().chain(gravity)),
            "The learnt policy on the model that it was trained on, and on the real arm.",
        )
        .claim(Claim::new(
            "The learnt policy stabilises its model without overshoot",
            "no overshoot (read as: under 1 % of the move)",
            format!("overshoot {overshoot:.4} rad; final angles {} rad", significant(end, 2)),
            Verdict::of_parts([overshoot < OFFSET, end < OFFSET]),
        ))
        .claim(Claim::new(
            "Under it the real arm does not behave as the model",
            "differs (read as: by over 2 % of the move)",
            format!("flat, the angles part by up to {apart:.3} rad"),
            apart > 0.02 * START.norm(),
        ))
        .claim(Claim::new(
            "With gravity it leaves a steady error",
            "an offset",
            format!("{offset:.3} rad"),
            offset > OFFSET,
        )))
}

pub fn fig9(context: &Context) -> Result<Output> {
    let (mut output, mut upper, mut lower) = (Output::new(), Vec::new(), Vec::new());
    // Each bound is the largest torque that the model gets wrong along its own path, rounded up.
    for (case, bound) in [(Case::FLAT_DOUBLED, 17.0), (Case::GRAVITY_DOUBLED, 80.0)] {
        let (with_plain, [on_model, plain]) = migrate(output, context, case)?;
        let guarded = case.regulate(case.real()?, law(context, case, bound)?)?;
        output = results(with_plain, &format!("rl_{}_worst_case", case.name()), case, &guarded)?;
        upper.extend(panels(case, [("Case 1", &plain), ("Case 2", &guarded)])?);
        output = if case.gravity {
            gravity_claims(output, context, offset(&plain)?, offset(&guarded)?)?
        } else {
            output.claim(flat_claim(&on_model, [&plain, &guarded])?)
        };

        let trace = inference::inference(context, case)?;
        let title = |what| format!("Experience inference: {what}, {}", case.plane());
        let [states, torques] = ["state", "command"].map(|s| plot::model_and_real(&trace, s));
        lower.push(plot::compare(&title("states"), STATE_AXIS, &STATES, 0..4, states)?);
        lower.push(plot::compare(&title("torques"), TORQUE_AXIS, &TORQUES, 0..2, torques)?);
        let statement = format!("Experience inference follows the doubled model, {}", case.plane());
        output = inference::results(output, &case.name(), case, &trace)?
            .claim(follows(&trace, &statement)?);
    }
    Ok(output.figure(
        Figure::new(upper.into_iter().chain(lower)),
        "The real arm, with a model twice its size. Case 1 is the learnt policy. Case 2 adds the \
         input that cancels the worst disturbance of norm ω̄ (17 N·m flat, 80 N·m with gravity), \
         which stands in for a formulation that the paper does not state.",
    ))
}

fn flat_claim(on_model: &Trace, [plain, guarded]: [&Trace; 2]) -> Result<Claim> {
    let cost = |trace| Case::FLAT_DOUBLED.total_cost(trace);
    let (own, costs) = (cost(on_model)?, [cost(plain)?, cost(guarded)?]);
    let end = offset(plain)?.max(offset(guarded)?);
    Ok(Claim::new(
        "Flat, both cases converge, and do better on the lighter real arm than on the model",
        "converge, better",
        format!("final angles {} rad; J = {costs:.0?} against {own:.0}", significant(end, 2)),
        Verdict::of_parts([end < OFFSET, costs[0] < own, costs[1] < own]),
    ))
}

fn gravity_claims(output: Output, context: &Context, plain: f64, guarded: f64) -> Result<Output> {
    let case = Case::GRAVITY_DOUBLED;
    let offset_at = |bound| offset(&case.regulate(case.real()?, law(context, case, bound)?)?);
    let (low, high) = (offset_at(20.0)?, offset_at(160.0)?);
    let held = Simulation::new(case.real()?, START, |_| Vector4::zeros(), 10.0);
    let held = held.run(Sampled::new(law(context, case, 160.0)?, INTERVAL)?)?.trace;
    let chatter = metrics::noise(held.between(9.0, 10.0).signal("command")?);
    Ok(output
        .claim(Claim::new(
            "With gravity, Case 1 leaves a small bias",
            "a bias, small (read as: under 10 % of the move)",
            format!("{plain:.3} rad of a {:.3} rad move", START.norm()),
            Verdict::of_parts([plain > OFFSET, plain < 0.1 * START.norm()]),
        ))
        .claim(Claim::new(
            "Case 2 overcomes that bias",
            "overcomes (read as: leaves under 5 % of it)",
            format!("{guarded:.4} rad"),
            guarded < 0.05 * plain,
        ))
        .claim(Claim::new(
            "Too small an ω̄ leaves a large bias",
            "large (read as: over 10 % of the move)",
            format!("{low:.3} rad at ω̄ = 20"),
            low > 0.1 * START.norm(),
        ))
        .claim(Claim::new(
            "Too large an ω̄ can destabilise the loop",
            "can destabilise",
            format!(
                "at ω̄ = 160 the continuous loop ends {high:.4} rad from the origin; held for 1 ms, \
                 the torque chatters by {chatter:.0} N·m"
            ),
            Verdict::of_parts([high > guarded, chatter > 1.0]),
        )))
}
