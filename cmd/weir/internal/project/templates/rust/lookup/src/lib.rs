use weir::{Context, Coordinates, Descriptor, Found, LookupService, Property, Result};

struct Countries {
    fallback: Option<String>,
}

impl LookupService for Countries {
    fn describe() -> Descriptor {
        Descriptor::new("TemplateType")
            .summary("Names the country of a code.")
            .properties([Property::new("Fallback").description("The answer for an unknown code.")])
            .required_keys(["key"])
    }

    fn start(context: &Context) -> Result<Self> {
        Ok(Self { fallback: context.property("Fallback").optional()? })
    }

    /// Gives `Found::Text`, `Found::Json` for a record, or `None` for a miss.
    fn lookup(&mut self, _: &Context, coordinates: &Coordinates) -> Result<Option<Found>> {
        let name = match coordinates["key"].as_str() {
            "se" => Some("Sweden".into()),
            "no" => Some("Norway".into()),
            _ => self.fallback.clone(),
        };
        Ok(name.map(Found::Text))
    }
}

weir::export!(Countries);
