//! As much of D-Bus as it takes to ask systemd for its units: calls whose arguments are strings.

mod wire;

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

pub(crate) use self::wire::{Call, Value};
use crate::deadline::Deadline;
use crate::failure::{Failure, Result};

pub(crate) struct Connection {
    stream: BufReader<UnixStream>,
    deadline: Deadline,
    serial: u32,
}

impl Connection {
    /// Connects straight to a peer, as `systemctl` does when it is root.
    pub fn to_peer(socket: &Path, deadline: &Deadline) -> Result<Connection> {
        let mut stream = UnixStream::connect(socket)?;
        stream.set_read_timeout(Some(deadline.timeout()))?;
        let user = hex::encode(rustix::process::geteuid().as_raw().to_string());
        // systemd can overlook a call that arrives together with BEGIN, so the first one waits.
        stream.write_all(format!("\0AUTH EXTERNAL {user}\r\nBEGIN\r\n").as_bytes())?;
        let mut stream = BufReader::new(stream);
        let mut answer = String::new();
        stream.by_ref().take(200).read_line(&mut answer)?;
        if !answer.starts_with("OK ") {
            return Err(Failure::failed("D-Bus refused us"));
        }
        Ok(Connection {
            stream,
            deadline: deadline.clone(),
            serial: 0,
        })
    }

    pub fn to_bus(socket: &Path, deadline: &Deadline) -> Result<Connection> {
        let mut connection = Connection::to_peer(socket, deadline)?;
        connection.call(&Call {
            destination: "org.freedesktop.DBus",
            path: "/org/freedesktop/DBus",
            interface: "org.freedesktop.DBus",
            member: "Hello",
            arguments: &[],
        })?;
        Ok(connection)
    }

    /// The first value of the reply.
    pub fn call(&mut self, call: &Call<'_>) -> Result<Value> {
        self.serial += 1;
        self.stream
            .get_mut()
            .write_all(&wire::encode(call, self.serial))?;
        loop {
            self.deadline.check()?;
            let timeout = Some(self.deadline.timeout());
            self.stream.get_ref().set_read_timeout(timeout)?;
            let message = self.receive()?;
            let reply =
                wire::decode(&message).ok_or(Failure::failed("a malformed D-Bus message"))?;
            // What else arrives is signals.
            if reply.answers == Some(self.serial.into()) {
                return reply.value.map_err(Failure::failed);
            }
        }
    }

    fn receive(&mut self) -> Result<Vec<u8>> {
        let mut message = vec![0; wire::HEAD];
        self.stream.read_exact(&mut message)?;
        let size = wire::size(&message).ok_or(Failure::cut("a D-Bus message is too large"))?;
        message.resize(size, 0);
        self.stream.read_exact(&mut message[wire::HEAD..])?;
        Ok(message)
    }
}
