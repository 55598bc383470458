//! The output of commands, as tables, JSON or YAML, through to our own tables and the report.

#![no_main]

use inquest_fuzz::{RULES, Reading, analyze, browse};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let reading = Reading::of_text("output.txt", bytes);
    if analyze(&reading, &RULES).is_some() {
        browse(&reading);
    }
});
