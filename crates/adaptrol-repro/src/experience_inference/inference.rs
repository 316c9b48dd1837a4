//! Runs of the published law, and their numbers.

use std::sync::Arc;

use adaptrol_hns::hippocampus::{AugmentedModel, NominalModel};
use adaptrol_hns::neocortex::DifferentialRiccati;
use adaptrol_hns::{Cost, Published, striatum::LyapunovStriatum};
use adaptrol_plants::{Schedule, TwoLinkArm};
use adaptrol_sim::ndarray::{Array1, s};
use adaptrol_sim::{Trace, metrics};
use nalgebra::{Matrix2, Matrix2x4, Matrix4, Matrix5, U2, U4, Vector2, Vector4, vector};
use serde_json::{Value, json};

use super::case::{Case, at, last};
use crate::frame::{Context, Output, Result};

/// The real arm, with any changes.
pub type Machine = Schedule<TwoLinkArm, Vec<(f64, TwoLinkArm)>>;

/// The diagonal of `Q` with gravity. Flat, it is that of `S`.
pub const GRAVITY_ERROR_WEIGHTS: [f64; 5] = [1000.0, 1000.0, 700.0, 200.0, 1.0];

type FlatLaw = Published<
    f64,
    U4,
    U4,
    U2,
    NominalModel<TwoLinkArm>,
    DifferentialRiccati<f64, U4, U2>,
    Vector4<f64>,
>;

/// The published law without gravity, from `L̂ = gain`.
pub fn flat_law(case: Case, gain: Matrix2x4<f64>) -> Result<FlatLaw> {
    let q = Matrix4::from_diagonal(&case.state_weights());
    Ok(Published::new(
        NominalModel(case.model()?),
        DifferentialRiccati::new(case.cost()?),
        LyapunovStriatum::new(q, Matrix2::identity() * 4000.0)?.with_initial_gain(gain)?,
    ))
}

/// The published law with the paper's gains, on `machine`.
pub fn published_run(case: Case, machine: Machine) -> Result<Trace> {
    if !case.gravity {
        return case.regulate(machine, flat_law(case, Matrix2x4::zeros())?);
    }
    let cost = Cost::diagonal(case.state_weights().push(1.0), vector![1.0, 1.0])?;
    let q = Matrix5::from_diagonal(&GRAVITY_ERROR_WEIGHTS.into());
    let law = Published::new(
        AugmentedModel::new(case.model()?),
        DifferentialRiccati::new(cost),
        LyapunovStriatum::new(q, Matrix2::identity() * 3500.0)?,
    );
    case.regulate(machine, law)
}

/// The published law on the real arm.
pub fn inference(context: &Context, case: Case) -> Result<Arc<Trace>> {
    context.shared(&case.name(), || published_run(case, Schedule::new(case.real()?, vec![])?))
}

/// The flat run from `L̂(0) = [I I]`, the simple start that comes closest to the printed matrix.
pub fn closest(context: &Context) -> Result<Arc<Trace>> {
    context.shared("flat_closest", || {
        let gain = Matrix2x4::from_fn(|i, j| f64::from(j % 2 == i));
        let machine: Machine = Schedule::new(Case::FLAT.real()?, vec![])?;
        Case::FLAT.regulate(machine, flat_law(Case::FLAT, gain)?)
    })
}

/// Adds the numbers of a run of the published law under `name`.
pub fn results(output: Output, name: &str, case: Case, trace: &Trace) -> Result<Output> {
    let error = trace.signal("law.model_error")?;
    let (x_r, u_r) = (trace.signal("law.model_state")?, trace.signal("law.model_command")?);
    let cost = case.cost()?;
    let model_cost =
        x_r.rows().into_iter().zip(u_r.rows()).map(|(x, u)| {
            cost.rate(&Vector4::from_fn(|i, _| x[i]), &Vector2::from_fn(|i, _| u[i]))
        });
    let model_cost = Array1::from_iter(model_cost);
    let times = [0.1, 0.5, 1.0, 2.0, 5.0, case.duration()];
    let snapshots: Vec<_> = times.iter().map(|&t| snapshot(trace, t)).collect::<Result<_>>()?;
    Ok(output
        .result(name, "J", case.total_cost(trace)?)
        .result(name, "Jr", metrics::integral(trace.time(), model_cost.view()))
        .result(name, "e_max", metrics::peak(error))
        .result(name, "e_rms", metrics::rms(error))
        .result(name, "eq_max", metrics::peak(error.slice(s![.., ..2])))
        .result(name, "eq_rms", metrics::rms(error.slice(s![.., ..2])))
        .result(name, "u_peak", metrics::column_peaks(trace.signal("command")?).to_vec())
        .result(name, "ur_peak", metrics::column_peaks(u_r).to_vec())
        .result(name, "x_end", last(trace.signal("state")?))
        .result(name, "at", snapshots))
}

/// Everything at one time. Kernels are given as upper triangles, row by row.
fn snapshot(trace: &Trace, t: f64) -> Result<Value> {
    let row = |name| Ok::<_, anyhow::Error>(at(trace.signal(name)?, t));
    let triangle = |full: Vec<f64>| -> Vec<f64> {
        let n = full.len().isqrt();
        (0..n).flat_map(|i| full[i * n + i..(i + 1) * n].to_vec()).collect()
    };
    let gain = row("law.adapted_gain")?;
    let gain = [0, 1].map(|i| gain.iter().skip(i).step_by(2).collect::<Vec<_>>());
    Ok(json!({
        "t": t,
        "xr": row("law.model_state")?,
        "x": row("state")?,
        "ur": row("law.model_command")?,
        "u": row("command")?,
        "P": triangle(row("law.riccati_kernel")?),
        "Pe": triangle(row("law.lyapunov_kernel")?),
        "L": gain,
    }))
}
