package ftp_test

import (
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/flowtest"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
)

func runExample(t *testing.T, name string, server *ftptest.Server) *flowtest.Rig {
	r := flowtest.New(t)
	r.DeployExample(name, map[string]string{"port": strconv.Itoa(server.Port), "user": ftptest.User, "password": ftptest.Password})
	r.RunUntilIdle()
	return r
}

func TestTheReferenceUploads(t *testing.T) {
	server := ftptest.Start(t, ftptest.Options{})
	runExample(t, "PutFTP.example.yaml", server)
	assert.Equal(t, map[string]string{"hello.txt": "hello"}, server.Files())
}

func TestTheReferenceDownloads(t *testing.T) {
	for name, left := range map[string]int{"GetFTP.example.yaml": 0, "FetchFTP.example.yaml": 1} {
		server := ftptest.Start(t, ftptest.Options{})
		server.WriteAt("outbox/a.txt", "hello", time.Now().Add(-time.Hour))
		saved, err := os.ReadFile(runExample(t, name, server).Path("inbox/a.txt"))
		require.NoError(t, err, name)
		assert.Equal(t, "hello", string(saved), name)
		assert.Len(t, server.Files(), left, name)
	}
}
