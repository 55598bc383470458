//! Tells what a program printed from what a person wrote, by the shape of a line.

use crate::commands::{self, ROW_WORDS};
use crate::text::header::{self, Header};
use crate::text::lines::head;
use crate::text::marker::Marker;
use crate::text::prefix;

/// Who wrote a line that has no prefix or header.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Shape {
    /// It starts or is built as error messages are.
    Machine,
    /// Only what is around it can tell.
    Unsure,
    /// A sentence. Programs print some too.
    Sentence,
    /// A heading, or a sentence that tells of an error. Either may quote one.
    Telling,
    /// Somebody is speaking.
    Personal,
}

/// How the unprefixed lines of programs start.
const OPENERS: &[&str] = &[
    "Exiting due to ",
    "! StartHost",
    "Error:",
    "Error executing",
    "error:",
    "Error from server",
    "Error response from",
    "error execution phase",
    "ERROR",
    "FATAL",
    "WARN",
    "INFO",
    "DEBUG",
    "panic:",
    "fatal error:",
    "goroutine ",
    "Unable to connect to the server",
    "The connection to the server",
    "The Service \"",
    "Job for ",
    "failed to ",
    "Failed to ",
    "unable to ",
    "Unable to ",
    "rpc error:",
    "x509:",
    "dial tcp",
    "dial unix",
    "listen tcp",
    "[ERROR",
    "[WARNING",
    "+ ",
    "++ ",
    "Get http",
    "Get \"",
    "Post http",
    "Post \"",
    "curl: (",
    "Waiting for ",
    "Back-off ",
    ", error: ",
    "X Exiting",
    "❌",
    "💣",
    "❗",
    "{\"",
    "Message: ",
    "Message:\t",
    "[FATAL",
    "[INFO",
    "Unfortunately, an error",
    "timed out waiting",
];

const FIRST_PERSON: &str = "i i'm i've i'd i'll im my me thanks thx anyone anybody hi hello";

/// Words with which people tell of an error, and which programs do not put before one.
const TELLING: &str = "we we're we've our us it's fails shows says said seems seem looks sees see saw \
    seeing seen get gets got gives giving gave throws throwing prints printed reports reported \
    complains complaining keeps crashes dies showing saying happens happened appears following below \
    above like similar same however maybe probably think guess tried why how what getting";

/// Words of running text, which programs seldom put before their first colon.
const RUNNING: &str = "you your it its this these those there here they also still because so then \
    but when which was were had would should";

const SENTENCE_STARTS: &str = "the a an after before if in on at as for from with and or now once since also \
    note see check try make some all both every each";

/// The labels of a bug tracker's form.
const LABELS: &str = "summary title subject description doc note edit update cause consequence fix problem \
    issue solution workaround question answer re ps expected actual additional steps version tl;dr";

pub(crate) fn is_listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace()
        .any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether a line starts with a prefix, a program's header or a note of journalctl's.
pub(crate) fn is_log(text: &str) -> bool {
    prefix::of_line(text).is_some()
        || Header::parse(text).is_some()
        || text.starts_with("{\"log\":")
        || text.ends_with(" --") && Marker::parse(text).is_some()
}

/// Whether a line starts as a header or a row of a table does.
pub(crate) fn is_row(text: &str) -> bool {
    commands::starts(&text.split_whitespace().take(ROW_WORDS).collect::<Vec<_>>())
}

/// Whether a line starts as only a program's lines do.
pub(crate) fn has_opener(text: &str) -> bool {
    // kubeadm names its phase: `[preflight] `, `[config/images] `.
    let phase = text
        .strip_prefix('[')
        .and_then(|rest| head(rest, 32).split_once("] "));
    let is_phase = |name: &str| {
        name.len() > 2
            && name
                .bytes()
                .all(|b| b.is_ascii_lowercase() || b"-/".contains(&b))
    };
    phase.is_some_and(|(name, _)| is_phase(name))
        || OPENERS.iter().any(|start| text.starts_with(start))
}

