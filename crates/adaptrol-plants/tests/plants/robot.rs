use crate::common::{chain_link, close, step};
use adaptrol_core::nalgebra::{
    DVector, Dyn, Isometry3, Matrix3, Point3, Quaternion, Rotation3, U2, UnitQuaternion, Vector3,
};
use adaptrol_core::{Manipulator, Plant, Regressor, Sdc, join_state, split_state};
use adaptrol_plants::{Body, Inertia, Payload, Perturbation, Robot, RobotError, Schedule};
use proptest::array::{uniform3, uniform4};
use proptest::collection::vec;
use proptest::prelude::*;

type Vector = DVector<f64>;

/// A tree at a position and velocity, with a third vector that serves as acceleration or torque.
#[derive(Clone, Debug)]
struct Case {
    bodies: Vec<Body>,
    q: Vector,
    v: Vector,
    w: Vector,
}

impl Case {
    fn robot(&self) -> Robot<f64, Dyn> {
        Robot::new(&self.bodies).unwrap()
    }

    fn without_friction(&self) -> Robot<f64, Dyn> {
        let zero = &self.q * 0.0;
        self.robot().with_viscous_friction(&zero).unwrap().with_dry_friction(&zero).unwrap()
    }

    fn x(&self) -> Vector {
        join_state(&self.q, &self.v)
    }

    /// Kinetic and potential energy. The heights come from kinematics written apart from the crate's.
    fn energy(&self, robot: &Robot<f64, Dyn>, x: &Vector) -> f64 {
        let (q, v) = split_state::<f64, Dyn>(robot.joints(), x);
        let mut poses: Vec<Isometry3<f64>> = Vec::new();
        let mut energy = v.dot(&(robot.mass_matrix(&q) * &v)) / 2.0;
        for (body, &q) in self.bodies.iter().zip(q.as_slice()) {
            let rotation = UnitQuaternion::from_quaternion(Quaternion::from(body.rotation));
            let travel = Vector3::from(body.axis).normalize() * q;
            let pose = body.parent.map_or(Isometry3::identity(), |parent| poses[parent])
                * Isometry3::from_parts(body.translation.into(), rotation)
                * if body.prismatic { travel.into() } else { Isometry3::rotation(travel) };
            energy += 9.81 * body.inertia.mass * (pose * Point3::from(body.inertia.centre)).z;
            poses.push(pose);
        }
        energy
    }
}

prop_compose! {
    fn inertia()(
        mass in 0.2..5.0_f64, centre in uniform3(-0.3..0.3),
        spread in uniform3(0.001..0.05), turn in uniform3(-2.0..2.0_f64),
    ) -> Inertia {
        let [x, y, z]: [f64; 3] = spread;
        let axes = *Rotation3::new(Vector3::from(turn)).matrix();
        let tensor = axes * Matrix3::from_diagonal(&[y + z, x + z, x + y].into()) * axes.transpose();
        Inertia { mass, centre, tensor: tensor.symmetric_part().into() }
    }
}

prop_compose! {
    /// A body whose `parent` still has to be brought into range.
    fn body()(
        parent in 0..100_usize, translation in uniform3(-0.5..0.5),
        rotation in uniform4(-1.0..1.0).prop_filter("zero", |q| q != &[0.0; 4]),
        axis in uniform3(-2.0..2.0).prop_filter("zero", |axis| axis != &[0.0; 3]),
        prismatic in prop::bool::weighted(0.3), inertia in inertia(),
        viscous_friction in 0.0..1.0, dry_friction in 0.0..2.0,
    ) -> Body {
        Body {
            parent: Some(parent), translation, rotation, axis, prismatic, inertia,
            viscous_friction, dry_friction, effort_limit: None,
        }
    }
}

prop_compose! {
    fn case()(joints in vec((body(), uniform3(-2.0..2.0)), 1..8)) -> Case {
        let column = |k: usize| Vector::from_fn(joints.len(), |i, _| joints[i].1[k]);
        let linked = |(i, &(body, _)): (usize, &(Body, _))| {
            // Half of the bodies extend the chain, and the others branch from anywhere.
            let parent = body.parent.and_then(|p| if p < 50 { i } else { p % (i + 1) }.checked_sub(1));
            Body { parent, ..body }
        };
        let bodies = joints.iter().enumerate().map(linked).collect();
        Case { bodies, q: column(0), v: column(1), w: column(2) }
    }
}

