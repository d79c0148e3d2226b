package database

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/google/uuid"
	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/record"
)

// sqliteMemory is all that a connection has, for sorting too. A session is charged the whole of it.
const sqliteMemory = 64 << 20

var errSQLiteMemory = host.Errorf(hostabi.Limit, "the statement needs more memory than SQLite's limit of %d MiB", sqliteMemory>>20)

type sqlite struct {
	database *sqlite3.Conn
	files    *confinement
	// name is the one that files is registered under.
	name  string
	pacer pacer
}

// pacer is asked for its Err every thousand instructions, which is how the limits reach a statement.
type pacer struct {
	context.Context
	call host.Call
}

func (p *pacer) Err() error {
	if p.call != nil {
		p.call.Checkpoint()
	}
	return p.Context.Err()
}

func openSQLite(access *host.Access, path string) (client, error) {
	directory, name, err := access.OpenParent(path)
	if err != nil {
		return nil, err
	}
	defer directory.Close()
	s := &sqlite{name: uuid.NewString(), pacer: pacer{Context: context.Background()}}
	s.files = &confinement{VFSFilename: vfs.Find("os").(vfs.VFSFilename), path: filepath.Join(directory.Path, name), disk: directory.Disk}
	vfs.Register(s.name, s.files)
	s.database, err = sqlite3.OpenContext(sqlite3.WithMaxMemory(context.Background(), sqliteMemory),
		"file:database?vfs="+s.name+"&_pragma=busy_timeout(5000)&_pragma=temp_store(memory)")
	if err == nil {
		s.database.Limit(sqlite3.LIMIT_ATTACHED, 0)
		s.database.Limit(sqlite3.LIMIT_LENGTH, sqliteMemory/4)
		s.database.SetInterrupt(&s.pacer)
		_, err = s.database.Config(sqlite3.DBCONFIG_DEFENSIVE, true)
		err = errors.Join(err, s.database.SetAuthorizer(authorize))
	}
	if err != nil {
		s.close()
		return nil, fmt.Errorf("%q cannot be opened as a database", path)
	}
	return s, nil
}

// authorize refuses what names another file, VACUUM included, or loosens a limit.
func authorize(action sqlite3.AuthorizerActionCode, name, _, _, _ string) sqlite3.AuthorizerReturnCode {
	const pragmas = " foreign_keys foreign_key_list foreign_key_check defer_foreign_keys journal_mode synchronous user_version application_id" +
		" table_info table_xinfo table_list index_list index_info integrity_check quick_check optimize wal_checkpoint incremental_vacuum auto_vacuum "
	if action == sqlite3.AUTH_ATTACH || action == sqlite3.AUTH_PRAGMA && !strings.Contains(pragmas, " "+strings.ToLower(name)+" ") {
		return sqlite3.AUTH_DENY
	}
	return sqlite3.AUTH_OK
}

func (s *sqlite) watch(ctx context.Context, call host.Call) func() {
	s.pacer = pacer{ctx, call}
	return func() { s.pacer = pacer{Context: context.Background()} }
}

// explain must be deferred, since the library reports exhaustion by a panic.
func (s *sqlite) explain(err *error) {
	caught := recover()
	_, overflowed := caught.(runtime.Error)
	switch {
	case overflowed || caught != nil && fmt.Sprint(caught) == "sqlite3: out of memory":
		*err = errSQLiteMemory
	case caught != nil:
		panic(caught)
	case s.files.refusal != nil:
		panic(s.files.refusal)
	}
	failure, isOwn := errors.AsType[sqlite3.ErrorCode](*err)
	if !isOwn {
		return
	}
	code := hostabi.Invalid
	switch failure { //nolint:exhaustive // the others are faults of the statement
	case sqlite3.INTERRUPT:
		code = hostabi.Failed
	case sqlite3.BUSY, sqlite3.FULL, sqlite3.IOERR, sqlite3.CANTOPEN, sqlite3.READONLY, sqlite3.CORRUPT, sqlite3.NOTADB:
		code = hostabi.Unavailable
	}
	message := strings.TrimPrefix(strings.TrimPrefix((*err).Error(), "sqlite3: "), "SQL logic error: ")
	*err = host.Errorf(code, "%.1000s", strings.ReplaceAll(message, s.files.path, filepath.Base(s.files.path)))
}

