//! The connection to a debugger's client: messages of JSON, each after a header that gives its length.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, TryRecvError, channel};
use std::thread::JoinHandle;
use std::time::Duration;

use miniserde::json::{self, Value};
use tracewright_os::signals;

use super::json::{Json, Part, object};
use crate::vm::{context, vm};

const LONGEST_HEADER: u64 = 1 << 10;
const LONGEST_MESSAGE: u64 = 16 << 20;
/// The VM may miss a nudge, as it resets its poll without a lock. So it gets another this often.
const NUDGE_INTERVAL: Duration = Duration::from_millis(2);

/// `None` at the end, or if what comes is not the protocol.
fn read_message(input: &mut impl BufRead) -> Option<Value> {
    let mut length = None;
    loop {
        let mut line = String::new();
        input.take(LONGEST_HEADER).read_line(&mut line).ok()?;
        match line.strip_suffix("\r\n")? {
            "" => break,
            // Any other header is refused, so that no web page can have a browser send requests here.
            header => length = Some(header.strip_prefix("Content-Length:")?.trim().parse().ok()?),
        }
    }
    let mut body = String::new();
    input.take(length.filter(|&bytes| bytes <= LONGEST_MESSAGE)?).read_to_string(&mut body).ok()?;
    json::from_str(&body).ok().filter(|message| matches!(message, Value::Object(_)))
}

pub(super) struct Wire {
    stream: TcpStream,
    /// The last is null, for the end of the connection.
    requests: Receiver<Value>,
    is_unread: Arc<AtomicBool>,
    reader: Cell<Option<JoinHandle<()>>>,
    sent: Cell<u64>,
}

impl Wire {
    /// Waits for a client. From then on, each of its requests makes the VM's next poll fail.
    pub fn accept(listener: &TcpListener) -> io::Result<Wire> {
        let stream = listener.accept()?.0;
        stream.set_nodelay(true)?;
        let (mut input, (sender, requests)) = (BufReader::new(stream.try_clone()?), channel());
        let is_unread = Arc::new(AtomicBool::new(false));
        // The mutator outlives the thread, which is joined when this is dropped.
        let limit: &'static AtomicUsize = &context().stack_limit;
        let is_waiting = is_unread.clone();
        let read = move || loop {
            let request = read_message(&mut input);
            let is_last = request.is_none();
            is_waiting.store(true, Ordering::SeqCst);
            if sender.send(request.unwrap_or_default()).is_err() {
                return;
            }
            while is_waiting.load(Ordering::SeqCst) {
                limit.store(usize::MAX, Ordering::Relaxed);
                std::thread::park_timeout(NUDGE_INTERVAL);
            }
            if is_last {
                _ = input.get_ref().shutdown(Shutdown::Both);
                return;
            }
        };
        // Signals are for the guest's threads.
        let mask = signals::block();
        let reader = std::thread::Builder::new().name("debugger".to_owned()).spawn(read);
        mask.apply();
        Ok(Wire { stream, requests, is_unread, reader: Some(reader?).into(), sent: Cell::new(0) })
    }

    /// The next request, which is null if the client has gone.
    pub fn receive(&self, waits: bool) -> Option<Value> {
        let request =
            match if waits { self.requests.recv().map_err(From::from) } else { self.requests.try_recv() } {
                Err(TryRecvError::Empty) => return None,
                request => request.unwrap_or_default(),
            };
        self.is_unread.store(false, Ordering::SeqCst);
        let reader = self.reader.take().inspect(|reader| reader.thread().unpark());
        self.reader.set(reader);
        Some(request)
    }

    fn next_number(&self) -> u64 {
        self.sent.update(|count| count + 1);
        self.sent.get()
    }

    fn send(&self, message: Json) {
        let text = json::to_string(&message);
        // If the client has gone, the reader finds that out.
        _ = (&self.stream).write_all(format!("Content-Length: {}\r\n\r\n{text}", text.len()).as_bytes());
    }

    pub fn announce(&self, event: &'static str, body: Json) {
        self.send(object! { "seq": self.next_number(), "type": "event", "event": event, "body": body });
    }

    pub fn answer(&self, request: Part, outcome: Result<Json, String>) {
        self.send(object! {
            "seq": self.next_number(), "type": "response", "request_seq": request.get("seq").number(),
            "command": request.get("command").text().map(String::from), "success": outcome.is_ok(),
            "message": outcome.as_ref().err().cloned(), "body": outcome.unwrap_or_else(|_| object! {}),
        });
    }
}

impl Drop for Wire {
    fn drop(&mut self) {
        // A forked child has no such thread, and the connection is its parent's.
        if vm().is_forked.get() {
            return std::mem::forget(self.reader.take());
        }
        _ = self.stream.shutdown(Shutdown::Both);
        while self.receive(true).is_some_and(|request| !matches!(request, Value::Null)) {}
        self.reader.take().into_iter().for_each(|reader| _ = reader.join());
    }
}
