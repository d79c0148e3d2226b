package database

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	statementType    = "Statement Type"
	typeFromFile     = "Use statement.type Attribute"
	catalogName      = "Database Name"
	schemaName       = "Schema Name"
	translateNames   = "Translate Field Names"
	translation      = "Column Name Translation Strategy"
	unmatchedFields  = "Unmatched Field Behavior"
	unmatchedColumns = "Unmatched Column Behavior"
	updateKeys       = "Update Keys"
	deleteKeys       = "Delete Keys"
	binaryFormat     = "Binary String Format"
	sqlField         = "Field Containing SQL"
	manyStatements   = "Allow Multiple SQL Statements"
	maxBatch         = "Maximum Batch Size"
	preProcessing    = "Pre-Processing SQL"
	postProcessing   = "Post-Processing SQL"
	putRecordError   = "putdatabaserecord.error"

	failOnFields, failOnColumns, warnOnColumns = "Fail on Unmatched Fields", "Fail on Unmatched Columns", "Warn on Unmatched Columns"
)

// mappingProperties declares how records are matched with a table.
func mappingProperties(actions ...string) []sdk.Property {
	const former, quoted = "put-db-record-", "names are taken from the database, and always quoted"
	return []sdk.Property{
		{Name: statementType, FormerNames: []string{former + "statement-type"}, Required: true, Allowed: append(actions, typeFromFile), Description: "What each record does."},
		required(perFile(tableName, "The table, perhaps after its schema and a dot.", former+"table-name")),
		perFile(schemaName, "The table's schema.", former+"schema-name"),
		perFile(catalogName, "The table's database.", "Catalog Name", former+"catalog-name"),
		kit.Flag(translateNames, true, "Lets a field's name differ from its column's in letter case and underscores.", former+"translate-field-names"),
		choice(unmatchedFields, "What happens if a field has no column.", []string{"Ignore Unmatched Fields", failOnFields}, former+"unmatched-field-behavior"),
		choice(unmatchedColumns, "What happens if a column that cannot be null and has no default has no field.",
			[]string{failOnColumns, warnOnColumns, "Ignore Unmatched Columns"}, former+"unmatched-column-behavior"),
		perFile(updateKeys, "The columns that identify a row, with commas between. Unset, they are the primary key.", former+"update-keys"),
		unneeded("Quote Column Identifiers", quoted, former+"quoted-identifiers", "jts-quoted-identifiers"),
		unneeded("Quote Table Identifiers", quoted, former+"quoted-table-identifiers", "jts-quoted-table-identifiers"),
		unneeded("Table Schema Cache Size", "a table is looked up once for each batch of FlowFiles", "table-schema-cache-size"),
	}
}

// mapping is those properties' values for a FlowFile.
type mapping struct {
	catalog, schema, table, action, keys, ignored, binary string
	translates, allFields, allColumns, warns              bool
}

func readMapping(file sdk.FlowFile) (m mapping, err error) {
	text := func(property string) string { return textOf(file, property, &err) }
	m = mapping{catalog: text(catalogName), schema: text(schemaName), table: text(tableName), action: text(statementType), ignored: "_"}
	m.translates, m.allFields = text(translateNames) == "true", text(unmatchedFields) == failOnFields
	m.allColumns, m.warns = text(unmatchedColumns) == failOnColumns, text(unmatchedColumns) == warnOnColumns
	if m.action == typeFromFile {
		m.action = strings.ToUpper(strings.TrimSpace(file.Attribute("statement.type")))
	}
	if m.action != "DELETE" {
		m.keys = text(updateKeys)
	}
	return m, err
}

func (m *mapping) appendTo(arguments hostabi.Fields) hostabi.Fields {
	return arguments.Text(m.catalog).Text(m.schema).Text(m.table).Text(m.action).Text(m.keys).
		Bool(m.translates).Text(m.ignored).Bool(m.allFields).Bool(m.allColumns).Text(m.binary)
}

func (m *mapping) warn(s sdk.Session, lacking string) {
	if m.warns && lacking != "" {
		s.Warn("a record has no field for the required column " + strconv.Quote(lacking))
	}
}

