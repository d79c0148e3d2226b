package query

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/host/hosttest"
	"github.com/weirflow/weir/runtime/record/avro"
	"github.com/weirflow/weir/runtime/record/csv"
	"github.com/weirflow/weir/runtime/record/json"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

var operations = Operations(clockwork.NewFakeClockAt(time.Date(2031, 12, 24, 18, 30, 0, 0, time.UTC)))

// rig is a call that reads and writes JSON lines, unless it is told otherwise.
type rig struct {
	*hosttest.Call
	t testing.TB
	// limit ends the call after so many checkpoints, if it is set.
	limit int
	// peak is the most memory that was charged at once.
	peak int
	// attributes are those of the last result.
	attributes map[string]string
}

const timeIsUp = "the time is up"

func newRig(t testing.TB) *rig {
	r := &rig{Call: hosttest.New(t, host.Access{}, nil), t: t}
	r.use("reader", "JsonTreeReader", nil)
	r.use("writer", "JsonRecordSetWriter", nil)
	return r
}

func (r *rig) use(role, kind string, properties recordtest.Properties) {
	services := slices.Concat(json.Services(avro.Syntax), csv.Services(avro.Syntax))
	service := services[slices.IndexFunc(services, func(s host.Service) bool { return s.Descriptor.Type == kind })]
	all := recordtest.Properties{}
	if maps.Copy(all, properties); kind == "JsonRecordSetWriter" {
		all["Output Grouping"] = "output-oneline"
	}
	r.Services[role] = recordtest.New(r.t, service, all).Enable()
}

func (r *rig) Checkpoint() {
	if r.Call.Checkpoint(); r.limit > 0 && r.Checkpoints > r.limit {
		panic(timeIsUp)
	}
}

func (r *rig) Use(bytes int) {
	r.Call.Use(bytes)
	r.peak = max(r.peak, r.Memory)
}

func (r *rig) call(operation, sql string, arguments ...any) (hostabi.FieldReader, error) {
	template, err := expr.Compile(sql, expr.Options{Expressions: true})
	require.NoError(r.t, err)
	r.Templates = map[string]*expr.Template{"q": template}
	answer, err := operations[operation](r, new(hostabi.ReadFields(hosttest.Fields(append([]any{"q"}, arguments...)...))), nil)
	return hostabi.ReadFields(answer), err
}

func (r *rig) check(sql string) error {
	_, err := r.call("query.check", sql)
	return err
}

// run gives the lines of the result with a space between them.
func (r *rig) run(sql, content string) (string, error) {
	output := r.Add("")
	answer, err := r.call("query.run", sql, "reader", r.Add(content), "writer", output)
	r.attributes = map[string]string{}
	for _, _ = answer.Int(), answer.Int(); answer.More(); {
		key := answer.Text()
		r.attributes[key] = answer.Text()
	}
	return strings.ReplaceAll(strings.TrimSpace(r.Written(output)), "\n", " "), err
}
