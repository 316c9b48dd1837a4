//! A motor swings a pendulum upright and holds it there. The pendulum is twice as heavy as its
//! model, and has friction that the model lacks.
//!
//! The model's own policy stalls below the top. Experience inference arrives.

use adaptrol_core::{Bounds, Coefficients, Plant, Sampled, Sdc};
use adaptrol_hns::{Controller, Cost, Migrated, Setup};
use adaptrol_hns::{hippocampus::NominalModel, neocortex::DifferentialRiccati};
use adaptrol_sim::Simulation;
use nalgebra::{U1, U2, Vector1, Vector2, matrix, vector};

/// A mass on a rod of half a metre. The angle is zero when it hangs.
#[derive(Clone, Copy)]
struct Pendulum {
    mass: f64,
    friction: f64,
}

impl Sdc<f64, U2, U1> for Pendulum {
    fn sizes(&self) -> (U2, U1) {
        (U2, U1)
    }

    fn coefficients(&self, x: &Vector2<f64>) -> Coefficients<f64, U2, U1> {
        let inertia = self.mass * 0.25;
        Coefficients {
            a: matrix![0.0, 1.0; 0.0, -self.friction / inertia],
            b: vector![0.0, 1.0 / inertia],
            offset: vector![0.0, -9.81 / 0.5 * x[0].sin()],
        }
    }
}

impl Plant for Pendulum {
    type State = Vector2<f64>;
    type Input = Vector1<f64>;
    type Output = Vector2<f64>;

    fn rate(&self, _: f64, x: &Vector2<f64>, torque: &Vector1<f64>) -> Vector2<f64> {
        self.coefficients(x).rate(x, torque)
    }

    fn output(&self, x: &Vector2<f64>) -> Vector2<f64> {
        *x
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = Pendulum { mass: 1.0, friction: 0.0 };
    let real = Pendulum { mass: 2.0, friction: 0.1 };
    let cost = Cost::diagonal(vector![2.0, 0.2], vector![1.0])?;
    let upright = vector![std::f64::consts::PI, 0.0];
    let simulation = Simulation::new(real, Vector2::zeros(), |_| upright, 8.0)
        .with_delay(1e-3)
        .with_noise(vector![1e-5, 1e-3]);

    let migrated = Migrated::new(NominalModel(model), DifferentialRiccati::new(cost.clone()));
    let end = simulation.run(Sampled::new(migrated, 1e-3)?)?.state;
    println!("the model's policy ends {:.4} rad from upright", (upright - end)[0].abs());

    let limits = Bounds::symmetric(vector![15.0])?;
    let controller = Controller::new(model, cost, &limits, Setup::new(1e-3))?;
    let end = simulation.run(controller.sampled()?)?.state;
    println!("experience inference ends {:.4} rad from upright", (upright - end)[0].abs());
    Ok(())
}