/// Whether a line stops in the middle of a sentence.
pub(crate) fn is_unfinished(text: &str) -> bool {
    let last = text.rsplit(' ').next().unwrap_or(text);
    text.len() >= 60
        && is_listed(
            "the a an with that and or of is was to in about because an says",
            last,
        )
}

fn words(text: &str) -> impl Iterator<Item = &str> + Clone {
    text.split_whitespace()
        .map(|word| word.trim_end_matches([',', '.', '!', ';']))
}

pub(crate) fn of(text: &str) -> Shape {
    let text = head(text, 2000);
    // What a program quotes is not its own speech.
    let mut unquoted = text.split('"').step_by(2).flat_map(words);
    if unquoted.any(|word| is_listed(FIRST_PERSON, word)) {
        return Shape::Personal;
    }
    let (lead, tail) = text
        .split_once(": ")
        .unwrap_or((text.trim_end_matches(':'), ""));
    let lead_words = lead.split('"').step_by(2).flat_map(words);
    let tells = lead_words.clone().any(|word| is_listed(TELLING, word));
    if has_opener(text) {
        let is_title = tells && !text.contains(':') && text.starts_with(['F', 'U', 'f', 'u']);
        return if is_title {
            Shape::Unsure
        } else {
            Shape::Machine
        };
    }
    if text.ends_with('?') && text.contains(' ') || text.starts_with('@') {
        return Shape::Personal;
    }
    let first = words(lead).next().unwrap_or_default();
    let is_heading = text.starts_with(['#', '|'])
        || text.starts_with("**")
        || text.ends_with(':') && tail.is_empty();
    let quotes_code = text.matches('`').count() >= 2;
    // The messages that matter are in English, whatever the locale.
    let is_foreign = lead.contains(|c: char| c.is_alphabetic() && !c.is_ascii() && c != 'µ');
    // `Error getting node` and `cannot get resource` are a program's.
    let is_failure = is_listed("error failed cannot couldn't could unable", first);
    if tells && !is_failure
        || is_heading
        || quotes_code
        || is_foreign
        || is_listed(LABELS, first)
        || ends_in_quoting_word(lead)
    {
        return Shape::Telling;
    }
    let length = words(lead).count();
    if lead_words.clone().any(|word| is_listed(RUNNING, word))
        || length >= 5 && is_listed(SENTENCE_STARTS, first)
    {
        return Shape::Sentence;
    }
    let is_chain = tail.contains(": ")
        || !tail.is_empty() && is_failure
        || text.starts_with(char::is_lowercase) && tail.contains(' ');
    let has_fields = words(text).filter(|word| word.contains('=')).count() >= 2;
    let has_source_line = words(lead)
        .take(8)
        .any(|word| header::source_line(word).is_some());
    // A message that is mostly its cause, after a colon, can be as long and plain as a sentence.
    let is_plain = text.starts_with(char::is_uppercase)
        && !text.contains(['"', '='])
        && tail.len() < lead.len();
    if length <= 12 && (is_chain || has_fields) || has_source_line {
        Shape::Machine
    } else if length >= 8 && (is_plain || text.ends_with('.') && !text.ends_with("..")) {
        Shape::Sentence
    } else {
        Shape::Unsure
    }
}

/// `kubelet died with x509: …` has a person's words before the program's.
fn ends_in_quoting_word(lead: &str) -> bool {
    let mut from_end = lead.rsplit(' ');
    from_end
        .nth(1)
        .is_some_and(|word| is_listed("with of about says is", word))
        && lead
            .rsplit(' ')
            .next()
            .is_some_and(|word| is_listed("x509 tls bind connect", word))
}

/// Whether a text starts with a word with which people, and not programs, start a sentence.
pub(crate) fn starts_telling(text: &str) -> bool {
    let starts = "we seems looks however maybe any so then but also after here";
    text.starts_with(char::is_uppercase)
        && words(text)
            .next()
            .is_some_and(|word| is_listed(FIRST_PERSON, word) || is_listed(starts, word))
}
