//go:build corpus

package corpus

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr"
)

// corpusPath skips the test if the corpus lacks the file.
func corpusPath(t *testing.T, name string) string {
	t.Helper()
	path := cmp.Or(os.Getenv("WEIR_CORPUS"), "../shared/corpus")
	if !filepath.IsAbs(path) {
		path = filepath.Join("..", "..", path)
	}
	path = filepath.Join(path, name)
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		t.Skipf("%v; set WEIR_CORPUS to the directory of the corpus", err)
	}
	return path
}

// readVectors decodes a file of JSON lines from the corpus.
func readVectors[T any](t *testing.T, name string) (vectors []T) {
	t.Helper()
	file, err := os.Open(corpusPath(t, name))
	require.NoError(t, err)
	defer func() { require.NoError(t, file.Close()) }()
	for decoder := json.NewDecoder(file); decoder.More(); {
		var vector T
		require.NoError(t, decoder.Decode(&vector))
		vectors = append(vectors, vector)
	}
	require.NotEmpty(t, vectors)
	return vectors
}

// inUTC is the scope that the vectors assume.
type inUTC struct{ expr.Attributes }

func (inUTC) Now() time.Time { return time.Now().UTC() }

func TestExpressionLanguage(t *testing.T) {
	vectors := readVectors[struct {
		Attributes           expr.Attributes
		Expression, Expected string
	}](t, "expression-language.jsonl")

	passed := 0
	for i, vector := range vectors {
		var result []byte
		template, err := expr.Compile(vector.Expression, expr.Options{Expressions: true})
		if err == nil {
			result, err = template.Append(nil, inUTC{vector.Attributes})
		}
		if err == nil && string(result) == vector.Expected {
			passed++
		} else {
			t.Logf("vector %d: %s gave %q (error: %v), not %q", i+1, vector.Expression, result, err, vector.Expected)
		}
	}
	score := 100 * float64(passed) / float64(len(vectors))
	t.Logf("Expression Language: %d of %d vectors (%.1f%%)", passed, len(vectors), score)
	require.GreaterOrEqual(t, score, 99.0)
}
