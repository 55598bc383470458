//! How much a line looks like a log line.
//!
//! This is the allow-list for text of unknown origin. A token, a row of passwords or a setting
//! matches nothing here, so no deny-list of such things is needed.

use std::sync::LazyLock;

use regex::Regex;

use super::header::Header;
use super::lines::head;
use super::marker::Marker;
use super::prefix::{Entry, Form};
use super::shape::{self, Shape, is_listed};

/// From the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// It has a prefix, a header or a level, or it is a time and a message.
    Log,
    /// It starts as programs start their errors.
    Error,
    /// It tells of a failure, as a note can too.
    Failure,
    /// A time, and words among which are ids. One such line may be a dated password.
    Timed,
    /// A clause of plain words, a row of counts or a stack frame, and nothing that could be a credential.
    Phrase,
    /// Fewer words, many words around an id, or a time with next to nothing.
    Scrap,
    Nothing,
}

const LEVELS: &str = "trace debug dbg info inf notice warn warning wrn err error severe crit \
    critical alert emerg fatal panic ok failed";

const FAILURES: &str = "error errors err errno fail failed failing fails failure fatal panic \
    exception traceback cannot unable not no never denied refused rejected \
    forbidden unauthorized invalid illegal unknown unrecognized unsupported unexpected \
    unavailable unreachable unhealthy unresolved missing expired exceeded exhausted timed timeout \
    deadline full corrupt corrupted broken bad malformed mismatch conflict already aborted killed \
    crashed died exited terminated lost reset dropping fault segfault oom too insufficient \
    read-only busy stuck hung blocked evicted degraded down \
    errimagepull notready oomkilled wrong corruption alarm \
    nospace killing overflow leak stalled unsynchronised unsynchronized";

/// The same in several words, or within a longer name such as `NodeHasDiskPressure`.
const FAILURES_WITHIN: [&str; 11] = [
    "n't ",
    " in use",
    "ut of ",
    "needs cleaning",
    "oom-kill",
    "Failed",
    "Error",
    "Exception",
    "Insufficient",
    "ressure",
    "BackOff",
];

/// A word beside one of these may be a credential, however plain it is.
const OF_CREDENTIALS: &str = "password passwords passwd pass pw pwd passphrase passcode pin psk \
    secret secrets token tokens key keys apikey login credential credentials creds auth";

/// The keys under which JSON and YAML hold a program's own words.
const MESSAGE_KEYS: &str = "msg message @message @m @mt log event level severity err error stderr";

/// A time of day, or a count of seconds that starts a line.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let of_day = r"(?:^|[\s\[(<|=@>,\x22-]|\d[T_]|/\d{4}:)(?:[01]?\d|2[0-3]):[0-5]\d(?::[0-6]\d)?";
    let compact = r"^[\[<(]?(?:1[5-9]\d{8,11}|20\d{6}[T_ -]?\d{6}|\d{6}[ -]\d{6})";
    let dotted = r"\d[T_ ]\d\d[.-]\d\d[.-]\d\d";
    let source =
        format!(r"(?:{of_day}|{compact}|{dotted})(?:[.,]\d+)?(?:Z|:?$|:? |[\]|,;)\x22\t+>-])");
    let regex = regex::RegexBuilder::new(&source).unicode(false).build();
    regex.expect("the tests use this pattern")
});

pub(super) fn of(line: &str) -> Likeness {
    let line = head(line.trim(), 2000);
    if line.starts_with(['#', ';']) || line.starts_with("//") {
        return Likeness::Nothing;
    }
    if line.starts_with("{\"") || line.starts_with("{ \"") {
        return of_json(line);
    }
    let entry = Entry::parse(line);
    let has_writer = entry.pid.is_some()
        || entry.chunk.is_some()
        || entry.form == Form::Kernel
        || entry.host.is_some() && entry.program.is_some();
    let is_uptime = line.contains(" up ") && line.contains(" load average: ");
    if has_writer
        || is_uptime
        || Marker::parse(line).is_some()
        || Header::is_of_a_logger(entry.text)
    {
        return Likeness::Log;
    }
    match after_time(line) {
        // The time may also be part of a message, as in `… expired at 10:00:00`.
        Some(message) => match of_message(line) {
            whole if whole <= Likeness::Failure => whole.min(of_timed(message)),
            _ => of_timed(message),
        },
        None if shape::is_log(line) => of_timed(entry.text),
        None => of_message(line),
    }
}

