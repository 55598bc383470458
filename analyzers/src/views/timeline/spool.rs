//! Sorts more records than would fit in memory as they are.
//!
//! Records gather in a batch. A full batch is sorted and compressed, block by block, on a thread
//! of its own, and put on the caller's shelf. At the end another thread merges these runs, with one block of
//! each unpacked at a time.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

const BATCH_SIZE: usize = 8 << 20;
const BLOCK_SIZE: usize = 128 << 10;
const BLOCKS_AHEAD: usize = 8;
/// With no entropy coding, the records take more room and less time.
const LEVEL: i32 = -3;

/// Where compressed records wait. The caller decides whether that is memory or a file.
pub trait Shelf: Read + Write + Seek + Send {}

impl<T: Read + Write + Seek + Send> Shelf for T {}

/// Byte strings with keys. Those of equal key keep the order in which they came.
pub(super) struct Spool {
    shelf: Box<dyn Shelf>,
    batch_size: usize,
    batch: Batch,
    packing: Option<JoinHandle<io::Result<Vec<Vec<u8>>>>>,
    runs: io::Result<Vec<Run>>,
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    items: Vec<(i64, Range<usize>)>,
}

/// Sorted items in compressed blocks. In a block, each is its key, its length and its bytes.
struct Run {
    /// Where the next block lies on the shelf, and the sizes of all that are left.
    offset: u64,
    sizes: std::vec::IntoIter<usize>,
    block: Vec<u8>,
    /// How much of the block has been given out.
    taken: usize,
}

impl Spool {
    pub fn new(shelf: Box<dyn Shelf>) -> Self {
        Spool {
            shelf,
            batch_size: BATCH_SIZE,
            batch: Batch::default(),
            packing: None,
            runs: Ok(Vec::new()),
        }
    }

    /// Adds one item that is made of these parts.
    pub fn push(&mut self, key: i64, parts: &[&[u8]]) {
        let start = self.batch.bytes.len();
        for part in parts {
            self.batch.bytes.extend_from_slice(part);
        }
        self.batch.items.push((key, start..self.batch.bytes.len()));
        if self.batch.bytes.len() + size_of_val(&self.batch.items[..]) >= self.batch_size {
            self.await_packing();
            let next = Batch {
                bytes: Vec::with_capacity(self.batch_size),
                items: Vec::with_capacity(self.batch.items.len()),
            };
            let batch = std::mem::replace(&mut self.batch, next);
            self.packing = Some(std::thread::spawn(|| batch.pack()));
        }
    }

