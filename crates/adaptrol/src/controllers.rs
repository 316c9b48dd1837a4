//! The controllers that a scenario can name. To add one, write a function that reads its keys and
//! wires the library's law, and list it in [`KINDS`].

mod baselines;
mod experience;
mod memory;
mod reference;

use adaptrol_core::{Motion, Size};
use adaptrol_hns::Goal;
use adaptrol_sim::Reference;
use nalgebra::{DMatrix, DVector, OVector};

use crate::erased::{AnyLaw, Values, Wiring, vector};
use crate::error::Result;
use crate::experiment::{Experiment, Loop};
use crate::file::{Range, Section};
use crate::model::Arm;
use crate::nominal::Nominal;
use crate::scoring::weights;

type Reader = fn(&Design<'_>) -> Result<Designed>;

/// A law, or why its library refuses the design.
type Designed = Result<AnyLaw, Box<dyn std::error::Error>>;

const KINDS: &[(&str, Reader)] = &[
    ("experience-inference", experience::deployable),
    ("experience-inference-learning", experience::learning),
    ("experience-inference-published", experience::published),
    ("migrated", experience::migrated),
    ("mann", memory::mrac),
    ("mann-published", memory::published_mrac),
    ("episodic", memory::episodic),
    ("backstepping", memory::backstepping),
    ("backstepping-published", memory::published_backstepping),
    ("lqr", baselines::lqr),
    ("integral-lqr", baselines::integral_lqr),
    ("pid", baselines::pid),
    ("computed-torque", baselines::computed_torque),
    ("mrac", baselines::mrac),
    ("l1", baselines::l1),
    ("combined", baselines::combined),
];

/// A controller with the loop that it runs in.
pub(crate) struct Contender {
    pub law: AnyLaw,
    pub flaws: Loop,
    pub ideal: bool,
}

impl Contender {
    pub fn read(name: &str, section: Section<'_>, experiment: &Experiment<'_>) -> Result<Self> {
        let section = &section.with_parameters_of(&experiment.model_section);
        let kind = match section.get("type") {
            Some(kind) => kind,
            None if KINDS.iter().any(|kind| kind.0 == name) => section.or("type", name),
            None => {
                let kinds: Vec<_> = KINDS.iter().map(|kind| kind.0).collect();
                let hint = crate::error::unknown("kind of controller", name, &kinds);
                return Err(section
                    .misspelt("type")
                    .unwrap_or_else(|| section.error(format!("has no `type`, and {hint}"))));
            }
        };
        let read = kind.choice("kind of controller", KINDS)?;
        let ideal = section.flag("ideal", false)?;
        let flaws = if ideal { experiment.flaws.ideal() } else { experiment.flaws.clone() };
        let design = Design {
            section,
            experiment,
            nominal: &experiment.nominal,
            flaws: &flaws,
            first_command: (&*experiment.command).at(0.0),
            no_trim: vec![0.0; flaws.upper.len()],
        };
        let law = read(&design)?;
        section.finish()?;
        let law = section.accept(law)?;
        if flaws.continuous && law.in_continuous_time().is_none() {
            return Err(kind.error("runs only in a sampled loop"));
        }
        Ok(Self { law, flaws, ideal })
    }
}

/// What a controller is designed from. The real plant is not for it to see.
struct Design<'a> {
    section: &'a Section<'a>,
    experiment: &'a Experiment<'a>,
    nominal: &'a Nominal,
    flaws: &'a Loop,
    first_command: Values,
    no_trim: Vec<f64>,
}

