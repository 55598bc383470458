//! Holds the files of archives between the survey and the reading, so that a slow compression
//! is undone only once.

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, SeekFrom, Write};
use std::path::PathBuf;

use super::limits::MIB;

/// The bytes that a survey sees of each end of a large file.
const END: usize = 64 << 10;
const PLAIN_FILE: u64 = 8 * MIB;
/// Large logs leave this much, since a document has to be at hand in the survey.
const FOR_SMALL_FILES: u64 = 16 * MIB;

/// Where a file's content is.
pub(super) enum Body {
    Disk(PathBuf),
    Plain(Vec<u8>),
    /// In fast zstd.
    Packed(Vec<u8>),
    /// There was no room: only another walk gives it.
    Dropped(Sample),
}

/// All of a small file, or both ends of a large one.
#[derive(Clone, Default)]
pub(super) struct Sample {
    pub head: Vec<u8>,
    /// Empty when the head is all.
    pub tail: Vec<u8>,
}

/// The memory that is left for plain and for compressed files.
pub(super) struct Store {
    plain: u64,
    packed: u64,
    samples: u64,
}

impl Default for Store {
    fn default() -> Store {
        Store {
            plain: 48 * MIB,
            packed: 64 * MIB,
            samples: 16 * MIB,
        }
    }
}

impl Store {
    /// Takes a file, and gives its size. After an error, the body has what came before it.
    pub fn keep(&mut self, reader: &mut dyn Read) -> (Body, u64, io::Result<()>) {
        let room = self.plain.min(PLAIN_FILE);
        let mut start = Vec::new();
        let result = reader.take(room + 1).read_to_end(&mut start);
        let size = start.len() as u64;
        if size <= room {
            self.plain -= size;
            start.shrink_to_fit();
            return (Body::Plain(start), size, result.map(drop));
        }
        let mut packer = Packer {
            encoder: (self.packed > 0).then(fast_encoder).flatten(),
            room: self.packed.saturating_sub(FOR_SMALL_FILES).max(END as u64),
            sample: Sample::default(),
            size: 0,
        };
        let result = result.and(io::copy(&mut Cursor::new(start).chain(reader), &mut packer));
        let packed = packer.encoder.and_then(|encoder| encoder.finish().ok());
        let body = match packed {
            Some(mut packed) => {
                self.packed = self.packed.saturating_sub(packed.len() as u64);
                packed.shrink_to_fit();
                Body::Packed(packed)
            }
            None => Body::Dropped(self.keep_sample(packer.sample.trimmed())),
        };
        (body, packer.size, result.map(drop))
    }

    fn keep_sample(&mut self, sample: Sample) -> Sample {
        let size = (sample.head.len() + sample.tail.len()) as u64;
        if let Some(left) = self.samples.checked_sub(size) {
            self.samples = left;
            return sample;
        }
        // Enough to tell its kind.
        Sample {
            head: sample.head.iter().take(256).copied().collect(),
            tail: Vec::new(),
        }
    }
}

type Encoder = zstd::Encoder<'static, Vec<u8>>;

fn fast_encoder() -> Option<Encoder> {
    Encoder::new(Vec::new(), 1).ok()
}

/// Compresses while there is room, and keeps a sample in case there is not.
struct Packer {
    encoder: Option<Encoder>,
    room: u64,
    sample: Sample,
    size: u64,
}

impl Write for Packer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if let Some(encoder) = &mut self.encoder
            && (encoder.write_all(bytes).is_err() || encoder.get_ref().len() as u64 > self.room)
        {
            self.encoder = None;
        }
        self.size += bytes.len() as u64;
        self.sample.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Body {
    /// Its content, unless it was dropped.
    pub fn open(&self) -> Option<io::Result<Box<dyn Read + '_>>> {
        fn boxed<'r>(reader: impl Read + 'r) -> Box<dyn Read + 'r> {
            Box::new(reader)
        }
        match self {
            // Readers begin with a few bytes, and most files fit the buffer whole.
            Body::Disk(path) => {
                Some(File::open(path).map(|file| boxed(BufReader::with_capacity(END, file))))
            }
            Body::Plain(bytes) => Some(Ok(boxed(bytes.as_slice()))),
            Body::Packed(bytes) => Some(zstd::Decoder::with_buffer(bytes.as_slice()).map(boxed)),
            Body::Dropped(_) => None,
        }
    }

    /// The same bytes, wherever the content is.
    pub fn sample(&self) -> io::Result<Sample> {
        match self {
            Body::Disk(path) => Sample::of_ends(File::open(path)?),
            Body::Plain(bytes) => Sample::of_ends(Cursor::new(bytes)),
            Body::Packed(bytes) => {
                let mut sample = Sample::default();
                zstd::stream::copy_decode(bytes.as_slice(), &mut sample)?;
                Ok(sample.trimmed())
            }
            Body::Dropped(sample) => Ok(sample.clone()),
        }
    }
}

impl Sample {
    fn of_ends(mut file: impl Read + Seek) -> io::Result<Sample> {
        let size = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let mut sample = Sample::default();
        let end = END as u64;
        sample.head.reserve(size.min(end) as usize);
        file.by_ref().take(end).read_to_end(&mut sample.head)?;
        if size > end {
            file.seek(SeekFrom::Start(end.max(size - end)))?;
            file.take(end).read_to_end(&mut sample.tail)?;
        }
        Ok(sample.joined(size <= 2 * end))
    }

    fn trimmed(mut self) -> Sample {
        let surplus = self.tail.len().saturating_sub(END);
        self.tail.drain(..surplus);
        self.tail.shrink_to_fit();
        self.joined(surplus == 0)
    }

    fn joined(mut self, is_all: bool) -> Sample {
        if is_all {
            self.head.append(&mut self.tail);
        }
        self
    }
}

impl Write for Sample {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (head, tail) = bytes.split_at(bytes.len().min(END - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend_from_slice(tail);
        if self.tail.len() > 8 * END {
            // One byte more than is wanted, which shows that some were left out.
            self.tail.drain(..self.tail.len() - END - 1);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
