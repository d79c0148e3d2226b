package database

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	sqlQuery        = "SQL Query"
	preQuery        = "SQL Pre-Query"
	postQuery       = "SQL Post-Query"
	setAutoCommit   = "Set Auto Commit"
	contentStrategy = "Content Output Strategy"
	executeRows     = "executesql.row.count"
	executeError    = "executesql.error.message"
)

func executeSQL(withWriter bool) sdk.Processor {
	name, summary := "ExecuteSQL", "Runs SQL on a database, and gives the rows as Avro."
	if withWriter {
		name, summary = "ExecuteSQLRecord", "Runs SQL on a database, and gives the rows to a record writer."
	}
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: name, FormerTypes: kit.NiFiClass(name), Summary: summary, Input: hostabi.InputAllowed, Generator: true,
			Properties: slices.Concat([]sdk.Property{
				poolProperty(poolingService),
				perFile(sqlQuery, "The statements. Unset, they are the FlowFile's content. Each ? takes a value from sql.args.N.type and sql.args.N.value.", "SQL select query"),
				perFile(preQuery, "Statements to run first, on the same connection.", "sql-pre-query"),
				perFile(postQuery, "Statements to run afterwards.", "sql-post-query"),
				waitProperty(),
				kit.Flag(setAutoCommit, true, "With false, all the statements are one transaction.", "esql-auto-commit"),
				choice(contentStrategy, "What the FlowFile holds after statements that have no result.", []string{"EMPTY", "ORIGINAL"}),
			}, resultProperties(withWriter, "esql", "esqlrecord")),
			Dynamic: &sdk.Dynamic{Description: "sql.args.N.type, .value or .format, where the FlowFile has no such attribute.", Expressions: hostabi.ScopeFlowFile},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "The rows."}, {Name: sdk.Failure, Description: "An input whose SQL failed. It is penalized."},
			},
			Writes: fragmentAttributes(
				sdk.Attribute{Name: executeRows, Description: "How many rows the FlowFile holds."},
				sdk.Attribute{Name: "executesql.query.duration", Description: "The sum of executesql.query.executiontime and executesql.query.fetchtime, in milliseconds."},
				sdk.Attribute{Name: "executesql.resultset.index", Description: "Which result this is, from 0."},
				sdk.Attribute{Name: executeError, Description: "Why the input failed."},
				sdk.Attribute{Name: "input.flowfile.uuid", Description: "The input's uuid."},
			),
		},
		Validate: func(c sdk.Context) error { return onlyDynamic(c, "sql.args.") },
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			e := &executor{pool: poolingService, results: newResults(c, withWriter, executeRows)}
			return eachOrAlone(executeError, e.handle), nil
		},
	}
}

func onlyDynamic(c sdk.Context, prefix string) error {
	var problems []error
	for _, name := range c.DynamicProperties() {
		if !strings.HasPrefix(name, prefix) {
			problems = append(problems, errors.New("property "+strconv.Quote(name)+" is not supported; the names of added ones start with "+prefix))
		}
	}
	return errors.Join(problems...)
}

type executor struct {
	pool
	results
}

// statementsFor takes the SQL from a property, or else from the content.
func (p pool) statementsFor(property string, file sdk.FlowFile) ([]statement, error) {
	text, err := p.text(property, file)
	if text == "" && err == nil && file != 0 && !file.Property(property).IsSet {
		text, err = contentOf(file)
	}
	if err != nil {
		return nil, err
	}
	all, err := p.statements(text, func(key string) (string, bool) {
		if text, found := attributesOf(file)(key); found || property != sqlQuery {
			return text, found
		}
		given := file.Property(key)
		return given.Text, given.IsSet && given.Err == nil
	})
	if err == nil && len(all) == 0 {
		err = errors.New("there is no SQL; set " + strconv.Quote(property) + ", or send it as a FlowFile's content")
	}
	return all, err
}

func (e *executor) handle(s sdk.Session, input sdk.FlowFile) error {
	all, err := e.statementsFor(sqlQuery, input)
	if err == nil {
		err = e.limitTime(input)
	}
	if err != nil {
		return err
	}
	var outputs []sdk.FlowFile
	if err := e.transact(!s.Property(setAutoCommit).Bool(), func() (err error) {
		if err = e.runProperty(preQuery, input); err == nil {
			outputs, err = e.runAll(s, input, all)
		}
		if err == nil {
			err = e.runProperty(postQuery, input)
		}
		return err
	}); err != nil {
		removeAll(outputs)
		return err
	}
	if len(outputs) == 0 {
		return e.passOn(s, input)
	}
	event := "RECEIVE"
	if input != 0 {
		event = "FETCH"
		input.Remove()
	}
	for _, file := range outputs {
		file.Note(event, file.Attribute(executeRows)+" rows")
		file.Transfer(sdk.Success)
	}
	return nil
}

func (e *executor) runAll(s sdk.Session, input sdk.FlowFile, all []statement) (outputs []sdk.FlowFile, err error) {
	index := int64(0)
	for _, st := range all {
		began := time.Now()
		_, columns, err := e.query(e.flags, st)
		if err != nil {
			return outputs, err
		} else if len(columns) == 0 {
			continue
		}
		execution := time.Since(began).Milliseconds()
		files, _, err := e.write(s, e.pool, input)
		if outputs = append(outputs, files...); err != nil {
			return outputs, err
		}
		whole := time.Since(began).Milliseconds()
		for _, file := range files {
			kit.SetNumber(file, "executesql.query.duration", whole)
			kit.SetNumber(file, "executesql.query.executiontime", execution)
			kit.SetNumber(file, "executesql.query.fetchtime", whole-execution)
			if kit.SetNumber(file, "executesql.resultset.index", index); input != 0 {
				file.SetAttribute("input.flowfile.uuid", input.Attribute("uuid"))
			}
		}
		index++
	}
	return outputs, nil
}

// passOn follows statements that had no result.
func (e *executor) passOn(s sdk.Session, file sdk.FlowFile) error {
	if file != 0 && s.Property(contentStrategy).Text == "ORIGINAL" {
		file.Transfer(sdk.Success)
		return nil
	} else if file == 0 {
		file = s.Create()
	}
	_, _ = file.Write(nil) // replaces the content even if the writer has nothing to add
	if _, _, err := e.fill(s, file, 0, 0); err != nil {
		return err
	}
	file.Transfer(sdk.Success)
	return nil
}
