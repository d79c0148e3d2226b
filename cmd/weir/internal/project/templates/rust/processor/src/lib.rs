use weir::{bail, Context, Descriptor, FlowFile, Processor, Property, Result, Scope, Session, FAILURE, SUCCESS};

struct Greeter;

impl Processor for Greeter {
    fn describe() -> Descriptor {
        Descriptor::new("TemplateType")
            .summary("Greets whoever the content names.")
            .properties([Property::new("Greeting").default("Hello").expressions(Scope::FlowFile)])
            .relationships([SUCCESS, FAILURE])
    }

    fn start(_: &Context) -> Result<Self> {
        Ok(Self)
    }

    fn trigger(&mut self, session: &mut Session) -> Result<()> {
        session.each(greet)
    }
}

/// Gives the relationship. An error sends the unchanged FlowFile to failure.
fn greet(file: &FlowFile) -> Result<&'static str> {
    let name = file.text()?;
    if name.is_empty() {
        bail!("there is nobody to greet");
    }
    let greeting = file.property("Greeting").text()?;
    file.set_content(format!("{greeting}, {name}!"));
    file.set_attribute("mime.type", "text/plain");
    Ok(SUCCESS)
}

weir::export!(Greeter);
