package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flowfilev3"
)

// jsonContentBytes bounds the content that an answer in JSON holds.
const jsonContentBytes = 64 * units.MiB

func newPortCommand() *cobra.Command {
	r := newRemote("port", "Send FlowFiles to a flow, and receive them from it")
	post := client.PostOptions{Attributes: map[string]string{}}
	flags := r.add("send FLOW PORT [FILE...]", "Send each file, or standard input, to an input port", func(c call) error { return send(c, post) }).Flags()
	flags.Var(pairs("NAME=VALUE", func(name, value string) { post.Attributes[name] = value }), "attr", "set an attribute; may be repeated")
	flags.StringVar(&post.IdempotencyKey, "idempotency-key", "", "add nothing if this `KEY` was used in the last 24 hours")
	flags.BoolVar(&post.Packaged, "packaged", false, "the input is FlowFiles in NiFi's v3 packaging")

	var receipt receiver
	flags = r.add("receive FLOW PORT", "Print or save the FlowFiles at an output port, and then remove them", receipt.run).Flags()
	flags.Var(number(&receipt.most, "100"), "max", "take at most this many")
	flags.Var(duration(&receipt.wait, ""), "wait", "wait this long while the port is empty")
	flags.StringVarP(&receipt.directory, "output", "o", "", "save each in `DIR`, under its filename if that is free and else its uuid")
	flags.BoolVar(&receipt.keep, "keep", false, "leave them leased, for acknowledge, extend or release")
	flags.Var(duration(&receipt.duration, "10m"), "duration", "how long the lease lasts")

	r.add("acknowledge FLOW PORT LEASE", "Remove a lease's FlowFiles", func(c call) error {
		return c.confirm(c.flow().Acknowledge(c.ctx, c.args[1], c.args[2]), "%s is acknowledged", c.args[2])
	})
	var extension time.Duration
	r.add("extend FLOW PORT LEASE", "Make a lease last longer", func(c call) error {
		terms, err := c.flow().Extend(c.ctx, c.args[1], c.args[2], extension)
		return c.confirmWith(terms, err, "%s lasts until %s", terms.ID, terminal.Time(terms.Expires))
	}).Flags().Var(duration(&extension, "1m"), "duration", "how long from now")
	r.add("release FLOW PORT LEASE", "Give a lease's FlowFiles back to the port", func(c call) error {
		return c.confirm(c.flow().Release(c.ctx, c.args[1], c.args[2]), "%s is released", c.args[2])
	})
	return r.Command
}

func send(c call, options client.PostOptions) error {
	paths := c.args[2:]
	if len(paths) == 0 {
		paths = []string{"-"}
	} else if len(paths) > 1 && options.IdempotencyKey != "" {
		return errors.New("an idempotency key stands for one file; send them one by one")
	}
	for _, path := range paths {
		if info, err := os.Stat(path); path != "-" && err != nil {
			return err
		} else if path != "-" && info.IsDir() {
			return fmt.Errorf("%s is a folder; name the files in it", path)
		}
	}
	total := client.Receipt{UUIDs: []string{}}
	for i, path := range paths {
		receipt, err := sendFile(c, path, options)
		if err != nil && i > 0 {
			return fmt.Errorf("the files before %s were sent, but then: %w", path, err)
		} else if err != nil {
			return err
		}
		total = client.Receipt{Count: total.Count + receipt.Count, UUIDs: append(total.UUIDs, receipt.UUIDs...), Repeated: receipt.Repeated}
	}
	if total.Repeated {
		return c.confirmWith(total, nil, "Nothing is added, since that key has sent %s already", countFlowFiles(total.Count))
	} else if total.Count == 1 {
		return c.confirmWith(total, nil, "Sent %s", strings.Join(total.UUIDs, ""))
	}
	return c.confirmWith(total, nil, "Sent %s", countFlowFiles(total.Count))
}

func sendFile(c call, path string, options client.PostOptions) (client.Receipt, error) {
	content, size := c.in, int64(-1)
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return client.Receipt{}, err
		}
		defer file.Close()
		given := options.Attributes
		content, options.Attributes = file, map[string]string{"filename": filepath.Base(path)}
		maps.Copy(options.Attributes, given)
	}
	if file := regularFile(content); file != nil {
		if info, err := file.Stat(); err == nil {
			size = info.Size()
		}
	}
	notes := c.notes
	if typed, isFile := content.(*os.File); isFile && terminal.Is(typed) {
		notes = io.Discard
	}
	progress := terminal.Track(notes, "Sending "+path, content, size)
	defer progress.Stop()
	return c.flow().Post(c.ctx, c.args[1], progress, options)
}

