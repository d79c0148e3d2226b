package hostabi

// DatabaseService is the interface of services that the sql operations work on.
const DatabaseService = "DBCPService"

// The flags of sql.query.
const (
	SQLDecimals     = 1 << iota // decimals are numbers, not text
	SQLTimes                    // dates and times have their types, and are not text
	SQLPlainNames               // the names of fields are those that Avro allows
	SQLNoRows                   // the rows are dropped
	SQLGeneratedKey             // an INSERT answers with its row's key
	SQLOnlyReads                // a SELECT need not wait for the session's inputs to be synced
)
