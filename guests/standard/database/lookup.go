package database

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

const (
	keyColumn    = "Lookup Key Column"
	valueColumns = "Lookup Value Columns"
)

func lookupService() sdk.LookupService {
	const former = "dbrecord-lookup-"
	return sdk.LookupService{Lookup: lookUp, Descriptor: sdk.Descriptor{
		Type: "DatabaseRecordLookupService", FormerTypes: []string{"org.apache.nifi.lookup.db.DatabaseRecordLookupService"},
		Summary: "Finds the row of a table that has the coordinate key in a column.", RequiredKeys: []string{"key"},
		Properties: append([]sdk.Property{
			poolProperty(poolingService, former+"dbcp-service"),
			required(perFile(tableName, "The table, perhaps after its schema and a dot.", former+"table-name")),
			required(perFile(keyColumn, "The column to search.", former+"key-column")),
			perFile(valueColumns, "The columns to give, with commas between. Unset, it is all.", former+"value-columns"),
			unneeded("Clear Cache on Enabled", "the cache always starts empty", former+"clear-cache-on-enabled"),
		}, precisionProperties()...),
	}}
}

func lookUp(_ sdk.Context, coordinates map[string]string) (_ sdk.Found, err error) {
	name, keyName := textOf(0, tableName, &err), textOf(0, keyColumn, &err)
	if err != nil {
		return sdk.Found{}, err
	}
	t, err := pool(poolingService).table(name)
	if err != nil {
		return sdk.Found{}, err
	}
	keys, unknown := t.find(keyName)
	selected, err := t.selection(valueColumns, 0)
	if err = cmp.Or(unknown, err); err != nil || len(keys) != 1 {
		return sdk.Found{}, cmp.Or(err, errors.New(strconv.Quote(keyColumn)+" must name one column"))
	}
	key := value{jdbcType: jdbcVarchar, isSet: true, text: coordinates["key"]}
	if keys[0].isNumeric() {
		// MySQL would take "7th" for 7, and PostgreSQL would fail the whole batch.
		key.jdbcType, key.text = jdbcDecimal, strings.TrimSpace(key.text)
		if !keys[0].canHold(key.text) {
			return sdk.Found{}, nil
		}
	}
	query := statement{"SELECT " + selected + " FROM " + t.from + " WHERE " + t.list(keys) + " = ? LIMIT 1", []value{key}}
	if _, _, err := t.query(hostabi.SQLOnlyReads|hostabi.SQLDecimals, query); err != nil {
		if strings.Contains(err.Error(), "(SQLSTATE 22") { // PostgreSQL's column cannot hold the key
			err = nil
		}
		return sdk.Found{}, err
	}
	reader, err := t.rows()
	if err != nil {
		return sdk.Found{}, err
	}
	defer reader.Close()
	if count, err := reader.Next(2); err != nil || count == 0 {
		return sdk.Found{}, err
	}
	objects, err := reader.JSON()
	if err != nil {
		return sdk.Found{}, err
	}
	return sdk.JSON(objects[0]), nil
}

// canHold tells whether text is a number of a numeric column's kind.
func (c column) canHold(text string) bool {
	digits := strings.TrimPrefix(text, "-")
	if c.jdbcType != jdbcInteger && c.jdbcType != jdbcBigint {
		digits = strings.Replace(digits, ".", "", 1)
	}
	return digits != "" && strings.Trim(digits, "0123456789") == ""
}
