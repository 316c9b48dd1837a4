//! The design's equations, over generated plants.

use adaptrol_design::nalgebra::{self, DMatrix, DVector, dmatrix, dvector};
use adaptrol_design::{DesignError, ReferenceModel};
use proptest::prelude::*;

fn matrix(rows: usize, columns: usize) -> impl Strategy<Value = DMatrix<f64>> {
    prop::collection::vec(-1.0..1.0, rows * columns)
        .prop_map(move |v| DMatrix::from_vec(rows, columns, v))
}

/// `A` and `B` of a fully actuated mechanism with two joints.
fn mechanism() -> impl Strategy<Value = (DMatrix<f64>, DMatrix<f64>)> {
    (matrix(2, 4), matrix(2, 2)).prop_map(|(forces, coupling)| {
        let (mut a, mut b) = (DMatrix::zeros(4, 4), DMatrix::zeros(4, 2));
        a.view_mut((0, 2), (2, 2)).fill_with_identity();
        a.rows_mut(2, 2).copy_from(&forces);
        b.rows_mut(2, 2).copy_from(&(DMatrix::identity(2, 2) + coupling * 0.3));
        (a, b)
    })
}

proptest! {
    #[test]
    fn the_model_is_the_plant_under_its_baseline((a, b) in mechanism(), b_r in matrix(4, 2), v in matrix(8, 1)) {
        let model = ReferenceModel::builder(a.clone(), b.clone())
            .command_input(b_r.clone())
            .tracking(DMatrix::identity(2, 4))
            .build()?;
        let part = |from, size| DVector::from_column_slice(&v.as_slice()[from..][..size]);
        let (x, r, extra) = (part(0, 4), part(4, 2), part(6, 2));
        let u = model.command(&x, &r) + &extra;
        let rate = a * &x + b * &u + b_r * &r;
        prop_assert!((model.rate_with(&x, &r, &extra) - &rate).norm() < 1e-12);
        prop_assert!((model.input_inverse() * rate - model.drift(&x, &r) - u).norm() < 1e-11);

        let rest = model.closed_loop().clone().lu().solve(&-model.rate(&(&x * 0.0), &r)).unwrap();
        prop_assert!((rest.rows(0, 2) - r).norm() < 1e-11);
    }

    #[test]
    fn the_lyapunov_matrix_solves_its_equation((a, b) in mechanism(), root in matrix(4, 4), cost in 0.1..10.0_f64) {
        let (q, r) = (root.tr_mul(&root) + DMatrix::identity(4, 4), DMatrix::identity(2, 2) * cost);
        let design = ReferenceModel::builder(a, b.clone()).cost(q.clone(), r);
        let weighted = design.clone().lyapunov_weight(q.clone()).build()?;
        let (p, a_r) = (weighted.lyapunov_matrix(), weighted.closed_loop());
        prop_assert!((a_r.tr_mul(p) + p * a_r + q).norm() < 1e-10 * p.norm());
        prop_assert!((b.tr_mul(p) - weighted.error_weight()).norm() < 1e-12 * p.norm());

        // By default, P is the regulator's own, so that RK = BᵀP.
        let usual = design.build()?;
        prop_assert!((usual.gain() * cost - usual.error_weight()).norm() < 1e-9 * usual.gain().norm());
    }

    #[test]
    fn the_reference_for_a_motion_causes_it((a, b) in mechanism(), v in matrix(6, 1)) {
        let model = ReferenceModel::builder(a, b).build()?;
        let (x, rate) = (dvector![v[0], v[1], v[2], v[3]], dvector![v[2], v[3], v[4], v[5]]);
        prop_assert!((model.rate(&x, &model.reference_for(&x, &rate)?) - rate).norm() < 1e-11);
    }

    #[test]
    fn speeds_follow_the_poles(slow in 0.1..1.0_f64, fast in 2.0..50.0_f64) {
        let design = ReferenceModel::builder(dmatrix![0.0, 1.0; 0.0, 0.0], dmatrix![0.0; 1.0]);
        let model = design.baseline_gain(dmatrix![slow * fast, slow + fast]).build()?.cast::<f32>();
        prop_assert!((model.fastest_pole() / fast - 1.0).abs() < 1e-10);
        prop_assert!((model.time_constant() * (slow * fast).sqrt() - 1.0).abs() < 1e-10);
    }
}

#[test]
fn an_unusable_design_is_refused_with_its_cause() {
    let with = |b: DMatrix<f64>| ReferenceModel::builder(dmatrix![0.0, 1.0; 0.0, 0.0], b);
    let good = || with(dmatrix![0.0; 1.0]);
    let designs = [
        (with(dmatrix![0.0; 1.0; 2.0]), "B is 3×1, but must be 2×1"),
        (with(dmatrix![0.0; f64::NAN]), "B[1] is not finite"),
        (with(DMatrix::zeros(2, 0)), "number of inputs is 0"),
        (
            ReferenceModel::builder(DMatrix::zeros(0, 0), DMatrix::zeros(0, 1)),
            "number of states is 0",
        ),
        (with(dmatrix![1.0; 0.0]), "cannot be designed"),
        (good().cost(DMatrix::identity(2, 2), dmatrix![0.0]), "input cost is not positive"),
        (good().cost(-DMatrix::identity(2, 2), dmatrix![1.0]), "state cost is not positive"),
        (good().lyapunov_weight(dmatrix![1.0, 2.0; 2.0, 1.0]), "Lyapunov weight is not positive"),
        (good().baseline_gain(dmatrix![1.0, 0.0]), "does not stabilise"),
        (good().baseline_gain(dmatrix![1.0]), "baseline gain is 1×1"),
        (good().command_input(dmatrix![1.0]), "command input is 1×1"),
        (good().tracking(dmatrix![1.0]), "tracked output is 1×1"),
        (good().tracking(dmatrix![0.0, 1.0]), "a zero at the origin"),
        (good().tracking(dmatrix![1e-17, 1.0]), "a zero at the origin"),
    ];
    for (design, cause) in designs {
        let message = design.build().expect_err(cause).to_string();
        assert!(message.contains(cause), "{message}");
    }
    let unstable = good().baseline_gain(dmatrix![-2.0, 1.0]).build();
    assert!(matches!(unstable, Err(DesignError::Unstable(pole)) if (pole - 1.0).abs() < 1e-12));
}

#[test]
fn a_reference_that_enters_the_plant_is_not_also_fed_forward() {
    let design = ReferenceModel::builder(dmatrix![1.0], dmatrix![2.0]);
    let (x, r) = (dvector![0.0], dvector![3.0]);
    assert_eq!(design.clone().build().unwrap().command(&x, &r), r);
    let direct = design.command_input(dmatrix![5.0]).build().unwrap();
    assert_eq!((direct.command(&x, &r), direct.rate(&x, &r)), (dvector![0.0], dvector![15.0]));
}
