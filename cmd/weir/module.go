package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/project"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/sandbox"
	"github.com/weirflow/weir/runtime/workspace"
)

func newModuleCommand() *cobra.Command {
	r := newRemote("module", "Upload, rehearse, swap and delete modules, and require signatures")
	var upload moduleUpload
	var output string
	var none, force bool

	flags := r.add("upload FILE", "Upload a version, with FILE"+signatureSuffix+" if there is one, and run it at once", func(c call) error {
		return c.reportModule(upload.run(c, c.args[0]))
	}).Flags()
	upload.addFlags(flags)
	flags.BoolVar(&upload.stage, "stage", false, "leave the current version running")
	r.add("list", "List the modules", func(c call) error {
		modules, err := c.client.Modules(c.ctx)
		if err != nil {
			return err
		}
		return c.report(modules, terminal.Modules(modules))
	})
	r.add("show MODULE", "Show the components, needs and versions of NAME or NAME@DIGEST", func(c call) error {
		return c.reportModule(c.client.Module(c.ctx, c.args[0]))
	})
	r.add("delete MODULE", "Delete NAME, or the one version NAME@DIGEST, unless a flow uses it", func(c call) error {
		return c.confirm(c.client.DeleteModule(c.ctx, c.args[0]), "%s is deleted", c.args[0])
	})
	r.add("download MODULE", "Save NAME or NAME@DIGEST as it was uploaded", func(c call) error {
		wasm, err := c.client.ModuleWasm(c.ctx, c.args[0])
		if err != nil {
			return err
		}
		name, _, _ := strings.Cut(c.args[0], "@")
		return c.download(wasm, cmp.Or(output, name+".wasm"), 0o666)
	}).Flags().StringVarP(&output, "output", "o", "", "save to `FILE`, which must not exist yet, or - for standard output (default: NAME.wasm)")
	addUpgradeCommands(r)

	r.add("keys", "List the keys of which one must have signed each module", listKeys)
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

// moduleUpload reads, builds and signs what is uploaded.
type moduleUpload struct {
	name, keyFile string
	stage         bool
}

func (u *moduleUpload) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&u.name, "name", "", "upload under this `NAME` (default: the file's or the folder's)")
	flags.StringVar(&u.keyFile, "key", "", "sign it with the private key in `FILE`")
}

func (u *moduleUpload) run(c call, path string) (workspace.ModuleInfo, error) {
	wasm, err := c.readModule(path)
	if err != nil {
		return workspace.ModuleInfo{}, err
	}
	signature, err := u.signature(path, wasm)
	if err != nil {
		return workspace.ModuleInfo{}, err
	}
	name := cmp.Or(u.name, moduleName(path))
	progress := terminal.Track(c.notes, "Uploading "+name, bytes.NewReader(wasm), int64(len(wasm)))
	defer progress.Stop()
	info, err := c.client.UploadModule(c.ctx, name, progress, client.UploadOptions{Signature: signature, Stage: u.stage})
	if err != nil && u.name == "" && strings.Contains(err.Error(), "cannot name a module") {
		return info, fmt.Errorf("%w; give another with --name", err)
	}
	return info, explainBreakage(err)
}

func (u *moduleUpload) signature(path string, wasm []byte) ([]byte, error) {
	if u.keyFile != "" {
		key, err := readPrivateKey(u.keyFile)
		if err != nil {
			return nil, err
		}
		return workspace.Sign(key, sandbox.Digest(wasm)), nil
	}
	text, err := os.ReadFile(path + signatureSuffix)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	signature, err := workspace.ParseSignature(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path+signatureSuffix, err)
	}
	return signature, nil
}

// readModule leaves it to whoever loads the module to refuse its size.
func (c call) readModule(path string) ([]byte, error) {
	defer terminal.Busy(c.notes, "Building "+path)()
	return local.ReadModule(c.ctx, path, units.GiB)
}

func moduleName(path string) string { return strings.TrimSuffix(project.Name(path), ".wasm") }

// explainBreakage adds the problems that a refused version would give a flow.
func explainBreakage(err error) error {
	if refusal, ok := errors.AsType[*client.Error](err); ok && len(refusal.Problems) > 0 {
		return fmt.Errorf("%w\n%v", err, refusal.Problems.Error())
	}
	return err
}
