//! diffsol's BDF solver, made to own its problem and to borrow the right-hand side for each call.

use crate::method::resolution;
use diffsol::{
    BdfState, ConstantClosure, NalgebraLU, NalgebraMat, OdeBuilder, OdeSolverEquations,
    OdeSolverMethod, OdeSolverProblem, OdeSolverState, UnitCallable, VectorCommon,
    op::closure::Closure,
};

/// Writes `f(t, x)` to its last argument.
pub type Rate<'a> = &'a mut (dyn FnMut(f64, &[f64], &mut [f64]) + 'a);

// diffsol keeps its equations for the whole run, while the stepper needs the right-hand side back
// between steps. Lending it through a scope also lets diffsol compile once, not once per system.
scoped_tls_hkt::scoped_thread_local!(
    static mut RATE: for<'a> &'a mut (dyn FnMut(f64, &[f64], &mut [f64]) + 'a)
);

type Matrix = NalgebraMat<f64>;
type Function = fn(&[f64], &[f64], f64, &mut [f64]);
type Derivative = Box<dyn Fn(&[f64], &[f64], f64, &[f64], &mut [f64])>;
type Initial = Box<dyn Fn(&[f64], f64, &mut [f64])>;
type Unused = UnitCallable<Matrix>;
type Equations = OdeSolverEquations<
    Matrix,
    Closure<Matrix, Function, Derivative>,
    ConstantClosure<Matrix, Initial>,
    Unused,
    Unused,
    Unused,
    Unused,
>;
type Solver<'a> = diffsol::Bdf<'a, Equations, NalgebraLU<f64>>;

type Problem = OdeSolverProblem<Equations>;

self_cell::self_cell!(
    struct Owned {
        owner: Problem,
        #[not_covariant]
        dependent: Solver,
    }
);

pub struct Accuracy {
    pub relative: f64,
    pub absolute: Vec<f64>,
    /// The rounding unit of the right-hand side.
    pub epsilon: f64,
}

/// A run from time zero. Methods return `None` where diffsol gives up.
pub struct Bdf {
    solver: Owned,
    time: f64,
    state: Vec<f64>,
}

impl Bdf {
    pub fn new(rate: Rate<'_>, state: Vec<f64>, step: f64, accuracy: Accuracy) -> Option<Self> {
        let initial = state.clone();
        let initial: Initial = Box::new(move |_, _, x| x.copy_from_slice(&initial));
        let function: Function = |x, _, t, out| RATE.with(|rate| rate(t, x, out));
        let mut problem = OdeBuilder::<Matrix>::new()
            .rhs_implicit(function, derivative(&accuracy))
            .init(initial, state.len())
            .h0(step)
            .rtol(accuracy.relative)
            .atol(accuracy.absolute)
            .build()
            .ok()?;
        // The stepper bounds the steps. Within one, allow tries all the way down to the shortest.
        let options = &mut problem.ode_options;
        options.max_number_timesteps = usize::MAX;
        options.max_error_test_failures = 1000;
        options.max_nonlinear_solver_failures = 1000;
        options.min_timestep = resolution(0.0);
        let solver = RATE.set(rate, || {
            Owned::try_new(problem, |problem| {
                problem.bdf_solver(BdfState::new_without_initialise(problem)?)
            })
        });
        Some(Self { solver: solver.ok()?, time: 0.0, state })
    }

    pub fn time(&self) -> f64 {
        self.time
    }

    pub fn state(&self) -> &[f64] {
        &self.state
    }

    /// Takes a step that does not pass `stop`, and returns how many tries were rejected.
    pub fn step(&mut self, rate: Rate<'_>, stop: f64) -> Option<u64> {
        let rejected = |solver: &Solver<'_>| {
            let statistics = solver.get_statistics();
            statistics.number_of_error_test_failures + statistics.number_of_nonlinear_solver_fails
        };
        self.solver.with_dependent_mut(|_, solver| {
            let before = rejected(solver);
            RATE.set(rate, || solver.set_stop_time(stop).and_then(|()| solver.step())).ok()?;
            self.time = solver.state().t;
            self.state.copy_from_slice(solver.state().y.inner().as_slice());
            Some((rejected(solver) - before) as u64)
        })
    }

    /// The state at `t` within the last step.
    pub fn interpolate(&self, t: f64) -> Vec<f64> {
        let state = self.solver.with_dependent(|_, solver| solver.interpolate(t.min(self.time)));
        state.map_or_else(|_| vec![f64::NAN; self.state.len()], |x| x.inner().as_slice().to_vec())
    }
}

/// `∂f/∂x · v` by central differences, for the unit vectors `v` that diffsol builds Jacobians from.
fn derivative(accuracy: &Accuracy) -> Derivative {
    // Below this size an entry is controlled absolutely, so it is the entry's natural unit.
    let relative = accuracy.relative.max(accuracy.epsilon.sqrt());
    let units: Vec<f64> = accuracy.absolute.iter().map(|absolute| absolute / relative).collect();
    let fraction = accuracy.epsilon.cbrt();
    Box::new(move |x, _, t, v, out| {
        let size: f64 = (0..x.len()).map(|i| v[i].abs() * x[i].abs().max(units[i])).sum();
        let at = |shift: f64| {
            let shifted: Vec<f64> = x.iter().zip(v).map(|(x, v)| x + shift * v).collect();
            let mut slope = vec![0.0; x.len()];
            RATE.with(|rate| rate(t, &shifted, &mut slope));
            slope.iter().all(|slope| slope.is_finite()).then_some((shift, slope))
        };
        // At the edge of the model's domain, only one side has a value.
        let [low, high] = [-fraction, fraction].map(|side| at(side * size).or_else(|| at(0.0)));
        out.fill(0.0);
        if let (Some((a, low)), Some((b, high))) = (low, high)
            && a != b
        {
            (0..x.len()).for_each(|i| out[i] = (high[i] - low[i]) / (b - a));
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// Column `j` of the Jacobian of `f`, for states whose natural size is `unit`.
    fn column(f: impl Fn([f64; 2]) -> [f64; 2], x: [f64; 2], j: usize, unit: f64) -> [f64; 2] {
        let absolute = vec![1e-6 * unit; 2];
        let derivative = derivative(&Accuracy { relative: 1e-6, absolute, epsilon: f64::EPSILON });
        let mut rate = |_, x: &[f64], out: &mut [f64]| out.copy_from_slice(&f([x[0], x[1]]));
        let (v, mut out) = ([f64::from(j == 0), f64::from(j == 1)], [f64::NAN; 2]);
        RATE.set(&mut rate, || derivative(&x, &[], 0.0, &v, &mut out));
        out
    }

    proptest! {
        #[test]
        fn differences_give_the_jacobian_in_any_units(x in 1.0..2.0_f64, power in -12..12) {
            let unit = 10_f64.powi(power);
            let f = |[a, b]: [f64; 2]| [a * (b / unit).exp(), unit * (a / unit).sin() - 3.0 * b];
            let found = [0, 1].map(|j| column(f, [x * unit, 0.0], j, unit));
            for (found, exact) in found.as_flattened().iter().zip([1.0, x.cos(), x, -3.0]) {
                prop_assert!((found - exact).abs() < 1e-9, "{found} is not {exact}");
            }
        }
    }

    #[test]
    fn at_the_edge_of_the_domain_one_side_serves_and_with_neither_the_slope_is_zero() {
        let one_sided = column(|[a, b]| [3.0 * a.sqrt().powi(2), b], [0.0, 1.0], 0, 1.0);
        assert!((one_sided[0] - 3.0).abs() < 1e-9 && one_sided[1] == 0.0);
        assert_eq!(column(|[a, b]| [(-a * a).sqrt(), b], [0.0, 1.0], 0, 1.0), [0.0; 2]);
    }
}
