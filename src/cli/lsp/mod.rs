//! `polydat lsp`: a language server. `server` keeps the open `document`s, and the other files answer one request each.

mod completion;
mod diagnostics;
mod document;
mod lines;
mod names;
mod reference;
mod server;
mod uri;

use crate::diagnostics::Error;
use clap::{Args, ValueHint};
use lsp_server::Message;
use server::Server;
use std::io::{self, BufRead, Read};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

/// How long the typing must pause before the text is checked.
const PAUSE: Duration = Duration::from_millis(100);
const MAX_HEADER_BYTES: u64 = 4096;
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

#[derive(Args)]
pub(super) struct Lsp {
    /// A further folder of modules
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    lib: Vec<PathBuf>,
    /// Some editors pass this. There is no other way to connect
    #[arg(long, hide = true)]
    stdio: bool,
}

impl Lsp {
    pub fn execute(&self) -> Result<(), Error> {
        let (sender, messages) = mpsc::sync_channel(64);
        let read = move || {
            let mut input = io::stdin().lock();
            _ = std::iter::from_fn(|| read_message(&mut input).transpose())
                .try_for_each(|one| sender.send(one).map_err(drop));
        };
        std::thread::Builder::new().spawn(read).map_err(|error| Error::io("start a thread", &error))?;
        let mut server = Server::new(&self.lib);
        loop {
            let message = match messages.recv_timeout(PAUSE) {
                Err(RecvTimeoutError::Timeout) => {
                    server.publish()?;
                    messages.recv().ok()
                }
                received => received.ok(),
            };
            let message = message.transpose().map_err(|error| Error::io("read the editor's message", &error))?;
            if message.map_or(Ok(ControlFlow::Break(())), |message| server.handle(message))?.is_break() {
                return server.finish();
            }
        }
    }
}

/// `Message::read` sets aside as many bytes as a header claims, so the header is looked at first.
fn read_message(input: &mut impl BufRead) -> io::Result<Option<Message>> {
    let (mut header, mut start) = (String::new(), input.by_ref().take(MAX_HEADER_BYTES));
    while start.read_line(&mut header)? > 2 && header.ends_with("\r\n") {}
    let mut numbers = header.lines().filter_map(|line| line.split_once(": ")?.1.parse::<u64>().ok());
    if start.limit() == 0 || numbers.any(|length| length > MAX_MESSAGE_BYTES) {
        return Err(io::Error::other("it is too long"));
    }
    Message::read(&mut header.as_bytes().chain(input))
}
