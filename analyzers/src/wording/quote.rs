//! The one way from the input into a report: redact first, then cut.

use std::borrow::Cow;

/// How much of a line a citation shows.
pub(crate) const QUOTED: usize = 360;

/// How much of a line a sentence shows.
pub(crate) const IN_SENTENCE: usize = 230;

pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    inquest_redact::redact(text)
}

/// The text's start, with `…` if there was more.
pub(crate) fn cut(text: &str, bytes: usize) -> String {
    window(text, 0, bytes)
}

/// The part of a record around `focus`, within one line of it.
pub(crate) fn quote(text: &str, focus: usize) -> String {
    let clean = redact(text);
    let words = text
        .get(focus..text.floor_char_boundary(focus + 12))
        .unwrap_or_default();
    let focus = if clean.len() == text.len() {
        focus
    } else {
        clean.find(words).unwrap_or(0)
    };
    let focus = clean.floor_char_boundary(focus);
    let start = clean[..focus].rfind('\n').map_or(0, |newline| newline + 1);
    let line = clean[start..].lines().next().unwrap_or_default().trim_end();
    if line.len() <= QUOTED {
        return line.to_owned();
    }
    // Without its header, a line may fit. Its error may stand before further fields.
    let gist = gist(line);
    let from = gist.as_ptr() as usize - line.as_ptr() as usize;
    let focus = (focus - start).saturating_sub(from);
    if focus <= gist.len() {
        // If cutting out the middle would remove the focus, drop the start instead.
        let is_shown =
            gist.len() <= QUOTED || focus < QUOTED / 5 || focus + QUOTED / 2 > gist.len();
        let skip = if is_shown {
            0
        } else {
            gist.floor_char_boundary(focus - QUOTED / 20)
        };
        let (from, gist) = (from + skip, &gist[skip..]);
        let mark = |is_cut| if is_cut { "…" } else { "" };
        let (before, after) = (mark(from > 0), mark(from + gist.len() < line.len()));
        return format!("{before}{}{after}", with_its_end(gist, QUOTED));
    }
    let skip = (focus + from)
        .saturating_sub(QUOTED / 2)
        .min(line.len() - QUOTED);
    window(line, skip, QUOTED)
}

/// A line's message up to the end of its error, with no header and none of the fields after that.
pub(crate) fn gist(line: &str) -> &str {
    let line = line
        .lines()
        .find(|it| !it.trim().is_empty())
        .unwrap_or_default();
    let message = crate::wording::templates::message(line).trim();
    let openings = [" err=\"", " error=\"", "\"error\":\""];
    let opening = openings
        .iter()
        .find_map(|it| Some(message.find(it)? + it.len()));
    let Some(mut at) = opening else {
        return message;
    };
    while let Some(&byte) = message.as_bytes().get(at) {
        match byte {
            b'"' if matches!(
                message.as_bytes().get(at + 1),
                None | Some(b' ' | b',' | b'}')
            ) =>
            {
                return &message[..=at];
            }
            b'\\' => at += 2,
            _ => at += 1,
        }
    }
    message
}

/// Cuts a text in its middle: Go wraps errors from the outside in, so the cause is at the end.
pub(crate) fn with_its_end(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(bytes / 3)];
    let tail = &text[text.ceil_char_boundary(text.len() - (bytes - head.len() - '…'.len_utf8()))..];
    format!("{head}…{tail}")
}

fn window(text: &str, skip: usize, bytes: usize) -> String {
    let (start, end) = (
        text.floor_char_boundary(skip),
        text.floor_char_boundary(skip + bytes),
    );
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!(
        "{}{}{}",
        mark(start > 0),
        &text[start..end],
        mark(end < text.len())
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_around_what_matters() {
        let line = format!("{}no route to host{}", "é".repeat(400), "z".repeat(400));
        let quoted = quote(&line, 800);
        assert!(
            quoted.starts_with("…é") && quoted.contains("z…z") && quoted.ends_with('z'),
            "{quoted}"
        );
        assert!(quoted.contains("no route to host"));
        assert_eq!(quote("short\nsecond line", 8), "second line");
    }
}
