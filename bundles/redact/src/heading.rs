//! Secrets on the lines below one that announces them: a list under `passwords:`, a table of a new
//! token, or a file that a script prints.

use super::following::is_unknown;
use super::found::Found;
use super::marker::Kind;
use super::names::Announcer;
use super::{generated, names, values, vocabulary};

/// The lines that may stand between a heading and its values.
const PATIENCE: u8 = 4;
/// The lines of a printed file that are searched so.
const PATIENCE_WITH_FILE: u8 = 60;

#[derive(Clone, Copy, PartialEq)]
pub struct Heading {
    /// None for a file, which may be any.
    announcer: Option<Announcer>,
    patience: u8,
}

impl Heading {
    pub fn new(announcer: Announcer) -> Heading {
        Heading {
            announcer: Some(announcer),
            patience: PATIENCE,
        }
    }

    /// For the output of `+ cat FILE`.
    pub fn of_file() -> Heading {
        Heading {
            announcer: None,
            patience: PATIENCE_WITH_FILE,
        }
    }

    /// The heading that holds after a further line has announced something.
    pub fn renewed(before: Option<Heading>, announcer: Announcer) -> Heading {
        let is_stronger = |it: &Heading| matches!(it.announcer, None | Some(Announcer::Password));
        before
            .filter(|it| {
                is_stronger(it) && announcer != Announcer::Password || it.announcer.is_none()
            })
            .unwrap_or(Heading::new(announcer))
    }

    /// Searches the next line. Gives the heading if more may follow.
    pub fn settle(self, line: &[u8], found: &mut Found) -> Option<Heading> {
        if line.starts_with(b"+") && self.announcer.is_none() {
            return None;
        }
        if !has_header(line) && !vocabulary::complains(line) {
            if let Some(announcer) = self.announcer
                && self.find_alone(line, found)
            {
                return Some(Heading::new(announcer));
            }
            generated::find_passwords(line, found);
            if self.announcer.is_none() && !vocabulary::is_sentence(line) {
                find_in_file(line, found);
            }
        }
        let patience = self.patience - 1;
        (patience > 0).then_some(Heading { patience, ..self })
    }

    /// Says whether a line is one value, or `user:value`.
    fn find_alone(self, line: &[u8], found: &mut Found) -> bool {
        let start = values::after_spaces(line, 0);
        let start = start
            + if line[start..].starts_with(b"- ") {
                2
            } else {
                0
            };
        let place = values::rest_of_line(line, start);
        let text = &line[place.clone()];
        let user = text.iter().take_while(|b| names::is_name_byte(**b)).count();
        let from = match text[user..] {
            [b':', b'/', b'/', ..] => 0,
            [b':', next, ..] if next != b' ' => user + 1,
            _ => 0,
        };
        let value = &text[from..];
        let is_sure = self.announcer == Some(Announcer::Password);
        let is_value = match value.contains(&b' ') {
            true => is_sure && from > 0 && !text[0].is_ascii_digit(),
            false => {
                let is_word = value.len() >= 8 && value.iter().all(u8::is_ascii_alphanumeric);
                (is_sure || is_word)
                    && !value.ends_with(b":")
                    && !value.contains(&b'=')
                    && is_unknown(value)
            }
        };
        if is_value {
            let place = values::without_token_id(line, place.start + from..place.end);
            found.add(place, self.announcer.map_or(Kind::Secret, Announcer::kind));
        }
        is_value || value.starts_with(super::marker::OPENING.as_bytes())
    }
}

/// Files of credentials are tables, as `chap-secrets` and `.pgpass` are. So a long word that is
/// nothing that we know goes, unless it starts its line as a setting's name does.
fn find_in_file(line: &[u8], found: &mut Found) {
    let words = Vec::from_iter(values::words(line, 0));
    let has_setting = words.len() > 1 && !line[words[0].clone()].contains(&b':');
    for word in words.into_iter().skip(usize::from(has_setting)) {
        let text = &line[word.clone()];
        let field = text.rsplit(|b| b":=,".contains(b)).next().unwrap_or(text);
        let is_long = field.len() >= 8 && field.iter().all(u8::is_ascii_alphanumeric);
        if generated::is_password(field)
            || (is_long && is_unknown(field) && !generated::is_name(field))
        {
            found.add(word.end - field.len()..word.end, Kind::Secret);
        }
    }
}

/// Whether a logger wrote the line: klog, logrus or zap. Such a record stands by itself.
pub fn has_header(line: &[u8]) -> bool {
    matches!(
        line,
        [
            b'I' | b'W' | b'E' | b'F',
            b'0' | b'1',
            b'0'..=b'9',
            b'0'..=b'3',
            ..
        ]
    ) || [&b"time="[..], b"level=", b"ts=", b"t=", b"raft20", b"{\""]
        .iter()
        .any(|it| line.starts_with(it))
        || matches!(line, [b'2', b'0', _, _, b'-' | b'/', ..])
}
