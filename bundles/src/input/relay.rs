//! Reads on one thread while another takes the records. The sink gets the very same records in
//! the same order, so no result depends on the number of cores.

use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread;

use crate::model::{PodmanFields, Record, Sink, Stream};

/// Small enough that a batch is still in the cache when it is taken.
const BATCH_BYTES: usize = 256 << 10;
const BATCHES_AHEAD: usize = 8;

/// What a main thread has. Parsers of nested documents need it.
pub const STACK: usize = 8 << 20;

/// Runs `read` on a thread of its own, if there is a core and a thread to be had.
pub(super) fn run<T: Send>(sink: &mut dyn Sink, read: impl Fn(&mut dyn Sink) -> T + Sync) -> T {
    if thread::available_parallelism().is_ok_and(|cores| cores.get() == 1) {
        return read(sink);
    }
    thread::scope(|scope| {
        let (sender, batches) = sync_channel(BATCHES_AHEAD);
        let reader = thread::Builder::new().stack_size(STACK);
        let reader = reader.spawn_scoped(scope, || {
            let batch = Batch::default();
            read(&mut Sender { sender, batch })
        });
        let Ok(reader) = reader else {
            return read(sink);
        };
        for batch in batches {
            batch.give(sink);
        }
        (reader.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

struct Sender {
    sender: SyncSender<Batch>,
    batch: Batch,
}

/// Copies of consecutive records.
#[derive(Default)]
struct Batch {
    streams: Vec<Stream>,
    items: Vec<Item>,
    /// The strings of all items, one after the other.
    strings: String,
}

struct Item {
    stream: usize,
    /// The record, with each of its strings empty.
    bare: Record<'static>,
    /// How long they are, in the order of [`with_strings`].
    lengths: [u32; 10],
}

impl Sink for Sender {
    fn record(&mut self, stream: &Stream, record: &Record<'_>) {
        self.batch.push(stream, record);
        if self.batch.strings.len() + size_of_val(&self.batch.items[..]) >= BATCH_BYTES {
            let next = Batch {
                streams: Vec::new(),
                items: Vec::with_capacity(2 * self.batch.items.len()),
                strings: String::with_capacity(BATCH_BYTES),
            };
            self.send(next);
        }
    }
}

impl Sender {
    fn send(&mut self, next: Batch) {
        // It fails only when the sink has panicked.
        let _ = self.sender.send(std::mem::replace(&mut self.batch, next));
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        self.send(Batch::default());
    }
}

impl Batch {
    fn push(&mut self, stream: &Stream, record: &Record<'_>) {
        if self.streams.last().is_none_or(|last| last.id != stream.id) {
            self.streams.push(stream.clone());
        }
        let (mut lengths, mut count) = ([0; 10], 0);
        let bare = with_strings(record, |string| {
            if !string.is_empty() {
                // The readers' limits keep a record far below 4 GiB.
                lengths[count] = string.len() as u32;
                self.strings.push_str(string);
            }
            count += 1;
            ""
        });
        self.items.push(Item {
            stream: self.streams.len() - 1,
            bare,
            lengths,
        });
    }

    fn give(&self, sink: &mut dyn Sink) {
        let mut rest = self.strings.as_str();
        for item in &self.items {
            let mut lengths = item.lengths.iter();
            let record = with_strings(&item.bare, |_| {
                let string;
                (string, rest) = rest.split_at(lengths.next().map_or(0, |&it| it as usize));
                string
            });
            sink.record(&self.streams[item.stream], &record);
        }
    }
}

/// The record with another string in the place of each that it has.
#[inline]
fn with_strings<'a, 'b>(
    record: &Record<'a>,
    mut other: impl FnMut(&'a str) -> &'b str,
) -> Record<'b> {
    Record {
        line: record.line,
        time: record.time,
        node: other(record.node),
        host: record.host.map(&mut other),
        boot: record.boot.map(&mut other),
        unit: record.unit.map(&mut other),
        program: record.program.map(&mut other),
        pid: record.pid,
        priority: record.priority,
        about_unit: record.about_unit.map(&mut other),
        podman: record.podman.map(|fields| PodmanFields {
            id: other(fields.id),
            name: other(fields.name),
            event: fields.event.map(&mut other),
            exit_code: fields.exit_code,
        }),
        text: other(record.text),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_batches_give_the_records_that_were_read() {
        let read = |sink: &mut dyn Sink| {
            for line in 0..20_000 {
                let [a, b, c] = [3, 5, 7].map(|n| "é".repeat((line % n) as usize) + &n.to_string());
                let some = |bit: u32, text| (line >> bit & 1 == 1).then_some(text);
                let stream = Stream {
                    id: line as u32 / 700,
                    file: (line / 700).to_string(),
                    ..Stream::default()
                };
                let record = Record {
                    line,
                    node: some(0, &*a).unwrap_or_default(),
                    host: some(1, &*b),
                    boot: some(2, &*c),
                    unit: some(3, ""),
                    program: some(4, &*a),
                    about_unit: some(5, &*b),
                    podman: some(6, &*c).map(|id| PodmanFields {
                        id,
                        name: &a,
                        event: some(7, &*b),
                        exit_code: Some(1),
                    }),
                    text: &c,
                    ..Record::default()
                };
                sink.record(&stream, &record);
            }
        };
        let (mut direct, mut relayed) = (Vec::new(), Vec::new());
        read(&mut |s: &Stream, r: &Record<'_>| direct.push(format!("{s:?} {r:?}")));
        run(
            &mut |s: &Stream, r: &Record<'_>| relayed.push(format!("{s:?} {r:?}")),
            read,
        );
        assert_eq!(relayed.len(), 20_000);
        assert!(direct == relayed);
    }
}
