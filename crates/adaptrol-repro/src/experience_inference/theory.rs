//! The paper's equations and the conditions of its theorems, evaluated along its own runs.

use adaptrol_core::{Error, Manipulator, State};
use adaptrol_hns::Migrated;
use adaptrol_hns::hippocampus::{NominalModel, Recall};
use adaptrol_hns::neocortex::{DifferentialRiccati, Neocortex, RiccatiState};
use adaptrol_report::{Figure, Panel, significant};
use adaptrol_sim::{Continuous, Simulation, Trace};
use nalgebra::{DMatrix, DVector, Matrix2x4, U2, U4, Vector2, Vector4};

use super::case::{Case, INTERVAL, START, at, closed_loop, last};
use super::inference::{GRAVITY_ERROR_WEIGHTS, inference};
use crate::frame::{Claim, Context, Output, Result, Verdict};

pub fn run(context: &Context) -> Result<Output> {
    let (mut output, mut panels) = (Output::new().claim(printed_sign()?), Vec::new());
    for case in [Case::FLAT, Case::GRAVITY] {
        let (trace, name) = (inference(context, case)?, case.name());
        let value = lyapunov_function(&trace, case)?;
        let (sample, highest) = DVector::from_column_slice(&value).argmax();
        let time = sample as f64 * INTERVAL;
        let title = format!("V_{{1}} of Theorem 1, {}", case.plane());
        panels.push(Panel::new(title, "Time (s)", "z_{r}ᵀP z_{r} (cost)").line(
            "",
            trace.time(),
            &value,
        ));
        output = output
            .result(&name, "V1_max", highest)
            .result(&name, "V1_max_at", time)
            .result(&name, "k3_allowed", allowed_mismatch(&trace, case)?)
            .claim(Claim::new(
                format!("Theorem 1: V_{{1}} decreases along the model's path, {}", case.plane()),
                "decreases",
                format!(
                    "rises from 0 to {highest:.1} at {time:.3} s, and ends at {}",
                    significant(value[value.len() - 1], 3)
                ),
                value.is_sorted_by(|before, after| after <= before),
            ));
    }
    Ok(output
        .figure(
            Figure::new(panels),
            "The model's state converges, though V_{1} does not fall throughout.",
        )
        .claim(condition(&*inference(context, Case::FLAT)?)?)
        .claim(input_matrix_factor()?))
}

/// `z` from a row of states.
fn coordinates(x: Vec<f64>, sample: usize, case: Case) -> DVector<f64> {
    let y = case.gravity.then(|| 0.1 * (-1e-4 * sample as f64 * INTERVAL).exp());
    x.into_iter().chain(y).collect::<Vec<_>>().into()
}

/// `V₁ = z_rᵀP z_r` at each sample.
fn lyapunov_function(trace: &Trace, case: Case) -> Result<Vec<f64>> {
    let (states, kernels) = (trace.signal("law.model_state")?, trace.signal("law.riccati_kernel")?);
    let value = |k| {
        let z = coordinates(states.row(k).to_vec(), k, case);
        z.dot(&(DMatrix::from_vec(z.len(), z.len(), kernels.row(k).to_vec()) * &z))
    };
    Ok((0..states.nrows()).map(value).collect())
}

/// The largest `k₃` for which (30) holds throughout: `λ_min(Q) / max 2 λ_max(𝒫) ‖z‖`.
fn allowed_mismatch(trace: &Trace, case: Case) -> Result<f64> {
    let (states, kernels) = (trace.signal("state")?, trace.signal("law.lyapunov_kernel")?);
    let demand = |k| {
        let z = coordinates(states.row(k).to_vec(), k, case);
        let kernel = DMatrix::from_vec(z.len(), z.len(), kernels.row(k).to_vec());
        2.0 * kernel.symmetric_eigenvalues().max() * z.norm()
    };
    let least = if case.gravity { GRAVITY_ERROR_WEIGHTS[4] } else { case.state_weights().min() };
    Ok(least / (0..states.nrows()).map(demand).fold(0.0, f64::max))
}

