//! What the writer of a bundle is told, and what it tells at the end.

use std::collections::BTreeMap;

use inquest_model::Gap;
use inquest_redact::anonymize::Anonymizer;
use jiff::Timestamp;

use super::clean::pack::Packing;
use super::thin::Wordings;

/// How to write a bundle.
#[derive(Default)]
pub struct Options {
    /// The top folder; `bundle` if empty.
    pub name: String,
    pub packing: Packing,
    /// The most bytes that are ever written.
    pub max_size: Option<u64>,
    pub created: Option<Timestamp>,
    /// The command's options, for the header.
    pub settings: BTreeMap<String, String>,
    /// Whether what is handed in has stand-ins for names already.
    pub anonymized: bool,
    /// Puts stand-ins for names and addresses in all that is written.
    pub anonymizer: Option<Anonymizer>,
    /// The units that keep their routine lines although they handle credentials.
    pub whole_units: Vec<String>,
    /// What a bundle that is too large gives up last. Without them, that is what sounds like trouble.
    pub wordings: Option<Wordings>,
}

/// What came of writing a bundle.
pub struct Summary {
    /// In bytes.
    pub size: u64,
    /// The number of secrets removed.
    pub redactions: u64,
    /// As the index has them: those handed in, and what was dropped to fit.
    pub gaps: Vec<Gap>,
    /// The one of the options, with the stand-ins that it gave out.
    pub anonymizer: Option<Anonymizer>,
}
