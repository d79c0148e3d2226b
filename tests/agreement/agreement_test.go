package agreement_test

import (
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
	"github.com/weirflow/weir/runtime/flowcase"
	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/tests/agreement"
)

func TestMain(m *testing.M) { flowtest.Main(m) }

func TestCases(t *testing.T) {
	files, err := flowcase.Find("cases")
	require.NoError(t, err)
	if _, err := builtin.NewScripts().Wasm(); err != nil {
		t.Log("leaving out the scripted types:", err)
		files = slices.DeleteFunc(files, func(file string) bool { return strings.Contains(file, "Script") })
	}
	flowtest.RunCases(t, flowcase.Options{}, files...)
}

const (
	needsServer   = "a case has no mock of an FTP server"
	needsBroker   = "a case has no mock of a message broker"
	needsClient   = "a case cannot send a request to a listener"
	needsDatabase = "a case has no mock of a database"
)

// inexpressible lists the processors whose work only their packages' Go tests can show.
var inexpressible = map[string]string{
	"FetchFTP": needsServer, "GetFTP": needsServer, "ListFTP": needsServer, "PutFTP": needsServer,
	"ConsumeKafka": needsBroker, "ConsumeKafka_2_6": needsBroker, "ConsumeKafkaRecord_2_6": needsBroker, "ConsumeMQTT": needsBroker,
	"PublishKafka": needsBroker, "PublishKafka_2_6": needsBroker, "PublishKafkaRecord_2_6": needsBroker, "PublishMQTT": needsBroker,
	"ConvertJSONToSQL": needsDatabase, "ExecuteSQL": needsDatabase, "ExecuteSQLRecord": needsDatabase, "GenerateTableFetch": needsDatabase,
	"PutDatabaseRecord": needsDatabase, "PutSQL": needsDatabase, "QueryDatabaseTable": needsDatabase, "QueryDatabaseTableRecord": needsDatabase,
	"FetchSFTP": needsServer, "GetSFTP": needsServer, "ListSFTP": needsServer, "PutSFTP": needsServer,
	"HandleHttpRequest": needsClient, "HandleHttpResponse": needsClient, "ListenHTTP": needsClient,
}

func TestEveryProcessorHasFiveCases(t *testing.T) {
	runtime, err := workspace.OpenRuntime(t.Context(), workspace.Settings{Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	defer runtime.Close()
	for _, descriptor := range runtime.Components() {
		if descriptor.IsService() || inexpressible[descriptor.Type] != "" {
			continue
		}
		suite, err := flowcase.Load(filepath.Join("cases", descriptor.Type+flowcase.Suffix))
		if assert.NoError(t, err, descriptor.Type) {
			assert.Equal(t, descriptor.Type, suite.Type)
			assert.GreaterOrEqual(t, len(slices.DeleteFunc(suite.Cases, agreement.IsDeliberate)), 5, "cases in which %s does as NiFi does", descriptor.Type)
		}
	}
}
