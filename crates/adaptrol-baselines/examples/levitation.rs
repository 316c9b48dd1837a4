//! Three baselines lift a magnetically held ball whose weight the model leaves out.

use adaptrol_baselines::nalgebra::{self, Matrix2, Vector1, Vector2, matrix, vector};
use adaptrol_baselines::{
    DesignError, Estimator, IntegralLqr, L1, LinearFeatures, Mrac, ReferenceModel, Sampled,
};
use adaptrol_core::{DiscreteLaw, FixedStep};

const A: Matrix2<f64> = matrix![0.0, 1.0; 4.0, 0.0];
const B: Vector2<f64> = vector![0.0, 1.0];
const PERIOD: f64 = 0.002;

fn report<L>(name: &str, law: L) -> Result<(), DesignError>
where
    L: DiscreteLaw<
            Scalar = f64,
            Measurement = Vector2<f64>,
            Reference = Vector1<f64>,
            Command = Vector1<f64>,
        >,
{
    let mut controller = Sampled::new(law, PERIOD)?;
    let (mut x, mut absolute_error) = (Vector2::zeros(), 0.0);
    for _ in 0..5000 {
        let u = controller.step(&x, &vector![1.0])?;
        let rate = |_, x: &Vector2<f64>| A * x + B * (u[0] - 2.0 + 0.5 * x[0] * x[0]);
        x = FixedStep::Rk4.step(rate, 0.0, &x, PERIOD);
        absolute_error += (x[0] - 1.0).abs() * PERIOD;
    }
    println!("{name:13} ends at {:.4}, ∫|e| dt = {absolute_error:.3}", x[0]);
    Ok(())
}

fn main() -> Result<(), DesignError> {
    let (c, q, r) = (matrix![1.0, 0.0], Matrix2::from_diagonal(&vector![10.0, 1.0]), matrix![0.1]);
    let model = ReferenceModel::builder(A, B).cost(q, r).tracking(c).build()?;
    report("Integral LQR", IntegralLqr::new(&A, &B, &c, &q, &matrix![100.0], &r)?)?;
    report("MRAC", Mrac::new(model.clone(), LinearFeatures, Estimator::new(100.0)?)?)?;
    report("L1", L1::new(model, LinearFeatures, Estimator::new(1e5)?, 20.0)?)
}
