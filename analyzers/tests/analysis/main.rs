//! The analyzer, from input to report.

mod across;
mod changes;
mod checks;
mod classes;
mod components;
mod distributions;
mod floods;
mod healthy;
mod last_words;
mod leads;
mod made_up;
mod named;
mod snapshots;
mod verdicts;

use std::sync::LazyLock;

use inquest_analyzers::report::Report;
use inquest_analyzers::{Diagnosis, Rules, Scan};
use inquest_ingest::input::{self, Input, Options};

static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(&[]).unwrap());

fn incident<'r>(rules: &'r Rules, text: &str) -> Diagnosis<'r> {
    let input = Input::Bytes {
        name: "paste.txt".into(),
        bytes: text.as_bytes().into(),
    };
    let mut scan = Scan::new(rules, None);
    let evidence = input::read(&[input], &Options::default(), &mut scan).unwrap();
    scan.finish(evidence)
}

fn analyze(text: &str) -> Report {
    incident(&RULES, text).report(None)
}

/// The verdict's class and component.
fn named(report: &Report) -> (&str, &str) {
    let verdict = report.verdict.as_ref().expect(&report.summary);
    (&verdict.class, verdict.facts["component"].as_str().unwrap())
}

fn verdict(report: &Report) -> Option<&str> {
    report
        .verdict
        .as_ref()
        .map(|verdict| verdict.class.as_str())
}

/// The lines that raise a class, and the lines that only look as if they should.
fn fixture(class: &str) -> (String, String) {
    let path = format!("{}/tests/classes/{class}.txt", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path}: {error}"));
    let (fires, near_miss) = text.split_once("--- near miss ---\n").unwrap();
    (fires.to_owned(), near_miss.to_owned())
}
