//! This module passes conformance.test.yaml with the Rust SDK.

use std::io::{Read, Write};
use std::time::Duration;

use weir::{bail, http, records, Arguments, Code, Context, Coordinates, Descriptor, Dynamic, FlowFile, Found};
use weir::{JoinMode, Kind, LookupService, Need, Processor, Property, Result, Route, Scope, Session, FAILURE, SUCCESS};

const TASKS: &str = "upper stretch attributes long properties picky split penalize requeue state log crash \
    records wrap lookup http call skip merge commit rollback rest";

struct Conformance {
    task: String,
}

impl Processor for Conformance {
    fn describe() -> Descriptor {
        Descriptor::new("Conformance")
            .summary("Has \"quotes\", a \\ and\na second line.")
            .serial()
            .needs([Need::Http])
            .properties([
                Property::new("Task").required().allowed(TASKS.split(' ')),
                Property::new("Label").default("none").expressions(Scope::FlowFile),
                Property::new("Number").default("7").kind(Kind::Integer),
                Property::new("Wait").default("1s").kind(Kind::Duration),
                Property::new("Limit").default("1 B").kind(Kind::Size),
                Property::new("Reader").service(records::READER_SERVICE),
                Property::new("Writer").service(records::WRITER_SERVICE),
                Property::new("Service").service(weir::LOOKUP_SERVICE),
            ])
            .dynamic(Dynamic::new().description("Anything."))
            .relationships([SUCCESS, FAILURE])
    }

    fn validate(context: &Context) -> Result<()> {
        if context.property("Number").parse::<i64>()? == 13 {
            bail!("13 is unlucky");
        }
        Ok(())
    }

    fn start(context: &Context) -> Result<Self> {
        Ok(Self { task: context.property("Task").text()? })
    }

    fn trigger(&mut self, session: &mut Session) -> Result<()> {
        match self.task.as_str() {
            "merge" => merge(session),
            "commit" => commit(session),
            "rollback" => rollback(session),
            "rest" => {
                let _input = session.get();
                session.yield_for(Duration::from_secs(60));
                bail!("the destination is down")
            }
            task => session.each(|file| handle(task, session, file)),
        }
    }
}

fn handle(task: &str, session: &Session, file: &FlowFile) -> Result<Route> {
    match task {
        "upper" => file.set_content(file.bytes()?.to_ascii_uppercase()),
        "stretch" => stretch(file)?,
        "attributes" => attributes(file),
        "long" => file.set_attribute("length", file.property("Label").text()?.len().to_string()),
        "properties" => properties(session, file)?,
        "picky" => picky(file)?,
        "split" => return Ok(split(file)),
        "penalize" if file.text()? == "long" => file.penalize_for(Duration::from_secs(60)),
        "penalize" => file.penalize(),
        "requeue" if file.attribute("seen").is_none() => {
            file.set_attribute("seen", "once");
            return Ok(Route::Requeue);
        }
        "state" => state(session, file)?,
        "log" => {
            weir::info!("saw {}", file.text()?);
            weir::warn!("careful");
        }
        "crash" => explode(file),
        "records" => change_records(file)?,
        "wrap" => wrap(file)?,
        "lookup" => lookup(file)?,
        "http" => return request(session, file),
        "call" => {
            let mut encoded = weir::call("text.encode", Arguments::new().with("ISO-8859-1").with(file.text()?))?;
            file.set_content(encoded.bytes());
        }
        "skip" if file.text()? == "later" => return Ok(Route::Skip),
        _ => {}
    }
    Ok(SUCCESS.into())
}

fn stretch(file: &FlowFile) -> Result<()> {
    let (part, mut out) = (file.bytes()?, file.writer());
    (0..300_000).try_for_each(|_| out.write_all(&part))?;
    drop(out);
    let sum = file.reader().bytes().map(|byte| byte.map(u64::from)).sum::<std::io::Result<u64>>()?;
    file.set_attribute("size", file.size().to_string());
    file.set_attribute("sum", sum.to_string());
    Ok(())
}

fn attributes(file: &FlowFile) {
    file.set_attribute("count", file.attributes().len().to_string());
    file.set_attribute("copy", file.attribute("name").unwrap_or_default());
    file.remove_attribute("old");
    for key in ["empty", "absent"] {
        file.set_attribute(&format!("has.{key}"), file.attribute(key).is_some().to_string());
    }
}

fn properties(context: &Context, file: &FlowFile) -> Result<()> {
    let mut out = file.writer();
    write!(out, "{} {} ", file.property("Label").text()?, context.property("Number").parse::<i64>()?)?;
    write!(out, "{} {} ", context.property("Wait").duration()?.as_millis(), context.property("Limit").size()?)?;
    for name in context.dynamic_properties() {
        write!(out, "{name}={} ", context.property(&name).text()?)?;
    }
    Ok(write!(out, "{}", file.evaluate("${name:length()}")?)?)
}

