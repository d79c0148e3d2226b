package lookup

import (
	"errors"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	csvFile          = "CSV File"
	csvFormat        = "CSV Format"
	keyColumn        = "Lookup Key Column"
	valueColumn      = "Lookup Value Column"
	ignoreDuplicates = "Ignore Duplicates"

	// csvReader names the reader that the service defines for itself.
	csvReader = "table"
	// checkInterval spares a stream of small batches a look at the disk for each.
	checkInterval = time.Second
)

var isCustom = kit.When(csvFormat, "custom")

// formatAliases gives CSVReader's names for the formats that only these services have.
var formatAliases = map[string]string{"default": "excel", "RFC4180": "rfc-4180"}

// readerProperties are handed to CSVReader as they are.
var readerProperties = []sdk.Property{
	{Name: "Character Set", FormerNames: []string{"csvutils-character-set"}, Default: "UTF-8", Kind: hostabi.KindCharset, Expressions: hostabi.ScopeEnvironment, Description: "The encoding. A byte order mark overrides it."},
	{Name: "Value Separator", NiFiDefault: ",", When: isCustom, Expressions: hostabi.ScopeEnvironment, Description: "What is between cells; `\\t` is a tab. Unset, it is found among comma, semicolon, tab and bar."},
	{Name: "Quote Character", When: isCustom, Default: `"`, Expressions: hostabi.ScopeEnvironment, Description: "What encloses a value; empty for nothing."},
	{Name: "Escape Character", NiFiDefault: `\`, When: isCustom, Expressions: hostabi.ScopeEnvironment, Description: "What takes the meaning from the character after it."},
	{Name: "Comment Marker", When: isCustom, Expressions: hostabi.ScopeEnvironment, Description: "What begins a line that is not a row."},
	{Name: "Trim Fields", When: isCustom, Default: "true", Kind: hostabi.KindBoolean, Description: "Whether to drop spaces around a value, outside its quotes."},
	{Name: "Skip Lines", NiFiDefault: "0", Extension: true, Kind: hostabi.KindCount, Description: "How many lines come before the header. Unset, a title is passed where it is clearly one."},
}

func columnProperty(name, formerName, description string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: []string{formerName}, Required: true, Expressions: hostabi.ScopeEnvironment, Description: description}
}

func csvValueService() sdk.LookupService {
	return csvService("SimpleCsvFileLookupService", "Looks up the coordinate key in a CSV file, and gives one cell of its row as text.",
		columnProperty(valueColumn, "lookup-value-column", "The header of the column that has the results."))
}

func csvRecordService() sdk.LookupService {
	return csvService("CSVRecordLookupService", "Looks up the coordinate key in a CSV file, and gives the rest of its row as a record of strings.")
}

func csvService(name, summary string, own ...sdk.Property) sdk.LookupService {
	descriptor := tableService(name, summary)
	descriptor.Needs = []hostabi.Need{hostabi.NeedFiles}
	descriptor.Properties = slices.Concat([]sdk.Property{
		{
			Name: csvFile, FormerNames: []string{"csv-file"}, Required: true, Kind: hostabi.KindFile, Expressions: hostabi.ScopeEnvironment,
			Description: "The file, which has a header. It is read again when it changes.",
		},
		columnProperty(keyColumn, "lookup-key-column", "The header of the column that has the keys."),
	}, own, []sdk.Property{
		kit.Flag(ignoreDuplicates, true, "Whether the last row of a repeated key counts, with a warning. Otherwise that is an error.", "ignore-duplicates"),
		{
			Name: csvFormat, FormerNames: []string{"csv-format"}, Default: "custom", NiFiDefault: "default",
			Allowed:     []string{"custom", "default", "excel", "informix-unload", "informix-unload-csv", "mysql", "rfc-4180", "RFC4180", "tdf"},
			Description: "A dialect of CSVReader, or `custom` to go by the other properties. `default` is `excel`.",
		},
	}, readerProperties, []sdk.Property{
		{
			Name: "Quote Mode", When: isCustom, Allowed: []string{"ALL", "MINIMAL", "NON_NUMERIC", "NONE"},
			Description: "Which values the file's writer quoted. Each way is read alike.",
		},
	})
	return sdk.LookupService{Descriptor: descriptor, Validate: defineReader, Start: startCSV}
}

// defineReader also checks the dialect.
func defineReader(c sdk.Context) error {
	format := c.Property(csvFormat).Text
	if alias, found := formatAliases[format]; found {
		format = alias
	}
	settings := []string{"Schema Access Strategy", "csv-header-derived", csvFormat, format}
	for _, property := range readerProperties {
		if value := c.Property(property.Name); value.Err != nil {
			return kit.About("property "+strconv.Quote(property.Name), value.Err)
		} else if value.IsSet {
			settings = append(settings, property.Name, value.Text)
		}
	}
	return c.DefineRecordService(csvReader, "CSVReader", settings...)
}

// watchedTable is a table that follows its file.
type watchedTable struct {
	path   string
	layout layout
	// table is nil while the file cannot be read.
	table    *table
	identity string
	batch    int64
	checked  time.Time
}

func startCSV(c sdk.Context) (sdk.Lookup, error) {
	path, keys, values := c.Property(csvFile), c.Property(keyColumn), c.Property(valueColumn)
	if err := errors.Join(kit.About(csvFile, path.Err), kit.About(keyColumn, keys.Err), kit.About(valueColumn, values.Err)); err != nil {
		return nil, err
	}
	w := &watchedTable{path: path.Text, layout: layout{
		keyColumn: keys.Text, valueColumn: values.Text, givesRecords: !values.IsSet, allowsDuplicates: c.Property(ignoreDuplicates).Bool(),
	}}
	return w.lookup, w.refresh(c)
}

func (w *watchedTable) lookup(c sdk.Context, coordinates map[string]string) (sdk.Found, error) {
	if w.batch != c.Batch() { // all of a batch sees one version of the file
		w.batch = c.Batch()
		if err := w.refresh(c); err != nil {
			return sdk.Found{}, err
		}
	}
	return w.table.find(coordinates[key]), nil
}

func (w *watchedTable) refresh(c sdk.Context) error {
	now := time.Now().Round(0) // the engine's clock, which also ages the cache
	if w.table != nil && now.Sub(w.checked).Abs() < checkInterval {
		return nil
	}
	identity, err := identityOf(w.path)
	if w.table != nil && (identity == w.identity || errors.Is(err, hostabi.Unavailable)) {
		w.checked = now
		return nil
	}
	if w.table != nil { // two tables might not fit
		w.table = nil
		runtime.GC()
	}
	if err != nil {
		return err
	}
	loaded, err := loadTable(c, w.path, w.layout)
	if after, _ := identityOf(w.path); after != identity {
		err = errors.New("it changed while it was read; write a new version under another name and rename it")
	}
	if err == nil {
		w.table, w.identity, w.checked = loaded, identity, now
	}
	return kit.About(w.path, err)
}

// identityOf fails with hostabi.Unavailable while the file is being written,
// when its missing rows would pass for misses.
func identityOf(path string) (string, error) {
	answer, err := sdk.Call("files.identity", sdk.Arguments().Text(path).Text("").Bool(true))
	return answer.Text(), err
}
