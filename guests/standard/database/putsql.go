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
	sqlStatement       = "SQL Statement"
	autoCommit         = "Database Session AutoCommit"
	fragmented         = "Support Fragmented Transactions"
	transactionTimeout = "Transaction Timeout"
	batchSize          = "Batch Size"
	obtainKeys         = "Obtain Generated Keys"
	generatedKey       = "sql.generated.key"
	putSQLError        = "error.message"
)

func autoCommitProperty() sdk.Property {
	return kit.Flag(autoCommit, false, "Uses no transaction, so what a FlowFile did before it failed stays done.", "database-session-autocommit")
}

func putSQL() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "PutSQL", FormerTypes: kit.NiFiClass("PutSQL"), Summary: "Runs statements that change a database.", Serial: true,
			Properties: []sdk.Property{
				poolProperty(jdbcPool),
				perFile(sqlStatement, "The statements. Unset, they are the FlowFile's content. Each ? takes a value from sql.args.N.type and sql.args.N.value.", "putsql-sql-statement"),
				kit.Flag(fragmented, true, "Waits for all FlowFiles with one fragment.identifier, and runs them in order as one transaction."),
				autoCommitProperty(),
				{Name: transactionTimeout, Kind: hostabi.KindDuration, Description: "How long to wait for missing fragments, before the others fail. Unset, there is no limit."},
				{Name: batchSize, Default: "100", Kind: hostabi.KindPositive, Description: "How many FlowFiles may share a transaction. One that fails does not fail the others."},
				kit.Flag(obtainKeys, false, "Sets sql.generated.key after an INSERT."),
				rollbackProperty(),
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "Committed."}, retryRelationship(), {Name: sdk.Failure, Description: "Refused by the database. It is penalized."},
			},
			Writes: []sdk.Attribute{{Name: generatedKey, Description: "The key of the inserted row."}, {Name: putSQLError, Description: "Why the FlowFile failed."}},
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			p := &putter{
				pool: jdbcPool, flags: hostabi.SQLNoRows, size: int(c.Property(batchSize).Int()), timeout: c.Property(transactionTimeout).Duration(),
				atomic: !c.Property(autoCommit).Bool(), gathers: c.Property(fragmented).Bool(), keepsOrder: c.Property(rollbackAll).Bool(),
			}
			if c.Property(obtainKeys).Bool() {
				p.flags |= hostabi.SQLGeneratedKey
			}
			return p.trigger, nil
		},
	}
}

type putter struct {
	pool
	flags                       int64
	size                        int
	timeout                     time.Duration
	atomic, gathers, keepsOrder bool
	problem                     trouble
}

func (p *putter) trigger(s sdk.Session) error {
	var batch []sdk.FlowFile
	for taken := 0; taken < p.size; taken++ {
		file, found := s.GetUpTo(p.size)
		if !found {
			break
		}
		count, _, _ := kit.Number(file, kit.FragmentCount)
		if identifier := file.Attribute(kit.FragmentIdentifier); p.gathers && identifier != "" && count > 1 {
			index, _, _ := kit.Number(file, kit.FragmentIndex)
			file.Hold(strconv.FormatInt(count, 10)+" "+identifier, index)
		} else {
			batch = append(batch, file)
		}
	}
	if !p.putBatch(s, batch) || !p.gathers {
		return nil
	}
	s.Commit()
	for _, bin := range s.Bins() {
		if !p.settle(s, bin) {
			break
		}
	}
	return nil
}

var errNotShared = errors.New("the statement cannot share a transaction")

// changesRows is true of statements that every database can undo, where MySQL commits at any other.
func changesRows(st statement) bool {
	const length = len("INSERT")
	return len(st.text) > length && slices.Contains([]string{"INSERT", "UPDATE", "DELETE"}, strings.ToUpper(st.text[:length]))
}

func (p *putter) put(files []sdk.FlowFile, atomic, tentative bool) error {
	return p.transact(atomic, func() error {
		for _, file := range files {
			all, err := p.statementsFor(sqlStatement, file)
			for i := 0; i < len(all) && err == nil; i++ {
				if tentative && !changesRows(all[i]) {
					return errNotShared
				}
				var key string
				if key, _, err = p.query(p.flags, all[i]); key != "" {
					file.SetAttribute(generatedKey, key)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func succeed(files ...sdk.FlowFile) {
	for _, file := range files {
		file.Note("SEND", "")
		file.Transfer(sdk.Success)
	}
}

// putBatch tries all in one transaction, and then each in its own. It reports false if the processor rests.
func (p *putter) putBatch(s sdk.Session, batch []sdk.FlowFile) bool {
	if len(batch) > 1 && p.atomic {
		if err := p.put(batch, true, true); err == nil {
			succeed(batch...)
			return true
		} else if isOutage(err) {
			p.problem.rest(s, err, batch...)
			return false
		}
	}
	for i, file := range batch {
		file.Revert()
		switch err := p.put(batch[i:i+1], p.atomic, false); {
		case err == nil:
			succeed(file)
		case isOutage(err) || p.keepsOrder:
			p.problem.rest(s, err, batch[i:]...)
			return false
		default:
			refuse(s, file, retryOrFailure(err), putSQLError, err)
		}
	}
	return true
}

// settle runs a transaction whose fragments have all come. It reports false if the processor rests.
func (p *putter) settle(s sdk.Session, bin sdk.Bin) bool {
	count, _, _ := strings.Cut(bin.Name, " ")
	wanted, _ := strconv.ParseInt(count, 10, 64)
	if bin.Count < wanted && !s.Draining() && (p.timeout == 0 || bin.Age < p.timeout) {
		if p.timeout > 0 {
			s.WakeAfter(p.timeout - bin.Age)
		}
		return true
	}
	var files []sdk.FlowFile
	indexes := map[string]bool{}
	for file, found := s.TakeHeld(bin.Name); found; file, found = s.TakeHeld(bin.Name) {
		files, indexes[file.Attribute(kit.FragmentIndex)] = append(files, file), true
	}
	var err error
	if int64(len(files)) != wanted || len(indexes) != len(files) {
		err = errors.New("the transaction needs " + count + " fragments, each with its own fragment.index, but " + strconv.Itoa(len(files)) + " came with " + strconv.Itoa(len(indexes)))
	} else if err = p.put(files, p.atomic, false); isOutage(err) || err != nil && p.keepsOrder {
		s.Rollback(false)
		p.problem.rest(s, err)
		s.WakeAfter(0)
		return false
	}
	for _, file := range files {
		if err == nil {
			succeed(file)
		} else {
			refuse(s, file, retryOrFailure(err), putSQLError, err)
		}
	}
	s.Commit()
	return true
}