func (s *sqlite) prepare(statement string, count int) (*sqlite3.Stmt, error) {
	prepared, rest, err := s.database.Prepare(statement)
	switch {
	case err != nil:
		return nil, err
	case prepared == nil:
		return nil, errNoStatement
	case strings.Trim(rest, "; \t\r\n") != "":
		err = invalid("more text follows the end of the statement")
	case prepared.BindCount() != count:
		err = errValueCount(prepared.BindCount(), count)
	default:
		return prepared, nil
	}
	_ = prepared.Close()
	return nil, err
}

func bind(prepared *sqlite3.Stmt, values []record.Value) (err error) {
	for i := 0; i < len(values) && err == nil; i++ {
		switch v := values[i]; {
		case v.IsNull():
			err = prepared.BindNull(i + 1)
		case v.Kind() == record.KindBool:
			err = prepared.BindBool(i+1, v.Bool())
		case v.Kind() == record.KindInt:
			err = prepared.BindInt64(i+1, v.Int())
		case v.Kind() == record.KindFloat, v.Kind() == record.KindDecimal && fitsDouble(v):
			err = prepared.BindFloat(i+1, v.Float())
		case v.Kind() == record.KindBytes:
			err = prepared.BindBlob(i+1, append([]byte{}, v.Bytes()...))
		case v.Kind().IsTemporal():
			err = prepared.BindRawText(i+1, appendTime(nil, v))
		default:
			err = prepared.BindText(i+1, v.Text())
		}
	}
	return err
}

func (s *sqlite) repeat(statement string, values []record.Value, width int) (err error) {
	defer s.explain(&err)
	prepared, err := s.prepare(statement, width)
	if err != nil {
		return err
	}
	for ; len(values) > 0 && err == nil; values = values[width:] {
		if err = bind(prepared, values[:width]); err == nil {
			err = prepared.Exec()
		}
	}
	_ = prepared.Close()
	return err
}

func (s *sqlite) query(statement string, values []record.Value) (_ rows, err error) {
	defer s.explain(&err)
	r := &sqliteRows{sqlite: s}
	if r.prepared, err = s.prepare(statement, len(values)); err != nil {
		return nil, err
	} else if err = bind(r.prepared, values); err != nil {
		_ = r.prepared.Close()
		return nil, err
	}
	r.ahead, r.started = r.prepared.Step(), true
	for i := range r.prepared.ColumnCount() {
		declared := r.prepared.ColumnDeclType(i)
		if declared == "" && r.ahead {
			declared = r.prepared.ColumnType(i).String()
		}
		kind := sqliteType(declared)
		if kind == record.TypeDecimal {
			kind = record.TypeDouble
		} else if isTemporal(kind) {
			kind = record.TypeString
		}
		r.fields = append(r.fields, record.Field{Name: r.prepared.ColumnName(i), Schema: &record.Schema{Type: kind}})
	}
	return r, nil
}

// sqliteType allows for every integer and every fraction having 64 bits.
func sqliteType(declared string) record.Type {
	switch kind := typeNamed(declared); {
	case kind == record.TypeInt, strings.Contains(strings.ToUpper(declared), "INT"):
		return record.TypeLong
	case kind == record.TypeFloat:
		return record.TypeDouble
	default:
		return kind
	}
}

func (s *sqlite) footprint() int { return sqliteMemory }

// reusable is false, since the memory of a connection never shrinks and a new one is cheap.
func (s *sqlite) reusable() bool { return false }

func (s *sqlite) close() {
	defer vfs.Unregister(s.name)
	defer func() { _ = recover() }() // the failure of the last statement, again
	if s.database.Close() == nil {
		return
	}
	defer s.database.Close()
	for prepared := range s.database.Stmts() {
		defer prepared.Close()
	}
}

type sqliteRows struct {
	*sqlite
	prepared *sqlite3.Stmt
	fields   []record.Field
	// started is true until the outcome of the first step, ahead, is handed on.
	started, ahead bool
}

