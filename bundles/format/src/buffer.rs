//! Reading into a buffer that is used again and again.

use std::io::{self, Read};

/// Replaces a buffer's content with up to `most` bytes. After an error it has what came before.
///
/// `read_to_end` would first fill the room with zeros, which costs as much as the reading.
pub fn refill(buffer: &mut Vec<u8>, reader: &mut dyn Read, most: usize) -> io::Result<()> {
    const STEP: usize = 32 << 10;
    buffer.truncate(most);
    let mut size = 0;
    let outcome = loop {
        if size == buffer.len() {
            buffer.resize(most.min(size + STEP), 0);
        }
        match reader.read(&mut buffer[size..]) {
            Ok(0) => break Ok(()),
            Ok(more) if size + more == most => {
                size = most;
                break Ok(());
            }
            Ok(more) => size += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => break Err(error),
        }
    };
    buffer.truncate(size);
    outcome
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_is_left_of_the_content_before() {
        let mut buffer = Vec::new();
        for (size, most) in [
            (100_000, 200_000),
            (10, 200_000),
            (0, 9),
            (70_000, 50_000),
            (60, 50),
        ] {
            let bytes = Vec::from_iter((0..size).map(|it| (it + size) as u8));
            super::refill(&mut buffer, &mut bytes.as_slice(), most).unwrap();
            assert_eq!(buffer, bytes[..most.min(size)]);
        }
    }
}
