package ftp_test

import (
	"os"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func runExample(t *testing.T, name string, server *ftptest.Server, parameters map[string]string) *flowtest.Rig {
	r := flowtest.New(t)
	parameters["port"], parameters["user"], parameters["password"] = strconv.Itoa(server.Port), ftptest.User, ftptest.Password
	r.DeployExample(name, parameters)
	r.RunUntilIdle()
	return r
}

func TestTheReferenceUploads(t *testing.T) {
	server := ftptest.Start(t, ftptest.Options{})
	runExample(t, "PutFTP.example.yaml", server, map[string]string{})
	assert.Equal(t, map[string]string{"hello.txt": "hello"}, server.Files())
}

func TestTheReferenceDownloads(t *testing.T) {
	for name, left := range map[string]int{"GetFTP.example.yaml": 0, "FetchFTP.example.yaml": 1} {
		server := ftptest.Start(t, ftptest.Options{})
		server.Write("outbox/a.txt", "hello")
		saved, err := os.ReadFile(runExample(t, name, server, map[string]string{"settle": "0 sec"}).Path("inbox/a.txt"))
		require.NoError(t, err, name)
		assert.Equal(t, "hello", string(saved), name)
		assert.Len(t, server.Files(), left, name)
	}
}
