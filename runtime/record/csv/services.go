package csv

import (
	"maps"
	"slices"
	"strconv"

	"golang.org/x/text/encoding"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	csvFormat       = "CSV Format"
	valueSeparator  = "Value Separator"
	recordSeparator = "Record Separator"
	quoteCharacter  = "Quote Character"
	escapeCharacter = "Escape Character"
	commentMarker   = "Comment Marker"
	nullString      = "Null String"
	trimFields      = "Trim Fields"
	characterSet    = record.CharacterSet
	formulaGuard    = "Formula Guard"

	firstLineIsHeader = "Treat First Line as Header"
	ignoreHeader      = "Ignore CSV Header Column Names"
	allowDuplicates   = "Allow Duplicate Header Names"
	trimDoubleQuote   = "Trim Double Quote"
	skipLines         = "Skip Lines"
	decimalSeparator  = "Decimal Separator"

	includeHeader     = "Include Header Line"
	quoteMode         = "Quote Mode"
	trailingSeparator = "Include Trailing Delimiter"
)

var isCustom = record.When(csvFormat, customFormat)

// Services gives CSVReader and CSVRecordSetWriter.
func Services(syntax record.SchemaSyntax) []host.Service {
	return []host.Service{Reader(syntax), Writer(syntax)}
}

