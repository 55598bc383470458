//! The flags that a component logs at each start, as `FLAG: --name="value"`.

use std::collections::BTreeMap;
use std::sync::Arc;

use inquest_model::components::Component;

use crate::diagnose::episodes::Mark;

/// The starts that are kept of one component: the newest of those that differ from the one before.
const MOST_STARTS: usize = 4;
const MOST_FLAGS: usize = 400;
/// The most text that is kept of all components.
const MOST_BYTES: usize = 8 << 20;

/// By node and component.
#[derive(Default)]
pub(crate) struct Flags {
    starts: BTreeMap<(Arc<str>, String), Vec<Start>>,
    bytes: usize,
}

pub(crate) struct Start {
    pub mark: Mark,
    /// A line `--name="value"` for each, after the number of its line in the log and a space.
    lines: String,
    count: usize,
}

impl Start {
    /// Each flag, with the number of its line.
    pub fn flags(&self) -> impl Iterator<Item = (u64, &str)> {
        let lines = self.lines.lines().filter_map(|it| it.split_once(' '));
        lines.map(|(line, flag)| (line.parse().unwrap_or(0), flag))
    }

    fn is_like(&self, other: &Start) -> bool {
        self.flags().map(|it| it.1).eq(other.flags().map(|it| it.1))
    }
}

impl Flags {
    pub fn hear(&mut self, component: &Component, mark: &Mark, text: &str) {
        let flag = text.split_once("FLAG: ").and_then(|it| it.1.lines().next());
        let Some(flag) = flag.filter(|it| it.len() < 2000 && self.bytes < MOST_BYTES) else {
            return;
        };
        let starts = self
            .starts
            .entry((mark.node.clone(), component.id.clone()))
            .or_default();
        // Flags are logged in alphabetical order, so one that is out of order begins a new start.
        let name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
        let goes_on = starts.last().is_some_and(|start| {
            let last = start
                .lines
                .lines()
                .next_back()
                .and_then(|it| it.split_once(' '));
            start.mark.stream == mark.stream && last.is_some_and(|it| name(it.1) < name(flag))
        });
        if !goes_on {
            let before: usize = starts.iter().map(|it| it.lines.len()).sum();
            settle(starts);
            self.bytes -= before - starts.iter().map(|it| it.lines.len()).sum::<usize>();
            starts.push(Start {
                mark: mark.clone(),
                lines: String::new(),
                count: 0,
            });
        }
        if let Some(start) = starts.last_mut().filter(|it| it.count < MOST_FLAGS) {
            let line = format!("{} {flag}\n", mark.line);
            (start.count, self.bytes) = (start.count + 1, self.bytes + line.len());
            start.lines += &line;
        }
    }

    /// The starts of each component of a node, in order of time.
    pub fn of_node<'a>(&'a self, node: &'a str) -> impl Iterator<Item = (&'a str, Vec<&'a Start>)> {
        let all = self.starts.range((node.into(), String::new())..);
        all.take_while(move |((name, _), _)| **name == *node)
            .map(|((_, component), starts)| {
                let mut starts = Vec::from_iter(starts);
                starts.sort_by(|a, b| a.mark.order(&b.mark));
                (&**component, starts)
            })
    }
}

fn settle(starts: &mut Vec<Start>) {
    starts.sort_by(|a, b| a.mark.order(&b.mark));
    starts.dedup_by(|later, earlier| later.is_like(earlier));
    starts.drain(..starts.len().saturating_sub(MOST_STARTS));
}
