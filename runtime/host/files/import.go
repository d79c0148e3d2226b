package files

import (
	"context"
	"io"
	"os"

	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/host"
)

func importFile(call host.Call, arguments *hostabi.FieldReader, answer hostabi.Fields) (hostabi.Fields, error) {
	target, directory, name := arguments.Handle(), arguments.Text(), arguments.Text()
	expected, closedOnly := arguments.Text(), arguments.Bool()
	if err := arguments.Err(); err != nil {
		return nil, err
	}
	source, err := borrowEntry(call, directory, name)
	if err != nil {
		return nil, err
	}
	if _, err := source.status(); err != nil {
		return nil, err
	}
	file, info, err := source.OpenRegular(source.name)
	if err != nil {
		return nil, host.FileError(source.label, err)
	}
	defer file.Close()

	before := statusOf(file, "", info)
	if expected != "" && before.identity() != expected {
		return nil, errChanged(source.label)
	}
	if closedOnly && hasWriter(file) {
		return nil, errOpenForWriting(source.label)
	}
	if err := copyIn(call, target, file, source.label, info.Size()); err != nil {
		return nil, host.FileError(source.label, err)
	}
	if !isUnchanged(file, before) {
		return nil, errChanged(source.label)
	}
	return before.describe(answer.Text(source.Path)), nil
}

// copyIn ends the call if the store is full. The session's files are then not
// taken, so the scan is dropped, or newer files would overtake them.
func copyIn(call host.Call, target hostabi.Handle, file *os.File, label string, size int64) error {
	returned := false
	defer func() {
		if !returned {
			dropScan(call)
		}
	}()
	err := call.ExpectContent(size)
	if err != nil {
		err = host.Errorf(hostabi.Limit, "%q: %v", label, err)
	} else {
		err = call.Wait(func(ctx context.Context) error {
			return copyContent(ctx, call.Writer(target), io.LimitReader(file, size))
		})
	}
	returned = true
	return err
}

func isUnchanged(file *os.File, before status) bool {
	info, err := file.Stat()
	return err == nil && info.Size() == before.Size() && info.ModTime().Equal(before.ModTime())
}
