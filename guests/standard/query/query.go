// Package query has QueryRecord, which routes the results of SQL over a FlowFile's records.
package query

import (
	"errors"
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	includeEmpty   = "Include Zero Record FlowFiles"
	original       = "original"
	routeAttribute = "QueryRecord.Route"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{sdk.Processor{Start: start, Validate: validate, Descriptor: sdk.Descriptor{
		Type: "QueryRecord", FormerTypes: kit.NiFiClass("QueryRecord"),
		Summary: "Runs SQL queries over a FlowFile's records, and sends the result of each to a relationship of its own.",
		Properties: kit.RecordProperties(
			kit.Flag(includeEmpty, true, "Whether a query that selects nothing still gives a FlowFile.", "include-zero-record-flowfiles"),
			// Were these not declared, a flow from NiFi would have them taken for queries.
			unneeded("Default Decimal Precision", hostabi.KindCount, "dbf-default-precision", "a decimal keeps all its digits"),
			unneeded("Default Decimal Scale", hostabi.KindCount, "dbf-default-scale", "a decimal keeps all its digits"),
			unneeded("Cache Schema", hostabi.KindBoolean, "cache-schema", "a query is prepared again only when it or the fields change"),
		),
		Dynamic: &sdk.Dynamic{
			Description: "A SELECT over the table FLOWFILE. The value of an expression in it is never read as SQL.",
			Expressions: hostabi.ScopeFlowFile, Routes: true,
		},
		Relationships: []sdk.Relationship{{Name: original, Description: "The input, once all queries have run."}, kit.RecordFailure()},
		Writes:        kit.RecordAttributes(sdk.Attribute{Name: routeAttribute, Description: "The relationship that the FlowFile took."}),
	}}}
}

func unneeded(name string, kind hostabi.Kind, formerName, reason string) sdk.Property {
	return sdk.Property{
		Name: name, FormerNames: []string{formerName}, Kind: kind, Expressions: hostabi.ScopeFlowFile,
		Description: "NiFi's setting, which is not needed: " + reason + ".",
	}
}

func validate(c sdk.Context) error {
	queries := c.DynamicProperties()
	if len(queries) == 0 {
		return errors.New("add a query: a property named after its relationship, such as adults: SELECT * FROM FLOWFILE WHERE age >= 18")
	}
	var problems []error
	for _, name := range queries {
		if name == original || name == sdk.Failure {
			problems = append(problems, errors.New("a query cannot be named "+strconv.Quote(name)))
		}
		_, err := sdk.Call("query.check", sdk.Arguments().Text(name))
		problems = append(problems, kit.About("query "+strconv.Quote(name), err))
	}
	return errors.Join(problems...)
}

type result struct {
	file         sdk.FlowFile
	relationship string
	records      int64
}

type querier struct {
	queries      []string
	includeEmpty bool
	results      []result
}

func start(c sdk.Context) (sdk.Trigger, error) {
	q := &querier{queries: c.DynamicProperties(), includeEmpty: c.Property(includeEmpty).Bool()}
	return sdk.Each(q.handle), nil
}

// handle sends nothing on until every query has succeeded.
func (q *querier) handle(s sdk.Session, input sdk.FlowFile) (string, error) {
	q.results = q.results[:0]
	var read, written int64
	for _, name := range q.queries {
		output := input.Child()
		answer, err := sdk.Call("query.run",
			sdk.Arguments().Text(name).Text(kit.RecordReader).Int(int64(input)).Text(kit.RecordWriter).Int(int64(output)))
		if err != nil {
			output.Remove()
			q.fail(s, input, name, err)
			return "", nil
		}
		read = max(read, answer.Int())
		q.results = append(q.results, result{output, name, answer.Int()})
		var described sdk.Written
		for answer.More() {
			described.Attributes = append(described.Attributes, answer.Text())
		}
		described.Describe(output)
	}
	for _, each := range q.results {
		if written += each.records; each.records == 0 && !q.includeEmpty {
			each.file.Remove()
			continue
		}
		each.file.SetAttribute(routeAttribute, each.relationship)
		each.file.Note("ROUTE", each.relationship)
		each.file.Transfer(each.relationship)
	}
	s.Count("Records Read", read)
	s.Count("Records Written", written)
	input.SetAttribute(routeAttribute, original)
	return original, nil
}

func (q *querier) fail(s sdk.Session, input sdk.FlowFile, query string, err error) {
	for _, each := range q.results {
		each.file.Remove()
	}
	input.SetAttribute(routeAttribute, sdk.Failure)
	s.ExplainRecords(input, errors.New(err.Error()+" (in query "+strconv.Quote(query)+")"))
}
