use adaptrol_core::Real;
use adaptrol_core::lanes::{Lanes, pack};
use adaptrol_core::nalgebra::{SimdValue, Vector2};
use proptest::prelude::*;

proptest! {
    #[test]
    fn the_exponential_of_lanes_is_that_of_each(
        x in prop::array::uniform4(prop_oneof![-3.0..3.0, -800.0..800.0, prop::num::f64::ANY]),
    ) {
        let together = Lanes::from(x).exponential();
        for (lane, x) in x.into_iter().enumerate() {
            let (found, exact) = (together.extract(lane), x.exp());
            let close = (found - exact).abs() <= 4.0 * f64::EPSILON * exact + f64::MIN_POSITIVE;
            prop_assert!(close || found == exact || (found.is_nan() && x.is_nan()), "{x}: {found}");
        }
    }

    #[test]
    fn logistics_in_fours_and_in_lanes_are_those_of_each(
        x in prop::collection::vec(prop_oneof![-3.0..3.0, -800.0..800.0, prop::num::f64::ANY], 0..12),
    ) {
        let (mut fours, mut lanes) = (x.clone(), x.iter().map(|&x| Lanes::of(x)).collect::<Vec<_>>());
        f64::logistics(&mut fours);
        Lanes::logistics(&mut lanes);
        for (i, x) in x.into_iter().enumerate() {
            let exact = 1.0 / (1.0 + (-x).exp());
            // Far below zero, one rounding of x moves the result by |x| roundings.
            let slack = (6.0 + (-x).clamp(0.0, 800.0)) * f64::EPSILON * exact + 1e-300;
            for found in [fours[i], lanes[i].extract(3)] {
                prop_assert!((found - exact).abs() <= slack || (found.is_nan() && x.is_nan()), "{x}: {found}");
            }
        }
    }

    #[test]
    fn sines_and_cosines_at_once_are_those_of_each(
        x in prop::array::uniform3(prop_oneof![4 => -7.0..7.0, 4 => -1e6..1e6, 1 => prop::num::f64::ANY]),
    ) {
        let [sin, cos] = f64::sines_and_cosines(x);
        for (i, x) in x.into_iter().enumerate() {
            for (found, exact) in [(sin[i], x.sin()), (cos[i], x.cos())] {
                let close = (found - exact).abs() <= 4.0 * f64::EPSILON * exact.abs();
                prop_assert!(close || (found.is_nan() && exact.is_nan()), "{x}: {found}");
            }
        }
    }
}

#[test]
fn runs_fill_the_lanes_in_turn() {
    let runs = [1.0, 2.0, 3.0].map(|run| Vector2::new(run, -run));
    let packed = pack(Vector2::<Lanes>::zeros(), &runs);
    let lanes = [0, 1, 2, 3].map(|lane| packed.extract(lane));
    assert_eq!(lanes, [runs[0], runs[1], runs[2], runs[0]]);
}
