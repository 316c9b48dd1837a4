//! What an ensemble says about all the runs that it was drawn from.

/// The normal distribution's 97.5 % quantile.
const Z: f64 = 1.959_963_984_540_054;

/// A value with its 95 % confidence interval.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Statistic {
    /// The best estimate.
    pub value: f64,
    /// The lower end of the interval.
    pub low: f64,
    /// The upper end of the interval.
    pub high: f64,
    /// The number of runs that it rests on.
    pub count: u64,
}

/// The geometric mean of `a / b` over paired runs `(a, b)`, with Student's interval on its
/// logarithm. Pairs that are not both positive and finite are left out. One pair gives an
/// unbounded interval, and none gives `None`.
pub fn paired_ratio(pairs: impl IntoIterator<Item = (f64, f64)>) -> Option<Statistic> {
    let (mut count, mut mean, mut squares) = (0_u64, 0.0, 0.0);
    for log in pairs.into_iter().map(|(a, b)| a.ln() - b.ln()).filter(|log| log.is_finite()) {
        count += 1;
        let step = log - mean;
        mean += step / count as f64;
        squares += step * (log - mean);
    }
    let width = match count {
        0 => return None,
        1 => f64::INFINITY,
        _ => student(count - 1) * (squares / (count - 1) as f64 / count as f64).sqrt(),
    };
    Some(Statistic {
        value: mean.exp(),
        low: (mean - width).exp(),
        high: (mean + width).exp(),
        count,
    })
}

/// The share of `count` runs that were `hits`, with Wilson's interval. It is `None` without runs,
/// or with more hits than runs.
pub fn proportion(hits: u64, count: u64) -> Option<Statistic> {
    if count == 0 || hits > count {
        return None;
    }
    let lowest = |hits: u64| {
        let (k, n) = (hits as f64, count as f64);
        let spread = Z * (k * (n - k) / n + Z * Z / 4.0).sqrt();
        if hits == 0 { 0.0 } else { (k + Z * Z / 2.0 - spread) / (n + Z * Z) }
    };
    let value = hits as f64 / count as f64;
    Some(Statistic { value, low: lowest(hits), high: 1.0 - lowest(count - hits), count })
}

/// The 97.5 % quantile of Student's t, to four digits: a table, and then its series in `1/ν`.
fn student(freedom: u64) -> f64 {
    let table = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365];
    table.get(freedom as usize - 1).copied().unwrap_or_else(|| {
        let v = 1.0 / freedom as f64;
        Z + v * (2.3723 + v * (2.8225 + v * (2.5558 + v * 1.5895)))
    })
}
