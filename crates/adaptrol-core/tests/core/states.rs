use adaptrol_core::nalgebra::{Matrix2, SVector, Vector2};
use adaptrol_core::{FixedStep, State, impl_state};
use proptest::prelude::*;

#[derive(Clone, Debug)]
struct Nested {
    gain: Matrix2<f64>,
    rest: (Vector2<f64>, [f64; 2]),
}
impl_state!(Nested: f64 { gain, rest });

fn nested(flat: [f64; 8]) -> Nested {
    let rest = (Vector2::new(flat[4], flat[5]), [flat[6], flat[7]]);
    Nested { gain: Matrix2::from_column_slice(&flat[..4]), rest }
}

fn flattened(state: &impl State<Scalar = f64>) -> Vec<f64> {
    let mut flat = Vec::new();
    state.visit("", &mut |field| flat.extend(field.values));
    flat
}

fn step<S: State<Scalar = f64>>(method: FixedStep, x: &S) -> S {
    let f = |t: f64, x: &S| x.clone().combined([], |x, []| (x + t).sin());
    method.step(f, 0.5, x, 0.1)
}

fn method() -> impl Strategy<Value = (FixedStep, i32)> {
    prop::sample::select(&[(FixedStep::Euler, 1), (FixedStep::Heun, 2), (FixedStep::Rk4, 4)])
}

proptest! {
    #[test]
    fn a_struct_steps_like_its_flat_twin(flat: [i8; 8], (method, _) in method()) {
        let flat = flat.map(f64::from);
        let twin = step(method, &SVector::from(flat));
        prop_assert_eq!(flattened(&step(method, &nested(flat))), twin.as_slice());
    }

    #[test]
    fn a_step_is_the_taylor_series_to_its_order(z in -1.0..1.0_f64, (method, order) in method()) {
        let series = (1..=order).rev().fold(1.0, |rest, k| 1.0 + z * rest / f64::from(k));
        prop_assert!((method.step(|_, x| z * x, 0.0, &1.0, 1.0) - series).abs() < 1e-14);
    }

    #[test]
    fn a_step_integrates_polynomials_below_its_order(t in -2.0..2.0_f64, (method, order) in method()) {
        let f = |t: f64, _: &f64| f64::from(order) * t.powi(order - 1);
        let end = method.step(f, t, &t.powi(order), 0.5);
        prop_assert!((end - (t + 0.5).powi(order)).abs() < 1e-13);
    }
}

#[test]
fn the_first_non_finite_number_is_named() {
    let mut state = nested([0.0; 8]);
    assert_eq!(state.non_finite("x"), None);
    state.rest.0[1] = f64::NEG_INFINITY;
    assert_eq!(state.non_finite("x").unwrap().to_string(), "rest[1]");
    state.gain[(0, 1)] = f64::NAN;
    assert_eq!(state.non_finite("x").unwrap().to_string(), "gain[0, 1]");
}

#[cfg(feature = "ndarray")]
#[test]
fn arrays_combine_by_index_whatever_their_layout() {
    let rows = ndarray::array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    let columns = ndarray::array![[1.0, 4.0], [2.0, 5.0], [3.0, 6.0]].reversed_axes();
    assert_eq!(rows.clone().advanced(1.0, &columns), &rows * 2.0);
    assert_eq!(columns.clone().advanced(1.0, &rows), &rows * 2.0);
    assert!(columns.reversed_axes().check_shape("x", &rows).is_err());
}
