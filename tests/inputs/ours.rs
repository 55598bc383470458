//! Our own bundles as inputs.

use std::io::Read as _;

use inquest_model::{Boot, Listing, Probe, ProbeTarget, Snapshot};
use jiff::Timestamp;

use crate::pack::{WRITTEN, bundle};
use crate::{entry, named, read_bytes, read_files, try_read};

fn unpacked(bundle: &[u8]) -> Vec<(String, String)> {
    let mut tar = tar::Archive::new(zstd::Decoder::new(bundle).unwrap());
    let file = |mut entry: tar::Entry<'_, _>| {
        let mut text = String::new();
        entry.read_to_string(&mut text).unwrap();
        (entry.path().unwrap().display().to_string(), text)
    };
    tar.entries()
        .unwrap()
        .map(Result::unwrap)
        .map(file)
        .collect()
}

#[test]
fn a_bundle_that_was_packed_again_in_another_order_reads_the_same() {
    let bundle = bundle(Snapshot::named("cp1"), 4);
    let files = unpacked(&bundle);
    let reversed: Vec<_> = files
        .iter()
        .rev()
        .map(|(name, text)| (name.as_str(), text))
        .collect();
    let (original, again) = (read_bytes(&bundle), read_files(&reversed));
    assert_eq!(original.gaps(), [""; 0]);
    assert_eq!(again.evidence, original.evidence);
    assert_eq!(again.lines.len(), 4);
    assert!(again.line("cp1 3").stream.file.starts_with("nodes/cp1/"));
}

#[test]
fn several_inputs_are_one_incident() {
    let read = try_read(&[
        named("early", &bundle(Snapshot::named("cp1"), 2)),
        named("late", &bundle(Snapshot::named("cp1"), 3)),
        named("other", &bundle(Snapshot::named("w1"), 1)),
        named("paste", entry(1, "cp1.example.test", "pasted").as_bytes()),
    ]);
    let read = read.unwrap();
    assert_eq!(read.nodes(), ["cp1", "w1"]);
    assert!(read.line("cp1 1").stream.file.starts_with("early/"));
    assert!(read.line("cp1 2").stream.file.starts_with("late/"));
    assert_eq!(read.line("pasted").node, "cp1");
}

#[test]
fn one_node_name_is_one_machine_unless_two_ran_under_it_at_once() {
    let collected = |boots: &[&str], booted: i64, taken: i64| {
        let mut snapshot = Snapshot::named("cp1");
        snapshot.host.booted = Timestamp::from_second(WRITTEN + booted).ok();
        snapshot.taken = Timestamp::from_second(WRITTEN + taken).ok();
        snapshot.boots = Listing::whole(boots.iter().map(|id| Boot {
            id: (*id).into(),
            ..Boot::default()
        }));
        named(&format!("at-{taken}"), &bundle(snapshot, 1))
    };
    let with_first = |other| try_read(&[collected(&["a"], 0, 100), other]);
    for (why, again) in [
        ("the same boot", collected(&["a"], 0, 200)),
        ("a volatile journal", collected(&["b"], 150, 200)),
        ("a clock that went back", collected(&["a", "b"], 50, 200)),
        ("no journal", collected(&[], 0, 200)),
    ] {
        let assumptions = with_first(again).expect(why).evidence.assumptions;
        assert!(assumptions[0].what.contains("one machine"), "{why}");
    }
    let copy = with_first(collected(&["a"], 0, 100)).unwrap();
    assert_eq!(copy.evidence.assumptions, []);

    let error = with_first(collected(&["b"], 50, 200)).err().unwrap();
    assert!(error.why.contains("two different machines"), "{error}");
}

#[test]
fn probes_of_the_api_give_the_offsets_of_clocks() {
    let ahead = |node: &str, seconds: i64| {
        let mut snapshot = Snapshot::named(node);
        snapshot.probes = Listing::whole([Probe {
            target: ProbeTarget::Api,
            time: Timestamp::from_second(WRITTEN + seconds).ok(),
            date: Timestamp::from_second(WRITTEN).ok(),
            ..Probe::default()
        }]);
        named(node, &bundle(snapshot, 1))
    };
    let read = try_read(&[ahead("cp1", 1), ahead("w1", -300)]).unwrap();
    assert_eq!(read.node("cp1").clock_offset, Some(0.0));
    assert_eq!(read.node("w1").clock_offset, Some(-300.0));
    assert!(read.evidence.assumptions[0].what.contains("300 s behind"));
}
