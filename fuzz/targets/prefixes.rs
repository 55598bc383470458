//! Logs that are streamed: the prefixes of journalctl, syslog and runtimes, and their timestamps.
//! Each line gives one record at most, however the input is cut into reads.

#![no_main]

use std::collections::BTreeSet;
use std::io::Read;

use inquest_analyzers::Scan;
use inquest_bundles::calendar::Calendar;
use inquest_bundles::model::{Coverage, Evidence, Origin, Record, Sink, Stream};
use inquest_bundles::text::{self, Context};
use inquest_fuzz::{RULES, Seen, line_count};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let lines = 1..=line_count(bytes);
    let mut calendar = Calendar::default();
    calendar.learn("cp1", &text::survey(bytes).hints);
    let context = Context {
        file: "journal.log",
        node: "cp1",
        origin: Origin::Journal { unit: None },
        coverage: Coverage::Whole,
        calendar: &calendar,
        node_of: &|host| Some(host.to_owned()),
    };
    let mut scan = Scan::new(&RULES, None);
    let mut taken = BTreeSet::new();
    let mut sink = |stream: &Stream, record: &Record<'_>| {
        assert!(lines.contains(&record.line), "{record:?}");
        assert!(taken.insert(record.line), "{record:?}");
        scan.record(stream, record);
    };
    let mut reading = text::Reading::default();
    text::read(&mut &*bytes, &context, &mut reading, &mut sink).unwrap();
    scan.finish(Evidence::default()).report(None);

    let read_cut_at = |at| {
        let (start, end) = bytes.split_at(at);
        let mut seen = Vec::new();
        let mut keep = |record: &Record<'_>| seen.push(Seen::of(record));
        text::read_container_log(&mut start.chain(end), &mut keep).unwrap();
        seen
    };
    assert_eq!(read_cut_at(bytes.len() / 2), read_cut_at(0));
});