    fn await_packing(&mut self) {
        if let Some(thread) = self.packing.take() {
            let blocks = thread.join();
            self.shelve(blocks.unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        }
    }

    fn shelve(&mut self, blocks: io::Result<Vec<Vec<u8>>>) {
        if let Ok(runs) = &mut self.runs {
            match blocks.and_then(|blocks| Run::shelved(&blocks, &mut self.shelf)) {
                Ok(run) => runs.push(run),
                Err(error) => {
                    let why = format!("cannot set records aside for sorting: {error}");
                    self.runs = Err(io::Error::other(why));
                }
            }
        }
    }

    /// Gives each item in order of key.
    pub fn drain(mut self, mut take: impl FnMut(i64, &[u8]) -> io::Result<()>) -> io::Result<()> {
        let last = std::mem::take(&mut self.batch).pack();
        self.await_packing();
        self.shelve(last);
        let (runs, shelf) = (self.runs?, self.shelf);
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        let merging = std::thread::spawn(move || merge(runs, shelf, &sender));
        for block in blocks {
            let mut rest = block.as_slice();
            while let Some((key, item, after)) = first_item(rest) {
                take(key, item)?;
                rest = after;
            }
        }
        (merging.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Sends the items of all runs in order, in blocks, for as long as somebody takes them.
fn merge(
    mut runs: Vec<Run>,
    shelf: Box<dyn Shelf>,
    sender: &SyncSender<Vec<u8>>,
) -> io::Result<()> {
    let mut unpacker = Unpacker {
        shelf,
        zstd: zstd::bulk::Decompressor::new()?,
        packed: Vec::new(),
    };
    let mut heads = BinaryHeap::new();
    for (index, run) in runs.iter_mut().enumerate() {
        let key = run.next_key(&mut unpacker)?;
        heads.extend(key.map(|key| Reverse((key, index))));
    }
    while !heads.is_empty() {
        let mut block = Vec::with_capacity(2 * BLOCK_SIZE);
        while let Some(mut head) = heads.peek_mut().filter(|_| block.len() < BLOCK_SIZE) {
            let Reverse((_, index)) = *head;
            let run = &mut runs[index];
            block.extend_from_slice(run.take().ok_or(io::ErrorKind::InvalidData)?);
            match run.next_key(&mut unpacker)? {
                Some(key) => *head = Reverse((key, index)),
                None => drop(PeekMut::pop(head)),
            }
        }
        if sender.send(block).is_err() {
            break;
        }
    }
    Ok(())
}

/// The key and the bytes of a block's first item, and the rest of the block.
fn first_item(block: &[u8]) -> Option<(i64, &[u8], &[u8])> {
    let (key, rest) = block.split_first_chunk()?;
    let (length, rest) = rest.split_first_chunk()?;
    let (item, rest) = rest.split_at_checked(u64::from_le_bytes(*length) as usize)?;
    Some((i64::from_le_bytes(*key), item, rest))
}

impl Batch {
    fn pack(mut self) -> io::Result<Vec<Vec<u8>>> {
        self.items.sort_by_key(|(key, _)| *key);
        let mut packer = zstd::bulk::Compressor::new(LEVEL)?;
        let (mut blocks, mut block) = (Vec::new(), Vec::new());
        let mut items = self.items.into_iter().peekable();
        while let Some((key, range)) = items.next() {
            block.extend(key.to_le_bytes());
            block.extend((range.len() as u64).to_le_bytes());
            block.extend_from_slice(&self.bytes[range]);
            if block.len() >= BLOCK_SIZE || items.peek().is_none() {
                // The copy leaves behind the room that was reserved for the worst case.
                blocks.push(packer.compress(&block)?.as_slice().to_vec());
                block.clear();
            }
        }
        Ok(blocks)
    }
}

struct Unpacker {
    shelf: Box<dyn Shelf>,
    zstd: zstd::bulk::Decompressor<'static>,
    packed: Vec<u8>,
}

impl Unpacker {
    fn unpack(&mut self, offset: u64, size: usize, block: &mut Vec<u8>) -> io::Result<()> {
        self.packed.resize(size, 0);
        self.shelf.seek(SeekFrom::Start(offset))?;
        self.shelf.read_exact(&mut self.packed)?;
        let size = zstd::zstd_safe::get_frame_content_size(&self.packed);
        block.clear();
        block.reserve_exact(size.ok().flatten().unwrap_or(0) as usize);
        self.zstd
            .decompress_to_buffer(&self.packed, block)
            .map(drop)
    }
}

impl Run {
    fn shelved(blocks: &[Vec<u8>], shelf: &mut dyn Shelf) -> io::Result<Run> {
        let offset = shelf.stream_position()?;
        blocks.iter().try_for_each(|block| shelf.write_all(block))?;
        Ok(Run {
            offset,
            sizes: Vec::from_iter(blocks.iter().map(Vec::len)).into_iter(),
            block: Vec::new(),
            taken: 0,
        })
    }

    fn next_key(&mut self, unpacker: &mut Unpacker) -> io::Result<Option<i64>> {
        if self.taken == self.block.len() {
            let Some(size) = self.sizes.next() else {
                self.block = Vec::new();
                return Ok(None);
            };
            unpacker.unpack(self.offset, size, &mut self.block)?;
            (self.offset, self.taken) = (self.offset + size as u64, 0);
        }
        Ok(self.block[self.taken..]
            .first_chunk()
            .copied()
            .map(i64::from_le_bytes))
    }

    /// The next item, with its key and its length.
    fn take(&mut self) -> Option<&[u8]> {
        let start = self.taken;
        self.taken = self.block.len() - first_item(&self.block[start..])?.2.len();
        Some(&self.block[start..self.taken])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_runs_merge_into_a_stable_order() {
        let item = |n: i64| {
            (
                (n * 7919) % 1000 - 500,
                n.to_string().repeat(n as usize % 9),
            )
        };
        let mut items = Vec::from_iter((0..60_000).map(item));
        items.push((0, "x".repeat(3 * BLOCK_SIZE)));
        let mut spool = Spool {
            batch_size: 4 * BLOCK_SIZE,
            ..Spool::new(Box::new(io::Cursor::new(Vec::new())))
        };
        for (key, text) in &items {
            spool.push(*key, &[text.as_bytes()]);
        }
        assert!(spool.runs.as_ref().unwrap().len() > 2);

        let mut drained = Vec::new();
        let take = |key, bytes: &[u8]| {
            drained.push((key, String::from_utf8(bytes.to_vec()).unwrap()));
            Ok(())
        };
        spool.drain(take).unwrap();
        items.sort_by_key(|(key, _)| *key);
        assert!(drained == items);
    }

    #[test]
    fn a_full_shelf_is_an_error_and_not_a_shorter_timeline() {
        let mut spool = Spool::new(Box::new(io::Cursor::new([0; 8])));
        spool.push(1, &[b"text"]);
        assert!(spool.drain(|_, _| Ok(())).is_err());
    }
}
