//! Tells an output that hangs from a collector that gets too little CPU. Both look late.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::source::lock;

/// A call that takes longer waits for the output, and not for its turn on a CPU.
const STUCK: Duration = Duration::from_secs(2);

/// When the call to the output that is under way began.
#[derive(Clone, Default)]
pub(crate) struct Pulse(Arc<Mutex<Option<Instant>>>);

impl Pulse {
    pub fn during<T>(&self, call: impl FnOnce() -> T) -> T {
        *lock(&self.0) = Some(Instant::now());
        let result = call();
        *lock(&self.0) = None;
        result
    }

    pub fn is_stuck(&self) -> bool {
        lock(&self.0).is_some_and(|began| began.elapsed() > STUCK)
    }

    pub fn watch<W: Write>(&self, output: W) -> impl Write + use<W> {
        let pulse = self.clone();
        Watched { output, pulse }
    }
}

struct Watched<W> {
    output: W,
    pulse: Pulse,
}

impl<W: Write> Write for Watched<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.pulse.during(|| self.output.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.pulse.during(|| self.output.flush())
    }
}