func putDatabaseRecord() sdk.Processor {
	const former = "put-db-record-"
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "PutDatabaseRecord", FormerTypes: kit.NiFiClass("PutDatabaseRecord"),
			Summary: "Inserts, updates or deletes a row for each record, with a transaction for each FlowFile.",
			Properties: slices.Concat([]sdk.Property{
				{Name: kit.RecordReader, FormerNames: []string{former + "record-reader"}, Required: true, Service: sdk.RecordReaderService, Description: "How the records are read."},
				poolProperty(poolingService, former+"dcbp-service"),
			}, mappingProperties("INSERT", "UPDATE", "UPSERT", "INSERT_IGNORE", "DELETE"), []sdk.Property{
				perFile(deleteKeys, "The columns that a DELETE compares. Unset, it compares all that have a field."),
				choice(translation, "What else names may differ in.", []string{"REMOVE_UNDERSCORE", "REMOVE_SPACE", "REMOVE_ALL_SPECIAL_CHAR"}),
				choice(binaryFormat, "How text stands for the bytes of a binary column.", []string{"UTF-8", "Hexadecimal", "Base64"}, former+"binary-format"),
				perFile(sqlField, "The field with the statement to run, where statement.type is SQL.", former+"field-containing-sql"),
				kit.Flag(manyStatements, false, "Whether that field may hold several statements.", former+"allow-multiple-statements"),
				perFile(preProcessing, "Statements to run before the records, in the same transaction."),
				perFile(postProcessing, "Statements to run after them."),
				number(maxBatch, "0", "The most records to send at once. With 0, it is about 1 MiB of them.", former+"max-batch-size"),
				waitProperty(former + "query-timeout"), autoCommitProperty(), rollbackProperty(), typeProperty("db-type"),
			}),
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "Committed."}, retryRelationship(),
				{Name: sdk.Failure, Description: "Has a record that cannot be read or that the database refuses. It is penalized."},
			},
			Writes: []sdk.Attribute{{Name: putRecordError, Description: "Why the FlowFile failed."}},
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			l := &loader{pool: poolingService, atomic: !c.Property(autoCommit).Bool(), keepsOrder: c.Property(rollbackAll).Bool()}
			l.binary, l.ignored = c.Property(binaryFormat).Text, map[string]string{"REMOVE_SPACE": " ", "REMOVE_ALL_SPECIAL_CHAR": "*"}[c.Property(translation).Text]
			return l.trigger, nil
		},
	}
}

type loader struct {
	pool
	atomic, keepsOrder bool
	binary, ignored    string
	problem            trouble
}

func (l *loader) trigger(s sdk.Session) error {
	for file, found := s.Get(); found; file, found = s.Get() {
		switch err := l.put(s, file); {
		case err == nil:
			succeed(file)
		case isOutage(err) || l.keepsOrder:
			l.problem.rest(s, err, file)
			return nil
		default:
			refuse(s, file, retryOrFailure(err), putRecordError, err)
		}
	}
	return nil
}

func (l *loader) put(s sdk.Session, file sdk.FlowFile) error {
	m, err := readMapping(file)
	if m.binary, m.ignored = l.binary, cmp.Or(l.ignored, m.ignored); m.action == "DELETE" {
		m.keys = textOf(file, deleteKeys, &err)
	}
	most, badSize := file.Property(maxBatch).ParseInt()
	if err = cmp.Or(err, kit.About(maxBatch, badSize), l.limitTime(file)); err != nil {
		return err
	}
	var count int64
	err = l.transact(l.atomic, func() (err error) {
		if err = l.runProperty(preProcessing, file); err != nil {
			return err
		} else if m.action == "SQL" {
			count, err = l.runFields(s, file)
		} else {
			var answer hostabi.FieldReader
			answer, err = sdk.Call("sql.load", m.appendTo(l.arguments().Text(kit.RecordReader).Int(int64(file)).Int(most)))
			count = answer.Int()
			m.warn(s, answer.Text())
		}
		if err != nil {
			return err
		}
		return l.runProperty(postProcessing, file)
	})
	if err == nil {
		s.Count("Records Written", count)
	}
	return err
}

// runFields runs the SQL that each record holds.
func (l *loader) runFields(s sdk.Session, file sdk.FlowFile) (count int64, err error) {
	name := textOf(file, sqlField, &err)
	if err != nil || name == "" {
		return 0, cmp.Or(err, errors.New("the statement type SQL needs the property "+strconv.Quote(sqlField)))
	}
	defer s.CloseRecords()
	reader, err := file.ReadRecords(kit.RecordReader)
	if err != nil {
		return 0, err
	}
	err = reader.Batches(func(size int) error {
		fields, err := reader.Select(nil, "/*")
		fields = slices.DeleteFunc(fields, func(field sdk.Field) bool { return field.Name != name || field.Text == "" })
		if err != nil || len(fields) != size {
			return cmp.Or(err, errors.New("a record has no SQL in the field "+strconv.Quote(name)))
		}
		for _, field := range fields {
			if all, _ := l.statements(field.Text, attributesOf(0)); len(all) > 1 && !s.Property(manyStatements).Bool() {
				return errors.New(reader.Where(field.Record) + ": there are several statements, which needs " + strconv.Quote(manyStatements))
			} else if err := l.run(field.Text, 0); err != nil {
				return kit.About(reader.Where(field.Record), err)
			}
		}
		count += int64(size)
		return nil
	})
	return count, err
}