func (r *sqliteRows) columns() []record.Field { return r.fields }

func (r *sqliteRows) generatedKey() int64 {
	if r.database.Changes() == 0 {
		return 0
	}
	return r.database.LastInsertRowID()
}

func (r *sqliteRows) next(into []record.Value) (err error) {
	defer r.explain(&err)
	if !r.started {
		r.ahead = r.prepared.Step()
	}
	if r.started = false; !r.ahead {
		err = r.prepared.Err()
		if _ = r.prepared.Close(); err == nil {
			err = io.EOF
		}
		return err
	}
	for i := range into {
		switch r.prepared.ColumnType(i) {
		case sqlite3.INTEGER:
			n := r.prepared.ColumnInt64(i)
			if into[i] = record.Int(n); r.fields[i].Schema.Type == record.TypeBoolean && (n == 0 || n == 1) {
				into[i] = record.Bool(n == 1)
			}
		case sqlite3.FLOAT:
			into[i] = record.Float(r.prepared.ColumnFloat(i))
		case sqlite3.TEXT:
			into[i] = record.String(r.prepared.ColumnText(i))
		case sqlite3.BLOB:
			into[i] = record.Bytes(r.prepared.ColumnBlob(i, nil))
		default:
			into[i] = record.Null()
		}
	}
	return nil
}

// confinement is a file system with one database and its journals, whose growth counts toward the quota.
type confinement struct {
	vfs.VFSFilename
	path string
	disk host.Disk
	// refusal is the panic of a full quota, kept until SQLite has undone its work.
	refusal any
}

func (c *confinement) has(name string) bool {
	return name == c.path || name == c.path+"-journal" || name == c.path+"-wal"
}

func (c *confinement) FullPathname(string) (string, error) { return c.path, nil }

func (c *confinement) Access(name string, flags vfs.AccessFlag) (bool, error) {
	if !c.has(name) {
		return false, nil
	}
	return c.VFSFilename.Access(name, flags)
}

func (c *confinement) Delete(name string, syncDirectory bool) error {
	if !c.has(name) {
		return sqlite3.PERM
	}
	info, missing := os.Lstat(name)
	err := c.VFSFilename.Delete(name, syncDirectory)
	if missing == nil && err == nil {
		c.disk.Settle(0, -info.Size())
	}
	return err
}

func (c *confinement) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if name == nil || !c.has(name.String()) {
		return nil, 0, sqlite3.PERM
	} else if info, err := os.Lstat(name.String()); err == nil && !info.Mode().IsRegular() {
		return nil, 0, sqlite3.CANTOPEN
	}
	file, flags, err := c.VFSFilename.OpenFilename(name, flags)
	if err != nil {
		return nil, 0, err
	}
	return &countedFile{File: file, files: c}, flags, nil
}

func (c *confinement) reserve(bytes int64) (granted bool) {
	defer func() {
		if !granted {
			c.refusal = recover()
		}
	}()
	c.disk.Reserve(bytes)
	return true
}

type countedFile struct {
	vfs.File
	files *confinement
}

func (f *countedFile) WriteAt(data []byte, offset int64) (n int, err error) {
	err = f.resize(func(size int64) int64 { return max(size, offset+int64(len(data))) }, func() (err error) {
		n, err = f.File.WriteAt(data, offset)
		return err
	})
	return n, err
}

func (f *countedFile) Truncate(size int64) error {
	return f.resize(func(int64) int64 { return size }, func() error { return f.File.Truncate(size) })
}

func (f *countedFile) resize(to func(size int64) int64, change func() error) error {
	size, err := f.Size()
	if err != nil {
		return err
	}
	growth := to(size) - size
	if growth > 0 && !f.files.reserve(growth) {
		return sqlite3.FULL
	} else if growth != 0 {
		defer f.files.disk.Settle(max(growth, 0), growth)
	}
	return change()
}

// SharedMemory lets a database with a write-ahead log be shared with other programs.
func (f *countedFile) SharedMemory() vfs.SharedMemory {
	if shared, ok := f.File.(vfs.FileSharedMemory); ok {
		return shared.SharedMemory()
	}
	return nil
}
