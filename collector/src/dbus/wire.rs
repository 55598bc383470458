//! D-Bus messages as bytes.

/// The part of a message that tells its size.
pub(super) const HEAD: usize = 16;
const MAX_MESSAGE: usize = 8 << 20;
const METHOD_CALL: u8 = 1;
const METHOD_RETURN: u8 = 2;
const NO_AUTO_START: u8 = 2;
const FIELD_ERROR_NAME: u8 = 4;
const FIELD_REPLY_SERIAL: u8 = 5;
const FIELD_SIGNATURE: u8 = 8;

/// A value of any type. Integers and booleans are numbers; arrays and structs are lists.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Number(u64),
    Text(String),
    List(Vec<Value>),
}

impl Value {
    pub fn number(&self) -> Option<u64> {
        match self {
            Value::Number(number) => Some(*number),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Value::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn items(&self) -> &[Value] {
        match self {
            Value::List(items) => items,
            _ => &[],
        }
    }
}

pub(crate) struct Call<'a> {
    pub destination: &'a str,
    pub path: &'a str,
    pub interface: &'a str,
    pub member: &'a str,
    pub arguments: &'a [&'a str],
}

pub(super) fn encode(call: &Call<'_>, serial: u32) -> Vec<u8> {
    let align = |bytes: &mut Vec<u8>, to| bytes.resize(bytes.len().next_multiple_of(to), 0);
    let push_text = |bytes: &mut Vec<u8>, text: &str| {
        align(bytes, 4);
        bytes.extend((text.len() as u32).to_le_bytes());
        bytes.extend(text.bytes().chain([0]));
    };
    let mut body = Vec::new();
    for argument in call.arguments {
        push_text(&mut body, argument);
    }
    let mut fields = Vec::new();
    for (code, kind, text) in [
        (1, b'o', call.path),
        (2, b's', call.interface),
        (3, b's', call.member),
        (6, b's', call.destination),
    ] {
        fields.extend([code, 1, kind, 0]);
        push_text(&mut fields, text);
        align(&mut fields, 8);
    }
    fields.extend([FIELD_SIGNATURE, 1, b'g', 0, call.arguments.len() as u8]);
    fields.extend(call.arguments.iter().map(|_| b's').chain([0]));

    let mut message = vec![b'l', METHOD_CALL, NO_AUTO_START, 1];
    for number in [body.len() as u32, serial, fields.len() as u32] {
        message.extend(number.to_le_bytes());
    }
    message.extend(fields);
    align(&mut message, 8);
    message.extend(body);
    message
}

pub(super) struct Reply {
    pub answers: Option<u64>,
    pub value: Result<Value, String>,
}

/// The size of the message that begins with `head`, unless it is too large.
pub(super) fn size(head: &[u8]) -> Option<usize> {
    let length_at = |at| Decoder::new(head, at).length();
    let size = (HEAD + length_at(12)?).next_multiple_of(8) + length_at(4)?;
    (size <= MAX_MESSAGE).then_some(size)
}

pub(super) fn decode(message: &[u8]) -> Option<Reply> {
    let mut decoder = Decoder::new(message, 12);
    let fields = decoder.value(b"a(yv)", 0)?;
    let field = |code: u8| {
        fields.items().iter().find_map(|field| match field.items() {
            [key, value] if key.number() == Some(code.into()) => Some(value),
            _ => None,
        })
    };
    decoder.align(8);
    let value = if message.get(1) == Some(&METHOD_RETURN) {
        Ok(decoder.value(field(FIELD_SIGNATURE)?.text()?.as_bytes(), 0)?)
    } else {
        let name = field(FIELD_ERROR_NAME).and_then(Value::text);
        Err(name.unwrap_or_default().to_owned())
    };
    let answers = field(FIELD_REPLY_SERIAL).and_then(Value::number);
    Some(Reply { answers, value })
}

/// Reads a message in the byte order that its first byte states.
struct Decoder<'a> {
    message: &'a [u8],
    at: usize,
}

impl<'a> Decoder<'a> {
    fn new(message: &'a [u8], at: usize) -> Decoder<'a> {
        Decoder { message, at }
    }

    /// The value of the first type in `signature`.
    fn value(&mut self, signature: &[u8], depth: usize) -> Option<Value> {
        let (&kind, mut inner) = signature.split_first().filter(|_| depth < 16)?;
        self.align(alignment(kind));
        let mut items = Vec::new();
        match kind {
            b's' | b'o' => return self.text(4).map(Value::Text),
            b'g' => return self.text(1).map(Value::Text),
            b'v' => {
                return self
                    .text(1)
                    .and_then(|it| self.value(it.as_bytes(), depth + 1));
            }
            b'a' => {
                let length = self.length()?;
                self.align(alignment(*inner.first()?));
                let end = self.at + length;
                while self.at < end {
                    items.push(self.value(inner, depth + 1)?);
                }
            }
            b'(' | b'{' => {
                while items.is_empty() || !matches!(inner.first()?, b')' | b'}') {
                    items.push(self.value(inner, depth + 1)?);
                    inner = after_first_type(inner)?;
                }
            }
            _ => return self.number(alignment(kind)).map(Value::Number),
        }
        Some(Value::List(items))
    }

    fn align(&mut self, to: usize) {
        self.at = self.at.next_multiple_of(to);
    }

    fn take(&mut self, size: usize) -> Option<&'a [u8]> {
        let bytes = self.message.get(self.at..)?.get(..size)?;
        self.at += size;
        Some(bytes)
    }

    fn number(&mut self, size: usize) -> Option<u64> {
        let bytes = self.take(size)?.iter();
        let shift = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(match self.message.first()? {
            b'B' => bytes.fold(0, shift),
            _ => bytes.rfold(0, shift),
        })
    }

    fn length(&mut self) -> Option<usize> {
        let length = usize::try_from(self.number(4)?).ok();
        length.filter(|&length| length < MAX_MESSAGE)
    }

    fn text(&mut self, length_size: usize) -> Option<String> {
        let length = self.number(length_size)?.try_into().ok()?;
        let text = String::from_utf8_lossy(self.take(length)?).into_owned();
        self.take(1).map(|_| text)
    }
}

/// For numbers, this is also their size.
fn alignment(kind: u8) -> usize {
    match kind {
        b'y' | b'g' | b'v' => 1,
        b'n' | b'q' => 2,
        b'x' | b't' | b'd' | b'(' | b'{' => 8,
        _ => 4,
    }
}

fn after_first_type(signature: &[u8]) -> Option<&[u8]> {
    let mut depth = 0;
    let last = signature.iter().position(|kind| {
        match kind {
            b'(' | b'{' => depth += 1,
            b')' | b'}' => depth -= 1,
            _ => {}
        }
        depth == 0 && *kind != b'a'
    })?;
    signature.get(last + 1..)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The reply to call 7 that a big-endian machine gives: a variant that holds 258.
    const BIG_ENDIAN: &[u8] = b"B\x02\x01\x01\0\0\0\x08\0\0\0\x01\0\0\0\x0f\
        \x05\x01u\0\0\0\0\x07\x08\x01g\0\x01v\0\0\x01u\0\0\0\0\x01\x02";

    #[test]
    fn a_big_endian_reply_is_read() {
        let reply = decode(BIG_ENDIAN).unwrap();
        assert_eq!(reply.answers, Some(7));
        assert_eq!(reply.value, Ok(Value::Number(258)));
    }

    #[test]
    fn a_cut_reply_is_refused() {
        for length in 0..BIG_ENDIAN.len() {
            assert!(decode(&BIG_ENDIAN[..length]).is_none());
        }
    }
}