proptest! {
    #[test]
    fn the_mass_matrix_is_symmetric_positive_definite(case in case()) {
        let mass = case.robot().mass_matrix(&case.q);
        prop_assert_eq!(&mass, &mass.transpose());
        prop_assert!(mass.cholesky().is_some());
    }

    #[test]
    fn mass_rate_less_twice_coriolis_is_skew(case in case()) {
        let (robot, h) = (case.robot(), 1e-6);
        let mass = |t: f64| robot.mass_matrix(&(&case.q + &case.v * t));
        let coriolis = robot.coriolis_matrix(&case.q, &case.v);
        close(&((mass(h) - mass(-h)) / (2.0 * h)), &(coriolis.transpose() + coriolis), 1e-6);
    }

    #[test]
    fn the_terms_add_up_to_the_inverse_dynamics(case in case()) {
        let (robot, Case { q, v, w: a, .. }) = (case.robot(), &case);
        let sum = robot.mass_matrix(q) * a + robot.coriolis_matrix(q, v) * v
            + robot.gravity_torque(q) + robot.damping(v).component_mul(v);
        close(&sum, &robot.inverse_dynamics(q, v, a), 1e-11);
    }

    #[test]
    fn inverse_dynamics_undoes_forward_dynamics(case in case()) {
        let (robot, Case { q, v, w: torque, .. }) = (case.robot(), &case);
        close(&robot.inverse_dynamics(q, v, &robot.forward_dynamics(q, v, torque)), torque, 1e-9);
    }

    #[test]
    fn energy_is_conserved_without_input(case in case()) {
        let (robot, rest) = (case.without_friction(), &case.q * 0.0);
        let end = (0..50).fold(case.x(), |x, _| step(&robot, &x, &rest, 2e-4));
        let (before, after) = (case.energy(&robot, &case.x()), case.energy(&robot, &end));
        prop_assert!((after - before).abs() < 1e-7, "{before} became {after}");
    }

    #[test]
    fn the_coefficients_reproduce_the_rate(case in case()) {
        let (robot, x) = (case.robot(), case.x());
        let rate = robot.coefficients(&x).rate(&x, &case.w);
        close(&rate, &robot.rate(0.0, &x, &case.w), 1e-9);
    }

    #[test]
    fn both_regressors_reproduce_the_torque(case in case()) {
        let (robot, x, rate, h) = (case.robot(), case.x(), join_state(&case.v, &case.w), 1e-6);
        let theta = robot.parameters();
        let torque = robot.inverse_dynamics(&case.q, &case.v, &case.w) - robot.known_input(&x);
        close(&(robot.regressor(&x, &rate) * &theta), &torque, 1e-11);

        let momentum = |t: f64| robot.momentum_form(&(&x + &rate * t)).momentum * &theta;
        close(&momentum(0.0), &(robot.mass_matrix(&case.q) * &case.v), 1e-11);
        let load = robot.momentum_form(&x).load * &theta;
        close(&((momentum(h) - momentum(-h)) / (2.0 * h) + load), &torque, 1e-6);
    }

    #[test]
    fn projection_makes_any_estimate_physical(
        case in case(), noise in vec(-1.0..1.0, 77), power in -8..8, keep: bool,
    ) {
        let mut robot = case.robot();
        let (physical, mut theta) = (robot.parameters(), robot.parameters());
        robot.project(&mut theta);
        prop_assert_eq!(&theta, &physical);

        let noise = Vector::from_fn(theta.len(), |i, _| noise[i]) * 10_f64.powi(power);
        theta = if keep { theta + noise } else { noise };
        let (mut single, mut rounded) = (robot.cast::<f32>(), theta.clone().cast::<f32>());
        robot.project(&mut theta);
        robot.set_parameters(&theta)?;
        prop_assert_eq!(robot.parameters(), theta);
        single.project(&mut rounded);
        single.set_parameters(&rounded)?;
    }

    #[test]
    fn a_payload_acts_as_a_body_that_is_held_still(case in case(), inertia in inertia()) {
        let n = case.bodies.len();
        let loaded = case.without_friction().with_payload(&Payload { body: n - 1, inertia })?;
        let mut longer = case.clone();
        let rotation = [0.0, 0.0, 0.0, 1.0];
        longer.bodies.push(Body { translation: [0.0; 3], rotation, inertia, ..chain_link(n) });
        [longer.q, longer.v, longer.w] = [&case.q, &case.v, &case.w].map(|x| x.push(0.0));
        let held = longer.without_friction().inverse_dynamics(&longer.q, &longer.v, &longer.w);
        close(&loaded.inverse_dynamics(&case.q, &case.v, &case.w), &held.remove_row(n), 1e-11);
    }

    #[test]
    fn dry_friction_stops_a_robot_smoothly_at_millisecond_steps(case in case(), dry in 10.0..1e3) {
        let (rest, friction) = (&case.q * 0.0, case.q.map(|_| dry));
        let robot = case.without_friction().with_gravity([0.0; 3])?.with_dry_friction(&friction)?;
        let energy = |x: &Vector| {
            let (q, v) = split_state::<f64, Dyn>(robot.joints(), x);
            v.dot(&(robot.mass_matrix(&q) * &v))
        };
        let mut x = join_state(&case.q, &(&case.v * 0.1));
        for _ in 0..40 {
            let next = step(&robot, &x, &rest, 1e-3);
            prop_assert!(energy(&next) < energy(&x));
            x = next;
        }
    }

    #[test]
    fn perturbation_scales_each_body_within_the_spread(case in case(), seed: u64) {
        let perturbed = |seed| case.robot().perturbed(&mut Perturbation::new(0.3, seed).unwrap());
        prop_assert_eq!(perturbed(seed), perturbed(seed));
        prop_assert_ne!(perturbed(seed), perturbed(seed ^ 1));
        let (nominal, real) = (case.robot().parameters(), perturbed(seed).parameters());
        for first in (0..nominal.len()).step_by(11) {
            let factor = real[first] / nominal[first];
            prop_assert!((0.7..=1.3).contains(&factor));
            close(&real.rows(first, 10).into_owned(), &(nominal.rows(first, 10) * factor), 1e-12);
        }
    }
}

