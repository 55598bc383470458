//! Judges the words of a command, one after the other.

pub(super) mod shell;

use super::kept::{self, Hide};
use super::programs::{self, Program};
use crate::vocabulary::{self, is_among};
use crate::{generated, marker, names, values, variables};

/// After these, another command starts.
const SEPARATORS: &str = "| || && ; ;; & |& ( { ! then do else";
/// These stand where a program would, and leave its place open.
const KEYWORDS: &str = "if elif while until export local declare readonly";
/// Subcommands that act on something that exists, by its name.
const OF_NAMES: &str = "show get describe inspect logs status start stop restart up down kill rm \
    delete cordon uncordon drain";
/// The short flags that most programs take a password, a key or a token with.
const SECRET_LETTERS: &[u8] = b"pPwWakKAt";
/// How many scripts, one inside another, are read.
const MAX_DEPTH: u8 = 3;

/// Where in a command the last word was.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Reader {
    program: Program,
    expects: Expects,
    has_operand: bool,
    /// Whether a subcommand such as `delete` said that the operands are names.
    takes_names: bool,
    depth: u8,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Expects {
    #[default]
    Program,
    Argument,
    /// What follows `--flag`. It may be an operand, if that flag takes no value.
    LongValue,
    /// What follows `--name` or `--namespace`.
    Name,
    /// What follows `-n`.
    ShortValue,
    /// What follows `-p`: a port or a path, or else a password.
    Doubtful,
    /// What follows `--password`, or the word `password`.
    Secret,
    /// What follows `sh -c`.
    Script,
}

impl Reader {
    /// For arguments whose program is not known.
    pub fn of_arguments() -> Reader {
        Reader {
            expects: Expects::Argument,
            has_operand: true,
            ..Reader::default()
        }
    }

    pub fn expects_script(&self) -> bool {
        self.expects == Expects::Script
    }

    /// For the next line of a script, or what follows a `;`.
    pub fn restart(&mut self) {
        *self = Reader {
            depth: self.depth,
            ..Reader::default()
        };
    }

    /// Takes the next word, with or without its quotes.
    pub fn word(&mut self, word: &[u8], hide: &mut Hide<'_>) {
        let place = values::unquoted(word, 0..word.len());
        if place.len() < word.len() {
            return self.word(&word[place.clone()], &mut moved(hide, place.start));
        }
        let is_script = self.expects == Expects::Script && !is_flag(word);
        if (is_script && word.contains(&b' ')) || word.starts_with(b"$(") && word.contains(&b' ') {
            return self.script(word, hide);
        }
        if self.expects != Expects::Secret && is_among(word, SEPARATORS) {
            return self.restart();
        }
        if is_script || self.expects == Expects::Program {
            return self.first(word, hide);
        }
        if word == b"--" {
            return self.restart();
        }
        match self.expects {
            Expects::Secret if !word.starts_with(b"--") && !is_short_flag(word) => {
                self.expects = Expects::Argument;
                kept::secret(word, 0..word.len(), hide);
            }
            _ if is_flag(word) => self.flag(word, hide),
            _ => self.operand(word, hide),
        }
    }

    fn script(&mut self, script: &[u8], hide: &mut Hide<'_>) {
        self.expects = Expects::Argument;
        self.has_operand = true;
        if self.depth == MAX_DEPTH {
            return hide(0..script.len());
        }
        let mut inner = Reader {
            depth: self.depth + 1,
            ..Reader::default()
        };
        shell::read(script, &mut inner, hide);
    }

    fn first(&mut self, word: &[u8], hide: &mut Hide<'_>) {
        if word.is_empty() || is_among(word, KEYWORDS) {
            self.expects = Expects::Program;
        } else if let Some(length) = kept::name_length(word).filter(|_| !is_flag(word)) {
            self.expects = Expects::Program;
            assignment(word, length, hide);
        } else if is_program(word) {
            self.run(word);
        } else {
            (self.expects, self.has_operand) = (Expects::Argument, true);
            self.word(word, hide);
        }
    }

    fn run(&mut self, program: &[u8]) {
        self.program = Program::named(program);
        (self.expects, self.has_operand, self.takes_names) = (Expects::Argument, false, false);
    }

    fn flag(&mut self, word: &[u8], hide: &mut Hide<'_>) {
        let is_inner = |b: &&u8| names::is_name_byte(**b);
        let (name, rest) = word.split_at(word.iter().take_while(is_inner).count());
        let is_trusted = matches!(self.program, Program::Component | Program::Tool);
        self.expects = Expects::Argument;
        if !is_flag_name(name) || !matches!(rest, [] | [b'=', ..]) && !name.starts_with(b"--") {
            // `-pSECRET`
            if self.program != Program::Tool {
                kept::value(word, 2..word.len(), hide);
            }
            return;
        }
        let is_secret = kept::is_secret_name(name);
        let is_long = name.len() > 2;
        match rest {
            [] if is_secret => self.expects = Expects::Secret,
            [] if self.program == Program::Shell
                && !name.starts_with(b"--")
                && name.ends_with(b"c") =>
            {
                self.expects = Expects::Script;
            }
            [] if !is_trusted && kept::says_name(name) => self.expects = Expects::Name,
            [] if is_long => self.expects = Expects::LongValue,
            [] if SECRET_LETTERS.contains(&name[name.len() - 1]) => {
                self.expects = Expects::Doubtful
            }
            [] => self.expects = Expects::ShortValue,
            _ if is_secret => kept::secret(word, name.len() + 1..word.len(), hide),
            _ if is_trusted && is_long || kept::is_name(name, &rest[1..]) => {}
            _ => kept::setting(word, name.len() + 1..word.len(), hide),
        }
    }

