//! Computed torque holds a six-joint arm, which picks up 0.5 kg that its model does not know about.

use adaptrol_core::nalgebra::{U6, Vector6};
use adaptrol_core::{FixedStep, Manipulator, Plant, join_state, split_state};
use adaptrol_plants::{Inertia, SIX_JOINT_URDF, Schedule, Urdf};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let urdf = Urdf::parse(SIX_JOINT_URDF)?;
    let model = urdf.robot()?.sized::<U6>()?;
    let payload = urdf.payload("tool", Inertia::point(0.5, [0.0, 0.0, 0.05]))?;
    let plant = Schedule::new(model.clone(), [(1.0, model.clone().with_payload(&payload)?)])?;

    let (goal, h) = (Vector6::repeat(-0.3), 1e-3);
    let mut x = join_state(&Vector6::zeros(), &Vector6::zeros());
    for step in 0..=2000 {
        let (t, (q, v)) = (f64::from(step) * h, split_state(U6, &x));
        if step % 250 == 0 {
            println!("t = {t:.2} s: {:.4} rad from the goal", (goal - q).norm());
        }
        let torque = model.inverse_dynamics(&q, &v, &(400.0 * (goal - q) - 40.0 * v));
        // Passing `t` to every stage keeps the jump on a boundary between steps.
        let rate = |_, x: &_| plant.rate(t, x, &torque);
        x = FixedStep::Rk4.step(rate, t, &x, h);
    }
    Ok(())
}
