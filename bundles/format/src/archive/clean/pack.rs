//! The three containers. Each file is compressed by itself, so that its exact cost is known
//! before it is written, and so that a cut archive is readable as far as it goes.

use std::io::{self, Cursor, Read, Write};
use std::path::Path;

use flate2::write::GzEncoder;
use jiff::Timestamp;
use zip::write::{SimpleFileOptions, StreamWriter};
use zip::{ZipArchive, ZipWriter};

use super::Clean;

/// On real logs this packs as well as the default, and faster.
const ZSTD_LEVEL: i32 = 1;
const TAR_BLOCK: usize = 512;

/// More than the end of any container takes.
pub const END_BYTES: u64 = 128;

/// The container that a bundle comes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    #[default]
    TarZst,
    TarGz,
    Zip,
}

impl Packing {
    /// The one that a file's name asks for, or else `.tar.zst`.
    pub fn of(path: &Path) -> Packing {
        Packing::named_by(path).unwrap_or_default()
    }

    /// The one that a file's name asks for.
    pub fn named_by(path: &Path) -> Option<Packing> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "zst" | "tzst" => Some(Packing::TarZst),
            "gz" | "tgz" => Some(Packing::TarGz),
            "zip" => Some(Packing::Zip),
            _ => None,
        }
    }
}

/// A compressed file. Only clean text can become one, and only one can be written.
pub struct Packed(Vec<u8>);

impl Packed {
    /// At least what it adds to the archive. A zip of one file has room in its end record for
    /// the data descriptor that a streamed zip adds.
    pub fn cost(&self) -> u64 {
        self.0.len() as u64
    }
}

enum Output {
    Tar(Box<dyn Write + Send>),
    Zip(Box<ZipWriter<StreamWriter<Counted>>>),
}

/// An archive that is being written.
pub struct Archive {
    packing: Packing,
    folder: String,
    modified: Timestamp,
    zstd: zstd::bulk::Compressor<'static>,
    output: Output,
    tar_bytes: u64,
}

impl Archive {
    pub fn new(
        out: Box<dyn Write + Send>,
        packing: Packing,
        folder: String,
        modified: Timestamp,
    ) -> io::Result<Archive> {
        let mut zstd = zstd::bulk::Compressor::new(ZSTD_LEVEL)?;
        zstd.include_checksum(true)?;
        let output = match packing {
            Packing::Zip => Output::Zip(Box::new(ZipWriter::new_stream(Counted { out, bytes: 0 }))),
            Packing::TarZst | Packing::TarGz => Output::Tar(out),
        };
        Ok(Archive {
            packing,
            folder,
            modified,
            zstd,
            output,
            tar_bytes: 0,
        })
    }

    pub fn pack(&mut self, path: &str, text: &Clean) -> io::Result<Packed> {
        let path = format!("{}/{path}", self.folder);
        let bytes = text.as_str().as_bytes();
        match self.packing {
            Packing::Zip => self.zip_of(&path, bytes).map(Packed),
            Packing::TarZst | Packing::TarGz => self.compress(&self.tar_entry(&path, bytes)?),
        }
    }

    pub fn write(&mut self, packed: &Packed) -> io::Result<()> {
        match &mut self.output {
            Output::Tar(out) => {
                self.tar_bytes += packed.cost();
                out.write_all(&packed.0)?;
                out.flush()
            }
            Output::Zip(zip) => {
                let mut single = ZipArchive::new(Cursor::new(&packed.0))?;
                Ok(zip.raw_copy_file(single.by_index_raw(0)?)?)
            }
        }
    }

    /// The text that was packed, which was clean.
    pub fn unpack(&self, packed: &Packed) -> io::Result<Clean> {
        let bytes = packed.0.as_slice();
        let tar: Box<dyn Read> = match self.packing {
            Packing::TarZst => Box::new(zstd::Decoder::with_buffer(bytes)?),
            Packing::TarGz => Box::new(flate2::bufread::GzDecoder::new(bytes)),
            Packing::Zip => {
                return io::read_to_string(ZipArchive::new(Cursor::new(bytes))?.by_index(0)?)
                    .map(Clean);
            }
        };
        let mut tar = tar::Archive::new(tar);
        let entry = tar
            .entries()?
            .next()
            .ok_or(io::ErrorKind::UnexpectedEof)??;
        io::read_to_string(entry).map(Clean)
    }

    /// Ends the archive, and gives its size.
    pub fn finish(mut self) -> io::Result<u64> {
        if let Output::Zip(zip) = self.output {
            let mut counted = zip.finish()?.into_inner();
            counted.flush()?;
            return Ok(counted.bytes);
        }
        let end = self.compress(&[0; 2 * TAR_BLOCK])?;
        self.write(&end)?;
        Ok(self.tar_bytes)
    }

    fn tar_entry(&self, path: &str, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        header.set_mode(0o644);
        header.set_uid(0);
        header.set_gid(0);
        header.set_mtime(self.modified.as_second().try_into().unwrap_or(0));
        let mut builder = tar::Builder::new(Vec::with_capacity(bytes.len() + 8 * TAR_BLOCK));
        // The builder would copy the content through a small buffer.
        builder.append_data(&mut header, path, io::empty())?;
        let mut entry = std::mem::take(builder.get_mut());
        entry.extend_from_slice(bytes);
        entry.resize(entry.len().next_multiple_of(TAR_BLOCK), 0);
        Ok(entry)
    }

    fn compress(&mut self, bytes: &[u8]) -> io::Result<Packed> {
        let mut packed = if self.packing == Packing::TarGz {
            let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::default());
            encoder.write_all(bytes)?;
            encoder.finish()?
        } else {
            self.zstd.compress(bytes)?
        };
        packed.shrink_to_fit();
        Ok(Packed(packed))
    }

    fn zip_of(&self, path: &str, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let at = jiff::tz::Offset::UTC.to_datetime(self.modified);
        let [month, day, hour, minute, second] =
            [at.month(), at.day(), at.hour(), at.minute(), at.second()].map(i8::unsigned_abs);
        let year = at.year().unsigned_abs();
        let modified = zip::DateTime::from_date_and_time(year, month, day, hour, minute, second);
        let options = SimpleFileOptions::default()
            .compression_method(zip::CompressionMethod::Deflated)
            .last_modified_time(modified.unwrap_or_default())
            .unix_permissions(0o644);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(path, options)?;
        zip.write_all(bytes)?;
        Ok(zip.finish()?.into_inner())
    }
}

struct Counted {
    out: Box<dyn Write + Send>,
    bytes: u64,
}

impl Write for Counted {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.out.write(bytes)?;
        self.bytes += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
