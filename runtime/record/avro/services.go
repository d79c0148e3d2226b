package avro

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	cacheSize          = "Cache Size"
	compressionFormat  = "Compression Format"
	validationStrategy = "Validation Strategy"
	validateNames      = "Validate Field Names"

	readEmbedded  = "embedded-avro-schema"
	writeEmbedded = "avro-embedded"
)

// Services gives AvroSchemaRegistry, AvroReader and AvroRecordSetWriter.
func Services() []host.Service { return []host.Service{Registry(), Reader(), Writer()} }

var cacheProperty = hostabi.Property{
	Name: cacheSize, FormerNames: []string{"cache-size"}, Default: "1000", Kind: hostabi.KindCount,
	Description: "How many schemas to keep ready, within 1 MiB of their text.",
}

// Registry is the service AvroSchemaRegistry.
func Registry() host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "AvroSchemaRegistry", FormerTypes: []string{"org.apache.nifi.schemaregistry.services.AvroSchemaRegistry"},
		Summary:  "Holds schemas that readers and writers find by name.",
		Provides: []string{record.RegistryInterface},
		Properties: []hostabi.Property{
			{
				Name: validationStrategy, Default: "VALIDATE", Allowed: []string{"VALIDATE", "NONE"},
				Description: "`NONE` allows what Avro forbids, such as a space in a field's name.",
			},
			{
				Name: validateNames, FormerNames: []string{"avro-reg-validated-field-names"}, Default: "true", Kind: hostabi.KindBoolean,
				Description: "`false` is the same as `NONE`.",
			},
		},
		Dynamic: &hostabi.Dynamic{Description: "A schema's name, and the Avro schema of a record."},
	}, enableRegistry)
}

type registry map[string]*record.Schema

func enableRegistry(settings host.Settings) (any, error) {
	schemas, problems := registry{}, []error(nil)
	isStrict := settings.Values[validationStrategy] != "NONE" && settings.Values[validateNames] != "false"
	for _, name := range settings.Dynamic {
		schema, err := ParseSchema(settings.Values[name])
		if err == nil && schema.Type != record.TypeRecord {
			err = invalid("it must describe a record, not the type %s", schema.Type)
		} else if err == nil && isStrict {
			if err = checkStrictly(schema, map[*record.Schema]bool{}); err != nil {
				err = fmt.Errorf("%w; or set %q to NONE", err, validationStrategy)
			}
		}
		if schemas[name] = schema; err != nil {
			problems = append(problems, fmt.Errorf("property %q: %w", name, err))
		}
	}
	return schemas, errors.Join(problems...)
}

func (r registry) Schema(name string) (*record.Schema, error) {
	if schema := r[name]; schema != nil {
		return schema, nil
	}
	return nil, invalid("the registry has no schema named %s", record.Quote(name))
}

// Reader is the service AvroReader.
func Reader() host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "AvroReader", FormerTypes: []string{"org.apache.nifi.avro.AvroReader"},
		Summary:    "Reads an Avro container file or, given its schema, bare Avro data.",
		Provides:   []string{record.ReaderInterface},
		Properties: append(record.AccessProperties(readEmbedded), cacheProperty),
	}, func(settings host.Settings) (any, error) {
		access, err := record.NewAccess(settings, Syntax)
		entries, _ := strconv.Atoi(settings.Values[cacheSize])
		return &readerService{access, newCache[string, *record.Schema](entries)}, err
	})
}

type readerService struct {
	access *record.Access
	parsed *cache[string, *record.Schema]
}

