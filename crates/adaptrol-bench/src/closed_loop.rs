//! The default controller at work.

use crate::models::{PERIOD, SET_POINT, arm_cost, chain, chain_table};
use adaptrol_core::{Bounds, FixedStep, Joints, Motion, Phase, Plant};
use adaptrol_hns::{Controller, Setup};
use adaptrol_plants::Perturbation;
use adaptrol_sim::Random;
use anyhow::{Result, ensure};
use nalgebra::{OVector, U1};
use std::time::Instant;

/// The wall time of each step of the default experience-inference controller, while it makes an arm
/// that differs from its model follow a wave.
pub fn control_steps<J: Joints>(joints: J, steps: usize) -> Result<Vec<f64>> {
    let model = chain::<J>(&chain_table(joints.value(), &mut Random::new(0, 0)))?;
    let real = model.clone().perturbed(&mut Perturbation::new(0.2, 0)?);
    let each = |value| OVector::<f64, J>::from_element_generic(joints, U1, value);
    let limits = Bounds::symmetric(each(1e4))?;
    let mut controller =
        Controller::new(model, arm_cost(joints)?, &limits, Setup::new(PERIOD))?.sampled()?;

    let mut x = OVector::<f64, Phase<J>>::zeros_generic(joints.add(joints), U1);
    let mut times = Vec::with_capacity(steps);
    for step in 0..steps {
        let (sin, cos) = (step as f64 * PERIOD).sin_cos();
        let [position, velocity, acceleration] = [1.0 - cos, sin, cos].map(|s| each(SET_POINT * s));
        let target = Motion::<f64, J> { position, velocity, acceleration };
        let start = Instant::now();
        let torque = controller.step(&x, &target)?;
        times.push(start.elapsed().as_secs_f64());
        let rate = |t, x: &_| real.rate(t, x, &torque);
        x = FixedStep::Rk4.step(rate, 0.0, &x, PERIOD);
    }
    ensure!(x.amax() < 1.0, "the arm of {} joints has left its path", joints.value());
    Ok(times)
}
