package json

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	startingFieldStrategy = "Starting Field Strategy"
	startingFieldName     = "Starting Field Name"
	applicationStrategy   = "Schema Application Strategy"
	maxStringLength       = "Max String Length"
	parsingStrategy       = "Parsing Strategy"
	allowComments         = "Allow Comments"

	prettyPrint       = "Pretty Print JSON"
	scientific        = "Allow Scientific Notation"
	outputGrouping    = "Output Grouping"
	compressionFormat = "Compression Format"
	compressionLevel  = "Compression Level"
	inputHandling     = "Serialized JSON Input Handling"
)

// Services gives JsonTreeReader, JsonPathReader and JsonRecordSetWriter.
func Services(syntax record.SchemaSyntax) []host.Service {
	return []host.Service{Reader(syntax), PathReader(syntax), Writer(syntax)}
}

// SyntaxProperties declares the properties that [NewSyntax] reads.
func SyntaxProperties() []hostabi.Property {
	return []hostabi.Property{
		{Name: maxStringLength, NiFiDefault: "20 MB", Description: "The longest string to accept. Unset, only the limit of a record applies.", Kind: hostabi.KindSize},
		{
			Name: parsingStrategy, Default: "STANDARD", Allowed: []string{"STANDARD", "LENIENT"},
			Description: "`LENIENT` also accepts comments, single quotes, bare names and trailing commas.",
		},
		{Name: allowComments, Description: "`true` is the same as `LENIENT`.", Default: "false", Kind: hostabi.KindBoolean},
	}
}

// NewSyntax reads the properties of [SyntaxProperties].
func NewSyntax(settings host.Settings) (syntax Syntax, err error) {
	values := settings.Values
	syntax.Lenient = values[parsingStrategy] == "LENIENT" || values[allowComments] == "true"
	if size := values[maxStringLength]; size != "" {
		syntax.MaxString, err = units.ParseSize(size)
	}
	return syntax, err
}

// Reader is the service JsonTreeReader.
func Reader(schemas record.SchemaSyntax) host.Service {
	nested := record.When(startingFieldStrategy, "NESTED_FIELD")
	return record.NewService(hostabi.Descriptor{
		Type: "JsonTreeReader", FormerTypes: []string{"org.apache.nifi.json.JsonTreeReader"},
		Summary:  "Reads JSON objects as records: from an array, from lines, or one after another.",
		Provides: []string{record.ReaderInterface},
		Properties: slices.Concat(record.AccessProperties(record.InferSchema), []hostabi.Property{
			{
				Name: startingFieldStrategy, FormerNames: []string{"starting-field-strategy"}, Default: "ROOT_NODE",
				Allowed: []string{"ROOT_NODE", "NESTED_FIELD"}, Description: "Whether the records are at the top or inside a field.",
			},
			{
				Name: startingFieldName, FormerNames: []string{"starting-field-name"}, Required: true, When: nested,
				Description: "The field, at any depth, that holds a record or an array of them.",
			},
			{
				Name: applicationStrategy, FormerNames: []string{"schema-application-strategy"}, Default: "SELECTED_PART",
				Allowed: []string{"SELECTED_PART", "WHOLE_JSON"}, Description: "Whether the schema describes one record or the whole document.",
				When: slices.Concat(nested, record.When(record.AccessStrategy, record.SchemaByName, record.SchemaByText)),
			},
		}, SyntaxProperties(), record.FormatProperties()),
	}, func(settings host.Settings) (any, error) {
		syntax, err := NewSyntax(settings)
		if err != nil {
			return nil, err
		}
		syntax.StartingField = settings.Values[startingFieldName]
		access, err := record.NewAccess(settings, schemas)
		return &readerService{access: access, syntax: syntax, describesWhole: settings.Values[applicationStrategy] == "WHOLE_JSON"}, err
	})
}

type readerService struct {
	access         *record.Access
	syntax         Syntax
	describesWhole bool
	// paths are those of a JsonPathReader.
	paths []namedPath
}

func (s *readerService) open(call host.Call, file hostabi.Handle) *reader {
	return &reader{Scanner: NewScanner(call, call.Content(file), s.syntax), service: s, call: call, file: file}
}

