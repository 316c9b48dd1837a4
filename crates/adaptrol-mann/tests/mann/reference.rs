//! Values from an independent Python implementation of the paper.

use crate::support::{AnyWeights, distance};
use adaptrol_mann::{Approximator, Learning, Memory, Network, ReferenceModel};
use nalgebra::{DMatrix, DVector, dmatrix};
use serde_json::Value;

fn reference(section: &str) -> Value {
    serde_json::from_str::<Value>(include_str!("reference.json")).unwrap()[section].take()
}

fn vector(value: &Value) -> DVector<f64> {
    DVector::from_vec(serde_json::from_value(value.clone()).unwrap())
}

fn matrix(rows: &Value) -> DMatrix<f64> {
    let columns: Vec<_> = rows.as_array().unwrap().iter().map(vector).collect();
    DMatrix::from_columns(&columns).transpose()
}

fn weights(value: &Value) -> AnyWeights {
    let network = Network {
        hidden_weights: matrix(&value["V"]).transpose(),
        hidden_bias: vector(&value["b_v"]),
        output_weights: matrix(&value["W"]),
        output_bias: vector(&value["b_w"]),
    };
    AnyWeights { network, memory: Memory { slots: matrix(&value["mu"]).transpose() } }
}

#[test]
fn a_network_with_two_outputs_and_two_slots() {
    let case = reference("network");
    let (now, x, q) = (weights(&case["weights"]), vector(&case["x"]), vector(&case["q_mu"]));
    let mut learning = Learning::published();
    (learning.hidden_rate, learning.robust_gain) = (7.0, 1.0);
    let approximator = Approximator::new(now.clone(), learning).unwrap();
    let (estimate, rate) = approximator.eval(&now, &x, &q);

    assert!(distance(&now.forward(&x).hidden, &vector(&case["h"])) < 1e-9);
    assert!(distance(&now.forward(&x).read, &vector(&case["M_r"])) < 1e-9);
    assert!(distance(&estimate, &vector(&case["f_hat"])) < 1e-9);
    assert!(distance(&rate, &weights(&case["rates"])) < 1e-9);
    assert!((approximator.robust_gain(&now) - case["Z"].as_f64().unwrap()).abs() < 1e-9);
}

#[test]
fn the_flight_design() {
    let case = reference("design");
    let a = dmatrix![0.0, 1.0, 0.0; 0.0, -0.32, 0.86; 0.0, -0.93, -0.43];
    let model = ReferenceModel::builder(a, DMatrix::from_column_slice(3, 1, &[0.0, -0.02, -1.16]))
        .command_input(DMatrix::from_column_slice(3, 1, &[-1.0, 0.0, 0.0]))
        .lyapunov_weight(DMatrix::identity(3, 3))
        .build()
        .unwrap();
    assert!((model.gain().row(0).transpose() - vector(&case["K"])).amax() < 1e-9);
    assert!((model.lyapunov_matrix() - matrix(&case["P_for_Q_identity"])).amax() < 1e-9);
    assert!(model.rate(&vector(&case["x_star"]), &DVector::repeat(1, 0.1)).amax() < 1e-9);
}
