//! One collection, from the survey of the node to the closed bundle.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use inquest_format::archive::{self, Writer};
use inquest_model::{Gap, GapKind, Snapshot};
use jiff::Timestamp;

use crate::deadline::{self, Deadline};
use crate::failure::Failure;
use crate::join;
use crate::node::Node;
use crate::options::Options;
use crate::output::{Outcome, Output};
use crate::pulse::Pulse;
use crate::root::Root;
use crate::source::Stage;
use crate::sources;
use crate::stage::{Event, Report, Runner};

/// The time limit for a step that is quick on any working disk.
const QUICK: Duration = Duration::from_secs(5);
/// The extra time to close the bundle on a node that gives the collector too little CPU.
const OVERTIME: Duration = Duration::from_secs(60);
const LOOK_EVERY: Duration = Duration::from_millis(100);
/// Low, yet not so low that a busy node starves us. The kernel derives the I/O priority from it.
const NICENESS: i32 = 10;

/// A node that has been surveyed, with the clock of its timeout running.
pub struct Collection {
    node: Arc<Node>,
    options: Arc<Options>,
    began: Timestamp,
    survey_gaps: Vec<Gap>,
    /// When the sources must end.
    reading: Deadline,
    /// When the bundle must be closed. A signal does not bring this forward.
    closing: Deadline,
    overtime: Deadline,
    pulse: Pulse,
}

/// What one source would read, or why it would not.
pub struct Plan {
    pub source: &'static str,
    pub reads: Result<Vec<String>, String>,
}

impl Collection {
    /// Lowers this thread's priority, and surveys the node. Setting `stop` ends the reading early.
    pub fn begin(options: Options, stop: Arc<AtomicBool>) -> io::Result<Collection> {
        if rustix::process::getpriority_process(None).is_ok_and(|now| now < NICENESS) {
            let _ = rustix::process::setpriority_process(None, NICENESS);
        }
        let began = Timestamp::now();
        let closing = Deadline::after(options.timeout);
        let overtime = Deadline::after(options.timeout.saturating_add(OVERTIME));
        let reading = Deadline::stoppable(options.timeout - QUICK.min(options.timeout / 5), stop);

        let place = options.root.clone();
        let root = Deadline::after(QUICK).run(move || Root::open(&place));
        let root = root.map_err(io::Error::other).flatten().map_err(|error| {
            io::Error::new(error.kind(), format!("{}: {error}", options.root.display()))
        })?;
        let (node, failures) = Node::survey(root, &reading);
        let gap = |(source, it): (_, Failure)| Gap::new(Some(&node.name), source, it.kind, it.why);
        Ok(Collection {
            survey_gaps: failures.into_iter().map(gap).collect(),
            node: Arc::new(node),
            options: Arc::new(options),
            began,
            reading,
            closing,
            overtime,
            pulse: Pulse::default(),
        })
    }

    /// Like `bundle-cp1-20240501T120000Z`.
    pub fn name(&self) -> String {
        let time = self.began.strftime("%Y%m%dT%H%M%SZ");
        format!("bundle-{}-{time}", self.node.name)
    }

    /// What each source would read. Nothing is connected to, and no program is run.
    pub fn plan(&self) -> Vec<Plan> {
        let plans = sources::ALL.iter().map(|source| {
            let (node, options, plan) = (self.node.clone(), self.options.clone(), source.plan);
            let reads = self
                .reading
                .within(QUICK)
                .run(move || plan(&node, &options));
            Plan {
                source: source.name,
                reads: reads.flatten().map_err(|failure| failure.why),
            }
        });
        plans.collect()
    }

    /// Writes the bundle. It fails only if the output does.
    pub fn write(self, output: Output, watch: &mut dyn FnMut(Event<'_>)) -> io::Result<Outcome> {
        let options = archive::Options {
            name: self.name(),
            packing: output.packing(),
            max_size: output.limit(self.options.max_size),
            created: Some(self.began),
            settings: self.options.settings(),
            whole_units: self.options.units.clone(),
            ..archive::Options::default()
        };
        let stream = self.pulse.watch(output.stream()?);
        let (writer, output) = self.in_time(move || match Writer::new(stream, options) {
            Ok(writer) => Ok((writer, output)),
            Err(error) => {
                output.discard();
                Err(error)
            }
        })?;
        for gap in &self.survey_gaps {
            let (source, gaps) = (&gap.source, std::slice::from_ref(gap));
            watch(Event::Finished { source, gaps });
        }

        let mut runner = Runner {
            node: &self.node,
            options: &self.options,
            writer: &writer,
            watch,
            reports: Vec::new(),
        };
        let of = |stage| sources::ALL.iter().filter(move |it| it.stage == stage);
        let state_time = QUICK
            .max(self.options.timeout / 4)
            .min(self.reading.left() / 2);
        let deadline = self.reading.within(state_time);
        let mut state = runner.run(of(Stage::State), &Arc::default(), &deadline);
        state.taken = self.node.taken;
        join::join(&mut state, &self.node.root);
        let known = Arc::new(for_later_sources(&state));
        let for_state = writer.clone();
        self.in_time(move || for_state.snapshot(state))?;
        let rest = runner.run(of(Stage::Rest), &known, &self.reading);

        let reports = runner.reports;
        let lacks_core_source = reports.iter().any(lacks_core_source);
        let (gaps, pulse) = (self.survey_gaps.clone(), self.pulse.clone());
        let (size, moved_aside) = self.in_time(move || {
            let size = close(writer, rest, reports, gaps)?;
            Ok((size, pulse.during(|| output.keep())?))
        })?;
        Ok(Outcome {
            size,
            moved_aside,
            lacks_core_source,
        })
    }

    /// The output may hang too: a pipe that nobody reads, or a dead mount. Only then is the bundle
    /// given up at the timeout. With too little CPU, a late bundle is better than none.
    fn in_time<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let result = deadline::start(work);
        loop {
            match Deadline::after(LOOK_EVERY).receive(&result) {
                Ok(result) => return result,
                Err(failure) if failure.kind == GapKind::TimedOut => {}
                Err(failure) => return Err(io::Error::other(failure)),
            }
            if self.closing.has_passed() && self.pulse.is_stuck() || self.overtime.has_passed() {
                let why = "not written within --timeout";
                return Err(io::Error::new(ErrorKind::TimedOut, why));
            }
        }
    }
}

/// The parts of the state that later sources build on. The rest need not stay in memory.
fn for_later_sources(state: &Snapshot) -> Snapshot {
    Snapshot {
        host: state.host.clone(),
        disks: state.disks.clone(),
        sandboxes: state.sandboxes.clone(),
        containers: state.containers.clone(),
        manifests: state.manifests.clone(),
        files: state.files.clone(),
        ..Snapshot::default()
    }
}

fn close(writer: Writer, rest: Snapshot, reports: Vec<Report>, gaps: Vec<Gap>) -> io::Result<u64> {
    let node = rest.node.clone();
    writer.snapshot(rest)?;
    gaps.into_iter().try_for_each(|gap| writer.gap(gap))?;
    for Report { source, took, gaps } in reports {
        let worst = gaps.iter().map(|gap| gap.kind).max();
        writer.source(&node, source.name, took, worst)?;
        gaps.into_iter().try_for_each(|gap| writer.gap(gap))?;
    }
    Ok(writer.finish()?.size)
}

fn lacks_core_source(report: &Report) -> bool {
    let is_loss = |gap: &Gap| !matches!(gap.kind, GapKind::Absent | GapKind::Skipped);
    report.source.is_core && report.gaps.iter().any(is_loss)
}
