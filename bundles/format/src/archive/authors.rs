//! The programs that write one log. Each has its own secrets that span lines, and may handle
//! credentials.

use inquest_model::{Origin, Record};
use inquest_redact::{Carry, Handler};

use super::segment::Title;

/// The programs that are followed at once. The one that has been silent longest makes room.
const MOST: usize = 32;

/// Each program's redaction state, carried from one segment to the next. Most recent first.
#[derive(Default)]
pub struct Authors(Vec<Author>);

pub struct Author {
    /// Its program, unit and container.
    names: [Option<String>; 3],
    pub carry: Carry,
    /// None unless its routine lines are left out.
    pub sifted: Option<&'static Handler>,
}

impl Authors {
    /// The author of a record. The units in `whole` keep all their lines.
    pub fn of(&mut self, title: &Title, record: &Record<'_>, whole: &[String]) -> &mut Author {
        let names = [record.program, record.unit, record.podman.map(|it| it.name)];
        let is_it = |author: &Author| author.names.iter().map(Option::as_deref).eq(names);
        match self.0.iter().position(is_it) {
            Some(index) => self.0[..=index].rotate_right(1),
            None => {
                let file = title.file.as_deref().unwrap_or_default();
                let handler = Handler::of_record(&title.origin, file, record);
                let of_log = match &title.origin {
                    Origin::Journal { unit } => unit.as_deref(),
                    Origin::Container(log) => Some(log.name.as_str()),
                    Origin::Text => file.rsplit('/').next(),
                };
                let is_whole = names.into_iter().chain([of_log]).flatten().any(|name| {
                    let mut whole = whole.iter().map(|it| it.trim_end_matches(".service"));
                    whole.any(|it| it == name.trim_end_matches(".service"))
                });
                self.0.truncate(MOST - 1);
                let author = Author {
                    names: names.map(|name| name.map(str::to_owned)),
                    carry: Carry::of(handler),
                    sifted: handler.filter(|_| !is_whole),
                };
                self.0.insert(0, author);
            }
        }
        &mut self.0[0]
    }
}