    fn operand(&mut self, word: &[u8], hide: &mut Hide<'_>) {
        let after = std::mem::replace(&mut self.expects, Expects::Argument);
        let is_operand = after == Expects::Argument;
        let whole = 0..word.len();
        if let Some(length) = kept::name_length(word) {
            return match self.program {
                Program::Component if after == Expects::LongValue => {}
                _ if names::is_variable(&word[..length]) => assignment(word, length, hide),
                _ => kept::value(word, whole, hide),
            };
        }
        match self.program {
            // `ip xfrm` and `ip macsec` take keys.
            Program::Tool
                if word.contains(&b'/') || word.contains(&b'.') || !generated::is_key(word) => {}
            Program::Component if programs::is_guest(word) => {
                (self.program, self.has_operand) = (Program::Other, false);
            }
            Program::Component if after == Expects::LongValue => {}
            Program::Component if after != Expects::Doubtful && is_name_or_id(word) => {}
            Program::Wrapper
                if Program::named(word) != Program::Other && is_program(word)
                    || is_operand && is_program(word) && !values::is_measure(word) =>
            {
                self.run(word);
            }
            Program::Printer if kept::is_message(word) => {}
            Program::Printer => kept::value(word, whole, hide),
            _ if after == Expects::Doubtful => kept::value(word, whole, hide),
            _ if after == Expects::Name && values::is_object_name(word) => {}
            _ if !is_operand => kept::setting(word, whole, hide),
            _ => {
                let is_first = !std::mem::replace(&mut self.has_operand, true);
                let is_lower = word
                    .iter()
                    .all(|b| b.is_ascii_lowercase() || b"-_".contains(b));
                let is_name = self.takes_names && values::is_object_name(word);
                let is_subcommand = vocabulary::is_subcommand(word) || is_first && is_lower;
                if !(is_subcommand || is_name || is_setting_name(word)) {
                    return kept::value(word, whole, hide);
                }
                self.takes_names |= is_among(word, OF_NAMES);
                // `nmcli … password x`, and not `secret generic` or `token create`.
                if names::classify(word).is_some_and(|(kind, _)| kind == marker::Kind::Password) {
                    self.expects = Expects::Secret;
                }
            }
        }
    }
}

/// For hiding parts of a word that starts at `offset`.
pub fn moved<'h>(hide: &'h mut Hide<'_>, offset: usize) -> impl FnMut(std::ops::Range<usize>) + 'h {
    move |place| hide(offset + place.start..offset + place.end)
}

fn assignment(word: &[u8], length: usize, hide: &mut Hide<'_>) {
    let (name, value) = (&word[..length], length + 1..word.len());
    if names::classify(name).is_some() {
        kept::secret(word, value, hide);
    } else if !variables::is_harmless(name, &word[value.clone()])
        && !kept::is_name(name, &word[value.clone()])
    {
        kept::setting(word, value, hide);
    }
}

pub fn is_flag(word: &[u8]) -> bool {
    matches!(word, [b'-', b'-', next, ..] | [b'-', next, ..] if next.is_ascii_alphanumeric())
}

fn is_short_flag(word: &[u8]) -> bool {
    word.len() == 2 && is_flag(word)
}

/// `--name`, `-name` or `-xzf`, and not a letter with a value stuck to it.
fn is_flag_name(name: &[u8]) -> bool {
    if name.starts_with(b"--") {
        return !generated::is_key(name);
    }
    let letters = &name[1..];
    let is_lower = letters
        .iter()
        .all(|b| b.is_ascii_lowercase() || b"-_.".contains(b));
    let takes_value = b"pPwaku".contains(&letters[0]);
    let is_cluster = letters.len() < if takes_value { 4 } else { 7 };
    letters.len() == 1
        || (is_cluster && letters.iter().all(u8::is_ascii_alphabetic))
        || (is_lower && !takes_value)
        || (is_lower && (vocabulary::is_phrase(letters) || kept::is_secret_name(name)))
        || (letters[0] == b'D' && letters.contains(&b'.'))
}

/// Whether a word could name a program: `etcd`, `./run.sh`, or a title such as `sshd:`.
pub fn is_program(word: &[u8]) -> bool {
    let name = word.rsplit(|b| *b == b'/').next().unwrap_or(word);
    let is_inner = |b: &u8| names::is_name_byte(*b) || b"/:[]()@+$~{}".contains(b);
    let is_lower = !name.iter().any(u8::is_ascii_uppercase);
    let is_secret = if is_lower && (word.contains(&b'/') || name.len() < 16) {
        generated::is_key(name)
    } else {
        generated::is_password(name) && Program::named(name) == Program::Other
    };
    !is_flag(word) && word.iter().all(is_inner) && !is_secret && marker::find(word).next().is_none()
}

/// `wifi-sec.psk`, `rootpw`: a word that says what the next one is.
fn is_setting_name(word: &[u8]) -> bool {
    let is_inner = |b: &u8| b.is_ascii_lowercase() || b"-_.".contains(b);
    word.iter().all(is_inner)
        && word.iter().any(|b| b"-_.".contains(b))
        && kept::is_secret_name(word)
}

/// An operand of a component: a subcommand, a pod's name, a container's id.
fn is_name_or_id(word: &[u8]) -> bool {
    let is_id = matches!(word.len(), 12 | 13 | 64) && word.iter().all(u8::is_ascii_hexdigit);
    is_id || values::is_object_name(word)
}
