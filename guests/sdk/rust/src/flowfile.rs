use std::collections::BTreeMap;
use std::io::{self, BufReader, BufWriter, Read, Write};
use std::mem::ManuallyDrop;
use std::ops::Range;
use std::time::Duration;

use crate::abi::{self, op};
use crate::fields::{answer, millis, must_call, text};
use crate::{call, Arguments, Error, Fields, JoinMode, Result, Session, Value};

const BUFFER_BYTES: u64 = 64 << 10;

/// A piece of content with attributes. The methods that dispose of it take it, and
/// it borrows its session, so the compiler rules out a stale handle.
#[derive(Debug)]
#[must_use = "a FlowFile must be transferred, removed, skipped or held"]
pub struct FlowFile<'s> {
    pub(crate) session: &'s Session,
    handle: i32,
    is_new: bool,
}

impl<'s> FlowFile<'s> {
    pub(crate) fn taken(session: &'s Session, handle: i32) -> Option<Self> {
        (handle != 0).then(|| Self { session, handle, is_new: false })
    }

    pub(crate) fn made(session: &'s Session, handle: i32) -> Self {
        Self { session, handle, is_new: true }
    }

    /// Names the FlowFile in the arguments of a [`call`].
    pub fn handle(&self) -> i32 {
        self.handle
    }

    fn release(self) -> i32 {
        ManuallyDrop::new(self).handle
    }

    pub fn transfer(self, relationship: &str) {
        abi::transfer(self.release(), relationship.as_bytes());
    }

    /// Puts an input at the back of its own queue, with its changes.
    pub fn requeue(self) {
        self.transfer("");
    }

    /// Leaves an input in its queue, unchanged and in its place.
    pub fn skip(self) {
        abi::skip(self.release());
    }

    pub fn remove(self) {
        abi::remove(self.release());
    }

    /// Puts an unchanged input in a bin, which outlives the trigger. The processor must be serial.
    pub fn hold(self, bin: &str, order: i64) {
        abi::hold(self.release(), bin.as_bytes(), order);
    }

    /// Undoes this session's changes to an input.
    pub fn revert(&self) {
        abi::revert(self.handle);
    }

    /// Hides the FlowFile from its next consumer for the processor's penalty duration.
    pub fn penalize(&self) {
        abi::penalize(self.handle);
    }

    pub fn penalize_for(&self, penalty: Duration) {
        must_call(op::PENALIZE_FOR, Arguments::new().int(self.handle).int(millis(penalty)));
    }

    /// Makes an empty FlowFile with this one's attributes.
    pub fn child(&self) -> Self {
        Self::made(self.session, abi::create(self.handle))
    }

    /// Copies the FlowFile, sharing its content.
    pub fn copy(&self) -> Self {
        self.slice(0..self.size())
    }

    /// Is [`copy`](Self::copy) for a range of the content.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let (offset, length) = span(range);
        Self::made(self.session, abi::clone(self.handle, offset, length))
    }

    /// Adds a parent to a FlowFile from [`Session::create`]. Set its own attributes afterwards.
    pub fn join(&self, parent: &FlowFile, mode: JoinMode) {
        abi::join(self.handle, parent.handle, mode as i32);
    }

    /// Records a provenance event, such as `SEND`.
    pub fn note(&self, event: &str, details: &str) -> Result<()> {
        call(op::PROVENANCE, Arguments::new().int(self.handle).with(event).with(details)).map(drop)
    }

    pub fn attribute(&self, key: &str) -> Option<String> {
        answer(|into| abi::attribute(self.handle, key.as_bytes(), into)).ok().map(text)
    }

    pub fn attributes(&self) -> BTreeMap<String, String> {
        Fields::new(answer(|into| abi::attributes(self.handle, into)).unwrap_or_default()).pairs().collect()
    }

    pub fn set_attribute(&self, key: &str, value: impl AsRef<str>) {
        abi::set_attribute(self.handle, key.as_bytes(), value.as_ref().as_bytes());
    }

    pub fn remove_attribute(&self, key: &str) {
        abi::remove_attribute(self.handle, key.as_bytes());
    }

    /// Gives a property's value, evaluated against this FlowFile.
    pub fn property<'n>(&self, name: &'n str) -> Value<'n> {
        Value::of(name, self.handle)
    }

    /// Evaluates Expression Language against this FlowFile.
    pub fn evaluate(&self, expression: &str) -> Result<String> {
        Ok(call(op::EVALUATE, Arguments::new().with(expression).int(self.handle))?.text())
    }

    pub fn size(&self) -> u64 {
        abi::size(self.handle) as u64
    }

    /// Copies the whole content into memory. [`reader`](Self::reader) handles any size.
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let size = self.size();
        let mut content = Vec::new();
        if !usize::try_from(size).is_ok_and(|size| content.try_reserve_exact(size).is_ok()) {
            crate::bail!("the content, of {size} bytes, does not fit in memory; stream it with reader()");
        }
        content.resize(size as usize, 0);
        abi::read(self.handle, 0, &mut content);
        Ok(content)
    }

    /// Is [`bytes`](Self::bytes) for UTF-8.
    pub fn text(&self) -> Result<String> {
        String::from_utf8(self.bytes()?).map_err(|error| Error::new(format!("the content is not UTF-8: {error}")))
    }

    pub fn set_content(&self, content: impl AsRef<[u8]>) {
        abi::write(self.handle, content.as_ref());
        abi::seal(self.handle);
    }

    /// Streams the content from its start.
    pub fn reader(&self) -> BufReader<Reader<'_>> {
        BufReader::with_capacity(self.size().clamp(1, BUFFER_BYTES) as usize, Reader { file: self, offset: 0 })
    }

    /// Streams new content, which replaces the old when the writer is dropped.
    pub fn writer(&self) -> Writer<'_> {
        abi::write(self.handle, &[]);
        Writer(BufWriter::new(Replacement(self)))
    }
}

impl Drop for FlowFile<'_> {
    fn drop(&mut self) {
        if self.is_new {
            self.session.abandoned.borrow_mut().push(self.handle);
        }
    }
}

fn span(range: Range<u64>) -> (i64, i64) {
    assert!(range.start <= range.end && range.end <= i64::MAX as u64, "{range:?} is not a range of content");
    (range.start as i64, (range.end - range.start) as i64)
}

/// Reads a FlowFile's content.
#[derive(Debug)]
pub struct Reader<'f> {
    file: &'f FlowFile<'f>,
    offset: i64,
}

impl Read for Reader<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let count = abi::read(self.file.handle, self.offset, into);
        self.offset += i64::from(count);
        Ok(count as usize)
    }
}

/// Writes a FlowFile's new content, through a buffer.
#[derive(Debug)]
pub struct Writer<'f>(BufWriter<Replacement<'f>>);

impl Writer<'_> {
    /// Adds a range of a FlowFile's content, which does not pass through the module's memory.
    pub fn append(&mut self, source: &FlowFile, range: Range<u64>) -> io::Result<()> {
        self.flush()?;
        let (offset, length) = span(range);
        abi::append(self.0.get_ref().0.handle, source.handle, offset, length);
        Ok(())
    }
}

impl Write for Writer<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.0.write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[derive(Debug)]
struct Replacement<'f>(&'f FlowFile<'f>);

impl Write for Replacement<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        abi::write(self.0.handle, data);
        Ok(data.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Replacement<'_> {
    fn drop(&mut self) {
        abi::seal(self.0.handle);
    }
}
