//go:build corpus

package corpus

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/record"
	"github.com/weirflow/weir/runtime/record/recordpath"
)

type pathVector struct {
	Record   json.RawMessage
	Path     string
	Maps     []string
	Expected []any
}

func (v pathVector) evaluate() (result []any, err error) {
	path, err := recordpath.Compile(v.Path)
	if err != nil {
		return nil, err
	}
	values, err := path.SelectJSON(string(v.Record), v.Maps)
	if err != nil {
		return nil, err
	}
	err = json.Unmarshal(record.Array(values).AppendJSON(nil), &result)
	return result, err
}

func TestRecordPath(t *testing.T) {
	vectors := readVectors[pathVector](t, "record-path.jsonl")
	passed := 0
	for i, vector := range vectors {
		if result, err := vector.evaluate(); err == nil && reflect.DeepEqual(result, vector.Expected) {
			passed++
		} else {
			t.Logf("vector %d: %s gave %v (error: %v), not %v", i+1, vector.Path, result, err, vector.Expected)
		}
	}
	score := 100 * float64(passed) / float64(len(vectors))
	t.Logf("RecordPath: %d of %d vectors (%.1f%%)", passed, len(vectors), score)
	require.GreaterOrEqual(t, score, 99.0)
}
