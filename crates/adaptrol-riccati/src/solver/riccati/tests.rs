//! Each rung of the ladder alone.

use nalgebra::dmatrix;
use proptest::prelude::*;

use super::*;
use crate::regulator::request;
use crate::testing::*;

/// Runs `work` on the checked problem, whose R is the identity.
fn posed(
    time: Time,
    [a, b, q]: [&Matrix; 3],
    s: Option<&Matrix>,
    work: impl for<'a> FnOnce(&Request<'_>, &Problem<'a>),
) {
    let r = Matrix::identity(b.ncols(), b.ncols());
    let cross = s.map(|s| s as &dyn Source);
    let request = Request { cross, ..request::<f64>(time, Purpose::Equation, [a, b, q, &r]) };
    pooled(b.nrows().max(b.ncols()), |pool| {
        request.with_problem(pool, b.shape(), |problem| {
            work(&request, problem);
            Ok(())
        })
    })
    .unwrap();
}

fn ladder<'r, 'a>(
    request: &'r Request<'r>,
    problem: &'r Problem<'a>,
    guess: Option<Mat<'a>>,
) -> Ladder<'r, 'a> {
    Ladder { request, problem, units: Units::new(problem), guess }
}

fn solution(outcome: Outcome<'_>) -> Mat<'_> {
    outcome.unwrap().unwrap().solution
}

/// Checks that one doubling copes with an unstable mode, or pair of them, that the cost misses.
fn assert_doubling_finds_hidden_modes(random: &mut Random, time: Time, n: usize, hidden: usize) {
    let (mut a, mut q) = (random.stable(time, n), random.positive(n));
    a.columns_mut(0, hidden).fill(0.0);
    // Clear of the Cayley shift, which is above 1 here: a mode beside that is left to later rungs.
    let centre = if time == Time::Discrete { 1.7 } else { 0.4 };
    a.view_mut((0, 0), (hidden, hidden)).copy_from(&random.near(hidden, centre, 0.3));
    q.columns_mut(0, hidden).fill(0.0);
    q.rows_mut(0, hidden).fill(0.0);
    let u = random.matrix(n, n).qr().q();
    let (a, q) = (&u * a * u.transpose(), (&u * q * u.transpose()).symmetric_part());
    posed(time, [&a, &random.positive(n), &q], None, |request, problem| {
        let x = doubling(time, problem.standard().unwrap()).unwrap();
        let polished = solution(ladder(request, problem, Some(x.clone())).polish());
        assert!(error(&x, &plain(&polished)) < 1e-9);
    });
}

proptest! {
    #![proptest_config(fewer(2))]

    #[test]
    fn doubling_in_place_matches_doubling_in_the_pool(mut random in random(), time in time(), n in 1..=4usize, m in 1..=4usize) {
        posed(time, [&random.stable(time, n), &random.matrix(n, m), &random.positive(n)], None, |request, problem| {
            let pooled = doubling(time, problem.standard().unwrap()).unwrap();
            let problem = problem.copied::<4>();
            let in_place = doubling(time, problem.standard().unwrap()).unwrap();
            assert!(error(&in_place, &plain(&pooled)) < 1e-13);
            assert_eq!(plain(&solution(request.accept(&problem, &in_place))), plain(&in_place));
        });
    }

    #[test]
    fn doubling_and_the_schur_form_agree(mut random in random(), time in time(), n in 1..12usize) {
        let (a, b, s) = (random.near(n, 0.0, 1.5), random.positive(n), random.near(n, 0.0, 0.2));
        posed(time, [&a, &b, &random.positive(n)], Some(&s), |request, problem| {
            let fast = doubling(time, problem.standard().unwrap()).unwrap();
            let mut restarted = ladder(request, problem, None);
            restarted.double_from_identity().unwrap();
            let rough = || Some(fast.clone() * 1.001);
            let others = [
                Hamiltonian::new(problem, best_centre(problem)).unwrap().solution().unwrap(),
                restarted.guess.unwrap(),
                solution(request.accept(problem, &fast)),
                solution(request.iterate(problem, rough().unwrap())),
                solution(ladder(request, problem, rough()).polish()),
                solution(ladder(request, problem, rough()).newton::<f64>()),
                solution(ladder(request, problem, None).by_subspace::<f64>()),
                solution(ladder(request, problem, None).by_subspace::<Double>()),
            ];
            let errors = others.map(|x| error(&x, &plain(&fast)));
            assert!(errors.iter().all(|&error| error < 1e-10), "{errors:?}");
            assert!(request.accept(problem, &(fast * (1.0 + 1e-10))).is_none());
        });
    }

    #[test]
    fn doubling_finds_modes_that_the_cost_misses(mut random in random(), time in time(), n in 3..14usize, hidden in 1..3usize) {
        assert_doubling_finds_hidden_modes(&mut random, time, n, hidden);
    }
}

#[cfg(feature = "std")]
proptest! {
    #![proptest_config(fewer(128))]

    #[test]
    fn doubling_finds_them_in_large_problems(mut random in random(), time in time(), n in 25..110usize) {
        assert_doubling_finds_hidden_modes(&mut random, time, n, 2);
    }
}

#[test]
fn a_step_is_newtons_and_reports_what_is_left() {
    // 2X − X² + 3 = 0 from X = 5 gives 3.5, where the residual is −2.25 and the terms are
    // 2 × 2.5 × 3.5, 3.5² and 3.
    let one = dmatrix![1.0];
    posed(Time::Continuous, [&one, &one, &dmatrix![3.0]], None, |request, problem| {
        let step = |x| request.step(problem, mat(problem.a.pool, &dmatrix![x]));
        let answer = step(5.0).unwrap().unwrap();
        assert_near(answer.solution[(0, 0)], 3.5);
        assert_near(answer.residual, 2.25 / 32.75);
        assert!(step(0.5).is_none());
    });
}

#[test]
fn the_first_rung_leaves_delicate_problems_to_the_others() {
    let one = dmatrix![1.0];
    posed(Time::Continuous, [&one, &one, &dmatrix![3.0]], None, |request, problem| {
        // At X = 3 the condition is 8 times the amplification.
        let (x, zero) = (mat(problem.a.pool, &dmatrix![3.0]), Mat::zeros(problem.a.pool, 1, 1));
        let is_trusted = |epsilon, condition: f64, of_weight| {
            let feedback = Feedback { condition: of_weight, ..problem.feedback(&x).unwrap() };
            let request = Request { epsilon, ..*request };
            request.estimate(problem, &x, &feedback, &zero, condition / 8.0).is_some()
        };
        for (epsilon, limit) in [(1e-16, 1e6), (1e-8, 1e3)] {
            assert!(is_trusted(epsilon, 0.99 * limit, 0.99 * limit));
            assert!(
                !is_trusted(epsilon, 1.01 * limit, 1.0) && !is_trusted(epsilon, 1.0, 1.01 * limit)
            );
        }
    });
}

#[test]
fn newton_refuses_a_weight_that_rounding_would_make_singular() {
    // With A = 0, X is Q, and R + BᵀXB is 10⁻⁶.
    for (epsilon, survives) in [(1e-9, true), (1e-6, false)] {
        let q = dmatrix![1e-6 - 1.0];
        posed(Time::Discrete, [&dmatrix![0.0], &dmatrix![1.0], &q], None, |request, problem| {
            let request = Request { epsilon, ..*request };
            assert_eq!(
                ladder(&request, problem, Some(problem.q.clone())).newton::<f64>().is_some(),
                survives
            );
        });
    }
}

#[test]
fn newton_refuses_a_solution_that_rounding_would_move_while_the_loop_stays() {
    // The cost of a slow state is Q − SSᵀ = 0, and no input acts.
    let (a, b, s) = (dmatrix![-1.0, 0.0; 0.0, -1e-6], dmatrix![0.0; 0.0], dmatrix![0.0; 1.0]);
    for (epsilon, survives) in [(1e-9, true), (1e-7, false)] {
        posed(Time::Continuous, [&a, &b, &Matrix::identity(2, 2)], Some(&s), |_, problem| {
            let (pool, x) = (problem.a.pool, problem.q.cast());
            assert_eq!(newton::<f64>(&mut problem.cast_into(pool), x, epsilon).is_some(), survives);
        });
    }
}

#[test]
fn newton_refuses_what_rounding_would_take_away() {
    // With A = 1 and Q = δ² − 1 the pole is at −δ, and a change of ε moves it by ε/δ.
    for (epsilon, survives) in [(1e-9, true), (1e-5, false)] {
        let one = dmatrix![1.0];
        posed(Time::Continuous, [&one, &one, &dmatrix![1e-6 - 1.0]], None, |request, problem| {
            let (request, guess) =
                (Request { epsilon, ..*request }, mat(problem.a.pool, &dmatrix![2.0]));
            let x = ladder(&request, problem, Some(guess)).newton::<f64>();
            assert_eq!(
                x.map(|x| (x.unwrap().solution[(0, 0)] - 1.001).abs() < 1e-12),
                survives.then_some(true)
            );
        });
    }
}
