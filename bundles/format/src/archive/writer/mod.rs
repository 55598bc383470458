//! The handle through which a bundle is written.

mod log;

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use inquest_model::{Assumption, Coverage, Gap, GapKind, Origin, Snapshot};

pub use self::log::{Journal, Log};
use super::index::Source;
use super::options::{Options, Summary};
use super::segment::Title;
use super::store::{Job, LogId, Store};

/// The jobs that may wait for the writer's thread. Each may hold a segment.
const QUEUE: usize = 1;

enum Message {
    Job(Job),
    Finish(SyncSender<Summary>),
}

#[derive(Default)]
struct Shared {
    /// What ended the writer's thread.
    failure: OnceLock<io::Error>,
    logs: AtomicU64,
    /// The names that merged nodes have taken.
    nodes: Mutex<BTreeSet<String>>,
}

/// Writes a bundle to any output, a pipe too, with no temporary file.
///
/// Clones write to the same bundle. Files appear in the order in which they are handed in, so
/// hand in the snapshot first and then the most useful logs.
#[derive(Clone)]
pub struct Writer {
    messages: SyncSender<Message>,
    shared: Arc<Shared>,
}

impl Writer {
    /// Writes the header, and starts the thread that writes the rest.
    pub fn new(out: impl Write + Send + 'static, options: Options) -> io::Result<Writer> {
        let store = Store::new(Box::new(out), options)?;
        let (messages, queue) = mpsc::sync_channel(QUEUE);
        let shared = Arc::<Shared>::default();
        let for_thread = Arc::clone(&shared);
        let thread = std::thread::Builder::new().name("bundle".into());
        thread.spawn(move || serve(store, &queue, &for_thread))?;
        Ok(Writer { messages, shared })
    }

    /// Adds what a snapshot holds. A later one of the same node adds further listings.
    pub fn snapshot(&self, snapshot: Snapshot) -> io::Result<()> {
        self.submit(Job::Snapshot(Box::new(snapshot)))
    }

    pub fn gap(&self, gap: Gap) -> io::Result<()> {
        self.submit(Job::Gap(gap))
    }

    pub fn assumption(&self, assumption: Assumption) -> io::Result<()> {
        self.submit(Job::Assumption(assumption))
    }

    /// Notes how long a source took, and how it fell short, if it did.
    pub fn source(
        &self,
        node: &str,
        source: &str,
        took: Duration,
        gap: Option<GapKind>,
    ) -> io::Result<()> {
        self.submit(Job::Source(Source {
            node: node.to_owned(),
            source: source.to_owned(),
            seconds: took.as_millis() as f64 / 1000.0,
            gap,
        }))
    }

    /// Notes by how many seconds a node's clock is ahead of the reference clock.
    pub fn clock_offset(&self, node: &str, seconds: f64) -> io::Result<()> {
        self.submit(Job::ClockOffset(node.to_owned(), seconds))
    }

    /// Starts one log.
    pub fn log(&self, node: &str, origin: Origin) -> Log {
        let title = Title {
            node: node.to_owned(),
            origin,
            coverage: Coverage::Whole,
            ..Title::default()
        };
        Log::new(self.clone(), &title)
    }

    /// Starts a node's journal, which becomes one log for each service.
    pub fn journal(&self, node: &str) -> Journal {
        Journal::new(self.clone(), node)
    }

    /// Writes the index and ends the archive. It waits for no clone and no open log.
    pub fn finish(self) -> io::Result<Summary> {
        let (reply, summary) = mpsc::sync_channel(1);
        self.send(Message::Finish(reply))?;
        summary.recv().map_err(|_| self.failure())
    }

    pub(super) fn next_log(&self) -> LogId {
        self.shared.logs.fetch_add(1, Ordering::Relaxed)
    }

    /// A name for a merged node that no other has: its own, if that is free.
    pub(super) fn claim_node(&self, name: &str, label: &str) -> String {
        let mut taken = self
            .shared
            .nodes
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let numbered = (2..).map(|number| format!("{label}-{number}"));
        let mut names = [name, label].map(str::to_owned).into_iter().chain(numbered);
        let free = names.find(|name| !name.is_empty() && taken.insert(name.clone()));
        free.unwrap_or_default()
    }

    pub(super) fn submit(&self, job: Job) -> io::Result<()> {
        self.send(Message::Job(job))
    }

    fn send(&self, message: Message) -> io::Result<()> {
        self.messages.send(message).map_err(|_| self.failure())
    }

    fn failure(&self) -> io::Error {
        match self.shared.failure.get() {
            Some(error) => io::Error::new(error.kind(), error.to_string()),
            None => io::Error::other("the bundle is closed"),
        }
    }
}

/// The failure is set before a channel closes, so that whoever finds one closed can read it.
fn serve(mut store: Store, queue: &Receiver<Message>, shared: &Shared) {
    let mut taken = None;
    while let Some(message) = taken.take().or_else(|| queue.recv().ok()) {
        match message {
            Message::Job(job) => {
                let waiting = || match queue.try_recv().ok()? {
                    Message::Job(Job::Segment(segment)) => Some(segment),
                    other => {
                        taken = Some(other);
                        None
                    }
                };
                if let Err(error) = store.run(job, waiting) {
                    let _ = shared.failure.set(error);
                    return;
                }
            }
            Message::Finish(reply) => {
                match store.finish() {
                    Ok(summary) => drop(reply.send(summary)),
                    Err(error) => drop(shared.failure.set(error)),
                }
                return;
            }
        }
    }
}
