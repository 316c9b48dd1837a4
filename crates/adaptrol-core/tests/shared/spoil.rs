//! Puts every kind of bad number and size into each input of a job in turn. The tests of several
//! crates include this file.
#![allow(dead_code, reason = "each crate uses a part")]

use adaptrol_core::nalgebra::{DMatrix, DefaultAllocator, Dim, OMatrix, allocator::Allocator};
use adaptrol_core::{Float, State};
use proptest::prelude::*;
use std::panic::{AssertUnwindSafe, Location, catch_unwind};

/// NaN comes first.
const NUMBERS: [f64; 12] = [
    f64::NAN,
    f64::INFINITY,
    f64::NEG_INFINITY,
    0.0,
    -1.0,
    f64::MAX,
    1e300,
    -1e300,
    1e100,
    1e-100,
    1e-300,
    5e-324,
];

/// What a job gives: numbers, or a refusal.
pub type Outcome = Result<Vec<f64>, Box<dyn std::error::Error>>;

/// Hands a job its inputs, and spoils those that `faults` names. The default spoils none.
#[derive(Default)]
pub struct Spoil {
    /// Which input, and in which of its ways.
    faults: Vec<(usize, usize)>,
    /// Where each input was asked for, the ways to spoil it, and whether the first is NaN.
    inputs: Vec<(&'static Location<'static>, usize, bool)>,
}

impl Spoil {
    #[track_caller]
    fn way(&mut self, ways: usize, numeric: bool) -> Option<usize> {
        self.inputs.push((Location::caller(), ways, numeric));
        self.faults
            .iter()
            .find(|fault| fault.0 + 1 == self.inputs.len())
            .map(|fault| fault.1 % ways)
    }

    #[track_caller]
    pub fn number<T: Float>(&mut self, good: f64) -> T {
        T::of(self.way(NUMBERS.len(), true).map_or(good, |way| NUMBERS[way]))
    }

    #[track_caller]
    pub fn count(&mut self, good: usize) -> usize {
        self.way(3, false).map_or(good, |way| [0, 1, usize::MAX][way])
    }

    /// The numbers of states and inputs, from which a job builds matrices that fit each other.
    #[track_caller]
    pub fn sizes(&mut self, [n, m]: [usize; 2]) -> [usize; 2] {
        self.way(5, false).map_or([n, m], |way| [[0, 0], [n, 0], [0, m], [1, m], [1, 1]][way])
    }

    #[track_caller]
    pub fn state<S: State<Scalar: Float>>(&mut self, good: S) -> S {
        let factor: S::Scalar = self.number(1.0);
        good.combined([], |value, []| value * factor)
    }

    /// Replaces the first entry, scales them all, or changes a size that is not fixed.
    #[track_caller]
    pub fn matrix<T: Float, R: Dim, C: Dim>(&mut self, good: &DMatrix<f64>) -> OMatrix<T, R, C>
    where
        DefaultAllocator: Allocator<R, C>,
    {
        let (mut matrix, (r, c), count) = (good.clone(), good.shape(), NUMBERS.len());
        let shapes = [(r + 1, c), (r, c + 1), (r + 1, c + 1), (0, c), (r, 0), (0, 0)];
        match self.way(2 * count + shapes.len(), true) {
            Some(way) if way < count => matrix.iter_mut().take(1).for_each(|x| *x = NUMBERS[way]),
            Some(way) if way < 2 * count => matrix *= NUMBERS[way - count],
            Some(way) => {
                matrix.resize_mut(shapes[way - 2 * count].0, shapes[way - 2 * count].1, 0.0)
            }
            None => {}
        }
        let rows = R::from_usize(R::try_to_usize().unwrap_or(matrix.nrows()));
        let columns = C::from_usize(C::try_to_usize().unwrap_or(matrix.ncols()));
        OMatrix::from_fn_generic(rows, columns, |i, j| T::of(*matrix.get((i, j)).unwrap_or(&0.0)))
    }
}

/// Seeds for [`survives`], of which each property takes few.
pub fn sweeps() -> ProptestConfig {
    ProptestConfig::with_cases(ProptestConfig::default().cases.div_ceil(256))
}

/// Runs `job` with each single fault, and with pairs drawn from `seed`. It must give finite numbers
/// or a refusal, and must refuse a NaN.
#[track_caller]
pub fn survives(seed: u64, job: impl Fn(&mut Spoil) -> Outcome) {
    let mut clean = Spoil::default();
    job(&mut clean).expect("the unspoilt job");
    let inputs = clean.inputs;
    let singles =
        inputs.iter().enumerate().flat_map(|(i, input)| (0..input.1).map(move |w| (i, w)));
    let singles: Vec<_> = singles.collect();
    let mut state = seed;
    let mut draw = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        singles[(state >> 33) as usize % singles.len()]
    };
    let pairs = (0..100).map(|_| vec![draw(), draw()]);

    let mut failures = Vec::new();
    for faults in singles.iter().map(|&fault| vec![fault]).chain(pairs) {
        let nan = matches!(faults[..], [(input, 0)] if inputs[input].2);
        let spoil = &mut Spoil { faults, inputs: Vec::new() };
        let failure = match catch_unwind(AssertUnwindSafe(|| job(spoil))) {
            Err(_) => "a panic",
            Ok(Ok(numbers)) if !numbers.iter().all(|x| x.is_finite()) => "a silent NaN or infinity",
            Ok(Ok(_)) if nan => "a NaN accepted",
            Ok(_) => continue,
        };
        let places = spoil.faults.iter().map(|&(i, way)| format!("{} in way {way}", inputs[i].0));
        failures.push(format!("{failure} from {}", places.collect::<Vec<_>>().join(" and ")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
