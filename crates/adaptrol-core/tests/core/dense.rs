use adaptrol_core::dense::{inverse, least_squares, times, transpose_times};
use adaptrol_core::nalgebra::{self, DMatrix, DVector, Dyn, dmatrix};
use proptest::prelude::*;

/// Up to 9 rows and columns. A third of the entries are zero, so that pivots must be sought.
fn matrices(shape: fn(usize, usize) -> (usize, usize)) -> impl Strategy<Value = DMatrix<f64>> {
    let entries = prop::collection::vec(prop_oneof![1 => Just(0.0), 2 => -1.0..1.0], 81);
    (0..10_usize, 0..10_usize, entries).prop_map(move |(a, b, entries)| {
        let (rows, columns) = shape(a, b);
        DMatrix::from_column_slice(rows, columns, &entries[..rows * columns])
    })
}

fn ramp(size: usize) -> DVector<f64> {
    DVector::from_fn(size, |i, _| 1.5 - i as f64)
}

fn least_singular_value(a: &DMatrix<f64>) -> f64 {
    if a.is_empty() { 1.0 } else { a.singular_values().min() }
}

proptest! {
    #[test]
    fn products_are_nalgebras(a in matrices(|rows, columns| (rows, columns))) {
        let (x, y) = (ramp(a.ncols()), ramp(a.nrows()));
        prop_assert!((times::<f64, Dyn, Dyn>(&a, &x) - &a * x).norm() < 1e-13);
        prop_assert!((transpose_times::<f64, Dyn, Dyn>(&a, &y) - a.transpose() * y).norm() < 1e-13);
    }

    #[test]
    fn an_inverse_is_as_accurate_as_its_conditioning_allows(a in matrices(|n, _| (n, n))) {
        let least = least_singular_value(&a);
        prop_assume!(least > 1e-6);
        let product = inverse(a.clone()).unwrap() * &a;
        prop_assert!((product - DMatrix::identity(a.nrows(), a.nrows())).norm() < 1e-12 / least);
    }

    #[test]
    fn dependent_columns_still_reach_what_they_span(b in matrices(|_, _| (4, 3)), twin in -2.0..2.0_f64) {
        let mut b = b;
        b.set_column(2, &(b.column(0) * twin));
        let y = &b * ramp(3);
        prop_assert!((&b * least_squares(&b, &y) - y).norm() < 1e-6);
    }

    #[test]
    fn the_least_squares_residual_is_normal_to_every_column(b in matrices(|a, b| (a.max(b), a.min(b)))) {
        let least = least_singular_value(&b);
        prop_assume!(least > 1e-3);
        let y = ramp(b.nrows());
        let residual = &b * least_squares(&b, &y) - y;
        prop_assert!(b.tr_mul(&residual).norm() < 1e-11 / (least * least));
    }
}

#[test]
fn a_singular_matrix_has_no_inverse() {
    assert_eq!(inverse(dmatrix![1.0, 2.0, 4.0; 2.0, 4.0, 8.0; 0.0, 1.0, 1.0]), None);
    assert_eq!(inverse(dmatrix![1.0, 2.0; 2.0, 4.0]), None);
}

#[test]
fn twin_columns_share_the_work_and_an_idle_one_does_none() {
    let x = least_squares(&dmatrix![2.0_f64, 0.0, 2.0; 0.0, 0.0, 0.0], &dmatrix![4.0; 1.0]);
    assert!((x[0] + x[2] - 2.0).abs() < 1e-12 && (x[0] - x[2]).abs() < 0.1 && x[1] == 0.0, "{x}");
}