impl Design<'_> {
    fn sizes(&self) -> (usize, usize) {
        self.nominal.model.sizes()
    }

    /// `Q` and `R`, which default to the scenario's.
    fn weights(&self) -> Result<(DMatrix<f64>, DMatrix<f64>)> {
        let usual = &self.experiment.scoring;
        weights(self.section, self.nominal, (&usual.state_weight, &usual.input_weight))
    }

    /// A gain from the states to the inputs, if the key is there.
    fn feedback(&self, key: &'static str) -> Result<Option<DMatrix<f64>>> {
        let (n, m) = self.sizes();
        self.section.get(key).map(|gain| gain.matrix(Some(m), Some(n))).transpose()
    }

    /// The delay that the controller is told of, which defaults to the true one.
    fn delay(&self) -> Result<f64> {
        self.section.number(
            "delay",
            Range::NonNegative,
            self.flaws.delay + self.experiment.machine.lag,
        )
    }

    /// The whole lag of the loop in seconds, with the half period of the hold.
    fn lag(&self) -> f64 {
        self.flaws.delay + self.experiment.machine.lag + self.flaws.period / 2.0
    }

    /// How large each state gets, which defaults to how far the command takes it.
    fn state_range(&self, range: Range) -> Result<DVector<f64>> {
        let reach = &self.experiment.reach;
        let usual = if reach.max() > 0.0 { reach.max() } else { 1.0 };
        let usual = reach.map(|own| if own > 1e-6 * usual { own } else { usual });
        self.section.vector("state_range", &self.nominal.model.states, range, usual.as_slice())
    }

    fn refuse<T>(&self, needs: &str) -> Result<T> {
        Err(self.section.error_at("type", format!("this kind of controller needs {needs}")))
    }

    fn arm(&self) -> Result<&Arm> {
        self.nominal
            .model
            .arm
            .as_ref()
            .map_or_else(|| self.refuse("a `urdf` or `two-link-arm` model"), Ok)
    }

    fn check_square(&self) -> Result<()> {
        let square = self.nominal.outputs.len() == self.sizes().1;
        if square { Ok(()) } else { self.refuse("as many tracked outputs as inputs") }
    }

    fn check_no_command_input(&self) -> Result<()> {
        match self.nominal.model.command_input {
            Some(_) => self.refuse("a model that the command does not enter directly"),
            None => Ok(()),
        }
    }

    /// For a law that works with the plant's own state and input.
    fn absolute<N: Size, R>(
        &self,
        refer: R,
    ) -> Wiring<'_, impl Fn(&[f64]) -> OVector<f64, N> + use<N, R>, R> {
        let first = (self.experiment.start.as_slice(), &*self.first_command);
        Wiring { measure: vector::<N>, refer, trim: &self.no_trim, first }
    }

    /// For a law that works with deviations from the operating point.
    fn relative<N: Size, R>(
        &self,
        refer: R,
    ) -> Wiring<'_, impl Fn(&[f64]) -> OVector<f64, N> + use<N, R>, R> {
        let point = vector::<N>(self.nominal.point.as_slice());
        let first = (self.experiment.start.as_slice(), &*self.first_command);
        let measure = move |x: &[f64]| vector::<N>(x) - &point;
        Wiring { measure, refer, trim: self.nominal.trim.as_slice(), first }
    }

    /// The command's deviation from the outputs at the operating point.
    fn set_point<P: Size>(&self) -> impl Fn(&[f64]) -> OVector<f64, P> + use<P> {
        let level = vector::<P>((&self.nominal.c * &self.nominal.point).as_slice());
        move |r| vector::<P>(&r[..level.len()]) - &level
    }

    /// The wanted state and its rate.
    fn goal<N: Size>(&self) -> impl Fn(&[f64]) -> Goal<f64, N> + use<N> {
        let ((gain, offset), p) = (&self.nominal.goal, self.nominal.outputs.len());
        let entries = (0..gain.len()).map(|k| (k % gain.nrows(), k / gain.nrows(), gain[k]));
        let entries: Vec<_> = entries.filter(|entry| entry.2 != 0.0).collect();
        let offset = vector::<N>(offset.as_slice());
        move |r| {
            let mut goal = Goal { state: offset.clone(), rate: offset.map(|_| 0.0) };
            for &(i, j, gain) in &entries {
                goal.state[i] += gain * r[j];
                goal.rate[i] += gain * r[p + j];
            }
            goal
        }
    }
}

#[inline(always)]
fn motion<P: Size>(r: &[f64]) -> Motion<f64, P> {
    let p = r.len() / 3;
    let part = |order: usize| vector::<P>(&r[order * p..][..p]);
    Motion { position: part(0), velocity: part(1), acceleration: part(2) }
}
