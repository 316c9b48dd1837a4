//! The crate's tests, in one binary.

mod accuracy;
mod any_input;
mod effort;
mod events;
mod refusals;
mod reported;
mod runs;
mod states;
mod systems;
mod test_set;

#[path = "../../../adaptrol-core/tests/shared/spoil.rs"]
mod spoil;

/// Runs `$body` with `$method` bound to each adaptive method.
macro_rules! each_adaptive {
    ($method:ident => $body:block) => {{
        let $method = adaptrol_ode::Adaptive::fifth_order();
        $body
        let $method = adaptrol_ode::Adaptive::eighth_order();
        $body
        #[cfg(feature = "stiff")]
        {
            let $method = adaptrol_ode::Adaptive::stiff();
            $body
        }
    }};
}
use each_adaptive;

/// Runs `$body` with `$method` bound to RK4 and then to each adaptive method.
macro_rules! each_method {
    ($method:ident => $body:block) => {{
        let $method = adaptrol_ode::Fixed::new(adaptrol_ode::FixedStep::Rk4, 0.003);
        $body
        crate::each_adaptive!($method => $body)
    }};
}
use each_method;

/// `Problem::new` with the right-hand side's type erased, so that each method compiles once for
/// each type of state.
fn problem<'a, S: adaptrol_ode::State>(
    rate: impl FnMut(f64, &S) -> S + 'a,
    time: f64,
    state: S,
) -> adaptrol_ode::Problem<S, Rate<'a, S>> {
    adaptrol_ode::Problem::new(Box::new(rate), time, state)
}

type Rate<'a, S> = Box<dyn FnMut(f64, &S) -> S + 'a>;

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}
