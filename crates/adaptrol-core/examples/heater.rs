//! A plant and a law of your own: a heater under integral control, run from a timer.

use adaptrol_core::nalgebra::Vector2;
use adaptrol_core::{Bounds, ContinuousLaw, Error, FixedStep, Law, Plant, Sample, Sampled};

/// An element that warms a room. Temperatures are in kelvin above the outside.
struct Heater;

impl Plant for Heater {
    type State = Vector2<f64>;
    type Input = f64;
    type Output = f64;

    fn rate(&self, _t: f64, x: &Vector2<f64>, power: &f64) -> Vector2<f64> {
        let (element, room) = (x[0], x[1]);
        Vector2::new(power - 0.5 * (element - room), 0.05 * (element - room) - 0.02 * room)
    }

    fn output(&self, x: &Vector2<f64>) -> f64 {
        x[1]
    }
}

struct Thermostat {
    gain: f64,
    reset_time: f64,
}

impl Law for Thermostat {
    type Scalar = f64;
    type State = f64;
    type Measurement = f64;
    type Reference = f64;
    type Command = f64;

    fn start(&self, _y: &f64, _r: &f64) -> Result<f64, Error> {
        Ok(0.0)
    }
}

impl ContinuousLaw for Thermostat {
    /// The bias follows the delivered power, so it cannot wind up.
    fn eval(&self, bias: &f64, now: Sample<Self>) -> (f64, f64) {
        let power = now.bounds.clamp(self.gain * (now.reference - now.measurement) + bias);
        (power, (power - bias) / self.reset_time)
    }
}

fn main() -> Result<(), Error> {
    let thermostat = Thermostat { gain: 1.0, reset_time: 30.0 };
    let mut controller = Sampled::new(thermostat, 0.5)?.with_bounds(Bounds::new(0.0, 5.0)?)?;
    let mut x = Vector2::zeros();
    for sample in 0..=600 {
        let t = 0.5 * f64::from(sample);
        let power = controller.step(&Heater.output(&x), &15.0)?;
        if sample % 60 == 0 {
            println!("t = {t:3} s   room {:5.2} K   power {power:4.2}", x[1]);
        }
        let rate = |t, x: &Vector2<f64>| Heater.rate(t, x, &power);
        x = FixedStep::Rk4.step(rate, t, &x, 0.5);
    }
    Ok(())
}