fn chain() -> Robot<f64, Dyn> {
    Robot::new(&[0, 1, 2].map(chain_link)).unwrap()
}

#[test]
fn dry_friction_has_its_full_value_in_motion() {
    let v = Vector::from_vec(vec![0.5, -0.5, 0.5]);
    let friction = chain().damping(&v).component_mul(&v);
    close(&friction, &(&v * 0.2 + v.map(f64::signum) * 0.1), 1e-4);
}

#[test]
fn a_schedule_adds_a_payload_mid_move() {
    let payload = Payload { body: 2, inertia: Inertia::point(2.0, [0.1; 3]) };
    let loaded = chain().with_payload(&payload).unwrap();
    let plant = Schedule::new(chain(), vec![(0.5, loaded.clone())]).unwrap();
    let (x, u) = (Vector::repeat(6, 0.2), Vector::zeros(3));
    assert_eq!(plant.rate(0.4, &x, &u), chain().rate(0.4, &x, &u));
    assert_eq!(plant.rate(0.5, &x, &u), loaded.rate(0.5, &x, &u));
    assert_ne!(plant.rate(0.4, &x, &u), plant.rate(0.5, &x, &u));
    assert!(plant.check(&u, &u).is_err() && plant.check(&x, &x).is_err());
}

#[test]
fn unphysical_parameters_are_refused_and_change_nothing() {
    let mut robot = chain();
    for (index, value) in [(22, -1.0), (26, 9.0), (32, -0.1), (23, f64::NAN)] {
        let mut theta = robot.parameters() * 2.0;
        theta[index] = value;
        assert!(robot.set_parameters(&theta).is_err());
    }
    assert!(robot.set_parameters(&Vector::zeros(11)).is_err());
    assert_eq!(robot, chain());
}

#[test]
fn a_bad_body_is_named() {
    let good = chain_link(1);
    let skew = [[0.1, 0.5, 0.0], [0.5, 0.1, 0.0], [0.0, 0.0, 0.1]];
    for bad in [
        Body { parent: Some(1), ..good },
        Body { axis: [0.0; 3], ..good },
        Body { rotation: [0.0; 4], ..good },
        Body { translation: [f64::NAN; 3], ..good },
        Body { dry_friction: -1.0, ..good },
        Body { effort_limit: Some(0.0), ..good },
        Body { inertia: Inertia::point(1.0, good.axis), ..good },
        Body { inertia: Inertia { tensor: skew, ..good.inertia }, ..good },
    ] {
        let result = Robot::<f64, Dyn>::new(&[chain_link(0), bad]);
        assert!(matches!(result, Err(RobotError::Body { index: 1, .. })), "{bad:?}");
    }
    assert!(Robot::<f64, Dyn>::new(&[]).is_err());
    assert!(chain().sized::<U2>().is_err());
    assert!(chain().with_dry_friction(&Vector::zeros(2)).is_err());
    assert!(chain().with_payload(&Payload { body: 3, inertia: good.inertia }).is_err());
}
