use crate::{PERIOD, few, run};
use adaptrol_baselines::nalgebra::{
    DMatrix, Matrix2, Matrix2x4, Matrix4, Matrix4x2, Vector2, Vector4, dmatrix, dvector, matrix,
};
use adaptrol_baselines::{Bounds, DesignError, IntegralLqr, Lqr, Motion, Pid, PidGains, Sampled};
use proptest::prelude::*;

/// Two coupled masses, stable or not, with a force on each.
pub fn masses() -> impl Strategy<Value = (Matrix4<f64>, Matrix4x2<f64>)> {
    (prop::array::uniform8(-1.0..1.0_f64), -0.3..0.3_f64).prop_map(|(forces, coupling)| {
        let mut a = Matrix4::zeros();
        a.fixed_view_mut::<2, 2>(0, 2).fill_with_identity();
        a.fixed_rows_mut::<2>(2).copy_from_slice(&forces);
        (a, matrix![0.0, 0.0; 0.0, 0.0; 1.0, coupling; -coupling, 1.0])
    })
}

pub fn pair() -> impl Strategy<Value = Vector2<f64>> {
    prop::array::uniform2(-1.0..1.0).prop_map(Vector2::from)
}

fn integral_lqr(
    a: &Matrix4<f64>,
    b: &Matrix4x2<f64>,
) -> Sampled<
    impl adaptrol_core::DiscreteLaw<
        Scalar = f64,
        State = Vector2<f64>,
        Measurement = Vector4<f64>,
        Reference = Vector2<f64>,
        Command = Vector2<f64>,
    > + use<>,
> {
    let (q, one) = (Matrix4::identity(), Matrix2::identity());
    let law = IntegralLqr::new(a, b, &Matrix2x4::identity(), &q, &(one * 100.0), &(one * 0.1));
    Sampled::new(law.unwrap(), PERIOD).unwrap()
}

proptest! {
    #![proptest_config(few())]

    #[test]
    fn lqr_reaches_a_set_point((a, b) in masses(), goal in pair()) {
        let law = Lqr::new(&a, &b, &Matrix4::identity(), &(Matrix2::identity() * 0.01)).unwrap();
        let goal = Vector4::new(goal.x, goal.y, 0.0, 0.0);
        let mut controller = Sampled::new(law, PERIOD).unwrap();
        let x = run(&mut controller, |x, u| a * x + b * u, Vector4::zeros(), |_| goal, 25.0);
        prop_assert!((x - goal).amax() < 1e-6);
    }

    #[test]
    fn integral_action_removes_a_constant_disturbance((a, b) in masses(), goal in pair(), d in pair()) {
        let rate = |x: &Vector4<f64>, u: &Vector2<f64>| a * x + b * (u + d);
        let x = run(&mut integral_lqr(&a, &b), rate, Vector4::zeros(), |_| goal, 20.0);
        prop_assert!((x.xy() - goal).amax() < 1e-6);
    }

    #[test]
    fn a_stuck_plant_does_not_wind_the_integral_up((a, b) in masses(), goal in pair()) {
        let bounds = Bounds::symmetric(Vector2::repeat(0.01)).unwrap();
        let mut controller = integral_lqr(&a, &b).with_bounds(bounds).unwrap();
        run(&mut controller, |_, _| Vector4::zeros(), Vector4::zeros(), |_| goal, 20.0);
        // Unchecked, it would reach 20 times the error.
        prop_assert!(controller.state().unwrap().norm() < goal.norm() + 0.01);
    }

    #[test]
    fn integral_lqr_takes_over_a_load_without_moving((a, b) in masses(), load in pair()) {
        let (mut controller, x) = (integral_lqr(&a, &b), Vector4::zeros());
        controller.engage(&x, &Vector2::zeros(), &load).unwrap();
        let x = run(&mut controller, |x, u| a * x + b * (u - load), x, |_| Vector2::zeros(), 1.0);
        prop_assert!(x.amax() < 1e-12);
    }

    #[test]
    fn pid_removes_a_constant_disturbance_under_limits(goal in pair(), d in pair()) {
        let gains = PidGains::diagonal(&Vector2::repeat(4.0), &Vector2::repeat(6.0), &Vector2::repeat(0.2));
        let bounds = Bounds::symmetric(Vector2::repeat(2.5)).unwrap();
        let mut controller =
            Sampled::new(Pid::new(gains.unwrap()), PERIOD).unwrap().with_bounds(bounds).unwrap();
        let y = run(&mut controller, |y, u| u + d - y, Vector2::zeros(), |_| Motion::rest(goal), 15.0);
        prop_assert!((y - goal).amax() < 1e-6);
    }

    #[test]
    fn the_derivative_term_sees_the_slope_of_the_measurement(slope in pair()) {
        let zero = Vector2::zeros();
        let law = Pid::new(PidGains::diagonal(&zero, &zero, &Vector2::new(2.0, 3.0)).unwrap());
        let mut controller = Sampled::new(law.with_filter_bandwidth(100.0).unwrap(), PERIOD).unwrap();
        let y = run(&mut controller, |_, _| slope, zero, |_| Motion::rest(zero), 1.0);
        let u = controller.step(&y, &Motion::rest(zero)).unwrap();
        prop_assert!((u + slope.component_mul(&Vector2::new(2.0, 3.0))).amax() < 1e-9);
    }
}

#[test]
fn run_time_sizes_work_with_redundant_inputs_and_are_checked() {
    let (a, b) = (dmatrix![1.0], dmatrix![1.0, 1.0]);
    let law = Lqr::new(&a, &b, &dmatrix![1.0], &DMatrix::identity(2, 2)).unwrap();
    let mut controller = Sampled::new(law, PERIOD).unwrap();
    let refused = controller.step(&dvector![0.0, 0.0], &dvector![1.0]).unwrap_err();
    assert_eq!(refused.to_string(), "measurement is 2×1, but must be 1×1");
    let x = run(&mut controller, |x, u| &a * x + &b * u, dvector![0.0], |_| dvector![1.0], 10.0);
    assert!((x[0] - 1.0_f64).abs() < 1e-6);

    let one = dmatrix![1.0];
    let wide = IntegralLqr::new(&a, &one, &dmatrix![1.0, 0.0], &one, &one, &one);
    assert_eq!(wide.unwrap_err().to_string(), "C is 1×2, but must be 1×1");
    let blind = IntegralLqr::new(&a, &one, &dmatrix![0.0], &one, &one, &one);
    assert!(matches!(blind, Err(DesignError::Equation(_))));
}