fn picky(file: &FlowFile) -> Result<()> {
    let (is_bad, scratch) = (file.text()? == "bad", file.child());
    file.set_attribute("touched", "yes");
    file.set_content("changed");
    if is_bad {
        bail!("that is bad");
    }
    scratch.remove();
    Ok(())
}

fn split(file: &FlowFile) -> Route {
    file.slice(0..2).transfer(SUCCESS);
    file.slice(2..4).transfer(SUCCESS);
    let child = file.child();
    child.set_content("child");
    child.transfer(SUCCESS);
    Route::Remove
}

fn state(session: &Session, file: &FlowFile) -> Result<()> {
    let next = (session.state("n")?.map_or(Ok(0), |n| n.parse())? + 1).to_string();
    file.set_attribute("n", &next);
    session.count("Seen", 2);
    session.delete_state("stale")?;
    session.set_state("n", next)
}

#[inline(never)]
fn explode(file: &FlowFile) {
    panic!("bad price {}", file.size() + 6);
}

fn change_records(file: &FlowFile) -> Result<()> {
    let mut from = file.read_records("Reader")?;
    let to = file.write_records("Writer", Some(&from))?;
    while let Some(batch) = from.next_batch()? {
        let levels: Vec<_> = batch.select("/level")?.into_iter().map(|level| level.value.unwrap_or_default()).collect();
        batch.set("/level", levels.iter().map(|level| Found::Text(level.to_uppercase())).enumerate())?;
        batch.route(|record| (levels[record] != "debug").then_some(&to))?;
    }
    to.finish().map(drop)
}

fn wrap(file: &FlowFile) -> Result<()> {
    let (mut from, to) = (file.read_records("Reader")?, file.write_records("Writer", None)?);
    while let Some(batch) = from.next_batch()? {
        batch.json()?.iter().try_for_each(|object| to.write_json(&format!(r#"{{"row":{object}}}"#)))?;
    }
    to.finish().map(drop)
}

fn lookup(file: &FlowFile) -> Result<()> {
    let (keys, mut out) = (file.text()?, file.writer());
    for found in file.lookup_all("Service", keys.split(' ').map(|key| [("key", key)]))? {
        match found {
            Some(Found::Text(text)) => write!(out, "text:{text} ")?,
            Some(Found::Json(json)) => write!(out, "json:{json} ")?,
            None => write!(out, "miss ")?,
        }
    }
    Ok(())
}

fn request(session: &Session, file: &FlowFile) -> Result<Route> {
    let request = http::post("https://api.example.com/find").query("q", &file.text()?).header("X-Question", "life");
    let sent = request.basic_auth("ada", "secret").timeout(Duration::from_secs(5)).source(file).target(file).send();
    if sent.as_ref().is_err_and(|error| error.code == Code::Unavailable) {
        session.yield_now();
        file.revert();
        return Ok(Route::Requeue);
    }
    let response = sent?;
    file.set_attribute("status", response.status.to_string());
    file.set_attribute("answer", response.header("x-answer").unwrap_or_default());
    Ok(SUCCESS.into())
}

fn merge(session: &Session) -> Result<()> {
    while let Some(file) = session.get() {
        let order = file.attribute("order").unwrap_or_default().parse()?;
        file.hold("all", order);
    }
    if !session.is_draining() || session.bins().is_empty() {
        return Ok(());
    }
    let merged = session.create();
    let mut out = merged.writer();
    while let Some(part) = session.take_held("all") {
        merged.join(&part, JoinMode::Common);
        out.append(&part, 0..part.size())?;
        part.remove();
    }
    drop(out);
    merged.transfer(SUCCESS);
    Ok(())
}

fn commit(session: &mut Session) -> Result<()> {
    let Some(file) = session.get() else { return Ok(()) };
    file.transfer(SUCCESS);
    session.set_state("step", "committed")?;
    session.commit();
    session.set_state("step", "lost")?;
    bail!("after the commit")
}

fn rollback(session: &mut Session) -> Result<()> {
    let Some(file) = session.get() else { return Ok(()) };
    file.transfer(SUCCESS);
    session.set_state("step", "lost")?;
    session.rollback(true);
    Ok(())
}

struct Table {
    prefix: String,
}

impl LookupService for Table {
    fn describe() -> Descriptor {
        Descriptor::new("Table").required_keys(["key"]).properties(["Prefix"])
    }

    fn start(context: &Context) -> Result<Self> {
        Ok(Self { prefix: context.property("Prefix").text()? })
    }

    fn lookup(&mut self, _: &Context, coordinates: &Coordinates) -> Result<Option<Found>> {
        Ok(match coordinates["key"].as_str() {
            "text" => Some(Found::Text(self.prefix.clone() + "text")),
            "record" => Some(Found::Json(format!(r#"{{"key":{}}}"#, weir::quote_json("record")))),
            "broken" => bail!("that key is broken"),
            _ => None,
        })
    }
}

weir::export!(Conformance, Table);
