//! Figs. 3, 4, 6 and 7: the real arm follows the model.

use adaptrol_core::Manipulator;
use adaptrol_hns::hippocampus::{AugmentedModel, NominalModel};
use adaptrol_hns::{Cost, Migrated, neocortex::AlgebraicRiccati};
use adaptrol_report::{Figure, significant};
use adaptrol_sim::{Trace, metrics, ndarray::s};
use nalgebra::{DVector, Vector2, vector};

use super::case::{Case, START, at, last};
use super::inference::{inference, results};
use super::plot::{self, STATES, TORQUE_AXIS, TORQUES};
use crate::frame::{Claim, Context, Output, Result, Verdict};

/// Figs. 3 and 6.
pub fn states(context: &Context, case: Case) -> Result<Output> {
    let trace = inference(context, case)?;
    let (order, pair) = (4 + usize::from(case.gravity), plot::model_and_real(&trace, "state"));
    let [kernel, gain] =
        ["law.lyapunov_kernel", "law.adapted_gain"].map(|s| plot::alone(&trace, s));
    let gains = (0..2).flat_map(|i| (0..order).map(move |j| (i, j)));
    let figure = Figure::new([
        plot::compare("Joint angles", "Angle (rad)", &STATES, 0..2, pair)?,
        plot::compare("Joint speeds", "Speed (rad/s)", &STATES, 2..4, pair)?,
        plot::matrix("Lyapunov kernel", "Pe", kernel, order, plot::triangle(order))?,
        plot::matrix("Adapted gain", "L̂", gain, 2, gains)?,
    ]);
    let drift = |name| -> Result<f64> {
        let [late, end] = [9.0, 10.0].map(|t| trace.signal(name).map(|s| DVector::from(at(s, t))));
        let end = end?;
        Ok(100.0 * (&end - late?).norm() / end.norm())
    };
    let drifts = [drift("law.lyapunov_kernel")?, drift("law.adapted_gain")?];
    let [kernel, gain] = drifts.map(|drift| significant(drift, 2));

    let pointwise = pointwise_policy(case)?;
    let (cost, best) = (case.total_cost(&trace)?, case.total_cost(&pointwise)?);
    let name = format!("sdre_{}", case.name());
    let output = super::migration::results(Output::new(), &name, case, &pointwise)?
        .figure(
            figure,
            format!("The real arm and its model, {}. Pe is the paper's script P.", case.plane()),
        )
        .claim(follows(
            &trace,
            "The real arm behaves as the model, without knowing its parameters",
        )?)
        .claim(Claim::new(
            "The Lyapunov kernel and the gain converge",
            "converge (read as: under 1 % in the last second)",
            format!("{kernel} % and {gain} % in the last second"),
            Verdict::of_parts(drifts.map(|drift| drift < 1.0)),
        ))
        .claim(Claim::new(
            "The real arm's performance is near optimal",
            "near optimal (read as: within 5 %, or partly within 15 %)",
            format!(
                "J = {cost:.1}, which is {:.1} % above the {best:.1} of a pointwise Riccati policy \
                 that knows the real arm",
                100.0 * (cost / best - 1.0)
            ),
            Verdict::within(cost, best, 0.05, 0.15),
        ));
    results(output, &case.name(), case, &trace)
}

/// The claim that the joints stay with the model's.
pub fn follows(trace: &Trace, statement: &str) -> Result<Claim> {
    let error = trace.signal("law.model_error")?;
    let largest = metrics::peak(error.slice(s![.., ..2]));
    let (rms, peak) = (significant(metrics::rms(error), 3), significant(metrics::peak(error), 3));
    Ok(Claim::new(
        statement,
        "follows (read as: angles within 2 % of the move)",
        format!("angles within {largest:.4} rad; ‖x − x_{{r}}‖ has RMS {rms} and peak {peak}"),
        largest < 0.02 * START.norm(),
    ))
}

/// The real arm under its own state-dependent Riccati policy, whose cost bounds the optimum above.
fn pointwise_policy(case: Case) -> Result<Trace> {
    let real = case.real()?;
    if case.gravity {
        let cost = Cost::diagonal(case.state_weights().push(1.0), vector![1.0, 1.0])?;
        case.regulate(real, Migrated::new(AugmentedModel::new(real), AlgebraicRiccati::new(cost)))
    } else {
        case.regulate(real, Migrated::new(NominalModel(real), AlgebraicRiccati::new(case.cost()?)))
    }
}

/// Figs. 4 and 7.
pub fn torques(context: &Context, case: Case) -> Result<Output> {
    let trace = inference(context, case)?;
    let pair = plot::model_and_real(&trace, "command");
    let figure = Figure::new([
        plot::compare("Joint 1", TORQUE_AXIS, &TORQUES, 0..1, pair)?,
        plot::compare("Joint 2", TORQUE_AXIS, &TORQUES, 1..2, pair)?,
    ]);
    let (u, u_r) = (trace.signal("command")?, trace.signal("law.model_command")?);
    let (real, model) = (metrics::column_peaks(u), metrics::column_peaks(u_r));
    let output = Output::new()
        .figure(figure, format!("The torques of the model and of the real arm, {}.", case.plane()))
        .claim(Claim::new(
            "The heavier real arm is given more torque than the model",
            "more",
            format!("peaks of {real:.2} against {model:.2} N·m"),
            Verdict::of_parts([0, 1].map(|joint| real[joint] > model[joint])),
        ));
    if !case.gravity {
        return Ok(output);
    }
    let (end, holding) = (last(u), case.real()?.gravity_torque(&Vector2::zeros()));
    Ok(output.claim(Claim::new(
        "The adapted gain makes up for the gravity that the model lacks",
        format!("the real arm's weight, {:.2?} N·m", holding.as_slice()),
        format!("{end:.2?} N·m at 10 s, where the model needs {:.2?}", last(u_r)),
        Verdict::of_parts([0, 1].map(|j| Verdict::within(end[j], holding[j], 0.01, 0.1))),
    )))
}
