use adaptrol_core::nalgebra::{Dim, Matrix, Storage};
use adaptrol_core::{FixedStep, Plant};
use adaptrol_plants::{Body, Inertia};

/// Asserts agreement to `tolerance`, relative to the largest entry where that is above 1.
#[track_caller]
pub fn close<R: Dim, C: Dim, S: Storage<f64, R, C>>(
    found: &Matrix<f64, R, C, S>,
    expected: &Matrix<f64, R, C, S>,
    tolerance: f64,
) {
    assert_eq!(found.shape(), expected.shape());
    let allowed = tolerance * expected.amax().max(1.0);
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= allowed, "{found} is not {expected} ± {allowed:e}");
    }
}

/// One RK4 step under a constant input.
pub fn step<P: Plant>(plant: &P, x: &P::State, u: &P::Input, h: f64) -> P::State {
    FixedStep::Rk4.step(|t, x| plant.rate(t, x, u), 0.0, x, h)
}

/// Body `i` of a chain with skew axes and friction.
pub fn chain_link(i: usize) -> Body {
    let tensor = [[0.02, 0.001, 0.0], [0.001, 0.03, 0.0], [0.0, 0.0, 0.025]];
    Body {
        parent: i.checked_sub(1),
        translation: [0.2, 0.0, 0.1],
        rotation: [0.3, 0.0, 0.1, 1.0],
        axis: [0.0, 1.0, (i % 3) as f64],
        prismatic: i == 2,
        inertia: Inertia { mass: 1.5, centre: [0.1, 0.0, 0.02], tensor },
        viscous_friction: 0.2,
        dry_friction: 0.1,
        effort_limit: None,
    }
}
