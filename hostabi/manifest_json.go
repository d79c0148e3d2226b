package hostabi

// JSON encodes the manifest. It is written out by hand because encoding/json
// would double the size, compile time and memory of every Go guest.
func (m *Manifest) JSON() []byte {
	var w jsonWriter
	w.object(func() {
		w.flag("shareable", m.Shareable)
		writeObjects(&w, "components", m.Components, w.descriptor)
	})
	return w.out
}

func (w *jsonWriter) descriptor(d Descriptor) {
	w.text("type", d.Type)
	writeTexts(w, "formerTypes", d.FormerTypes)
	w.text("summary", d.Summary)
	writeTexts(w, "provides", d.Provides)
	w.text("input", string(d.Input))
	writeObjects(w, "properties", d.Properties, w.property)
	if dynamic := d.Dynamic; dynamic != nil {
		w.key("dynamic")
		w.object(func() {
			w.text("description", dynamic.Description)
			w.text("kind", string(dynamic.Kind))
			w.text("expressions", string(dynamic.Expressions))
			w.flag("exposed", dynamic.Exposed)
			w.flag("routes", dynamic.Routes)
			writeObjects(w, "routesWhen", dynamic.RoutesWhen, w.condition)
		})
	}
	writeObjects(w, "relationships", d.Relationships, func(r Relationship) {
		w.text("name", r.Name)
		w.text("description", r.Description)
		writeObjects(w, "when", r.When, w.condition)
	})
	writeObjects(w, "writes", d.Writes, func(a Attribute) {
		w.text("name", a.Name)
		w.text("description", a.Description)
	})
	writeTexts(w, "needs", d.Needs)
	writeTexts(w, "requiredKeys", d.RequiredKeys)
	w.text("period", d.Period)
	w.flag("serial", d.Serial)
	w.flag("generator", d.Generator)
	w.flag("anyDestination", d.AnyDestination)
	writeObjects(w, "anyDestinationWhen", d.AnyDestinationWhen, w.condition)
	w.text("numbered", d.Numbered)
	w.flag("triggerAtStart", d.TriggerAtStart)
}

func (w *jsonWriter) property(p Property) {
	w.text("name", p.Name)
	writeTexts(w, "formerNames", p.FormerNames)
	w.text("description", p.Description)
	w.text("default", p.Default)
	w.flag("required", p.Required)
	w.flag("sensitive", p.Sensitive)
	w.text("kind", string(p.Kind))
	writeTexts(w, "allowed", p.Allowed)
	w.text("expressions", string(p.Expressions))
	w.flag("exposed", p.Exposed)
	w.text("service", p.Service)
	writeObjects(w, "when", p.When, w.condition)
	writeObjects(w, "kindWhen", p.KindWhen, w.condition)
	w.text("nifiDefault", p.NiFiDefault)
	w.flag("extension", p.Extension)
}

func (w *jsonWriter) condition(c Condition) {
	w.text("property", c.Property)
	writeTexts(w, "values", c.Values)
}

// jsonWriter leaves out every empty member.
type jsonWriter struct{ out []byte }

// separate writes the comma that is due before a member or an element.
func (w *jsonWriter) separate() {
	if n := len(w.out); n > 0 && w.out[n-1] != '{' && w.out[n-1] != '[' && w.out[n-1] != ':' {
		w.out = append(w.out, ',')
	}
}

func (w *jsonWriter) quote(text string) {
	w.separate()
	w.out = AppendJSONString(w.out, text)
}

// AppendJSONString quotes UTF-8 text, for guests that do without encoding/json.
func AppendJSONString(out []byte, text string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	for _, c := range []byte(text) {
		switch {
		case c == '"' || c == '\\':
			out = append(out, '\\', c)
		case c == '\n':
			out = append(out, '\\', 'n')
		case c < ' ':
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			out = append(out, c)
		}
	}
	return append(out, '"')
}

func (w *jsonWriter) key(name string) {
	w.quote(name)
	w.out = append(w.out, ':')
}

func (w *jsonWriter) text(name, value string) {
	if value != "" {
		w.key(name)
		w.quote(value)
	}
}

func (w *jsonWriter) flag(name string, set bool) {
	if set {
		w.key(name)
		w.out = append(w.out, "true"...)
	}
}

func (w *jsonWriter) object(members func()) {
	w.separate()
	w.out = append(w.out, '{')
	members()
	w.out = append(w.out, '}')
}

func (w *jsonWriter) array(name string, length int, element func(int)) {
	if length == 0 {
		return
	}
	w.key(name)
	w.out = append(w.out, '[')
	for i := range length {
		element(i)
	}
	w.out = append(w.out, ']')
}

func writeTexts[T ~string](w *jsonWriter, name string, values []T) {
	w.array(name, len(values), func(i int) { w.quote(string(values[i])) })
}

func writeObjects[T any](w *jsonWriter, name string, values []T, members func(T)) {
	w.array(name, len(values), func(i int) { w.object(func() { members(values[i]) }) })
}