type receiver struct {
	most           int
	wait, duration time.Duration
	directory      string
	keep           bool
}

// received has the lease only while that lasts.
type received struct {
	client.LeaseTerms
	FlowFiles []receivedFile `json:"flowFiles"`
}

type receivedFile struct {
	UUID       string            `json:"uuid"`
	Size       int64             `json:"size"`
	Attributes map[string]string `json:"attributes"`
	Content    []byte            `json:"content,omitzero"`
	Path       string            `json:"path,omitempty"`
}

// run acknowledges last, so that a failure at any step loses nothing.
func (r *receiver) run(c call) error {
	if r.directory != "" {
		if err := os.MkdirAll(r.directory, 0o777); err != nil {
			return err
		}
	}
	flow, port := c.flow(), c.args[1]
	terms, stream, err := flow.LeaseStream(c.ctx, port, r.most, r.wait, cmp.Or(r.duration, 10*time.Minute))
	if err != nil {
		return err
	} else if stream == nil {
		terminal.Printf(c.notes, "No FlowFile is waiting at %s", port)
		return c.report(received{FlowFiles: []receivedFile{}}, "")
	}
	defer stream.Close()
	result := received{}
	if result.FlowFiles, err = r.read(c, stream); r.keep {
		result.LeaseTerms = terms
	}
	if err == nil {
		err = r.deliver(c, result)
	}
	switch {
	case err != nil:
		_ = flow.Release(context.WithoutCancel(c.ctx), port, terms.ID) // or else it lapses
		return err
	case r.keep:
		terminal.Printf(c.notes, "Lease %s lasts until %s", terms.ID, terminal.Time(terms.Expires))
		return nil
	}
	return flatten(flow.Acknowledge(c.ctx, port, terms.ID))
}

func (r *receiver) read(c call, stream *client.Download) (files []receivedFile, err error) {
	progress := c.track("Receiving", stream, stream.Size, r.directory == "" && !c.json)
	defer progress.Stop()
	packages := flowfilev3.NewReader(progress, math.MaxInt32)
	for total := int64(0); ; {
		var file receivedFile
		if file.Attributes, file.Size, err = packages.Next(); errors.Is(err, io.EOF) {
			return files, nil
		} else if err != nil {
			return nil, err
		}
		switch file.UUID, total = file.Attributes["uuid"], total+file.Size; {
		case r.directory != "":
			file.Path, err = r.save(file, packages)
		case c.json && total > jsonContentBytes:
			err = fmt.Errorf("the content is more than the %s that JSON may hold; add --output DIR, or lower --max", units.FormatSize(jsonContentBytes))
		case c.json:
			file.Content, err = io.ReadAll(packages)
		case terminal.Is(c.out):
			err = terminal.Copy(c.out, io.MultiReader(packages, strings.NewReader("\n")))
		default:
			err = terminal.Copy(c.out, packages)
		}
		if files = append(files, file); err != nil {
			return nil, err
		}
	}
}

// save takes no folder from a filename, nor a hidden file, which some program may obey.
func (r *receiver) save(file receivedFile, content io.Reader) (path string, err error) {
	const longestName = 255
	for _, name := range []string{file.Attributes["filename"], file.UUID} {
		if !filepath.IsLocal(name) || hasFileForm(name) || name[0] == '.' || len(name) > longestName || terminal.Line(name) != name {
			err = fmt.Errorf("%q cannot name a file", name)
			continue
		}
		path = filepath.Join(r.directory, name)
		if err = saveNew(path, content, 0o666); !errors.Is(err, fs.ErrExist) {
			break
		}
	}
	return path, err
}

// deliver returns once the output is as safe as it can be made.
func (r *receiver) deliver(c call, result received) error {
	var text strings.Builder
	if r.directory != "" {
		directory, err := os.Open(r.directory)
		if err != nil {
			return err
		}
		defer directory.Close()
		_ = directory.Sync() // not every system can
		for _, file := range result.FlowFiles {
			terminal.Printf(&text, "Saved %s", file.Path)
		}
	}
	if err := c.report(result, text.String()); err != nil || regularFile(c.out) == nil {
		return err
	}
	return regularFile(c.out).Sync()
}
