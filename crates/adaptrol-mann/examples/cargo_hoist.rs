//! A hoist lifts an unknown load, and half of it is dropped on the way. Both laws run at 200 Hz
//! with a limited motor, and neither has been tuned.

use adaptrol_core::nalgebra::{U2, U6, Vector1, Vector2, matrix, vector};
use adaptrol_core::{Bounds, DiscreteLaw, FixedStep, Motion, Sampled};
use adaptrol_mann::{Backstepping, Envelope, Layout, Mrac, ReferenceModel};
use std::error::Error;

const PERIOD: f64 = 0.005;

/// Height and speed under a force per unit mass, with the load's weight and drag unknown.
fn hoist(t: f64, x: &Vector2<f64>, force: f64) -> Vector2<f64> {
    let weight = if t < 10.0 { 4.0 } else { 2.0 };
    vector![x[1], force - weight - 0.5 * x[1] * x[1].abs()]
}

/// The height after each second.
fn lift<L>(law: L, goal: L::Reference) -> Result<Vec<f64>, Box<dyn Error>>
where
    L: DiscreteLaw<Scalar = f64, Measurement = Vector2<f64>, Command = Vector1<f64>>,
{
    let mut controller =
        Sampled::new(law, PERIOD)?.with_bounds(Bounds::symmetric(vector![8.0])?)?;
    let (mut x, mut heights) = (Vector2::zeros(), Vec::new());
    for sample in 1..=4000 {
        let force = controller.step(&x, &goal)?[0];
        let (t, rate) = (f64::from(sample) * PERIOD, |t, x: &_| hoist(t, x, force));
        x = FixedStep::Rk4.step(rate, t, &x, PERIOD);
        if sample % 200 == 0 {
            heights.push(x[0]);
        }
    }
    Ok(heights)
}

fn main() -> Result<(), Box<dyn Error>> {
    let layout = Layout { neurons: U6, slots: U2, seed: 0 };
    let (period, delay, state_range) = (PERIOD, 0.0, vector![2.0, 2.0]);

    let model = ReferenceModel::builder(matrix![0.0, 1.0; 0.0, 0.0], matrix![0.0; 1.0])
        .cost(matrix![100.0, 0.0; 0.0, 10.0], matrix![1.0])
        .tracking(matrix![1.0, 0.0])
        .build()?;
    let envelope = Envelope { period, delay, state_range, uncertainty: vector![5.0] };
    let mrac = lift(Mrac::new(model, &envelope, layout)?, vector![2.0])?;

    let envelope = Envelope { period, delay, state_range, uncertainty: vector![0.1, 5.0] };
    let law = Backstepping::new(|_, _| 1.0, 3.0, &envelope, U2, layout)?;
    let backstepping = lift(law, Motion::rest(vector![2.0]))?;

    println!("time (s)  MRAC (m)  backstepping (m)");
    for (second, (mrac, backstepping)) in (1..).zip(mrac.iter().zip(backstepping)) {
        println!("{second:8}  {mrac:8.4}  {backstepping:16.4}");
    }
    Ok(())
}
