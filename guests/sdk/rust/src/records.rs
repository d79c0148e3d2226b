//! Records, which stay in the host. A component steps through them in batches, and
//! copies only the values that it needs.

use std::marker::PhantomData;

use crate::{abi, call, Arguments, Fields, FlowFile, Found, Result};

/// Makes a property name a record reader, with [`Property::service`](crate::Property::service).
pub const READER_SERVICE: &str = "RecordReaderFactory";
/// Makes a property name a record writer.
pub const WRITER_SERVICE: &str = "RecordSetWriterFactory";

const EVERY: i64 = -1;

impl FlowFile<'_> {
    /// Opens the content with the reader service that a property names.
    pub fn read_records(&self, property: &str) -> Result<Reader<'_>> {
        self.session.has_records.set(true);
        let handle = call("records.reader", Arguments::new().with(property).int(self.handle()).int(false))?.int();
        Ok(Reader { handle, file: PhantomData })
    }

    /// Starts new content with the writer service that a property names. Unless that
    /// has a schema of its own, it inherits the one of `like`.
    pub fn write_records<'f>(&'f self, property: &str, like: Option<&Reader<'f>>) -> Result<Writer<'f>> {
        self.session.has_records.set(true);
        let like = like.map_or(0, |reader| reader.handle);
        let handle = call("records.writer", Arguments::new().with(property).int(self.handle()).int(like).int(0))?.int();
        Ok(Writer { handle, file: self })
    }

    pub(crate) fn explain_records(&self, message: &str) {
        self.set_attribute("record.error.message", self.session.mask(message));
        match message.strip_prefix("line ").and_then(|rest| rest.split_once(':')) {
            Some((line, _)) if line.parse::<u64>().is_ok() => self.set_attribute("record.error.line", line),
            _ => self.remove_attribute("record.error.line"),
        }
    }
}

/// Steps through a FlowFile's records.
#[derive(Debug)]
pub struct Reader<'f> {
    handle: i64,
    file: PhantomData<&'f ()>,
}

impl Reader<'_> {
    /// Loads the next batch, or gives `None` at the end.
    pub fn next_batch(&mut self) -> Result<Option<Batch<'_>>> {
        let size = call("records.next", Arguments::new().int(self.handle).int(i32::MAX))?.int() as usize;
        Ok((size > 0).then_some(Batch { reader: self, size }))
    }

    /// Writes the records that are left as they are, and counts them.
    pub fn copy_all(&mut self, to: &Writer) -> Result<u64> {
        Ok(call("records.copy", Arguments::new().int(self.handle).int(to.handle).int(i64::MAX))?.int() as u64)
    }

    /// Gives the Avro schema of all the records.
    pub fn schema(&self) -> Result<String> {
        Ok(call("records.schema", Arguments::new().int(self.handle))?.text())
    }
}

impl Drop for Reader<'_> {
    fn drop(&mut self) {
        close(self.handle);
    }
}

fn close(handle: i64) {
    let _ = call("records.close", Arguments::new().int(handle)); // a failed one may be closed already
}

/// Up to 1,024 records, which are told apart by their index.
#[derive(Debug)]
pub struct Batch<'r> {
    reader: &'r Reader<'r>,
    size: usize,
}

/// A value that a RecordPath selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// The index of its record in the batch.
    pub record: usize,
    pub name: String,
    /// `None` for a null, and JSON for what is nested.
    pub value: Option<String>,
}

impl Batch<'_> {
    pub fn size(&self) -> usize {
        self.size
    }

    fn arguments(&self) -> Arguments {
        Arguments::new().int(self.reader.handle)
    }

    /// Gives what a RecordPath selects, record by record. A plain path such as `/name`
    /// gives one field for each, which is null where it is absent.
    pub fn select(&self, path: &str) -> Result<Vec<Field>> {
        let fields = call("records.select", self.arguments().with(path))?.entries(|field| {
            let (record, is_null, name, text) = (field.int() as usize, field.int() == 0, field.text(), field.text());
            Field { record, name, value: (!is_null).then_some(text) }
        });
        Ok(fields.collect())
    }

    /// Changes or adds what a RecordPath selects, in the records with the given indexes.
    pub fn set(&self, path: &str, values: impl IntoIterator<Item = (usize, Found)>) -> Result<()> {
        let mut arguments = self.arguments().with(path).int(0);
        for (record, value) in values {
            arguments = value.add_to(arguments.int(record as i64).int(EVERY));
        }
        call("records.set", arguments).map(drop)
    }

    /// Gives each field that `target` selects the value of the RecordPath `source`.
    pub fn assign(&self, target: &str, source: &str) -> Result<()> {
        call("records.assign", self.arguments().with(target).with(source)).map(drop)
    }

    /// Copies the batch into the module, as a JSON object for each record.
    pub fn json(&self) -> Result<Vec<String>> {
        Ok(call("records.json", self.arguments())?.entries(Fields::text).collect())
    }

    /// Names a record's place for a message, as `line 7` or `record 7`.
    pub fn place(&self, record: usize) -> Result<String> {
        Ok(call("records.where", self.arguments().int(record as i64))?.text())
    }

    pub fn write(&self, to: &Writer) -> Result<()> {
        call("records.write", self.arguments().with((to.handle as u32).to_le_bytes())).map(drop)
    }

    /// Gives each record to the writer that `choose` picks for its index. `None` drops it.
    pub fn route<'w>(&self, choose: impl FnMut(usize) -> Option<&'w Writer<'w>>) -> Result<()> {
        let writers = (0..self.size).map(choose).map(|writer| writer.map_or(0, |writer| writer.handle as u32));
        call("records.write", self.arguments().with(writers.flat_map(u32::to_le_bytes).collect::<Vec<_>>())).map(drop)
    }
}

/// Writes records as a FlowFile's new content. If it is not finished, revert or remove the FlowFile.
#[derive(Debug)]
#[must_use = "the content is whole only after finish()"]
pub struct Writer<'f> {
    handle: i64,
    file: &'f FlowFile<'f>,
}

impl Writer<'_> {
    /// Writes a JSON object as a record.
    pub fn write_json(&self, object: &str) -> Result<()> {
        if object.is_empty() {
            crate::bail!("a record must be a JSON object, not empty text");
        }
        call("records.put", Arguments::new().int(self.handle).int(0).int(-1).with(object).with("")).map(drop)
    }

    /// Ends the content, sets `record.count` and `mime.type`, and counts the records.
    pub fn finish(self) -> Result<u64> {
        let mut written = call("records.finish", Arguments::new().int(self.handle))?;
        let (records, _bytes) = (written.int(), written.int());
        written.pairs().for_each(|(key, value)| self.file.set_attribute(&key, value));
        abi::seal(self.file.handle());
        std::mem::forget(self);
        Ok(records as u64)
    }
}

impl Drop for Writer<'_> {
    fn drop(&mut self) {
        close(self.handle);
    }
}
