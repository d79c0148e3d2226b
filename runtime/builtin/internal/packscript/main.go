// Command packscript builds the module that runs JavaScript, and the JavaScript SDK, for
// runtime/builtin to embed. `make` runs it from the repository's root, after `npm ci`.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/weirflow/weir/guests/script"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/builtin/internal/packed"
)

const (
	sources = "guests/script"
	target  = "runtime/builtin/interpreter/script.wasm.zst"
	// sdkTarget is the prelude of a module that `weir build` makes.
	sdkTarget = "runtime/builtin/interpreter/sdk.js"
)

func main() {
	log.SetFlags(0)
	if err := run(context.Background()); err != nil {
		log.Fatal("packing the script module: ", err)
	}
}

func run(ctx context.Context) error {
	scratch, err := os.MkdirTemp(sources, ".pack-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	wasm, err := link(ctx, scratch)
	if err != nil {
		return err
	}
	if _, err := tool(ctx, "esbuild", sources+"/sdk/main.ts", "--bundle", "--minify-whitespace", "--minify-syntax", "--log-level=warning", "--outfile="+sdkTarget); err != nil {
		return err
	}
	return packed.Save(wasm, scratch, target)
}

func link(ctx context.Context, scratch string) ([]byte, error) {
	prelude, err := bundlePrelude(ctx)
	if err != nil {
		return nil, err
	}
	text, err := writeGlue()
	if err != nil {
		return nil, err
	}
	glueFile, merged := filepath.Join(scratch, "glue.wat"), filepath.Join(scratch, "script.wasm")
	if err := os.WriteFile(glueFile, text, 0o600); err != nil {
		return nil, err
	}
	// Each of the two imports the other, QuickJS under the name "env".
	if _, err = tool(ctx, "wasm-merge", sources+"/node_modules/quickjs-wasi/quickjs.wasm", "quickjs", glueFile, "env", "-o", merged,
		"--enable-mutable-globals", "--enable-nontrapping-float-to-int", "--enable-bulk-memory", "--enable-sign-ext",
		"--enable-reference-types", "--enable-multivalue"); err != nil {
		return nil, err
	}
	wasm, err := os.ReadFile(merged) //nolint:gosec // our own scratch file
	if err != nil {
		return nil, err
	}
	return script.SetPrelude(nameFunctions(wasm), prelude)
}

// bundlePrelude puts the parser in as text, since only one component needs it compiled.
func bundlePrelude(ctx context.Context) ([]byte, error) {
	parser, err := tool(ctx, "esbuild", sources+"/prelude/result.ts", "--bundle", "--minify", "--global-name=parser")
	if err != nil {
		return nil, err
	}
	quoted, err := json.Marshal(string(parser))
	if err != nil {
		return nil, err
	}
	manifest, err := json.Marshal(hostabi.Manifest{Components: script.Components()})
	if err != nil {
		return nil, err
	}
	prelude, err := tool(ctx, "esbuild", sources+"/prelude/main.ts", "--bundle", "--minify-whitespace", "--minify-syntax")
	return fmt.Appendf(nil, "(function(parserSource,manifest){%s})(%s,()=>(%s))", prelude, quoted, manifest), err
}

func tool(ctx context.Context, name string, arguments ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, filepath.Join(sources, "node_modules", ".bin", name), arguments...) //nolint:gosec // pinned tools
	command.Stderr = os.Stderr
	output, err := command.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return output, nil
}

// nameFunctions calls every function "the script". QuickJS comes without names,
// and a trap would otherwise blame a number.
func nameFunctions(wasm []byte) []byte {
	const headerBytes, importSection, functionSection, functionNames = 8, 2, 3, 1
	var count uint64
	for rest := wasm[headerBytes:]; len(rest) > 0; {
		size, width := binary.Uvarint(rest[1:])
		if rest[0] == importSection || rest[0] == functionSection { // only functions are imported
			entries, _ := binary.Uvarint(rest[1+width:])
			count += entries
		}
		rest = rest[1+width:][size:]
	}
	sized := func(content []byte) []byte {
		return append(binary.AppendUvarint(nil, uint64(len(content))), content...)
	}
	names := binary.AppendUvarint(nil, count)
	for index := range count {
		names = append(binary.AppendUvarint(names, index), sized([]byte("the script"))...)
	}
	section := bytes.Join([][]byte{sized([]byte("name")), {functionNames}, sized(names)}, nil)
	return bytes.Join([][]byte{wasm, {0}, sized(section)}, nil)
}
