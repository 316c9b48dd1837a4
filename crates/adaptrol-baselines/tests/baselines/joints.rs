use crate::linear::pair;
use crate::{PERIOD, few, run};
use adaptrol_baselines::nalgebra::{Matrix2, U2, Vector2, Vector4, matrix};
use adaptrol_baselines::{Bounds, ComputedTorque, JointPid, Motion, PidGains, Sampled};
use adaptrol_core::{ContinuousLaw, Law, Manipulator, Sample};
use proptest::prelude::*;

/// A turning boom with a sliding mass.
#[derive(Clone, Copy)]
pub struct Boom {
    pub mass: f64,
}

impl Manipulator<f64, U2> for Boom {
    fn joints(&self) -> U2 {
        U2
    }

    fn mass_matrix(&self, q: &Vector2<f64>) -> Matrix2<f64> {
        matrix![1.0 + self.mass * q.y * q.y, 0.0; 0.0, self.mass]
    }

    fn coriolis_matrix(&self, q: &Vector2<f64>, v: &Vector2<f64>) -> Matrix2<f64> {
        matrix![v.y, v.x; -v.x, 0.0] * (self.mass * q.y)
    }

    fn gravity_torque(&self, q: &Vector2<f64>) -> Vector2<f64> {
        Vector2::new(q.y * q.x.cos(), q.x.sin()) * (self.mass * 9.81)
    }
}

fn computed_torque(mass: f64) -> ComputedTorque<f64, U2, Boom> {
    let gains = PidGains::for_inertia(&Matrix2::identity(), 8.0).unwrap();
    ComputedTorque::new(Boom { mass }, gains).unwrap()
}

proptest! {
    #[test]
    fn computed_torque_gives_the_chosen_error_dynamics(
        [q, v, position, velocity, acceleration] in prop::array::uniform5(pair()),
        mass in 0.5..3.0,
    ) {
        let (law, x) = (computed_torque(mass), Vector4::new(q.x, q.y, v.x, v.y));
        let reference = &Motion { position, velocity, acceleration };
        let now = Sample { time: 0.0, measurement: &x, reference, bounds: &Bounds::none() };
        let (u, _) = law.eval(&law.start(&x, reference).unwrap(), now);
        let chosen = acceleration + (position - q) * 192.0 + (velocity - v) * 24.0;
        let delivered = Boom { mass }.forward_dynamics(&q, &v, &u);
        prop_assert!((delivered - chosen).amax() < 1e-11);
    }
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn computed_torque_arrives_with_a_wrong_mass(goal in pair(), mass in 0.7..1.4) {
        let mut controller = Sampled::new(computed_torque(1.0), PERIOD).unwrap();
        let rate = |x: &Vector4<f64>, u: &Vector2<f64>| Boom { mass }.state_rate(x, u);
        let x = run(&mut controller, rate, Vector4::zeros(), |_| Motion::rest(goal), 8.0);
        prop_assert!((x.xy() - goal).amax() < 1e-6);
    }

    #[test]
    fn gains_for_an_inertia_give_a_triple_pole(force in pair(), w in 1.0..4.0_f64, coupling in -0.9..0.9) {
        let inertia = matrix![2.0, coupling; coupling, 1.0];
        let inverse = inertia.try_inverse().unwrap();
        let law = JointPid::new(PidGains::for_inertia(&inertia, w).unwrap());
        let rate = |x: &Vector4<f64>, u: &Vector2<f64>| {
            let a = inverse * u + force;
            Vector4::new(x.z, x.w, a.x, a.y)
        };
        let rest = |_| Motion::rest(Vector2::zeros());
        let x = run(&mut Sampled::new(law, PERIOD).unwrap(), rate, Vector4::zeros(), rest, 1.0);
        // The step response of s/(s + ω)³ is t² exp(−ωt)/2; the hold adds half a period of delay.
        let exact = force * (-w).exp() / 2.0;
        prop_assert!((x.xy() - exact).norm() <= 3.0 * w * PERIOD * exact.norm());
    }

    #[test]
    fn joint_laws_take_over_a_load_and_keep_it_while_frozen(q in pair()) {
        let (x, rest) = (Vector4::new(q.x, q.y, 0.0, 0.0), Motion::rest(q));
        let load = Boom { mass: 2.0 }.gravity_torque(&q);
        let mut controller = Sampled::new(computed_torque(1.0), PERIOD).unwrap();
        controller.engage(&x, &rest, &load).unwrap();
        controller.freeze(true);
        controller.step(&Vector4::zeros(), &rest).unwrap();
        prop_assert!((controller.state().unwrap() - load / 2.0).amax() < 1e-12);

        let law = JointPid::new(PidGains::for_inertia(&Matrix2::identity(), 8.0).unwrap());
        let mut controller = Sampled::new(law, PERIOD).unwrap();
        controller.engage(&x, &rest, &load).unwrap();
        controller.freeze(true);
        controller.step(&Vector4::zeros(), &rest).unwrap();
        prop_assert_eq!(controller.state(), Some(&load));
    }
}
