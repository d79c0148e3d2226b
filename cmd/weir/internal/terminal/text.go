// Package terminal prints for people. Whatever came from a flow, a module or a
// FlowFile passes through it, so that it cannot steer the terminal.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Line makes text safe to print on one line: control characters become their
// visible symbols, such as ␛.
func Line(text string) string { return strings.Map(visible, text) }

// Block is Line for text that may span lines. Those after the first are
// indented, so that they cannot pass for messages of their own.
func Block(text string) string {
	text = strings.Map(visibleInText, strings.TrimRight(text, "\n"))
	return strings.ReplaceAll(text, "\n", "\n    ")
}

func visible(r rune) rune {
	switch {
	case r < ' ':
		return '␀' + r
	case unicode.IsControl(r), unicode.Is(unicode.Bidi_Control, r):
		return unicode.ReplacementChar
	}
	return r
}

func visibleInText(r rune) rune {
	if r == '\n' || r == '\t' {
		return r
	}
	return visible(r)
}

// Is reports whether out is a terminal.
func Is(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// Copy writes data byte for byte to a file or a pipe, and as safe text to a
// terminal.
func Copy(out io.Writer, data io.Reader) error {
	if Is(out) {
		data = transform.NewReader(data, runes.Map(visibleInText))
	}
	_, err := io.Copy(out, data)
	return err
}

// JSON writes a value as indented JSON.
func JSON(out io.Writer, value any) error {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	return Copy(out, strings.NewReader(text.String()))
}

// Printf prints one line.
func Printf(out io.Writer, format string, values ...any) {
	fmt.Fprintln(out, Line(fmt.Sprintf(format, values...)))
}

// Table lays out rows in columns.
type Table [][]string

// Add appends a row.
func (t *Table) Add(cells ...string) { *t = append(*t, cells) }

func (t Table) String() string {
	var laidOut, text strings.Builder
	columns := tabwriter.NewWriter(&laidOut, 0, 0, 2, ' ', 0)
	for _, row := range t {
		for _, cell := range row {
			fmt.Fprint(columns, Line(cell), "\t")
		}
		fmt.Fprintln(columns)
	}
	columns.Flush()
	for line := range strings.Lines(laidOut.String()) {
		text.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return text.String()
}