fn condition(trace: &Trace) -> Result<Claim> {
    let (case, origin) = (Case::FLAT, Vector2::zeros());
    let (real, model, gains) = (case.real()?, case.model()?, trace.signal("law.model_gain")?);
    // The gain under which the real arm matches the model at the origin.
    let ideal = real.mass_matrix(&origin)
        * model.mass_matrix(&origin).try_inverse().unwrap_or_default()
        * Matrix2x4::from_vec(last(gains));
    let (x, x_r) = (at(trace.signal("state")?, 1.0), at(trace.signal("law.model_state")?, 1.0));
    let gap = closed_loop(&real, &x, ideal.as_slice()) - closed_loop(&model, &x_r, &at(gains, 1.0));
    let needed =
        gap.singular_values().max() / (Vector4::from_vec(x) - Vector4::from_vec(x_r)).norm();
    let allowed = allowed_mismatch(trace, case)?;
    Ok(Claim::new(
        "Theorem 2's condition (30) covers the flat run",
        format!("‖A_{{s}} − A_{{c}}‖ / ‖e‖ ≤ {allowed:.3}"),
        format!("{needed:.0} at 1 s"),
        needed <= allowed,
    ))
}

fn input_matrix_factor() -> Result<Claim> {
    let (real, model) = (Case::FLAT.real()?, Case::FLAT.model()?);
    let factor = |q| model.mass_matrix(&q) * real.mass_matrix(&q).try_inverse().unwrap_or_default();
    let (end, start) = (factor(Vector2::zeros()), factor(START.xy()));
    let (change, skew) = ((start - end).norm(), (end - end.transpose()).norm());
    Ok(Claim::new(
        "Remark 5: B = B_{r}Λ for one positive definite Λ",
        "constant and symmetric",
        format!(
            "Λ = {:.3?} at the origin, and {:.0} % different at the start",
            end.transpose().data.0,
            100.0 * change / end.norm()
        ),
        Verdict::of_parts([change, skew].map(|size| size < 0.01 * end.norm())),
    ))
}

/// The differential Riccati equation with the sign that the paper prints.
struct AsPrinted(DifferentialRiccati<f64, U4, U2>);

impl Neocortex<f64, U4, U2> for AsPrinted {
    type State = RiccatiState<f64, U4>;

    fn start(&self, recall: &Recall<f64, U4, U2>) -> Result<Self::State, Error> {
        self.0.start(recall)
    }

    fn eval(&self, state: &Self::State, at: &Recall<f64, U4, U2>) -> (Matrix2x4<f64>, Self::State) {
        let (gain, rate) = self.0.eval(state, at);
        (gain, rate.combined([], |rate, []| -rate))
    }
}

fn printed_sign() -> Result<Claim> {
    let model = Case::FLAT.model()?;
    let policy = AsPrinted(DifferentialRiccati::new(Case::FLAT.cost()?));
    let law = Continuous::new(Migrated::new(NominalModel(model), policy), INTERVAL)?;
    let simulation = Simulation::new(model, START, |_| Vector4::zeros(), 10.0);
    let mut reached = 0.0;
    let end = simulation.with_divergence_limit(1e3).watch(law, |now| reached = now.time);
    let (ours, holds) = match end {
        Ok((x, _)) => {
            (format!("ends at ‖x_{{r}}‖ = {}", significant(x.norm(), 2)), x.norm() < 0.02)
        }
        Err(error) if error.is_divergence() => (
            format!("diverges: a state passes 1000 at {reached:.2} s. So every other run uses +Ṗ"),
            false,
        ),
        Err(error) => return Err(error.into()),
    };
    Ok(Claim::new(
        "Equation (18), with −Ṗ, stabilises the model when run forward",
        "stabilises",
        ours,
        holds,
    ))
}
