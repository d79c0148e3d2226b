package database

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	initialLoad = "Initial Load Strategy"
	startAtEnd  = "Start at Current Maximum Values"
	tableRows   = "querydbtable.row.count"
)

func queryTable(withWriter bool) sdk.Processor {
	name, summary := "QueryDatabaseTable", "Takes a table's new rows, as Avro."
	if withWriter {
		name, summary = "QueryDatabaseTableRecord", "Takes a table's new rows, and gives them to a record writer."
	}
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: name, FormerTypes: kit.NiFiClass(name), Summary: summary, Input: hostabi.InputForbidden, Serial: true, Generator: true, Period: "1 min",
			Properties: slices.Concat(incrementProperties(), []sdk.Property{
				perFile(customQuery, "A SELECT to read in place of the table, whose name is then its alias.", "db-fetch-sql-query"),
				choice(initialLoad, "Whether the first run takes the rows that are there.", []string{"Start at Beginning", startAtEnd}, "initial-load-strategy"),
				choice("Maximum Number of Fragments", "Only 0, since cutting a result short would pass over rows.", []string{"0"}, "qdbt-max-frags"),
				unneeded(setAutoCommit, "rows are streamed without a transaction"),
			}, resultProperties(withWriter, "qdbt", "qdbtr")),
			Dynamic:       initialValues(),
			Relationships: []sdk.Relationship{{Name: sdk.Success, Description: "The new rows, if there are any."}},
			Writes: fragmentAttributes(
				sdk.Attribute{Name: "tablename", Description: "The table."},
				sdk.Attribute{Name: tableRows, Description: "How many rows the FlowFile holds."},
				sdk.Attribute{Name: "maxvalue.*", Description: "The largest value of each of the Maximum-value Columns, named in lower case."},
			),
		},
		Validate: func(c sdk.Context) error { return onlyDynamic(c, initialPrefix) },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			rows := newResults(c, withWriter, tableRows)
			return eachOrAlone("", func(s sdk.Session, _ sdk.FlowFile) error { return takeNewRows(s, rows) }), nil
		},
	}
}

func takeNewRows(s sdk.Session, rows results) error {
	const p = pool(poolingService)
	query, err := p.text(customQuery, 0)
	if err != nil {
		return err
	}
	n, err := p.increment(s, 0, strings.TrimSpace(query))
	if err != nil {
		return err
	}
	if len(n.tracked) > 0 {
		if err := n.measure(); err != nil {
			return err
		}
		// The mark tells an empty table's first rows from those that were there at the start.
		started := n.stateKey(column{})
		if _, found := s.State(started); !found && s.Property(initialLoad).Text == startAtEnd {
			if _, resumes := s.State(n.stateKey(n.tracked[0])); !resumes {
				n.count = 0
			}
			if err := s.SetState(started, "started"); err != nil {
				return err
			}
		}
		if err := n.remember(s); err != nil || n.count == 0 {
			s.Yield()
			return err
		}
	}
	if _, _, err := p.query(rows.flags|hostabi.SQLOnlyReads, n.selecting(n.selected)); err != nil {
		return err
	}
	files, count, err := rows.write(s, p, 0)
	if err != nil || count == 0 {
		removeAll(files)
		s.Yield()
		return err
	}
	for _, file := range files {
		file.SetAttribute("tablename", n.name)
		for i, field := range n.largest {
			if field.Kind != sdk.FieldNull {
				file.SetAttribute("maxvalue."+strings.ToLower(n.tracked[i].name), field.Text)
			}
		}
		file.Note("RECEIVE", strconv.Quote(n.name))
		file.Transfer(sdk.Success)
	}
	return nil
}