func (s *readerService) OpenReader(call host.Call, file hostabi.Handle, options record.ReadOptions) (record.Reader, error) {
	schema, err := s.access.Declared(call, file)
	if err != nil {
		return nil, err
	}
	if s.describesWhole {
		if schema = findRecord(schema, s.syntax.StartingField); schema == nil {
			return nil, host.Errorf(hostabi.Invalid, "the schema has no field %q that holds records; see the property %q",
				s.syntax.StartingField, applicationStrategy)
		}
	}
	r := s.open(call, file)
	r.schema, r.fits = schema, schema != nil && !options.Unchecked
	return r, nil
}

// Access implements record.TextService.
func (s *readerService) Access() *record.Access { return s.access }

// IsTyped implements record.TextService.
func (*readerService) IsTyped() bool { return true }

// findRecord gives the schema of the records in the shallowest field of a name.
func findRecord(whole *record.Schema, name string) *record.Schema {
	seen := map[*record.Schema]bool{}
	for queue := []*record.Schema{whole}; len(queue) > 0; queue = queue[1:] {
		for _, field := range queue[0].Fields {
			inner := field.Schema.NonNull()
			if inner.Type == record.TypeArray {
				inner = inner.Items.NonNull()
			}
			if inner.Type == record.TypeRecord && field.Name == name {
				return inner
			} else if !seen[inner] {
				queue, seen[inner] = append(queue, inner), true
			}
		}
	}
	return nil
}

// Writer is the service JsonRecordSetWriter.
func Writer(schemas record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "JsonRecordSetWriter", FormerTypes: []string{"org.apache.nifi.json.JsonRecordSetWriter"},
		Summary:  "Writes records as a JSON array, or as an object on each line.",
		Provides: []string{record.WriterInterface},
		Properties: slices.Concat(record.WriterProperties(), record.WriterFormatProperties(), []hostabi.Property{
			{
				Name: outputGrouping, FormerNames: []string{"output-grouping"}, Default: "output-array",
				Allowed: []string{"output-array", "output-oneline"}, Description: "One array, or an object on each line.",
			},
			{Name: prettyPrint, Default: "false", Kind: hostabi.KindBoolean, Description: "Whether to indent an array."},
			record.NullsProperty("suppress-nulls"),
			{
				Name: scientific, Default: "false", Kind: hostabi.KindBoolean,
				Description: "Whether a computed number may have an exponent. One that was read from text keeps its spelling.",
			},
			{
				Name: inputHandling, Default: "ENABLED", Allowed: []string{"ENABLED", "DISABLED"},
				Description: "Whether strings that were read from JSON keep their escapes as they were.",
			},
			{
				Name: compressionFormat, FormerNames: []string{"compression-format"}, Default: "none",
				Allowed: []string{"none", "gzip", "zstd", "snappy framed"}, Description: "How to compress the content.",
			},
			{
				Name: compressionLevel, FormerNames: []string{"compression-level"}, Default: "1", When: record.When(compressionFormat, "gzip"),
				Allowed: []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9"}, Description: "From 0, which only stores, to 9, the smallest.",
			},
		}),
	}, func(settings host.Settings) (any, error) { return newWriterService(settings, schemas) })
}

func newWriterService(settings host.Settings, schemas record.SchemaSyntax) (*writerService, error) {
	access, err := record.NewAccess(settings, schemas)
	if err != nil {
		return nil, err
	}
	values := settings.Values
	s := &writerService{
		access: access, isArray: values[outputGrouping] == "output-array", compression: compressions[values[compressionFormat]],
		style: record.JSONStyle{
			Formats: access.Formats, Nulls: record.NullsOf(settings), Pretty: values[prettyPrint] == "true",
			Scientific: values[scientific] == "true", Respell: values[inputHandling] == "DISABLED",
		},
	}
	s.level, _ = strconv.Atoi(cmp.Or(values[compressionLevel], "1")) // the level is unset but for gzip
	if s.style.Pretty && !s.isArray {
		return nil, fmt.Errorf("property %q cannot be true when %q puts each object on one line", prettyPrint, outputGrouping)
	}
	return s, nil
}
