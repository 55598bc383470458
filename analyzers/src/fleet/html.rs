//! The fleet as one web page, which loads nothing.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use askama::Template;

use super::plot::Bins;
use super::{Fleet, Split, Tally, number};
use crate::report::Status;
use crate::views::render::html::Frame;

/// The largest groups of failures get a colour each; the style has this many.
const COLOURS: usize = 6;

/// JSON has all groups, and all inputs and splits of each.
const MOST_GROUPS: usize = 200;
const MOST_INPUTS: usize = 100;
const MOST_SPLITS: usize = 30;

#[derive(Template)]
#[template(path = "fleet.html")]
struct View<'f> {
    frame: Frame,
    fleet: &'f Fleet<'f>,
    bins: Option<Bins>,
}

/// A bar chart in which a bin is 1 wide, and the fullest one 100 high.
struct Chart {
    bars: Vec<Bar>,
    peak: usize,
}

struct Bar {
    bin: usize,
    top: f64,
    height: f64,
    colour: String,
    title: String,
}

/// Incidents that a chart draws in one colour.
struct Series {
    name: String,
    colour: String,
    counts: Vec<usize>,
    /// Those whose input gives no date.
    undated: usize,
}

impl Fleet<'_> {
    pub fn html(&self) -> String {
        let frame = Frame::new(include_str!("../../assets/fleet.css"), "");
        View {
            frame,
            fleet: self,
            bins: Bins::of(self).filter(|bins| bins.count > 1),
        }
        .to_string()
    }
}

/// The versions or platforms on which the fault never occurs. One of them may have the fix.
fn spared(splits: &[Split<'_>]) -> Vec<String> {
    let spared = splits.iter().filter(|it| it.count == 0);
    spared
        .map(|it| format!("{} (0 of {})", it.name(), it.of))
        .collect()
}

/// Lays out the bar of undated incidents: each series with its offset, and the total.
fn undated(series: &[Series]) -> (Vec<(&Series, usize)>, usize) {
    let mut total = 0;
    let undated = series.iter().filter(|it| it.undated > 0);
    let row = Vec::from_iter(undated.map(|it| {
        total += it.undated;
        (it, total - it.undated)
    }));
    (row, total)
}

impl View<'_> {
    /// Each class, or status, with its incidents and its groups. The largest comes first.
    fn classes(&self) -> Vec<(String, usize, usize)> {
        let mut classes = BTreeMap::<String, (usize, usize)>::new();
        for group in &self.fleet.groups {
            let (count, groups) = classes.entry(group.title()).or_default();
            (*count, *groups) = (*count + group.tally.count, *groups + 1);
        }
        let mut classes =
            Vec::from_iter(classes.into_iter().map(|(title, it)| (title, it.0, it.1)));
        classes.sort_by_key(|it| Reverse(it.1));
        classes
    }

    fn colour(&self, group: usize) -> String {
        match self.fleet.groups[group].status {
            Status::NoFailureFound => "well".into(),
            _ if group < COLOURS => format!("c{group}"),
            _ => "other".into(),
        }
    }

    /// The groups of each colour together.
    fn series(&self, bins: &Bins) -> Vec<Series> {
        let indices = Vec::from_iter(0..self.fleet.groups.len());
        let runs = indices.chunk_by(|a, b| self.colour(*a) == self.colour(*b));
        let series = runs.map(|run| Series {
            name: match run {
                [only] => self.fleet.groups[*only].title(),
                _ => "smaller groups".into(),
            },
            colour: self.colour(run[0]),
            undated: run
                .iter()
                .map(|it| self.fleet.groups[*it].tally.undated())
                .sum(),
            counts: bins.fill(
                run.iter()
                    .flat_map(|it| &self.fleet.groups[*it].tally.times),
            ),
        });
        series.collect()
    }

    fn chart_of(&self, bins: &Bins, tally: &Tally<'_>, colour: &str) -> Chart {
        let counts = bins.fill(&tally.times);
        self.chart(
            bins,
            &[Series {
                name: "here".into(),
                colour: colour.into(),
                counts,
                undated: tally.undated(),
            }],
        )
    }

    /// Stacks the series, the first one lowest.
    fn chart(&self, bins: &Bins, series: &[Series]) -> Chart {
        let totals = bins.totals(self.fleet);
        let sums = (0..bins.count).map(|bin| series.iter().map(|it| it.counts[bin]).sum());
        let peak: usize = sums.max().unwrap_or(0);
        let mut bars = Vec::new();
        for (bin, total) in totals.into_iter().enumerate() {
            let mut top = 100.0;
            for Series {
                name,
                colour,
                counts,
                ..
            } in series.iter().filter(|it| it.counts[bin] > 0)
            {
                let height = 100.0 * counts[bin] as f64 / peak as f64;
                top -= height;
                let title = format!(
                    "{}: {} {name}, {} in all",
                    bins.label(bin),
                    number(counts[bin]),
                    number(total)
                );
                bars.push(Bar {
                    bin,
                    top,
                    height,
                    colour: colour.clone(),
                    title,
                });
            }
        }
        Chart { bars, peak }
    }
}
