//! The plants, controllers and equations that are timed. `peers/` has the same constants.

use crate::Columns;
use adaptrol_core::{Joints, Phase, With};
use adaptrol_hns::Cost;
use adaptrol_mann::{Layout, Mrac, ReferenceModel};
use adaptrol_plants::aircraft::{b747, b747_command};
use adaptrol_plants::{Body, Inertia, Robot};
use adaptrol_sim::Random;
use anyhow::Result;
use nalgebra::{DMatrix, Matrix3, OVector, U1, U3};

/// The sampling period, and RK4's step.
pub const PERIOD: f64 = 1e-3;
/// The commanded angle of attack, and each joint's set-point.
pub const SET_POINT: f64 = 0.1;

/// The working-memory paper's controller for the B-747, with one memory slot.
pub fn flight_law<H: With<U1>>(neurons: H, seed: usize) -> Result<Mrac<f64, U3, U1, H, U1>>
where
    U3: With<H>,
{
    let aircraft = b747::<f64>();
    let model = ReferenceModel::<f64, U3, U1>::builder(*aircraft.a(), *aircraft.b())
        .command_input(b747_command())
        .lyapunov_weight(Matrix3::identity() * 0.2)
        .build()?;
    Ok(Mrac::<f64, U3, U1, H, U1>::published(
        model,
        Layout { neurons, slots: U1, seed: seed as u64 },
    )?)
}

/// A, B, A − BK, Kᵀ, PB, and the initial V, b_v and μ of a [`flight_law`].
pub fn flight_numbers(neurons: usize, seed: usize) -> Result<Vec<Columns>> {
    let (aircraft, law) = (b747::<f64>(), flight_law(nalgebra::Dyn(neurons), seed)?);
    let (model, weights) = (law.model(), law.approximator().initial());
    Ok(vec![
        Columns::new(aircraft.a()),
        Columns::new(aircraft.b()),
        Columns::new(model.closed_loop()),
        Columns::new(&model.gain().transpose()),
        Columns::new(&model.error_weight().transpose()),
        Columns::new(&weights.network.hidden_weights.transpose()),
        Columns::new(&weights.network.hidden_bias),
        Columns::new(&weights.memory.slots),
    ])
}

/// An upright arm whose joints turn about z and y in turn. Each body's column has its offset from
/// the last, its axis, its centre of mass, its principal inertias and its mass.
pub fn chain_table(joints: usize, random: &mut Random) -> Columns {
    let mut body = |i: usize| {
        let mut near = |values: [f64; 3]| values.map(|value| value * random.uniform(0.8, 1.2));
        let axis = if i.is_multiple_of(2) { [0.0, 0.0, 1.0] } else { [0.0, 1.0, 0.0] };
        let parts = [near([0.02, 0.01, 0.2]), axis, near([0.01, 0.02, 0.1]), near([0.05; 3])];
        [parts.concat(), vec![random.uniform(1.5, 2.5)]].concat()
    };
    Columns((0..joints).map(&mut body).collect())
}

/// The robot of a [`chain_table`].
pub fn chain<J: Joints>(table: &Columns) -> Result<Robot<f64, J>> {
    let body = |(i, column): (usize, &Vec<f64>)| {
        let (&[translation, axis, centre, moments], &[mass]) = column.as_chunks() else {
            anyhow::bail!("a body has 13 numbers");
        };
        let tensor = Matrix3::from_diagonal(&moments.into()).into();
        Ok(Body {
            parent: i.checked_sub(1),
            translation,
            rotation: [0.0, 0.0, 0.0, 1.0],
            axis,
            prismatic: false,
            inertia: Inertia { mass, centre, tensor },
            viscous_friction: 0.0,
            dry_friction: 0.0,
            effort_limit: None,
        })
    };
    Ok(Robot::new(&table.0.iter().enumerate().map(body).collect::<Result<Vec<_>>>()?)?)
}

/// Weights of 100 on each position, 10 on each speed and 1 on each torque.
pub fn arm_cost<J: Joints>(joints: J) -> Result<Cost<f64, Phase<J>, J>> {
    let each = |weight| OVector::<f64, J>::from_element_generic(joints, U1, weight);
    Ok(Cost::diagonal(adaptrol_core::join_state::<f64, J>(&each(100.0), &each(10.0)), each(1.0))?)
}

/// A matrix of independent normal entries.
pub fn normal(rows: usize, columns: usize, random: &mut Random) -> DMatrix<f64> {
    DMatrix::from_fn(rows, columns, |_, _| random.normal())
}

/// A matrix whose eigenvalues roughly fill the unit disc around `centre`.
pub fn disc(size: usize, centre: f64, random: &mut Random) -> DMatrix<f64> {
    normal(size, size, random) / (size as f64).sqrt() + DMatrix::identity(size, size) * centre
}

/// A dense positive definite matrix.
pub fn weight(size: usize, random: &mut Random) -> DMatrix<f64> {
    let root = disc(size, 0.0, random);
    (root.tr_mul(&root) + DMatrix::identity(size, size)).symmetric_part()
}

/// A, B, Q and R, with half as many inputs as states. About half of A's modes are unstable in
/// continuous time, and some are in discrete time.
pub fn regulator(states: usize, random: &mut Random) -> [DMatrix<f64>; 4] {
    let inputs = states.div_ceil(2);
    let (a, b) = (disc(states, 0.0, random) * 1.1, normal(states, inputs, random));
    [a, b, weight(states, random), weight(inputs, random)]
}
