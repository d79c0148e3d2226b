// Package listing has what the processors that list files share, wherever the
// files are: their properties, and their output as FlowFiles or as records.
package listing

import (
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	strategy      = "Listing Strategy"
	initialTarget = "Entity Tracking Initial Listing Target"
	window        = "Entity Tracking Time Window"

	// Precision is the property that says how exact the files' times are.
	Precision = "Target System Timestamp Precision"
)

// Properties declares the shared settings. Precision allows auto-detect and the values given.
func Properties(aboutPrecision string, precisions ...string) []sdk.Property {
	return []sdk.Property{
		{
			Name: strategy, FormerNames: []string{"listing-strategy"}, Default: "timestamps", Allowed: []string{"timestamps", "entities", "none"},
			Description: "With timestamps or entities, each version of a file is listed once. With none, it is listed on every run.",
		},
		{
			Name: initialTarget, FormerNames: []string{"et-initial-listing-target"}, Default: "all", Allowed: []string{"all", "window"},
			When:        kit.When(strategy, "entities"),
			Description: "Whether the first run lists every file, or only those changed within the time window.",
		},
		{
			Name: window, FormerNames: []string{"et-time-window"}, Default: "3 hours", Kind: hostabi.KindDuration, Expressions: hostabi.ScopeEnvironment,
			When:        kit.When(initialTarget, "window"),
			Description: "How far back the first run looks.",
		},
		{
			Name: Precision, FormerNames: []string{"target-system-timestamp-precision"},
			Default: "auto-detect", Allowed: append([]string{"auto-detect"}, precisions...), Description: aboutPrecision,
		},
		{
			Name: kit.RecordWriter, FormerNames: []string{"record-writer"}, Service: sdk.RecordWriterService,
			Description: "Lists the files as the records of one FlowFile, with the fields filename, path, directory, size, lastModified, permissions, owner and group.",
		},
	}
}

// Relationships declares the one way out.
func Relationships() []sdk.Relationship {
	return []sdk.Relationship{{Name: sdk.Success, Description: "An empty FlowFile for each file, or one of records."}}
}

// RecordAttributes documents what a FlowFile of records has.
func RecordAttributes() []sdk.Attribute {
	return []sdk.Attribute{
		{Name: "record.count", Description: "With a Record Writer, how many files are listed."},
		{Name: "mime.type", Description: "With a Record Writer, that of its format."},
	}
}

// Settings are the values of the Properties.
type Settings struct {
	// Remembers is false if every run lists every file.
	Remembers bool
	window    sdk.Value
	records   bool
}

// ReadSettings reads them.
func ReadSettings(c sdk.Context) (Settings, error) {
	_, err := c.Property(window).ParseDuration()
	return Settings{c.Property(strategy).Text != "none", c.Property(window), c.Property(kit.RecordWriter).IsSet}, kit.About(window, err)
}

// Horizon is the time before which a first run counts files as listed, or zero.
func (s Settings) Horizon() time.Time {
	if !s.window.IsSet {
		return time.Time{}
	}
	return time.Now().Add(-s.window.Duration())
}

// Entry is a file as a record shows it. Modified is in Unix milliseconds.
type Entry struct {
	Name, Directory           string
	Size, Modified            int64
	Permissions, Owner, Group string
}

// Output is what one session lists.
type Output struct {
	session sdk.Session
	records bool
	lines   []byte
}

// Output starts one, which must be finished.
func (s Settings) Output(session sdk.Session) *Output {
	return &Output{session: session, records: s.records}
}

// Add lists a file. If it gets a FlowFile of its own, describe sets the attributes.
func (o *Output) Add(e Entry, describe func(sdk.FlowFile)) {
	if !o.records {
		file := o.session.Create()
		describe(file)
		file.Transfer(sdk.Success)
		return
	}
	o.lines = strconv.AppendInt(append(o.lines, `{"directory":false,"size":`...), e.Size, 10)
	o.lines = strconv.AppendInt(append(o.lines, `,"lastModified":`...), e.Modified, 10)
	for _, field := range [...][2]string{{"filename", e.Name}, {"path", e.Directory}, {"permissions", e.Permissions}, {"owner", e.Owner}, {"group", e.Group}} {
		if field[1] != "" {
			o.lines = append(hostabi.AppendJSONString(append(o.lines, ','), field[0]), ':')
			o.lines = hostabi.AppendJSONString(o.lines, strings.ToValidUTF8(field[1], "\uFFFD"))
		}
	}
	o.lines = append(o.lines, "}\n"...)
}

const schema = `{"type":"record","name":"nifiRecord","namespace":"org.apache.nifi","fields":[` +
	`{"name":"filename","type":"string"},{"name":"path","type":"string"},{"name":"directory","type":"boolean"},{"name":"size","type":"long"},` +
	`{"name":"lastModified","type":{"type":"long","logicalType":"timestamp-millis"}},` +
	`{"name":"permissions","type":["null","string"]},{"name":"owner","type":["null","string"]},{"name":"group","type":["null","string"]}]}`

// Finish sends the records on, if there are any.
func (o *Output) Finish() error {
	if len(o.lines) == 0 {
		return nil
	}
	return kit.About(kit.RecordWriter, o.writeRecords())
}

func (o *Output) writeRecords() error {
	const reader = "listed files"
	if err := o.session.DefineRecordService(reader, "JsonTreeReader", "Schema Access Strategy", "schema-text-property", "Schema Text", schema); err != nil {
		return err
	}
	from, err := o.session.ReadRecordsIn(reader, o.lines)
	if err != nil {
		return err
	}
	file := o.session.Create()
	to, err := file.WriteRecords(kit.RecordWriter, from)
	if err == nil {
		_, err = from.CopyAll(to)
	}
	if err == nil {
		_, err = to.Finish()
	}
	if err == nil {
		file.Transfer(sdk.Success)
	}
	return err
}
