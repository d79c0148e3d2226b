package lookup

import (
	"bytes"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// layout says how a file's rows become a table.
type layout struct {
	keyColumn, valueColumn         string
	givesRecords, allowsDuplicates bool
}

// table is the rows of a CSV file, by key.
type table struct {
	layout
	// rows has a cell's text or, for records, each cell as JSON and a line feed.
	rows rows
	// labels has each cell's name as JSON and a colon, so that rows need not repeat it.
	labels []string
	// result is where a record is put together.
	result []byte
}

func (t *table) find(key string) sdk.Found {
	const coordinateBytes = 32
	row, found := t.rows.get(key)
	if t.rows.discard(coordinateBytes + len(key)); !found {
		return sdk.Found{}
	} else if !t.givesRecords {
		return sdk.Text(t.copyOf(row))
	}
	t.result = append(t.result[:0], '{')
	for _, label := range t.labels {
		end := bytes.IndexByte(row, '\n')
		t.result, row = append(append(t.result, label...), row[:end]...), row[end+1:]
	}
	t.result = append(t.result, '}')
	return sdk.JSON(t.copyOf(t.result))
}

func (t *table) copyOf(result []byte) string {
	t.rows.discard(len(result))
	return string(result)
}

// loader fills a table from the host's batches.
type loader struct {
	*table
	from           sdk.RecordReader
	names          []string
	keyAt, valueAt int
	row            []byte
	duplicates     int
	firstDuplicate string
}

func loadTable(c sdk.Context, path string, layout layout) (*table, error) {
	if err := defineReader(c); err != nil {
		return nil, err
	}
	from, err := c.ReadRecordsAt(csvReader, path)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	l := &loader{table: &table{layout: layout, rows: newRows()}, from: from}
	if err := from.Batches(l.addBatch); err != nil {
		return nil, err
	}
	if l.rows.count == 0 {
		if schema, _ := from.Schema(); strings.Contains(schema, `"fields":[]`) {
			return nil, errors.New("it is empty, without even a header")
		}
		c.Warn(path + " has no rows")
	} else if l.duplicates > 0 {
		c.Warn(path + ": " + l.firstDuplicate + "; the last row of a key counts, and " + strconv.Itoa(l.duplicates) + " in all are passed over")
	}
	return l.table, nil
}

// addBatch takes cells as JSON, which records can then be made of as they are.
func (l *loader) addBatch(size int) error {
	batch, err := sdk.Call("records.fields", sdk.Arguments().Int(int64(l.from)))
	if err != nil {
		return err
	}
	repeated, repeatedKey := -1, ""
	for record := range size {
		if names := batch.Bytes(); l.names == nil {
			if err := l.findColumns(string(names)); err != nil {
				return err
			}
		}
		key, row := l.readRow(hostabi.ReadFields(batch.Bytes()))
		if len(bytes.TrimSpace(key)) == 0 {
			return errors.New(l.from.Where(record) + ": the key, in the column " + strconv.Quote(l.names[l.keyAt]) + ", is empty")
		}
		if l.rows.put(key, row) {
			if l.duplicates++; l.duplicates == 1 {
				repeated, repeatedKey = record, string(key)
			}
		}
	}
	if repeated < 0 {
		return nil
	}
	l.firstDuplicate = l.from.Where(repeated) + ": the key " + strconv.Quote(repeatedKey) + " is there twice"
	if !l.allowsDuplicates {
		return errors.New(l.firstDuplicate + "; see the property " + strconv.Quote(ignoreDuplicates))
	}
	return nil
}

// findColumns takes the names as a JSON array.
func (l *loader) findColumns(header string) (err error) {
	var labels []string
	for len(header) > 1 {
		label, err := strconv.QuotedPrefix(header[1:])
		if err != nil {
			return err
		}
		labels, l.names, header = append(labels, label), append(l.names, string(appendText(nil, []byte(label)))), header[1+len(label):]
	}
	if l.keyAt, err = findColumn(l.names, keyColumn, l.keyColumn); err != nil {
		return err
	} else if !l.givesRecords {
		l.valueAt, err = findColumn(l.names, valueColumn, l.valueColumn)
		return err
	}
	comma := ""
	for _, label := range slices.Delete(labels, l.keyAt, l.keyAt+1) {
		l.labels, comma = append(l.labels, comma+label+":"), ","
	}
	return nil
}

// findColumn prefers the exact spelling to one in another letter case.
func findColumn(names []string, property, wanted string) (int, error) {
	isAlike := func(name string) bool { return strings.EqualFold(strings.TrimSpace(name), strings.TrimSpace(wanted)) }
	if at := slices.Index(names, wanted); at >= 0 {
		return at, nil
	} else if at = slices.IndexFunc(names, isAlike); at >= 0 && !slices.ContainsFunc(names[at+1:], isAlike) {
		return at, nil
	}
	const mostShown = 20
	return 0, errors.New("property " + strconv.Quote(property) + " is " + strconv.Quote(wanted) +
		", but the columns are: " + strings.Join(names[:min(len(names), mostShown)], ", "))
}

// readRow gives bytes that last until the next row.
func (l *loader) readRow(cells hostabi.FieldReader) (key, row []byte) {
	var keyCell []byte
	l.row = l.row[:0]
	for i := 0; cells.More(); i++ {
		cell := cells.Bytes()
		if cell[0] != '"' { // null
			cell = emptyCell
		}
		if i == l.keyAt {
			keyCell = cell
		} else if l.givesRecords {
			l.row = append(append(l.row, cell...), '\n')
		}
		if !l.givesRecords && i == l.valueAt {
			l.row = appendText(l.row, cell)
		}
	}
	length := len(l.row)
	l.row = appendText(l.row, keyCell)
	return l.row[length:], l.row[:length]
}

var emptyCell = []byte(`""`)

// appendText decodes a JSON string. The host writes only escapes that Go has too.
func appendText(to, quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return append(to, quoted[1:len(quoted)-1]...)
	}
	text, _ := strconv.Unquote(string(quoted))
	return append(to, text...)
}
