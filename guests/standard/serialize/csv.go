package serialize

import (
	"errors"
	"slices"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	csvList       = "Attribute List"
	includeSchema = "Include Schema"
	formulaGuard  = "Formula Guard"

	csvData   = "CSVData"
	csvSchema = "CSVSchema"
)

func attributesToCSV() sdk.Processor {
	guard := kit.Flag(formulaGuard, true, "Puts an apostrophe before text that a spreadsheet would run. CSVReader removes it.")
	guard.NiFiDefault, guard.Extension = "false", true
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "AttributesToCSV", FormerTypes: kit.NiFiClass("AttributesToCSV"),
			Summary: "Writes attributes as a row of CSV: those that are listed, in that order, then others by name, then the core attributes.",
			Properties: []sdk.Property{
				{
					Name: csvList, FormerNames: []string{"attribute-list"}, Expressions: hostabi.ScopeFlowFile,
					Description: "The names to write, with commas between. Put one that has a comma in double quotes. Without a list or a regular expression, all are written.",
				},
				{
					Name: namePattern, FormerNames: []string{"attributes-regex"}, Kind: hostabi.KindRegex, Expressions: hostabi.ScopeFlowFile,
					Description: "Adds the attributes whose whole name matches.",
				},
				{
					Name: destination, FormerNames: []string{"destination"}, Default: toAttribute, Allowed: []string{toAttribute, toContent},
					Description: "Where the CSV goes.",
				},
				kit.Flag(includeCore, true,
					"Adds those of "+strings.Join(coreAttributes, ", ")+" that the FlowFile has. Without it, only listed ones are written.", "include-core-attributes"),
				kit.Flag(nullValue, false, "Writes the word null for a listed or core attribute that is empty, and for a listed one that is missing.", "null-value"),
				kit.Flag(includeSchema, false, "Also writes the names, as the first row of the content or as "+csvSchema+".", "include-schema"),
				guard,
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "A FlowFile with the CSV."},
				{Name: sdk.Failure, Description: "A FlowFile for which the list or the regular expression is faulty."},
			},
			Writes: []sdk.Attribute{
				{Name: csvData, Description: "The values, unless they are the content."},
				{Name: csvSchema, Description: "The names, likewise, with Include Schema."},
				{Name: mimeType, Description: "text/csv, if the CSV is the content."},
			},
		},
		Validate: func(c sdk.Context) error {
			if !c.IsConstant(csvList) {
				return nil
			}
			_, err := parseList(c.Property(csvList).Text)
			return err
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			return sdk.Each((&csvWriter{
				core: c.Property(includeCore).Bool(), nulls: c.Property(nullValue).Bool(), schema: c.Property(includeSchema).Bool(),
				guards: c.Property(formulaGuard).Bool(), replaces: c.Property(destination).Text == toContent,
			}).write), nil
		},
	}
}

type csvWriter struct {
	core, nulls, schema, guards, replaces bool
	// listed is list taken apart, which seldom changes between FlowFiles.
	list   string
	listed []string
}

// parseList reads names as a row of CSV.
func parseList(list string) (names []string, err error) {
	if list = strings.TrimRight(list, ", \t\r\n"); list == "" {
		return nil, nil
	}
	start, quoted := 0, false
	for i, c := range []byte(list + ",") {
		if quoted = quoted != (c == '"'); c != ',' || quoted {
			continue
		}
		name := strings.TrimSpace(list[start:i])
		if len(name) > 1 && name[0] == '"' && name[len(name)-1] == '"' {
			name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
		}
		names, start = appendNew(names, name), i+1
	}
	if quoted {
		return nil, kit.About(csvList, errors.New("a closing quote is missing"))
	}
	return names, nil
}

func (w *csvWriter) readList(file sdk.FlowFile) error {
	list, err := kit.Text(file, csvList)
	if err != nil || string(list) == w.list {
		return err
	}
	listed, err := parseList(string(list))
	if err == nil {
		w.list, w.listed = string(list), listed
	}
	return err
}

func (w *csvWriter) names(file sdk.FlowFile) ([]string, error) {
	if err := w.readList(file); err != nil {
		return nil, err
	}
	names, pattern := slices.Clip(w.listed), file.Property(namePattern)
	if pattern.Err != nil {
		return nil, kit.About(namePattern, pattern.Err)
	}
	// An expression that gives an empty pattern selects nothing, not everything.
	if pattern.Text != "" || names == nil && !pattern.IsSet {
		others, err := unlisted(file.Attributes(), names, pattern.Text)
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(others, isCore)...)
	}
	for i := 0; w.core && i < len(coreAttributes); i++ {
		if _, found := file.AttributeBytes(coreAttributes[i]); found {
			names = appendNew(names, coreAttributes[i])
		}
	}
	return names, nil
}

func (w *csvWriter) write(_ sdk.Session, file sdk.FlowFile) (string, error) {
	names, err := w.names(file)
	if err != nil {
		return "", err
	}
	var header string
	if w.schema {
		arguments := sdk.Arguments().Bool(w.guards)
		for _, name := range names {
			arguments = arguments.Text(name)
		}
		answer, err := sdk.Call("csv.row", arguments)
		if header = answer.Text(); err != nil {
			return "", err
		}
	}
	arguments := sdk.Arguments().Bool(w.guards)
	for i, name := range names {
		if value, _ := file.AttributeBytes(name); len(value) == 0 && w.nulls && (i < len(w.listed) || isCore(name)) {
			arguments = arguments.Text("null")
		} else {
			arguments = arguments.Bytes(value)
		}
	}
	answer, err := sdk.Call("csv.row", arguments)
	if err != nil {
		return "", err
	}
	w.store(file, header, answer.Bytes())
	return sdk.Success, nil
}

func (w *csvWriter) store(file sdk.FlowFile, header string, values []byte) {
	if !w.replaces {
		if file.SetAttributeBytes(csvData, values); w.schema {
			file.SetAttribute(csvSchema, header)
		}
		return
	}
	if w.schema {
		_, _ = file.WriteString(header + "\n")
	}
	_, _ = file.Write(values)
	file.SetAttribute(mimeType, "text/csv")
}