func (s *readerService) OpenReader(call host.Call, file hostabi.Handle, options record.ReadOptions) (record.Reader, error) {
	declared, err := s.access.Declared(call, file)
	if err != nil {
		return nil, err
	}
	content := call.Content(file)
	if !isContainer(content) {
		if declared == nil {
			return nil, invalid("the content is not an Avro container file; bare Avro data needs its schema to be given")
		}
		return &reader{source: openBare(call, content, declared, false), schema: declared}, nil
	}
	from, err := openContainer(call, content)
	if err != nil {
		return nil, err
	}
	from.tab.Add(record.SchemaWeight(from.schemaText))
	if from.schema, err = s.parse(from.schemaText); err != nil {
		from.close()
		return nil, fmt.Errorf("the Avro header: %w", err)
	}
	r := &reader{source: from, schema: from.schema, wraps: from.schema.Type != record.TypeRecord}
	if r.arena.Tab = &from.tab; declared != nil {
		r.schema, r.fits = declared, !options.Unchecked
	} else if r.wraps {
		r.schema = &record.Schema{Type: record.TypeRecord, Fields: []record.Field{{Name: valueField, Schema: from.schema}}}
	}
	return r, nil
}

func (s *readerService) parse(text string) (*record.Schema, error) {
	if schema, found := s.parsed.get(text); found {
		return schema, nil
	}
	schema, err := ParseSchema(text)
	if err == nil {
		s.parsed.add(text, schema, len(text))
	}
	return schema, err
}

// codecNames has Avro's name for each Compression Format. NiFi's LZO is xz.
var codecNames = map[string]string{
	"NONE": noCodec, "DEFLATE": "deflate", "SNAPPY": "snappy", "BZIP2": "bzip2", "LZO": "xz", "XZ": "xz", "ZSTANDARD": "zstandard",
}

// Writer is the service AvroRecordSetWriter.
func Writer() host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "AvroRecordSetWriter", FormerTypes: []string{"org.apache.nifi.avro.AvroRecordSetWriter"},
		Summary:  "Writes an Avro container file or, if the schema is passed on in another way, bare Avro data.",
		Provides: []string{record.WriterInterface},
		Properties: append(record.WriterProperties(writeEmbedded), hostabi.Property{
			Name: compressionFormat, FormerNames: []string{"compression-format"}, Default: "NONE",
			Allowed: slices.Sorted(maps.Keys(codecNames)), Description: "How a container's blocks are compressed. `LZO` means `XZ`, as in NiFi.",
		}, cacheProperty),
	}, func(settings host.Settings) (any, error) {
		access, err := record.NewAccess(settings, Syntax)
		entries, _ := strconv.Atoi(settings.Values[cacheSize])
		s := &writerService{access, codecNames[settings.Values[compressionFormat]], newCache[*record.Schema, *layout](entries)}
		if settings.Values[record.WriteStrategy] != writeEmbedded {
			if s.codecName != noCodec {
				err = errors.Join(err, fmt.Errorf("property %q needs %q to be %s, since only a container file names its codec",
					compressionFormat, record.WriteStrategy, writeEmbedded))
			}
			s.codecName = ""
		}
		return s, err
	})
}

type writerService struct {
	access *record.Access
	// codecName is empty for bare data.
	codecName string
	layouts   *cache[*record.Schema, *layout]
}

func (s *writerService) OpenWriter(call host.Call, file hostabi.Handle, inherited record.SchemaSource) (record.Writer, error) {
	given, err := s.access.Declared(call, file)
	isDeclared := given != nil
	if err == nil && !isDeclared && inherited != nil {
		given, err = inherited()
	}
	if err != nil {
		return nil, err
	}
	w := &writer{
		output:  output{Output: record.NewOutput(call, file), encoder: encoder{checkpoint: call.Checkpoint}, codecName: s.codecName},
		service: s, call: call, file: file, given: given, isDeclared: isDeclared,
	}
	w.arena.Tab, w.encoder.arena.Tab = &w.Tab, &w.Tab
	return w, nil
}

func (s *writerService) layoutOf(schema *record.Schema) *layout {
	l, found := s.layouts.get(schema)
	if !found {
		l = newLayout(schema)
		s.layouts.add(schema, l, len(l.text))
	}
	return l
}
