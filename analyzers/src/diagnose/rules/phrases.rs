//! The phrases that make one line a worse explanation than another.

use super::format;

/// Those of all rule files together.
#[derive(Default)]
pub(crate) struct Phrases(format::Phrases);

impl Phrases {
    pub fn add(&mut self, further: format::Phrases) {
        self.0.noise.extend(further.noise);
        self.0.vague.extend(further.vague);
        self.0.outward.extend(further.outward);
        self.0.of_a_node.extend(further.of_a_node);
    }

    pub fn is_noise(&self, line: &str) -> bool {
        self.0.noise.iter().any(|it| holds(line, it))
    }

    /// Go wraps errors from the outside in, so the last clause says whether there is a reason.
    pub fn is_vague(&self, gist: &str) -> bool {
        let gist = gist.replace('\\', "");
        let gist = gist
            .trim_end_matches([' ', '.'])
            .trim_end_matches(": unknown\"");
        let mut clauses = gist.rsplit(": ");
        let mut last = clauses.next().unwrap_or(gist);
        // A runtime appends "exit status N" to its helper's error: judge the clause before it.
        if last.starts_with("exit status") && clauses.clone().count() > 3 {
            last = clauses.next().unwrap_or(last);
        }
        // The reason stands on the next line.
        gist.ends_with(':') || self.0.vague.iter().any(|phrase| holds(last, phrase))
    }

    pub fn is_of_a_node(&self, line: &str) -> bool {
        self.0.of_a_node.iter().any(|phrase| holds(line, phrase))
    }

    pub fn is_outward(&self, gist: &str) -> bool {
        self.0.outward.iter().any(|phrase| holds(gist, phrase))
    }
}

/// In a phrase, `…` stands for any text.
fn holds(text: &str, phrase: &str) -> bool {
    if phrase.is_ascii() {
        return text.contains(phrase);
    }
    let mut parts = phrase.split('…');
    parts
        .try_fold(text, |rest, part| Some(rest.split_once(part)?.1))
        .is_some()
}
