//! Opens any input and turns it into the model.
//!
//! One walk lists the files, and reads our own bundles as it goes. The rest are placed by their
//! layout, surveyed for host names and dates, given to their nodes, and then read in an order
//! that does not depend on the order in which they were found.

mod attribution;
mod collection;
mod folders;
mod inventory;
mod item;
mod limits;
mod merge;
mod names;
mod offsets;
mod output;
mod passed_over;
mod plan;
mod reading;
mod relay;
mod repeats;
mod sections;
mod store;
mod survey;
mod values;
mod walk;

use std::path::PathBuf;

use inquest_model::{Evidence, Sink};
use jiff::tz::TimeZone;

use self::inventory::Inventory;
pub use self::limits::Limits;
use self::output::Output;

/// A bundle, an archive, a folder or a file. It can be read more than once.
#[derive(Clone, Debug)]
pub enum Input {
    Path(PathBuf),
    /// Standard input, or a fixture, under the name that citations give it.
    Bytes {
        name: String,
        bytes: std::sync::Arc<[u8]>,
    },
}

/// Settles what an input leaves open.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub zone: Option<TimeZone>,
    pub year: Option<i16>,
    pub limits: Limits,
}

/// Why nothing could be read.
#[derive(Debug, thiserror::Error)]
#[error("{input}: {why}")]
pub struct Error {
    pub input: String,
    pub why: String,
}

/// Reads the inputs as one incident. Records go to the sink; the rest comes back.
pub fn read(inputs: &[Input], options: &Options, sink: &mut dyn Sink) -> Result<Evidence, Error> {
    let mut output = Output::new(sink, options.limits);
    let of_all = |why| Error::of_all(inputs, why);
    let inventory = Inventory::take(inputs, options.limits, &mut output)?;
    let plan = plan::make(inventory, options, &mut output).map_err(of_all)?;
    reading::read(&plan, inputs, options.limits, &mut output)?;
    output.check_room().map_err(of_all)?;
    let is_input = |source: &str| inputs.iter().any(|input| input.file_name() == source);
    let why = match output.finish(&plan.taken) {
        Ok(evidence) => return Ok(plan.with_lacks(evidence)),
        Err(Some(gap)) if is_input(&gap.source) => gap.why,
        Err(Some(gap)) => format!("{}: {}", gap.source, gap.why),
        Err(None) if plan.has_no_bytes => "it is empty".into(),
        Err(None) => "it holds no log and no command output that inquest knows; an error that \
            a sentence quotes counts only on a line of its own"
            .into(),
    };
    Err(of_all(why))
}

/// The same, but the sink gets a thread of its own. That costs some CPU time.
pub fn read_on_two_threads(
    inputs: &[Input],
    options: &Options,
    sink: &mut (dyn Sink + Send),
) -> Result<Evidence, Error> {
    relay::run(sink, |sink| read(inputs, options, sink))
}

impl Error {
    fn of_all(inputs: &[Input], why: String) -> Error {
        let input = Vec::from_iter(inputs.iter().map(Input::name)).join(", ");
        Error { input, why }
    }
}

impl Input {
    /// As the user wrote it.
    fn name(&self) -> String {
        match self {
            Input::Path(path) => path.display().to_string(),
            Input::Bytes { name, .. } => name.clone(),
        }
    }

    fn file_name(&self) -> String {
        let name = match self {
            Input::Path(path) => path.file_name(),
            Input::Bytes { .. } => None,
        };
        name.map_or_else(|| self.name(), |name| name.to_string_lossy().into())
    }

    fn is_piped(&self) -> bool {
        match self {
            Input::Path(path) => path
                .metadata()
                .is_ok_and(|it| !it.is_file() && !it.is_dir()),
            Input::Bytes { .. } => true,
        }
    }

    fn error(&self, why: String) -> Error {
        Error {
            input: self.name(),
            why,
        }
    }
}