/// Whether a line is like no message, and has an opaque word or speaks of a credential.
pub(super) fn may_be_credential(line: &str) -> bool {
    let is_short = line.split_whitespace().nth(6).is_none() && !line.contains(['/', '"']);
    is_short && (has_opaque(line) || names_credential(line)) && of(line) >= Likeness::Scrap
}

fn of_json(line: &str) -> Likeness {
    let mut keys = line.split("\":").filter_map(|it| it.rsplit('"').next());
    if keys.any(|key| is_listed(MESSAGE_KEYS, key)) {
        Likeness::Log
    } else if TIME.is_match(line) || shape::is_log(line) {
        Likeness::Timed
    } else {
        Likeness::Nothing
    }
}

/// What follows the time, in a line that has one where logs have it.
fn after_time(line: &str) -> Option<&str> {
    let time = TIME.find(head(line, 96))?;
    let before = &line[..time.start()];
    // The shell's `history` numbers its lines.
    let is_history = (before.split_once("  ")).is_some_and(|(it, _)| it.parse::<u32>().is_ok());
    let is_row = before.split(", ").any(|it| it.contains(',')) || before.matches('\t').count() > 1;
    let is_value = before.contains(" = ") || before.contains("\": ");
    let has_token = runs(before).any(|run| run.len() >= 16 && is_opaque(run));
    (!is_history && !is_row && !is_value && !has_token).then(|| &line[time.end()..])
}

fn of_timed(message: &str) -> Likeness {
    let words = runs(message).filter(|run| is_word(run)).count();
    let has_level = runs(message).take(4).any(|run| is_listed(LEVELS, run));
    let is_event = message.ends_with("ing") || message.ends_with("ed");
    let is_message = words >= 2 && has_level || (words >= 2 || is_event) && is_plain(message);
    if is_message || of_message(message) <= Likeness::Failure {
        Likeness::Log
    } else if words >= 3 {
        Likeness::Timed
    } else {
        Likeness::Scrap
    }
}

fn of_message(line: &str) -> Likeness {
    let words = Vec::from_iter(line.split_whitespace().map(bare).filter(|it| is_word(it)));
    let (first, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    let is_message_key = first.ends_with(':') && is_listed(MESSAGE_KEYS, bare(first));
    let tells_failure = words.iter().any(|word| is_listed(FAILURES, word))
        || FAILURES_WITHIN.iter().any(|it| line.contains(it));
    if first == "+" || first == "++" {
        // A shell's trace, unless it is Terraform's plan.
        return if line.contains(" = ") {
            Likeness::Nothing
        } else {
            Likeness::Timed
        };
    }
    if is_code(first, rest) {
        return Likeness::Nothing;
    }
    // What is left of klog's and logrus's lines when their headers are cut off.
    let has_fields = line.starts_with("msg=\"")
        || line.starts_with('"')
            && line.split_once("\" ").is_some_and(|(message, fields)| {
                message.contains(' ')
                    && fields
                        .split(' ')
                        .next()
                        .is_some_and(|it| it.find('=') > Some(0))
            });
    if words.len() >= 2 && has_level(line) || has_fields {
        return Likeness::Log;
    }
    let has_words = runs(line).filter(|run| is_word(run)).count() >= 2;
    if has_words && shape::has_opener(line) || is_message_key && tells_failure {
        return Likeness::Error;
    }
    let is_chain = || shape::of(line) == Shape::Machine;
    let may_be_note = || names_credential(line) && has_opaque(line) && !is_chain();
    let counts = line
        .split_whitespace()
        .filter(|it| it.parse::<u64>().is_ok())
        .count();
    let is_command = line.starts_with(char::is_lowercase) && has_flag(line) && !line.contains(": ");
    // `timeout: 30` and `debug: no` are settings.
    let is_setting = first.ends_with(':')
        && !rest.trim().contains(' ')
        && !is_listed("missing failed", rest.trim());
    if has_words && tells_failure && !is_setting && !is_command && !may_be_note() {
        Likeness::Failure
    } else if is_frame(line) {
        Likeness::Phrase
    } else if words.is_empty() || names_credential(line) {
        Likeness::Nothing
    } else if !is_plain(line) {
        let has_password = runs(line).any(|run| is_opaque(run) && run.contains(char::is_uppercase));
        let is_wordy = words.len() >= 3 && !has_password && !has_symbol(line) && !has_flag(line);
        if is_wordy {
            Likeness::Scrap
        } else {
            Likeness::Nothing
        }
    } else if counts < 2 && (words.len() < 3 || !words.iter().any(|it| is_of_grammar(it))) {
        Likeness::Scrap
    } else if line.contains(": ") && is_chain() && words.len() > 4 {
        Likeness::Failure
    } else {
        Likeness::Phrase
    }
}

/// A message has such a word. A passphrase, or a row of a host, a user and a password, has none.
fn is_of_grammar(word: &str) -> bool {
    let small =
        "the is are was were has have will be to of in on at for from with by as and up now";
    is_listed(small, word) || word.ends_with("ing") || word.ends_with("ed")
}

/// `INFO text`, `[warn] text`, `[  OK  ] text`, `frobd ERROR text`
fn has_level(line: &str) -> bool {
    let is_in_brackets = line.starts_with(['[', '<']);
    let mut start = runs(line).take(2).enumerate();
    start.any(|(at, run)| {
        let is_capital = !run.contains(char::is_lowercase);
        is_listed(LEVELS, run) && (is_capital || at == 0 && is_in_brackets)
    })
}

/// An assignment, or a line of a script.
fn is_code(first: &str, rest: &str) -> bool {
    let is_name = |name: &str| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c))
    };
    let assigns = match first.split_once('=') {
        Some((name, _)) => is_name(name) && !is_listed(MESSAGE_KEYS, name),
        None => rest.trim_start().starts_with("= "),
    };
    let is_logfmt = [" err=", " error=", " msg="]
        .iter()
        .any(|it| rest.contains(it));
    assigns && !is_logfmt
        || ["export", "echo", "printf", "alias", "set", "if", "local"].contains(&first)
        || rest.contains(" || ") && !first.ends_with(':')
}

