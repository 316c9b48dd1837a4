//! Runs items, and writes their files, `index.html` and the JSON results.
//!
//! A [`Suite`] is a list of [`Group`]s (a paper, or the studies), and a group is a list of
//! [`Item`]s: an id, a title and a function. To add a figure, a table or a study, write that
//! function in a module of its own and add it to its group's list.
//!
//! - The function returns an [`Output`]: figures, tables, notes and [`Claim`]s, shown in the
//!   order of the calls, with the claims last. A paper's item adds [`Output::result`]s for
//!   `results.json`; a study adds [`Score`]s for `studies.json`. The frame names and writes every
//!   file. An item prints nothing.
//! - Runs that several items need go through [`Context::shared`], which computes each once. All
//!   selected items run at the same time, and anything may use rayon.
//! - Any error converts with `?`. An item that fails or panics does not lose the others.

mod claim;
mod context;
mod error;
mod index;
mod manifest;
mod options;
mod output;
mod run;
#[cfg(test)]
mod tests;

/// An item's result. Any error converts into it.
pub use anyhow::Result;
pub use claim::{Claim, Score, Verdict};
pub use context::Context;
pub use error::Error;
pub use options::Options;
pub use output::Output;

/// One figure, table or study.
#[derive(Clone, Copy, Debug)]
pub struct Item {
    /// Its name for `--only`, and the stem of its files: `fig3`, `table1`, `episodic`.
    pub id: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// Computes it.
    pub run: fn(&Context) -> Result<Output>,
}

/// A paper, or a set of studies. Its items share one [`Context`] and one folder.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    /// Its name for `--only`, its folder, and its key in `results.json`.
    pub id: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// A paragraph under the heading, such as the citation.
    pub about: &'static str,
    /// Its items, in the report's order.
    pub items: &'static [Item],
}

/// What a suite's numbers are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// Published values. The numbers go to `results.json`.
    Reproduction,
    /// Baselines and targets. The numbers go to `studies.json`.
    Studies,
}

/// What one command runs and one page reports.
#[derive(Clone, Copy, Debug)]
pub struct Suite {
    /// What its numbers are compared with.
    pub(crate) kind: Kind,
    /// The page's title.
    pub(crate) title: &'static str,
    /// What a reader must know first.
    pub(crate) notice: &'static str,
    /// Its groups, in the report's order.
    pub(crate) groups: &'static [Group],
}

impl Suite {
    fn items(&self) -> impl Iterator<Item = (&'static Group, &'static Item)> {
        self.groups.iter().flat_map(|group| group.items.iter().map(move |item| (group, item)))
    }
}

impl Group {
    /// An item's full name, which is also the path of its files.
    fn name(&self, item: &Item) -> String {
        format!("{}/{}", self.id, item.id)
    }
}
