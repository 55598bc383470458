//! The results, as Markdown.

use std::fmt;
use std::time::Duration;

use super::job::Cost;

const MOST_GROWTH: f64 = 11.0;

/// The most that our figure may be, as a multiple of the peer's.
#[derive(Clone, Copy, Default)]
pub struct Targets {
    pub must: Option<f64>,
    pub goal: Option<f64>,
}

/// Which memory is limited, and to how many bytes.
#[derive(Clone, Copy)]
pub enum Memory {
    Own(u64),
    Resident(u64),
}

impl Memory {
    fn of(self, cost: &Cost) -> u64 {
        match self {
            Memory::Own(_) => cost.own,
            Memory::Resident(_) => cost.resident,
        }
    }

    fn judged(self, peaks: &[u64]) -> String {
        let (kind, most) = match self {
            Memory::Own(most) => ("own", most),
            Memory::Resident(most) => ("resident", most),
        };
        // No memory at all means that it could not be watched.
        let fits = peaks.iter().all(|peak| (1..most).contains(peak));
        verdict(&format!("{} {kind}", size(most)), fits)
    }
}

#[derive(Default)]
pub struct Table {
    comparisons: Vec<String>,
    growth: Vec<String>,
    memory: Vec<String>,
    notes: Vec<String>,
}

impl Table {
    /// With no cost of theirs, the peer is not installed.
    pub fn compare(
        &mut self,
        (work, ours): (&str, &Cost),
        (peer, theirs): (&str, Option<&Cost>),
        targets: Targets,
    ) {
        let ratio = theirs.map(|theirs| ours.wall.div_duration_f64(theirs.wall));
        let judge = |most| judged(most, ratio, speed);
        let both = |show: fn(&Cost) -> String| {
            format!("{} / {}", show(ours), theirs.map_or("-".into(), show))
        };
        self.comparisons.push(row([
            work,
            &time(ours.wall),
            peer,
            &theirs.map_or("not installed".into(), |theirs| time(theirs.wall)),
            &ratio.map(speed).unwrap_or_default(),
            &judge(targets.must),
            &judge(targets.goal),
            &both(|cost| format!("{:.2} s", cost.cpu.as_secs_f64())),
            &both(|cost| size(cost.resident)),
        ]));
    }

    pub fn compare_sizes(&mut self, work: &str, ours: u64, theirs: u64, must: f64) {
        let ratio = ours as f64 / theirs as f64;
        let must = judged(Some(must), Some(ratio), times);
        let (ours, theirs, ratio) = (size(ours), size(theirs), times(ratio));
        let cells = [work, &ours, "the same", &theirs, &ratio, &must, "", "", ""];
        self.comparisons.push(row(cells));
    }

    /// For work that has a limit of its own, and no peer.
    pub fn hold_to(&mut self, work: &str, ours: &Cost, must: Duration, goal: Duration) {
        let judge = |most| verdict(&time(most), ours.wall <= most);
        let (must, goal) = (judge(must), judge(goal));
        let (wall, memory) = (time(ours.wall), size(ours.resident));
        let cells = [work, &wall, "", "", "", &must, &goal, "", &memory];
        self.comparisons.push(row(cells));
    }

    pub fn grow(&mut self, work: &str, once: &Cost, tenfold: &Cost, memory: Memory) {
        let growth = tenfold.wall.div_duration_f64(once.wall);
        let (before, after) = (memory.of(once), memory.of(tenfold));
        self.growth.push(row([
            work,
            &time(once.wall),
            &time(tenfold.wall),
            &times(growth),
            &judged(Some(MOST_GROWTH), Some(growth), times),
            &size(before),
            &size(after),
            &memory.judged(&[before, after]),
        ]));
    }

    pub fn hold_memory(&mut self, work: &str, cost: &Cost, memory: Memory) {
        let used = memory.of(cost);
        let cells = [work, &time(cost.wall), &size(used), &memory.judged(&[used])];
        self.memory.push(row(cells));
    }

    pub fn note(&mut self, text: String) {
        self.notes.push(text);
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let comparisons = "| Work | Ours | Beside | Theirs | Ratio | Must | Goal \
            | CPU, ours / theirs | Peak memory, ours / theirs |";
        let growth = "| Work | Time | At 10 times | Growth | Must | Memory | At 10 times | Must |";
        for (head, rows) in [
            (comparisons, &self.comparisons),
            (growth, &self.growth),
            ("| Work | Time | Memory | Must |", &self.memory),
        ] {
            if !rows.is_empty() {
                let rule = "|---".repeat(head.matches('|').count() - 1);
                writeln!(f, "{head}\n{rule}|\n{}\n", rows.join("\n"))?;
            }
        }
        let mut notes = self.notes.iter();
        notes.try_for_each(|note| writeln!(f, "- {note}"))
    }
}

fn row<const N: usize>(cells: [&str; N]) -> String {
    let cells = cells.map(|cell| cell.replace('|', r"\|"));
    format!("| {} |", cells.join(" | "))
}

fn judged(most: Option<f64>, ratio: Option<f64>, show: fn(f64) -> String) -> String {
    match (most, ratio) {
        (Some(most), Some(ratio)) => verdict(&show(most), ratio <= most),
        (Some(most), None) => format!("{}: not measured", show(most)),
        (None, _) => String::new(),
    }
}

fn verdict(target: &str, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "**missed**" })
}

fn speed(ratio: f64) -> String {
    if ratio < 0.5 {
        format!("{} faster", times(ratio.recip()))
    } else {
        format!("{} its time", times(ratio))
    }
}

fn times(ratio: f64) -> String {
    format!("{}×", (ratio * 100.0).round() / 100.0)
}

fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.2} s"),
        seconds @ 0.1.. => format!("{:.0} ms", seconds * 1e3),
        seconds => format!("{:.1} ms", seconds * 1e3),
    }
}

fn size(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_miss_and_a_missing_peer_are_said() {
        let taking = |seconds| Cost {
            wall: Duration::from_secs(seconds),
            ..Cost::default()
        };
        let targets = Targets {
            must: Some(0.2),
            goal: Some(0.1),
        };
        let mut table = Table::default();
        table.compare(("a", &taking(2)), ("b | c", Some(&taking(12))), targets);
        table.compare(("a", &taking(2)), ("d", None), targets);
        let table = table.to_string();
        for expected in [
            r"| b \| c | 12.00 s | 6× faster | 5× faster: met | 10× faster: **missed** |",
            "| d | not installed |  | 5× faster: not measured |",
        ] {
            assert!(table.contains(expected), "{table}");
        }
    }
}
