//! The time at the start of a line. Its digits show its precision.

use inquest_model::Precision;
use inquest_model::literals::same;
use jiff::Timestamp;
use jiff::fmt::temporal::DateTimePrinter;

/// The length of `2021-06-15T00:47:12`.
const SECONDS: usize = 19;

/// Writes and reads stamps. Lines come many to a second, so it remembers the last second.
#[derive(Default)]
pub struct Stamps {
    second: i64,
    text: String,
}

impl Stamps {
    pub fn push(&mut self, out: &mut String, at: Timestamp, precision: Precision) {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(0));
        let total = at.subsec_nanosecond();
        let second = at.as_second() - i64::from(total < 0);
        let nanos = total.rem_euclid(1_000_000_000).unsigned_abs();
        if self.text.is_empty() || second != self.second {
            self.second = second;
            self.text = PRINTER.timestamp_to_string(&at);
            self.text.pop();
        }
        out.push_str(&self.text);
        let digits = match precision {
            Precision::Second => 0,
            Precision::Millisecond => 3,
            Precision::Microsecond if nanos.is_multiple_of(1000) => 6,
            Precision::Microsecond => 9,
        };
        if digits > 0 {
            out.push('.');
        }
        let mut unit = 100_000_000;
        for _ in 0..digits {
            out.push(char::from(b'0' + (nanos / unit % 10) as u8));
            unit /= 10;
        }
        out.push('Z');
    }

    /// Reads the stamp that starts a line, and gives the rest of the line too.
    #[inline]
    pub fn read<'a>(&mut self, line: &'a str) -> Option<(Timestamp, Precision, &'a str)> {
        let (whole, mut rest) = line.split_at_checked(SECONDS)?;
        if !same(whole, &self.text) {
            let civil: jiff::civil::DateTime = whole.parse().ok()?;
            self.second = jiff::tz::Offset::UTC.to_timestamp(civil).ok()?.as_second();
            whole.clone_into(&mut self.text);
        }
        let (mut fraction, mut digits) = (0, 0);
        if let Some(after) = rest.strip_prefix('.') {
            for digit in after.bytes().take(9).take_while(u8::is_ascii_digit) {
                fraction = fraction * 10 + i32::from(digit - b'0');
                digits += 1;
            }
            rest = &after[digits as usize..];
        }
        let precision = match digits {
            0 => Precision::Second,
            1..=3 => Precision::Millisecond,
            _ => Precision::Microsecond,
        };
        let at = Timestamp::new(self.second, fraction * 10_i32.pow(9 - digits)).ok()?;
        Some((at, precision, rest.strip_prefix('Z')?))
    }
}
