// Package database has the processors and the lookup service that talk to SQL databases.
package database

import (
	"errors"
	"strconv"
	"time"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists them.
func Components() []sdk.Component {
	return []sdk.Component{
		executeSQL(false), executeSQL(true), putSQL(), putDatabaseRecord(),
		queryTable(false), queryTable(true), generateTableFetch(), convertJSON(), lookupService(),
	}
}

const (
	poolingService = "Database Connection Pooling Service"
	jdbcPool       = "JDBC Connection Pool"
	tableName      = "Table Name"
	maxWait        = "Max Wait Time"
	rollbackAll    = "Rollback On Failure"
	retry          = "retry"

	jdbcBigint, jdbcDecimal, jdbcInteger, jdbcDouble, jdbcVarchar = -5, 3, 4, 8, 12
)

func poolProperty(name string, former ...string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: former, Required: true, Service: hostabi.DatabaseService, Description: "The DBCPConnectionPool."}
}

// perFile declares a property whose expressions see the FlowFile.
func perFile(name, description string, former ...string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: former, Description: description, Expressions: hostabi.ScopeFlowFile}
}

func number(name, byDefault, description string, former ...string) sdk.Property {
	property := perFile(name, description, former...)
	property.Default, property.Kind = byDefault, hostabi.KindCount
	return property
}

func required(property sdk.Property) sdk.Property {
	property.Required = true
	return property
}

// choice declares a property whose first value is its default.
func choice(name, description string, values []string, former ...string) sdk.Property {
	return sdk.Property{Name: name, FormerNames: former, Description: description, Default: values[0], Allowed: values}
}

func unneeded(name, reason string, former ...string) sdk.Property {
	return perFile(name, "NiFi's setting, which is not needed: "+reason+".", former...)
}

func waitProperty(former ...string) sdk.Property {
	property := perFile(maxWait, "How long the database may take to answer. With 0, the limit for one wait holds.", former...)
	property.Default, property.Kind = "0 seconds", hostabi.KindDuration
	return property
}

func typeProperty(former string) sdk.Property {
	return unneeded("Database Type", "the pool's URL tells it", former)
}

func precisionProperties() []sdk.Property {
	const reason = "a decimal keeps all its digits"
	return []sdk.Property{unneeded("Default Decimal Precision", reason, "dbf-default-precision"), unneeded("Default Decimal Scale", reason, "dbf-default-scale")}
}

func rollbackProperty() sdk.Property {
	return kit.Flag(rollbackAll, false, "Leaves a FlowFile that fails at the head of its queue, and yields, so that none overtakes it.", "rollback-on-failure")
}

func retryRelationship() sdk.Relationship {
	return sdk.Relationship{Name: retry, Description: "Met a deadlock or a time limit, and may work another time. It is penalized."}
}

// pool is the name of a property that refers to a connection pool.
type pool string

func (p pool) arguments() hostabi.Fields { return sdk.Arguments().Text(string(p)) }

// text evaluates a property that holds SQL, so that no expression's value is read as SQL.
func (p pool) text(property string, file sdk.FlowFile) (string, error) {
	answer, err := sdk.Call("sql.text", p.arguments().Text(property).Int(int64(file)))
	return answer.Text(), kit.About("property "+strconv.Quote(property), err)
}

func (p pool) quote(name string) string {
	answer, _ := sdk.Call("sql.quote", p.arguments().Text(name)) // it fails only if every operation does
	return answer.Text()
}

func (p pool) limitTime(file sdk.FlowFile) error {
	limit, err := file.Property(maxWait).ParseDuration()
	if err == nil {
		_, err = sdk.Call("sql.timeout", p.arguments().Int(int64(limit)))
	}
	return kit.About("property "+strconv.Quote(maxWait), err)
}

// transact runs work in a transaction, or if atomic is false, outside any.
func (p pool) transact(atomic bool, work func() error) error {
	if !atomic {
		return work()
	} else if _, err := sdk.Call("sql.begin", p.arguments()); err != nil {
		return err
	} else if err := work(); err != nil {
		_, _ = sdk.Call("sql.rollback", p.arguments()) // if it fails, the connection is dropped
		return err
	}
	_, err := sdk.Call("sql.commit", p.arguments())
	return err
}

// value is one that is bound to a statement.
type value struct {
	jdbcType     int64
	isSet        bool
	text, format string
}

type statement struct {
	text   string
	values []value
}

type column struct {
	name     string
	jdbcType int64
	isKey    bool
}

func (c column) isNumeric() bool {
	return c.jdbcType == jdbcBigint || c.jdbcType >= jdbcDecimal && c.jdbcType <= jdbcDouble
}

func readColumns(answer *hostabi.FieldReader) (columns []column) {
	for answer.More() {
		columns = append(columns, column{answer.Text(), answer.Int(), answer.Bool()})
	}
	return columns
}

// query runs a statement. If it has columns, its rows can be read with rows.
func (p pool) query(flags int64, st statement) (key string, columns []column, err error) {
	arguments := p.arguments().Int(flags).Text(st.text)
	for _, v := range st.values {
		arguments = arguments.Int(v.jdbcType).Bool(v.isSet).Text(v.text).Text(v.format)
	}
	answer, err := sdk.Call("sql.query", arguments)
	if err != nil {
		return "", nil, err
	}
	key = answer.Text()
	return key, readColumns(&answer), nil
}

func (p pool) rows() (sdk.RecordReader, error) { return sdk.FlowFile(0).ReadRecords(string(p)) }

