//! What the model traits provide, on a mechanism that gives only `M`, `C`, `G` and `D`.

use adaptrol_core::nalgebra::{self, Matrix2, U2, Vector2, Vector4, matrix, vector};
use adaptrol_core::{Error, Manipulator, Plant};
use proptest::{array::*, prelude::*};

struct Arm;

impl Manipulator<f64, U2> for Arm {
    fn joints(&self) -> U2 {
        U2
    }

    fn mass_matrix(&self, q: &Vector2<f64>) -> Matrix2<f64> {
        matrix![3.0, q.y.cos(); q.y.cos(), 2.0]
    }

    fn coriolis_matrix(&self, q: &Vector2<f64>, v: &Vector2<f64>) -> Matrix2<f64> {
        q * v.transpose()
    }

    fn gravity_torque(&self, q: &Vector2<f64>) -> Vector2<f64> {
        q.map(f64::sin)
    }

    fn damping(&self, _: &Vector2<f64>) -> Vector2<f64> {
        vector![0.3, 0.7]
    }
}

impl Plant for Arm {
    type State = Vector4<f64>;
    type Input = Vector2<f64>;
    type Output = f64;

    fn rate(&self, _: f64, x: &Vector4<f64>, torque: &Vector2<f64>) -> Vector4<f64> {
        self.state_rate(x, torque)
    }

    fn output(&self, x: &Vector4<f64>) -> f64 {
        x.y
    }

    fn next_jump(&self, after: f64) -> Option<f64> {
        Some(after + 2.0)
    }

    fn check(&self, _: &Vector4<f64>, _: &Vector2<f64>) -> Result<(), Error> {
        Err(Error::Fault("asked"))
    }
}

proptest! {
    #[test]
    fn every_form_of_a_mechanism_obeys_its_equation(x in uniform4(-2.0..2.0), u in uniform2(-2.0..2.0)) {
        let (x, u) = (Vector4::from(x), Vector2::from(u));
        let (q, v, rate) = (x.xy(), vector![x.z, x.w], Arm.rate(0.0, &x, &u));
        let a = vector![rate.z, rate.w];
        let friction = vector![0.3 * v.x, 0.7 * v.y];
        let torque = Arm.mass_matrix(&q) * a + q * v.norm_squared() + q.map(f64::sin) + friction;
        prop_assert!(rate.xy() == v && (torque - u).norm() < 1e-13);
        prop_assert!((Arm.inverse_dynamics(&q, &v, &a) - u).norm() < 1e-13);
        prop_assert!((Arm.state_coefficients(&x).rate(&x, &u) - rate).norm() < 1e-13);
    }
}

#[test]
fn a_borrowed_plant_is_the_same_plant() {
    fn answers(
        plant: impl Plant<State = Vector4<f64>, Input = Vector2<f64>, Output = f64>,
    ) -> String {
        let (x, u) = (&vector![1.0, 2.0, 3.0, 4.0], &vector![5.0, 6.0]);
        format!(
            "{:?}",
            (plant.rate(0.0, x, u), plant.output(x), plant.next_jump(1.0), plant.check(x, u))
        )
    }
    let borrowed: &Arm = &Arm;
    assert_eq!(answers(borrowed), answers(Arm));
}
