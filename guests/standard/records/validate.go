package records

import (
	"cmp"
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	invalidWriter    = "Record Writer for Invalid Records"
	accessStrategy   = "Schema Access Strategy"
	schemaRegistry   = "Schema Registry"
	schemaName       = "Schema Name"
	schemaText       = "Schema Text"
	allowExtraFields = "Allow Extra Fields"
	strictTypes      = "Strict Type Checking"
	forceTypes       = "Force Types From Reader Schema"
	detailsAttribute = "Validation Details Attribute Name"
	detailsLength    = "Maximum Validation Details Length"

	readerSchema, byName, byFormerName, byText = "reader-schema", "schema-name", "schema-name-property", "schema-text-property"

	valid, invalid = "valid", "invalid"
)

func validateRecord() sdk.Processor {
	named := kit.When(accessStrategy, byName, byFormerName)
	return sdk.Processor{Start: startValidation, Validate: validateSchema, Descriptor: sdk.Descriptor{
		Type: "ValidateRecord", FormerTypes: kit.NiFiClass("ValidateRecord"),
		Summary: "Parts the records that fit a schema from those that do not.",
		Properties: kit.RecordProperties(
			sdk.Property{
				Name: invalidWriter, FormerNames: []string{"invalid-record-writer"}, Service: sdk.RecordWriterService,
				Description: "Writes the invalid records, in place of the Record Writer. Set it if that one has a schema of its own.",
			},
			sdk.Property{
				Name: accessStrategy, FormerNames: []string{"schema-access-strategy"},
				Allowed: []string{readerSchema, byName, byFormerName, byText}, Default: readerSchema,
				Description: "Where the schema comes from. The two that speak of a name mean the same.",
			},
			sdk.Property{
				Name: schemaRegistry, FormerNames: []string{"schema-registry"}, When: named, Required: true, Service: "SchemaRegistry",
				Description: "The registry that has the schema.",
			},
			sdk.Property{
				Name: schemaName, FormerNames: []string{"schema-name"}, When: named, Default: "${schema.name}",
				Expressions: hostabi.ScopeFlowFile, Description: "The schema's name in the registry.",
			},
			sdk.Property{
				Name: schemaText, FormerNames: []string{"schema-text"}, When: kit.When(accessStrategy, byText), Default: "${avro.schema}",
				Expressions: hostabi.ScopeFlowFile, Description: "An Avro schema.",
			},
			kit.Flag(allowExtraFields, true, "Whether a record may have fields that the schema lacks.", "allow-extra-fields"),
			kit.Flag(strictTypes, true, `Whether a value must have its field's type. If not, one that converts is valid, such as "7" for an int.`,
				"strict-type-checking"),
			kit.Flag(forceTypes, false, "Converts values to the types of the reader's schema first. One that does not convert fails the FlowFile.",
				"coerce-types", "Force Types From Reader's Schema"),
			sdk.Property{
				Name: detailsAttribute, FormerNames: []string{"validation-details-attribute-name"}, Expressions: hostabi.ScopeFlowFile,
				Description: "The attribute that gets the line and the problems of each invalid record.",
			},
			sdk.Property{
				Name: detailsLength, FormerNames: []string{"maximum-validation-details-length"}, Kind: hostabi.KindPositive, Default: "1024",
				Expressions: hostabi.ScopeFlowFile, Description: "The most bytes in that attribute, up to 1 MiB.",
			},
		),
		Relationships: []sdk.Relationship{
			{Name: valid, Description: "The records that fit."},
			{Name: invalid, Description: "The others, with their values as they were read."},
			kit.RecordFailure(),
		},
		Writes: kit.RecordAttributes(),
	}}
}

func validateSchema(c sdk.Context) error {
	if !c.IsConstant(schemaText) {
		return nil
	}
	return kit.About(`property "`+schemaText+`"`, sdk.CheckSchema(c.Property(schemaText).Text))
}

type validator struct {
	rules sdk.Rules
	// registry and schema are the properties that give the schema, or "".
	registry, schema string
	invalidWriter    string
	// keepsInvalid is false if they are auto-terminated, and so need not be writable.
	keepsInvalid bool
}

func startValidation(c sdk.Context) (sdk.Trigger, error) {
	v := &validator{
		rules: sdk.Rules{
			ExtraFields: c.Property(allowExtraFields).Bool(), Convertible: !c.Property(strictTypes).Bool(), ReaderTypes: c.Property(forceTypes).Bool(),
		},
		invalidWriter: kit.RecordWriter, keepsInvalid: c.Connected(invalid),
	}
	if c.Property(invalidWriter).IsSet {
		v.invalidWriter = invalidWriter
	}
	switch c.Property(accessStrategy).Text {
	case byName, byFormerName:
		v.registry, v.schema = schemaRegistry, schemaName
	case byText:
		v.schema = schemaText
	}
	return sdk.EachRecordSet(v.validate), nil
}

func (v *validator) open(file sdk.FlowFile) (sdk.RecordReader, error) {
	from, err := file.ReadRecordsUnchecked(kit.RecordReader)
	if err != nil || v.schema == "" {
		return from, err
	}
	schema := file.Property(v.schema)
	if err = schema.Err; err == nil {
		err = from.Declare(v.registry, schema.Text)
	}
	return from, kit.About(v.schema, err)
}

func (v *validator) validate(s sdk.Session, file sdk.FlowFile) (string, error) {
	attribute := file.Property(detailsAttribute)
	room, err := file.Property(detailsLength).ParseInt()
	if err := cmp.Or(kit.About(detailsAttribute, attribute.Err), kit.About(detailsLength, err)); err != nil {
		return "", err
	} else if room < 1 {
		return "", errors.New("the " + detailsLength + " must be above zero")
	}
	from, err := v.open(file)
	if err != nil {
		return "", err
	}
	room = min(room, 1<<20)
	good, bad := &output{property: kit.RecordWriter}, &output{property: v.invalidWriter, options: sdk.InferSchema}
	var (
		details      []byte
		faulty       []int
		all, refused int64
	)
	err = from.Batches(func(size int) error {
		faulty = faulty[:0]
		err := from.Check(v.rules, func(record int, problem string) {
			if faulty = append(faulty, record); int64(len(details)) < room {
				details = append(append(details, problem...), "; "...)
			}
		})
		if all, refused = all+int64(size), refused+int64(len(faulty)); err != nil {
			return err
		}
		rest := faulty
		return from.Route(size, func(record int) (sdk.RecordWriter, error) {
			if len(rest) == 0 || rest[0] != record {
				return good.open(file, from)
			} else if rest = rest[1:]; !v.keepsInvalid {
				return sdk.RecordWriter{}, nil
			}
			return bad.open(file, from)
		})
	})
	if err = finishAll(err, good, bad); err != nil {
		return "", err
	}
	s.Count("Records Validated", all)
	s.Count("Records Found Valid", all-refused)
	s.Count("Records Found Invalid", refused)
	if bad.File != 0 {
		text := strings.ToValidUTF8(string(details[:min(int64(len(details)-len("; ")), room)]), "")
		if bad.File.Note("ROUTE", text); strings.TrimSpace(attribute.Text) != "" {
			bad.File.SetAttribute(attribute.Text, text)
		}
	}
	good.transfer(valid)
	bad.transfer(invalid)
	file.Remove()
	return "", nil
}
