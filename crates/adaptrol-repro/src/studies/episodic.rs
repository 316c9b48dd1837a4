//! Episodic memory against conventional controllers, and against itself without slots.

mod aircraft;
mod ensemble;
mod flight;

use adaptrol_report::{Figure, Panel, Series, Table, row};
use anyhow::Result;

use crate::frame::{Context, Output, Score};
use ensemble::Controller::{
    self, Combined, Episodic, FineEpisodic, FineNoSlots, NoSlots, Pi, WorkingMemory,
};
use ensemble::{Ensembles, Fleet};
use flight::Condition::{self, Inexact, Noisy, Nominal};
use flight::{Errors, time};

const SEEN: fn(&Errors) -> f64 = |errors| errors.seen;
const NEW: fn(&Errors) -> f64 = |errors| errors.new;

pub fn study(context: &Context) -> Result<Output> {
    let mut output = Output::new().headline("Episodic memory's error ÷ a tuned baseline's, when a regime returns").note(
        "The uncertainty jumps through the regimes A B C A B C D A B C E, at 100 Hz with noise. An \
         error is the RMS of ‖x − x_{r}‖ in the 10 s after a jump. Combined is PI, a disturbance \
         observer and a gradient law on the features that Episodic has. It and PI were tuned for each \
         aircraft, for the least error at a delay margin of 0.2 s. Episodic is told only the period, \
         that delay and the signals' sizes. The baseline of each score is the better of the two.",
    );
    let header = [
        "Aircraft",
        "Controller",
        "Seen before",
        "New",
        "Delay margin (s)",
        "Control noise",
        "Largest step of u",
    ];
    let mut nominal = Table::new(header);
    let mut stressed = Table::new([
        "Aircraft",
        "Condition",
        "Episodic",
        "Baseline",
        "Ratio",
        "Ratio, new regimes",
    ]);
    let mut panels = Vec::new();
    for aircraft in [&aircraft::boeing() as &dyn Fleet, &aircraft::wing_rock()?] {
        let (runs, name) = (Ensembles { context, aircraft }, aircraft.name());
        panels.push(recovery(runs, &[Episodic, Combined, Pi])?);
        let mut rows = Vec::new();
        for controller in [Episodic, Combined, Pi, WorkingMemory] {
            let median = |pick| runs.median(controller, Nominal, pick);
            let [margin, noise] = runs.margin_and_noise(controller)?;
            let (seen, step) = (median(SEEN)?, median(|errors| errors.largest_step)?);
            nominal = nominal.row(row![
                name,
                controller.label(),
                seen,
                median(NEW)?,
                margin,
                noise,
                step
            ]);
            rows.push((seen, margin, noise));
        }
        let (ours, best) = (rows[0], if rows[1].0 < rows[2].0 { rows[1] } else { rows[2] });

        let against = |condition, pick| -> Result<[f64; 2]> {
            let [ours, combined, pi] =
                [Episodic, Combined, Pi].map(|law| runs.median(law, condition, pick));
            Ok([ours?, combined?.min(pi?)])
        };
        for condition in Condition::ALL {
            let ([ours, theirs], new) = (against(condition, SEEN)?, against(condition, NEW)?);
            stressed = stressed.row(row![
                name,
                condition.label(),
                ours,
                theirs,
                ours / theirs,
                new[0] / new[1]
            ]);
        }
        for (metric, [ours, baseline], target) in [
            ("e_rms", against(Nominal, SEEN)?, 0.5),
            ("e_rms_new_regime", against(Nominal, NEW)?, 1.0),
            ("e_rms_triple_noise", against(Noisy, SEEN)?, 1.0),
            ("inverse_delay_margin", [ours.1.recip(), best.1.recip()], 1.0),
            ("control_noise", [ours.2, best.2], 1.0),
        ] {
            output = output.score(Score::new(name, metric, ours, baseline).at_most(target));
        }
    }
    Ok(output
        .figure(Figure::new(panels), "The error after a jump into a regime seen before: RMS over the jumps of up to 16 flights.")
        .table(nominal, "Medians of up to 32 flights, or 16 for the margin and the noise. Working memory is the paper's controller, untuned.")
        .table(stressed, "The error in regimes seen before, under conditions of which no controller is told."))
}

pub fn ablation(context: &Context) -> Result<Output> {
    let header = [
        "Aircraft",
        "Case",
        "With slots",
        "Without",
        "Ratio",
        "Flights improved (%)",
        "Ratio, new regimes",
    ];
    let (mut table, mut panels) = (Table::new(header), Vec::new());
    let mut output = Output::new().headline("Episodic memory's error ÷ its own without slots");
    for aircraft in [&aircraft::boeing() as &dyn Fleet, &aircraft::wing_rock()?] {
        let (runs, name) = (Ensembles { context, aircraft }, aircraft.name());
        panels.push(recovery(runs, &[Episodic, NoSlots])?);
        for (case, with, without, condition) in [
            (Nominal.label(), Episodic, NoSlots, Nominal),
            (Inexact.label(), Episodic, NoSlots, Inexact),
            ("A tenth of the tolerance", FineEpisodic, FineNoSlots, Nominal),
        ] {
            let (ours, theirs) =
                (runs.median(with, condition, SEEN)?, runs.median(without, condition, SEEN)?);
            let new = runs.median(with, condition, NEW)? / runs.median(without, condition, NEW)?;
            let (a, b) = (runs.errors(with, condition)?, runs.errors(without, condition)?);
            let improved =
                100 * a.iter().zip(b.iter()).filter(|(a, b)| a.seen < b.seen).count() / a.len();
            table = table.row(row![name, case, ours, theirs, ours / theirs, improved, new]);
            if (with, condition) == (Episodic, Nominal) {
                output = output.score(Score::new(name, "e_rms", ours, theirs).at_most(0.9));
            }
        }
    }
    Ok(output
        .note(
            "Without slots the controller still detects each jump and learns afresh, so this ratio is \
             all that the memory itself adds. The tolerance is the least noise that the controller \
             assumes. Where the sensors are cleaner than that, lowering it helps both controllers.",
        )
        .figure(Figure::new(panels), "The error after a jump into a regime seen before, with and without slots.")
        .table(table, "The error in regimes seen before: medians of up to 32 flights."))
}

fn recovery(runs: Ensembles<'_>, controllers: &[Controller]) -> Result<Panel> {
    let mut panel =
        Panel::new(runs.aircraft.name(), "Time since the jump (s)", "RMS of ‖x − x_{r}‖");
    for &controller in controllers {
        let error = runs.recovery(controller)?;
        panel = panel.series(Series::line(controller.label(), (0..error.len()).map(time), &*error));
    }
    Ok(if controllers.len() > 2 { panel.log_y() } else { panel })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The whole study is too slow for a test, so this takes its first flights.
    #[test]
    fn the_errors_meet_their_targets() {
        let context = &Context::new(9);
        for aircraft in [&aircraft::boeing() as &dyn Fleet, &aircraft::wing_rock().unwrap()] {
            let error = |law| Ensembles { context, aircraft }.median(law, Nominal, SEEN).unwrap();
            assert!(error(Episodic) < 0.5 * error(Combined).min(error(Pi)));
            assert!(error(Episodic) < 0.9 * error(NoSlots));
        }
    }
}
