// Package xml reads and writes records as XML. It expands no entity beyond
// XML's own five, and opens nothing that a document refers to.
package xml

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding/ianaindex"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

const (
	recordsAsArray  = "Expect Records as Array"
	attributePrefix = "Attribute Prefix"
	contentField    = "Field Name for Content"
	parseAttributes = "Parse XML Attributes"

	prettyPrint     = "Pretty Print XML"
	omitDeclaration = "Omit XML Declaration"
	rootTag         = "Name of Root Tag"
	recordTag       = "Name of Record Tag"
	arrayWrapping   = "Wrap Elements of Arrays"
	arrayTag        = "Array Tag Name"

	noWrapping     = "no-wrapping"
	tagAsWrapper   = "use-property-as-wrapper"
	tagForElements = "use-property-for-elements"
)

// Services gives XMLReader and XMLRecordSetWriter.
func Services(syntax record.SchemaSyntax) []host.Service {
	return []host.Service{Reader(syntax), Writer(syntax)}
}

// Reader is the service XMLReader.
func Reader(syntax record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "XMLReader", FormerTypes: []string{"org.apache.nifi.xml.XMLReader"},
		Summary:  "Reads an XML document as a record, or each child of its root as one.",
		Provides: []string{record.ReaderInterface},
		Properties: slices.Concat(record.AccessProperties(record.InferSchema), []hostabi.Property{
			{
				Name: recordsAsArray, FormerNames: []string{"record_format"}, Default: "false", Kind: hostabi.KindBoolean,
				Expressions: hostabi.ScopeFlowFile, Description: "Whether the root element only encloses the records. If not, it is the record.",
			},
			{
				Name: parseAttributes, FormerNames: []string{"parse_xml_attributes"}, Default: "true", Kind: hostabi.KindBoolean,
				When: record.When(record.AccessStrategy, record.InferSchema), Description: "Whether an element's attributes become fields.",
			},
			{
				Name: attributePrefix, FormerNames: []string{"attribute_prefix"}, Expressions: hostabi.ScopeFlowFile,
				Description: "What comes before an attribute's name in the name of its field.",
			},
			{
				Name: contentField, FormerNames: []string{"content_field_name"}, Default: defaultContentField, Expressions: hostabi.ScopeFlowFile,
				Description: "The field for the text of an element that also has attributes or children.",
			},
		}, record.FormatProperties()),
	}, func(settings host.Settings) (any, error) {
		access, err := record.NewAccess(settings, syntax)
		return &readerService{settings, access}, err
	})
}

// Writer is the service XMLRecordSetWriter.
func Writer(syntax record.SchemaSyntax) host.Service {
	return record.NewService(hostabi.Descriptor{
		Type: "XMLRecordSetWriter", FormerTypes: []string{"org.apache.nifi.xml.XMLRecordSetWriter"},
		Summary:  "Writes records as XML, with an element for each field.",
		Provides: []string{record.WriterInterface},
		Properties: slices.Concat(record.WriterProperties(), record.WriterFormatProperties(), []hostabi.Property{
			{Name: rootTag, FormerNames: []string{"root_tag_name"}, Description: "The element around all records. More than one record needs it."},
			{Name: recordTag, FormerNames: []string{"record_tag_name"}, Description: "The element around each record. Unset, it has the schema's name."},
			{
				Name: arrayWrapping, FormerNames: []string{"array_wrapping"}, Default: noWrapping, Allowed: []string{noWrapping, tagAsWrapper, tagForElements},
				Description: "Whether an array only repeats its field's element, has `Array Tag Name` around those, or has that for each of its elements.",
			},
			{
				Name: arrayTag, FormerNames: []string{"array_tag_name"}, Required: true, When: record.When(arrayWrapping, tagAsWrapper, tagForElements),
				Description: "The name that arrays are wrapped with.",
			},
			record.NullsProperty("suppress_nulls"),
			{Name: prettyPrint, FormerNames: []string{"pretty_print_xml"}, Default: "false", Kind: hostabi.KindBoolean, Description: "Whether to indent."},
			{
				Name: omitDeclaration, FormerNames: []string{"omit_xml_declaration"}, Default: "false", Kind: hostabi.KindBoolean,
				Description: "Whether to leave out `<?xml … ?>`.",
			},
			record.CharsetProperty("The encoding. A character that it lacks is written as a reference."),
		}),
	}, func(settings host.Settings) (any, error) { return newWriterService(settings, syntax) })
}

func newWriterService(settings host.Settings, syntax record.SchemaSyntax) (*writerService, error) {
	charset, err := record.Charset(settings)
	if err != nil {
		return nil, err
	}
	values := settings.Values
	for _, property := range []string{rootTag, recordTag, arrayTag} {
		if name := values[property]; name != "" && (!isName(name) || !canEncode(charset, name)) {
			return nil, fmt.Errorf("property %q: %s cannot be the name of an XML element", property, record.Quote(name))
		}
	}
	s := &writerService{
		charset: charset, nulls: record.NullsOf(settings), isPretty: values[prettyPrint] == "true",
		rootTag: values[rootTag], recordTag: values[recordTag], wrapping: values[arrayWrapping], arrayTag: values[arrayTag],
	}
	if values[omitDeclaration] != "true" {
		s.declaration = `<?xml version="1.0" ?>`
		name, _ := ianaindex.MIME.Name(charset)
		if name = cmp.Or(name, values[record.CharacterSet]); !strings.EqualFold(name, "UTF-8") {
			s.declaration = `<?xml version="1.0" encoding="` + name + `"?>`
		}
	}
	s.access, err = record.NewAccess(settings, syntax)
	return s, err
}

func invalid(format string, values ...any) error {
	return host.Errorf(hostabi.Invalid, format, values...)
}
