package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
)

func newModuleCommand() *cobra.Command {
	r := newRemote("module", "Upload, inspect and delete modules, and require signatures")
	var name string
	var none, force bool

	r.addReport("upload FILE", "Upload a version, with FILE"+signatureSuffix+" if there is one, and show what it asks for", func(c call) error {
		path := c.args[0]
		wasm, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		text, err := os.ReadFile(path + signatureSuffix)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		signature, err := workspace.ParseSignature(string(text))
		if err != nil {
			return fmt.Errorf("%s: %w", path+signatureSuffix, err)
		}
		return c.reportModule(c.client.PutSignedModule(c.ctx, cmp.Or(name, strings.TrimSuffix(filepath.Base(path), ".wasm")), wasm, signature))
	}).Flags().StringVar(&name, "name", "", "upload under this `NAME` (default: the file's)")
	r.addReport("list", "List the modules", func(c call) error {
		modules, err := c.client.Modules(c.ctx)
		if err != nil {
			return err
		}
		return c.report(modules, terminal.Modules(modules))
	})
	r.addReport("show MODULE", "Show the components, needs and versions of NAME or NAME@DIGEST", func(c call) error {
		return c.reportModule(c.client.Module(c.ctx, c.args[0]))
	})
	r.add("delete MODULE", "Delete NAME, or the one version NAME@DIGEST, unless a flow uses it", func(c call) error {
		return c.client.DeleteModule(c.ctx, c.args[0])
	})

	r.addReport("keys", "List the keys of which one must have signed each module", listKeys)
	trust := r.add("trust [KEY.pub...]", "Run only modules that one of these keys signed", func(c call) error {
		if none == (len(c.args) > 0) {
			return errors.New("give either every key that is to be trusted, or --none")
		}
		keys, err := readPublicKeys(c.args)
		if err == nil {
			err = c.client.SetSigning(c.ctx, keys, force)
		}
		if err != nil {
			return err
		}
		return listKeys(c)
	})
	trust.Flags().BoolVar(&none, "none", false, "accept unsigned modules again")
	trust.Flags().BoolVar(&force, "force", false, "go ahead even if that stops a module in use")
	return r.Command
}

func (c call) reportModule(info workspace.ModuleInfo, err error) error {
	if err != nil {
		return err
	}
	return c.report(info, terminal.Module(info))
}

func listKeys(c call) error {
	signing, err := c.client.Signing(c.ctx)
	if err != nil {
		return err
	}
	text := "Modules need no signature\n"
	if len(signing.Keys) > 0 {
		text = "Each module needs a signature by one of:\n"
	}
	for _, key := range signing.Keys {
		text += key.String() + "\n"
	}
	return c.report(signing, text)
}