// statements splits SQL, and binds the values that argument gives for the keys sql.args.N.….
func (p pool) statements(text string, argument func(key string) (string, bool)) (all []statement, err error) {
	answer, err := sdk.Call("sql.split", p.arguments().Text(text))
	for answer.More() {
		all = append(all, statement{answer.Text(), make([]value, answer.Int())})
	}
	count := 0
	for _, st := range all {
		for i := range st.values {
			count++
			v, prefix := &st.values[i], "sql.args."+strconv.Itoa(count)
			kind, found := argument(prefix + ".type")
			if v.jdbcType, err = strconv.ParseInt(kind, 10, 32); !found || err != nil {
				return nil, errors.New("the SQL's ? number " + strconv.Itoa(count) + " needs the attribute " + prefix + ".type, with a JDBC type such as 12 for text")
			}
			v.text, v.isSet = argument(prefix + ".value")
			v.format, _ = argument(prefix + ".format")
		}
	}
	return all, err
}

func attributesOf(file sdk.FlowFile) func(string) (string, bool) {
	return func(key string) (string, bool) {
		if file == 0 {
			return "", false
		}
		text, found := file.AttributeBytes(key)
		return string(text), found
	}
}

func (p pool) run(text string, file sdk.FlowFile) error {
	all, err := p.statements(text, attributesOf(file))
	for i := 0; i < len(all) && err == nil; i++ {
		_, _, err = p.query(hostabi.SQLNoRows, all[i])
	}
	return err
}

// runProperty runs the statements of a property, if it is set.
func (p pool) runProperty(property string, file sdk.FlowFile) error {
	text, err := p.text(property, file)
	if err != nil || text == "" {
		return err
	}
	return kit.About(property, p.run(text, file))
}

func textOf(file sdk.FlowFile, property string, problem *error) string {
	value := file.Property(property)
	if *problem == nil {
		*problem = kit.About("property "+strconv.Quote(property), value.Err)
	}
	return value.Text
}

// contentOf reads SQL from a FlowFile.
func contentOf(file sdk.FlowFile) (string, error) {
	const mostBytes = 16 << 20
	if file.Size() > mostBytes {
		return "", errors.New("the SQL is larger than the limit of 16 MiB")
	}
	text := make([]byte, file.Size())
	n, _ := file.ReadAt(text, 0) // short only at the end
	if n >= 3 && string(text[:3]) == "\uFEFF" {
		return string(text[3:n]), nil
	}
	return string(text[:n]), nil
}

// isOutage tells a problem with the database from one with a FlowFile.
func isOutage(err error) bool {
	return errors.Is(err, hostabi.Unavailable) || errors.Is(err, hostabi.Denied)
}

// trouble reports a problem that lasts once, and again only when its bulletin is about to go.
type trouble struct {
	message  string
	reported time.Time
}

// rest yields, and leaves the inputs in their queue.
func (t *trouble) rest(s sdk.Session, err error, inputs ...sdk.FlowFile) {
	if message := err.Error(); message != t.message || time.Since(t.reported) > 4*time.Minute {
		t.message, t.reported = message, time.Now()
		s.Error(message)
	}
	for _, file := range inputs {
		file.Revert()
		file.Skip()
	}
	s.Yield()
}

// refuse penalizes a FlowFile, and says why in an attribute.
func refuse(s sdk.Session, file sdk.FlowFile, relationship, attribute string, err error) {
	file.Revert()
	file.SetAttribute(attribute, s.Mask(err.Error()))
	file.Penalize()
	s.Error(file.Attribute("filename") + " goes to " + relationship + ": " + err.Error())
	file.Transfer(relationship)
}

func retryOrFailure(err error) string {
	if errors.Is(err, hostabi.Failed) {
		return retry
	}
	return sdk.Failure
}

// eachOrAlone triggers work for each input, or with FlowFile 0 if the processor is a source.
// An error yields, unless it is a FlowFile's own.
func eachOrAlone(errorAttribute string, work func(sdk.Session, sdk.FlowFile) error) sdk.Trigger {
	var problem trouble
	return func(s sdk.Session) error {
		file, found := s.Get()
		if !found && s.IsSource() {
			if err := work(s, 0); err != nil {
				s.Rollback(false)
				problem.rest(s, err)
			}
		}
		for ; found; file, found = s.Get() {
			err := work(s, file)
			if s.CloseRecords(); isOutage(err) {
				problem.rest(s, err, file)
				break
			} else if err != nil {
				refuse(s, file, sdk.Failure, errorAttribute, err)
			}
		}
		return nil
	}
}

func childOf(s sdk.Session, parent sdk.FlowFile) sdk.FlowFile {
	if parent == 0 {
		return s.Create()
	}
	return parent.Child()
}

func markFragments(files []sdk.FlowFile) {
	identifier := kit.NewUUID()
	for i, file := range files {
		file.SetAttribute(kit.FragmentIdentifier, identifier)
		kit.SetNumber(file, kit.FragmentIndex, int64(i))
		kit.SetNumber(file, kit.FragmentCount, int64(len(files)))
	}
}

func fragmentAttributes(others ...sdk.Attribute) []sdk.Attribute {
	return append(others,
		sdk.Attribute{Name: kit.FragmentIdentifier, Description: "The same for all parts of one result."},
		sdk.Attribute{Name: kit.FragmentIndex, Description: "The part's place, from 0."},
		sdk.Attribute{Name: kit.FragmentCount, Description: "How many parts there are."},
	)
}

// describeValues sets the attributes from which statements binds values.
func describeValues(file sdk.FlowFile, prefix string, values []value) {
	for i, v := range values {
		key := prefix + ".args." + strconv.Itoa(i+1)
		file.SetAttribute(key+".type", strconv.FormatInt(v.jdbcType, 10))
		file.RemoveAttribute(key + ".value")
		file.RemoveAttribute(key + ".format")
		if v.isSet {
			file.SetAttribute(key+".value", v.text)
		}
		if v.format != "" {
			file.SetAttribute(key+".format", v.format)
		}
	}
}
