use adaptrol_core::nalgebra::{DMatrix, dmatrix};
use adaptrol_core::{Bounds, Error, check};
use proptest::collection::vec;
use proptest::prelude::*;

proptest! {
    #[test]
    fn a_singular_gram_matrix_is_semidefinite_in_any_units(
        entries in vec(-1.0..1.0_f64, 8),
        units in vec(-20..20, 4),
    ) {
        let c = DMatrix::from_fn(2, 4, |i, j| entries[4 * i + j] * 2.0_f64.powi(units[j]));
        let mut weight = c.tr_mul(&c);
        prop_assert_eq!(check::positive_semidefinite("Q", &weight, 4), Ok(()));
        weight.set_diagonal(&(weight.diagonal() * 0.999));
        let refused = Err(Error::NotPositiveSemidefinite("Q"));
        prop_assert_eq!(check::positive_semidefinite("Q", &weight, 4), refused);
    }
}

#[test]
fn a_bad_weight_is_refused_with_its_cause() {
    let message = |weight| check::positive_definite("R", &weight, 2).unwrap_err().to_string();
    assert_eq!(message(dmatrix![1.0]), "R is 1×1, but must be 2×2");
    assert_eq!(message(dmatrix![1.0, f64::NAN; 0.0, 1.0]), "R[0, 1] is not finite");
    assert_eq!(message(dmatrix![1.0, 0.5; 0.0, 1.0]), "R is not symmetric");
    assert_eq!(message(dmatrix![1.0, 0.0; 0.0, 0.0]), "R is not positive definite");
    assert_eq!(check::positive_semidefinite("Q", &dmatrix![1.0, 0.0; 0.0, 0.0], 2), Ok(()));
    assert!(check::positive_semidefinite("Q", &dmatrix![1.0, 0.1; 0.1, 0.0], 2).is_err());
}

#[test]
fn bounds_need_room_and_keep_a_nan() {
    assert!(Bounds::new(1.0, 1.0).is_err());
    assert!(Bounds::new(f64::NAN, 1.0).is_err());
    assert!(Bounds::symmetric(-1.0).is_err());
    assert!(Bounds::symmetric(1.0).unwrap().clamp(f64::NAN).is_nan());
    assert_eq!(Bounds::symmetric(f64::INFINITY).unwrap().clamp(1e300), 1e300);
}

#[test]
fn each_range_ends_where_it_says() {
    let accepted =
        |value: f64| (check::positive("x", value).is_ok(), check::non_negative("x", value).is_ok());
    assert_eq!(accepted(1e-300), (true, true));
    assert_eq!(accepted(0.0), (false, true));
    for value in [-1e-300, f64::INFINITY, f64::NAN] {
        assert_eq!(accepted(value), (false, false));
    }
}
