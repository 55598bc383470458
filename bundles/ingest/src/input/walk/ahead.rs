//! Decompresses on a thread of its own, a little ahead of the reader.

use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, Sender, SyncSender, channel, sync_channel};
use std::thread::Scope;

use inquest_format::buffer::refill;

const BLOCK: usize = 256 << 10;
const BLOCKS_AHEAD: usize = 16;

/// The reading end. Dropping it ends the thread.
pub struct Ahead {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    /// Blocks go back to be filled again.
    spent: Sender<Vec<u8>>,
}

impl Ahead {
    pub fn spawn<'scope, R: Read>(
        scope: &'scope Scope<'scope, '_>,
        open: impl FnOnce() -> io::Result<R> + Send + 'scope,
    ) -> io::Result<Ahead> {
        let (sender, blocks) = sync_channel(BLOCKS_AHEAD);
        let (spent, spare) = channel();
        std::thread::Builder::new().spawn_scoped(scope, move || {
            if let Err(error) = open().and_then(|reader| pump(reader, &sender, &spare)) {
                // Nobody is left to tell if the reading end is gone.
                let _ = sender.send(Err(error));
            }
        })?;
        Ok(Ahead {
            blocks,
            block: Cursor::default(),
            spent,
        })
    }
}

fn pump(
    mut reader: impl Read,
    sender: &SyncSender<io::Result<Vec<u8>>>,
    spare: &Receiver<Vec<u8>>,
) -> io::Result<()> {
    loop {
        let mut block = spare.try_recv().unwrap_or_default();
        let result = refill(&mut block, &mut reader, BLOCK);
        if block.is_empty() || sender.send(Ok(block)).is_err() || result.is_err() {
            return result;
        }
    }
}

impl Read for Ahead {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.block.position() == self.block.get_ref().len() as u64 {
            let Ok(block) = self.blocks.recv() else {
                return Ok(0);
            };
            let spent = std::mem::replace(&mut self.block, Cursor::new(block?));
            let _ = self.spent.send(spent.into_inner());
        }
        self.block.read(buffer)
    }
}