// dialectProperties takes the two that differ between reading and writing.
func dialectProperties(separator, trim hostabi.Property) []hostabi.Property {
	separator.Name, separator.Expressions, separator.When = valueSeparator, hostabi.ScopeFlowFile, isCustom
	trim.Name, trim.Kind, trim.When = trimFields, hostabi.KindBoolean, isCustom
	return []hostabi.Property{
		{
			Name: csvFormat, Default: customFormat, Allowed: append([]string{customFormat}, slices.Sorted(maps.Keys(formats))...),
			Description: "A named dialect, or `custom` to go by the other properties.",
		},
		separator,
		{Name: recordSeparator, Default: `\n`, When: isCustom, Description: "What ends a row. Any kind of line break is read as any other."},
		{Name: quoteCharacter, Default: `"`, Expressions: hostabi.ScopeFlowFile, When: isCustom, Description: "What encloses a value; empty for nothing."},
		{Name: escapeCharacter, NiFiDefault: `\`, Expressions: hostabi.ScopeFlowFile, When: isCustom, Description: "What takes the meaning from the character after it."},
		{Name: commentMarker, Expressions: hostabi.ScopeFlowFile, When: isCustom, Description: "What begins a line that is not a row."},
		{Name: nullString, When: isCustom, Description: "What stands for null. Unset, an empty cell does."},
		trim,
		record.CharsetProperty("The encoding. When reading, a byte order mark overrides it.", "csvutils-character-set"),
		{
			Name: formulaGuard, Default: "true", NiFiDefault: "false", Extension: true, Kind: hostabi.KindBoolean,
			Description: "Whether text that a spreadsheet would run has an apostrophe before it. The writer adds that and the reader removes it.",
		},
	}
}

// prepare reads the properties that the reader and the writer share.
func prepare(settings host.Settings, syntax record.SchemaSyntax) (*record.Access, encoding.Encoding, error) {
	charset, err := record.Charset(settings)
	if err != nil {
		return nil, nil, err
	} else if _, err := dialectFor(settings, nil, 0); err != nil {
		return nil, nil, err
	}
	access, err := record.NewAccess(settings, syntax)
	return access, charset, err
}

// Reader is the service CSVReader.
func Reader(syntax record.SchemaSyntax) host.Service {
	isDeclared := record.When(record.AccessStrategy, record.SchemaByName, record.SchemaByText)
	return record.NewService(hostabi.Descriptor{
		Type: "CSVReader", FormerTypes: []string{"org.apache.nifi.csv.CSVReader"},
		Summary:  "Reads the rows of a CSV file as records, however a spreadsheet saved it.",
		Provides: []string{record.ReaderInterface},
		Properties: slices.Concat(record.AccessProperties(record.InferSchema, "csv-header-derived"), dialectProperties(
			hostabi.Property{NiFiDefault: ",", Description: "What is between cells; `\\t` is a tab. Unset, it is found among comma, semicolon, tab and bar."},
			hostabi.Property{Default: "true", Description: "Whether to drop spaces around a value, outside its quotes."},
		), []hostabi.Property{
			{
				Name: firstLineIsHeader, FormerNames: []string{"Skip Header Line"}, NiFiDefault: "false", Kind: hostabi.KindBoolean, When: isDeclared,
				Description: "Unset, the first row is a header if it names the schema's fields.",
			},
			{
				Name: ignoreHeader, FormerNames: []string{"ignore-csv-header"}, Default: "false", Kind: hostabi.KindBoolean, When: isDeclared,
				Description: "Whether columns match the schema's fields by position, not by name.",
			},
			{
				Name: allowDuplicates, FormerNames: []string{"csvutils-allow-duplicate-header-names"}, Default: "true", Kind: hostabi.KindBoolean,
				Description: "Whether a second column `a` becomes `a_2`, or is an error.",
			},
			{Name: skipLines, NiFiDefault: "0", Extension: true, Kind: hostabi.KindCount, Description: "How many lines come before the table. Unset, a title is passed where it is clearly one."},
			{
				Name: decimalSeparator, NiFiDefault: ".", Extension: true, Allowed: []string{".", ","},
				Description: "What comes before the fraction of a number. Unset, it is a point, but between semicolons the numbers must show which it is.",
			},
			{
				Name: trimDoubleQuote, FormerNames: []string{"Trim double quote"}, Default: "false", NiFiDefault: "true", Kind: hostabi.KindBoolean,
				When: record.When(csvFormat, "rfc-4180"), Description: "Whether to drop a further pair of quotes that is part of a value.",
			},
			{
				Name: "CSV Parser", FormerNames: []string{"csv-reader-csv-parser"}, Allowed: []string{"commons-csv", "jackson-csv", "fast-csv"},
				Description: "NiFi's choice of Java library. One parser reads what each of them does.",
			},
		}, record.FormatProperties()),
	}, func(settings host.Settings) (any, error) {
		access, charset, err := prepare(settings, syntax)
		values := settings.Values
		s := &readerService{
			settings: settings, access: access, charset: charset, header: values[firstLineIsHeader],
			allowsDuplicates: values[allowDuplicates] != "false", hasSkipLines: values[skipLines] != "",
			trimsQuotes: values[trimDoubleQuote] == "true", guardsFormulas: values[formulaGuard] == "true",
			decimalMark: values[decimalSeparator],
		}
		strategy := values[record.AccessStrategy]
		s.ignoresNames = values[ignoreHeader] == "true" && (strategy == record.SchemaByName || strategy == record.SchemaByText)
		s.skipLines, _ = strconv.Atoi(values[skipLines])
		return s, err
	})
}

// Writer is the service CSVRecordSetWriter.
func Writer(syntax record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "CSVRecordSetWriter", FormerTypes: []string{"org.apache.nifi.csv.CSVRecordSetWriter"},
		Summary:  "Writes records as CSV, with a column for every field that any of them has.",
		Provides: []string{record.WriterInterface},
		Properties: slices.Concat(record.WriterProperties(), dialectProperties(
			hostabi.Property{Default: ",", Description: "What is between cells; `\\t` is a tab."},
			hostabi.Property{Default: "false", NiFiDefault: "true", Description: "Whether to drop spaces around a value."},
		), []hostabi.Property{
			{Name: includeHeader, Default: "true", Kind: hostabi.KindBoolean, Description: "Whether the first row has the names of the fields."},
			{
				Name: quoteMode, Default: quoteMinimal, Allowed: []string{quoteMinimal, quoteAll, quoteNonNumeric, quoteNone}, When: isCustom,
				Description: "Which values are quoted. Null never is.",
			},
			{Name: trailingSeparator, Default: "false", Kind: hostabi.KindBoolean, When: isCustom, Description: "Whether a separator follows the last cell too."},
			{
				Name: "CSV Writer", FormerNames: []string{"csv-writer"}, Allowed: []string{"commons-csv", "fast-csv"},
				Description: "NiFi's choice of Java library. One writer writes what each of them does.",
			},
		}, record.WriterFormatProperties()),
	}, func(settings host.Settings) (any, error) {
		access, charset, err := prepare(settings, syntax)
		values, mode := settings.Values, settings.Values[quoteMode]
		return &writerService{
			settings: settings, access: access, charset: charset,
			quotesText: mode == quoteAll || mode == quoteNonNumeric, quotesNumbers: mode == quoteAll, neverQuotes: mode == quoteNone,
			hasHeader: values[includeHeader] == "true", hasTrailingSeparator: values[trailingSeparator] == "true",
			guardsFormulas: values[formulaGuard] == "true",
		}, err
	})
}
