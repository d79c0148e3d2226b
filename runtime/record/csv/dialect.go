package csv

import (
	"strings"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// dialect is how cells and rows are spelt.
type dialect struct {
	// separator is empty until a reader has found it.
	separator string
	// quote and escape are 0 for none.
	quote, escape byte
	comment       string
	// rowEnd is empty for any of LF, CR LF and CR; lineEnd is the one to write.
	rowEnd, lineEnd string
	null            string
	hasNull         bool
	trim            bool
}

const customFormat = "custom"

// formats has the named dialects. Excel's separator depends on its locale.
var formats = map[string]dialect{
	"rfc-4180":            {separator: ",", quote: '"', lineEnd: "\r\n"},
	"excel":               {quote: '"', lineEnd: "\r\n"},
	"tdf":                 {separator: "\t", quote: '"', lineEnd: "\r\n", trim: true},
	"mysql":               {separator: "\t", escape: '\\', lineEnd: "\n", null: `\N`, hasNull: true},
	"informix-unload":     {separator: "|", quote: '"', escape: '\\', lineEnd: "\n"},
	"informix-unload-csv": {separator: ",", quote: '"', lineEnd: "\n"},
}

// isSpecial tells whether c may mean something inside a row.
func (d *dialect) isSpecial(c byte) bool {
	return c == '\n' || c == '\r' || c == d.separator[0] || c != 0 && (c == d.quote || c == d.escape) || d.rowEnd != "" && c == d.rowEnd[0]
}

// controls lets a property spell what a form cannot hold.
var controls = strings.NewReplacer(`\t`, "\t", `\n`, "\n", `\r`, "\r", `\\`, `\`, `\u0001`, "\x01", `\u001F`, "\x1f", `\u001f`, "\x1f")

// dialectFor evaluates the properties for a FlowFile. With no call, it checks
// those that are constant.
func dialectFor(settings host.Settings, call host.Call, file hostabi.Handle) (dialect, error) {
	if d, isNamed := formats[settings.Values[csvFormat]]; isNamed {
		return d, nil
	}
	d := dialect{trim: settings.Values[trimFields] == "true", lineEnd: controls.Replace(settings.Values[recordSeparator])}
	if d.null, d.hasNull = settings.Values[nullString]; strings.Trim(d.lineEnd, "\r\n") != "" {
		d.rowEnd = d.lineEnd
	} else if d.lineEnd != "\n" && d.lineEnd != "\r\n" && d.lineEnd != "\r" {
		return d, invalid(`property %q must be \n, \r\n, \r or other text`, recordSeparator)
	}
	var texts [4]string
	for i, property := range [...]string{valueSeparator, commentMarker, quoteCharacter, escapeCharacter} {
		text := settings.Values[property]
		if call != nil {
			var err error
			if text, err = record.Setting(settings, property, call, file); err != nil {
				return d, err
			}
		}
		if texts[i] = text; len(text) > 1 {
			texts[i] = controls.Replace(text)
		}
		if len(texts[i]) > 1 && (property == quoteCharacter || property == escapeCharacter) {
			return d, invalid("property %q must be one ASCII character, or empty for none", property)
		} else if len(texts[i]) > maxMarkBytes || strings.ContainsAny(texts[i], "\r\n") {
			return d, invalid("property %q may have up to %d bytes, and no line break", property, maxMarkBytes)
		}
	}
	d.separator, d.comment, d.quote, d.escape = texts[0], texts[1], (texts[2] + "\x00")[0], (texts[3] + "\x00")[0]
	if d.escape == d.quote {
		d.escape = 0 // a doubled quote is always understood
	}
	return d, d.check()
}

const maxMarkBytes = 8

func (d *dialect) check() error {
	switch {
	case len(d.rowEnd) > maxMarkBytes:
		return invalid("property %q may have up to %d bytes", recordSeparator, maxMarkBytes)
	case d.separator == "":
		return nil
	case d.quote != 0 && strings.IndexByte(d.separator, d.quote) >= 0, d.escape != 0 && strings.IndexByte(d.separator, d.escape) >= 0,
		d.comment == d.separator, strings.HasPrefix(d.rowEnd, d.separator):
		return invalid("property %q must differ from the quote, escape, comment and record marks", valueSeparator)
	}
	return nil
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}

// IsFormula tells whether a spreadsheet could run text, or whether text is such
// with apostrophes before it. The second makes the guard reversible.
func IsFormula(text string) bool {
	if text == "" || text[0] > '@' || text[0] >= '0' && text[0] <= '9' {
		return false
	}
	text = strings.TrimLeft(text, "' \t\r\n")
	if len(text) < 2 {
		return false
	} else if text[0] == '+' || text[0] == '-' {
		// Digits with points and commas are a number or plain text, in any locale.
		_, isNumber := record.Number(text[1:])
		return !isNumber && strings.Trim(text[1:], digits+".,") != "" && !isTelephone(text)
	}
	return text[0] == '=' || text[0] == '@'
}

// isTelephone is true of +49 (30) 12-34, which can name no function, cell or program.
func isTelephone(text string) bool {
	return text[0] == '+' && strings.Trim(text[1:], digits+" ()./-") == "" && strings.ContainsAny(text, digits)
}
