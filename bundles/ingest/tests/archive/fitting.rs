//! Bundles that are over their size.

use inquest_format::archive::{Packing, Wordings};

use super::*;

#[test]
fn the_limit_is_never_exceeded_and_each_loss_is_a_gap() {
    for packing in [Packing::TarZst, Packing::TarGz, Packing::Zip] {
        for limit in [2_000, 3_000, 4_500, 7_000, 12_000] {
            let options = Options {
                packing,
                max_size: Some(limit),
                ..Options::default()
            };
            let (bytes, _) = write(options, |writer| {
                ["a", "b", "c"]
                    .iter()
                    .try_for_each(|name| node(writer, name, 400))
            });
            assert!(
                bytes.len() as u64 <= limit,
                "{packing:?}: {} > {limit}",
                bytes.len()
            );
            let (evidence, _) = read(&bytes);
            assert!(
                evidence
                    .gaps
                    .iter()
                    .any(|gap| gap.why.contains("--max-size")),
                "{packing:?} {limit}"
            );
        }
    }
}

#[test]
fn a_limit_that_nothing_fits_in_is_refused() {
    let options = Options {
        max_size: Some(500),
        ..Options::default()
    };
    let error = Writer::new(Pipe::default(), options).err().unwrap();
    assert!(error.to_string().contains("too small"));
}

#[test]
fn a_bundle_that_fits_loses_nothing() {
    let fill = |writer: &Writer| node(writer, "cp1", 500);
    let max_size = Some(write(Options::default(), fill).1.size + 200);
    let (evidence, lines) = read(
        &write(
            Options {
                max_size,
                ..Options::default()
            },
            fill,
        )
        .0,
    );
    assert_eq!((evidence.gaps, lines.len()), (vec![], 500));
}

#[test]
fn the_snapshot_boot_starts_edges_and_newest_records_stay() {
    const ENTRIES: i64 = 50_000;
    let options = Options {
        max_size: Some(150_000),
        ..Options::default()
    };
    let (bytes, _) = write(options, |writer| {
        writer.snapshot(snapshot("cp1"))?;
        let mut journal = writer.journal("cp1");
        for number in 0..ENTRIES {
            let id = (number as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
            let text = match number {
                5_000..=30_000 if number % 100 == 0 => {
                    format!("{number} dial 192.0.2.1:6443 took {id}")
                }
                7_001 => format!("{number} dial 192.0.2.1:2379 took {id}"),
                _ => format!("{number} synced pod 0{id:x}"),
            };
            let boot = Some(if number < 2_000 { "b1" } else { "b2" });
            journal.record(&Record {
                boot,
                ..kubelet(number, &text)
            })?;
        }
        journal.finish(Coverage::Whole)
    });
    let (evidence, lines) = read(&bytes);
    let line = |number: i64| {
        lines
            .iter()
            .find(|line| line.text.starts_with(&format!("{number} ")))
    };
    assert_eq!(evidence.nodes[0].sockets.items.len(), 2);
    for number in [
        0,
        10,
        2_010,
        5_000,
        7_001,
        30_000,
        ENTRIES - 1_000,
        ENTRIES - 1,
    ] {
        assert!(line(number).is_some(), "{number}");
    }
    assert!(line(10_000).is_none());
    assert!(line(5_000).unwrap().fields.contains("b2"));
    assert_eq!(line(5_000).unwrap().stream.coverage, Coverage::Thinned);
    let dropped = ENTRIES as usize - lines.len();
    assert!(
        evidence.gaps[0]
            .why
            .starts_with(&format!("{dropped} records")),
        "{:?}",
        evidence.gaps
    );
}

#[test]
fn the_log_with_the_latest_trouble_is_the_last_to_go() {
    let options = Options {
        max_size: Some(3_000),
        ..Options::default()
    };
    let (bytes, _) = write(options, |writer| {
        for number in 0..30 {
            let mut log = writer.log(
                "cp1",
                Origin::Journal {
                    unit: Some(format!("u{number}")),
                },
            );
            log.record(&match number {
                28 => kubelet(900, "failed for good"),
                0..10 => kubelet(number, "failed at the start"),
                _ => kubelet(1_000, "all is well"),
            })?;
            log.finish(Coverage::Whole)?;
        }
        Ok(())
    });
    let texts: Vec<_> = read(&bytes).1.into_iter().map(|line| line.text).collect();
    assert!(texts.contains(&"failed for good".into()) && !texts.contains(&"all is well".into()));
}

#[test]
fn a_log_loses_its_dumps_before_it_is_left_out() {
    let options = Options {
        max_size: Some(4_000),
        ..Options::default()
    };
    let words = (1..2_000u64).map(|it| format!("0x{:x}", it.wrapping_mul(0x9e37_79b9_7f4a_7c15)));
    let dump = format!(
        "failed, with this stack: {}",
        Vec::from_iter(words).join(" ")
    );
    let (bytes, _) = write(options, |writer| {
        let mut log = writer.log("cp1", Origin::Journal { unit: None });
        log.record(&kubelet(1, "failed to fork"))?;
        log.record(&kubelet(2, &dump))?;
        log.finish(Coverage::Whole)
    });
    let texts: Vec<_> = read(&bytes).1.into_iter().map(|line| line.text).collect();
    assert_eq!(texts, ["failed to fork"]);
}

/// In letters, since messages that differ only in digits are taken for one.
fn word(number: i64) -> String {
    let digits = (number * 7_919_993).to_string().into_bytes();
    String::from_iter(digits.iter().map(|it| char::from(it - b'0' + b'a')))
}

/// What a bundle of 3 kB keeps of a kubelet's log of `count` records.
fn kept(wordings: Wordings, count: i64, text: impl Fn(i64) -> String) -> Vec<String> {
    let options = Options {
        max_size: Some(3_000),
        wordings: Some(wordings),
        ..Options::default()
    };
    let (bytes, _) = write(options, |writer| {
        let mut log = writer.log("cp1", Origin::Journal { unit: None });
        (0..count).try_for_each(|number| log.record(&kubelet(number, &text(number))))?;
        log.finish(Coverage::Whole)
    });
    read(&bytes).1.into_iter().map(|line| line.text).collect()
}

#[test]
fn the_record_with_which_the_failure_began_stays_among_those_of_its_signal() {
    let wordings = Wordings {
        other: vec!["is forbidden".into()],
        since: Some(second(500)),
        ..Wordings::default()
    };
    let text = |number: i64| format!("{} is forbidden", word(number));
    assert_eq!(kept(wordings, 1_000, text), [0, 500, 999].map(text));
}

#[test]
fn a_cited_log_with_too_many_signals_keeps_what_is_cited_and_its_last_repeat() {
    let text = |number: i64| match number {
        0 | 250 => format!("try {number}: the certificate is expired"),
        _ => format!("{} is forbidden", word(number)),
    };
    let others = (1..250).chain(251..500).map(text);
    let wordings = Wordings {
        cited: vec![text(0)],
        other: others.chain(["is expired".into()]).collect(),
        since: None,
    };
    assert_eq!(kept(wordings, 500, text), [0, 250, 499].map(text));
}