/// `main.run(0xc000012345)`, as Go prints above each file of a stack trace.
pub(super) fn is_frame(line: &str) -> bool {
    let function = line.split_once('(').map_or("", |(function, _)| function);
    line.starts_with("created by ")
        || line.ends_with(')')
            && function.contains('.')
            && !line.contains(['"', '\''])
            && !function.contains([' ', '=', ':'])
}

/// Whether nothing in a text could be a credential, or the flag that takes one.
fn is_plain(text: &str) -> bool {
    !has_opaque(text) && !names_credential(text) && !has_flag(text)
}

fn has_flag(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.any(|word| word.starts_with('-') && word.contains(char::is_alphabetic))
}

fn names_credential(text: &str) -> bool {
    runs(text).any(|run| is_listed(OF_CREDENTIALS, run))
}

fn has_opaque(text: &str) -> bool {
    runs(text).any(is_opaque) || has_symbol(text)
}

fn has_symbol(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.any(|word| bare(word).contains(['!', '$', '@', '#', '%', '^', '&', '*']))
}

/// Letters and digits that spell no word. `eth0`, `IPv6` and `1500ms` are too short or too regular.
fn is_opaque(run: &str) -> bool {
    let count = |is: fn(&char) -> bool| run.chars().filter(is).count();
    let (digits, capitals) = (count(char::is_ascii_digit), count(char::is_ascii_uppercase));
    let is_amount = run.trim_start_matches(|c: char| c.is_ascii_digit()).len() <= 3;
    let has_both_cases = capitals > 0 && count(char::is_ascii_lowercase) > 0;
    match digits {
        0 => run.len() >= 8 && has_both_cases && capitals * 3 > run.len(),
        _ => !is_amount && (run.len() >= 6 || run.len() == 5 && has_both_cases),
    }
}

fn is_word(text: &str) -> bool {
    let is_inner = |c: char| c.is_alphabetic() || "'-_".contains(c);
    (2..=32).contains(&text.len()) && text.chars().all(is_inner) && !is_opaque(text)
}

/// A word without the punctuation around it.
fn bare(word: &str) -> &str {
    word.trim_matches(|c: char| !c.is_alphanumeric())
}

/// The runs of letters and digits.
fn runs(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|c: char| !c.is_alphanumeric());
    runs.filter(|run| !run.is_empty())
}
