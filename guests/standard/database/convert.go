package database

import (
	"cmp"
	"slices"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const (
	argumentPrefix = "SQL Parameter Attribute Prefix"
	sqlOutput      = "sql"
)

func convertJSON() sdk.Processor {
	prefix := perFile(argumentPrefix, "What the names of the attributes with the values start with.", "jts-sql-param-attr-prefix")
	prefix.Default = "sql"
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "ConvertJSONToSQL", FormerTypes: kit.NiFiClass("ConvertJSONToSQL"),
			Summary:    "Turns each JSON object into a statement for PutSQL, with its values in attributes.",
			Properties: slices.Concat([]sdk.Property{poolProperty(jdbcPool)}, mappingProperties("INSERT", "UPDATE", "DELETE"), []sdk.Property{prefix}),
			Relationships: []sdk.Relationship{
				{Name: sqlOutput, Description: "A statement for each object."}, {Name: kit.Original, Description: "The input."},
				{Name: sdk.Failure, Description: "An input that is not JSON, or does not fit the table. It is penalized."},
			},
			Writes: fragmentAttributes(
				sdk.Attribute{Name: "sql.table", Description: "The table."},
				sdk.Attribute{Name: "sql.args.N.type", Description: "The JDBC type of value N, from 1."},
				sdk.Attribute{Name: "sql.args.N.value", Description: "The value, unless it is null."},
				sdk.Attribute{Name: putSQLError, Description: "Why the input failed."},
			),
		},
		Start: func(sdk.Context) (sdk.Trigger, error) { return eachOrAlone(putSQLError, convert), nil },
	}
}

func convert(s sdk.Session, input sdk.FlowFile) error {
	if input == 0 {
		return nil
	}
	const json = "JSON"
	m, err := readMapping(input)
	prefix := textOf(input, argumentPrefix, &err)
	if err = cmp.Or(err, s.DefineRecordService(json, "JsonTreeReader")); err != nil {
		return err
	}
	reader, err := input.ReadRecords(json)
	if err != nil {
		return err
	}
	var outputs []sdk.FlowFile
	if err := reader.Batches(func(int) error {
		objects, err := reader.JSON()
		for i, object := range objects {
			answer, err := sdk.Call("sql.render", m.appendTo(pool(jdbcPool).arguments().Text(object)))
			if isOutage(err) {
				return err
			} else if err != nil {
				return kit.About(reader.Where(i), err)
			}
			st, lacking := statement{text: answer.Text()}, answer.Text()
			for answer.More() {
				st.values = append(st.values, value{answer.Int(), answer.Bool(), answer.Text(), answer.Text()})
			}
			m.warn(s, lacking)
			file := input.Child()
			_, _ = file.WriteString(st.text)
			file.SetAttribute("mime.type", "text/plain")
			if file.SetAttribute(prefix+".table", m.table); m.catalog != "" {
				file.SetAttribute(prefix+".catalog", m.catalog)
			}
			describeValues(file, prefix, st.values)
			outputs = append(outputs, file)
		}
		return err
	}); err != nil {
		removeAll(outputs)
		return err
	}
	markFragments(outputs)
	if kit.SetNumber(input, kit.FragmentCount, int64(len(outputs))); len(outputs) > 0 {
		input.SetAttribute(kit.FragmentIdentifier, outputs[0].Attribute(kit.FragmentIdentifier))
	}
	for _, file := range outputs {
		file.Transfer(sqlOutput)
	}
	input.Transfer(kit.Original)
	return nil
}
