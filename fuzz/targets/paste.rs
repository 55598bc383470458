//! Pasted text, through its repair to the report. Every line that is cited is one of the paste.

#![no_main]

use inquest_fuzz::{RULES, Reading, analyze};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    analyze(&Reading::of_text("paste.txt", bytes), &RULES);
});
