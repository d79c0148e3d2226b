// Command bindgen writes what the Rust, C and JavaScript SDKs take from the
// package hostabi: imports, constants and the types of the manifest.
package main

//go:generate go run .

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
)

// root is the repository, seen from this folder.
const root = "../../.."

const notice = "// Code generated from the package hostabi by hostabi/internal/bindgen. DO NOT EDIT.\n"

func main() {
	log.SetFlags(0)
	files, err := generate()
	if err != nil {
		log.Fatal(err)
	}
	for path, text := range files {
		if existing, _ := os.ReadFile(path); string(existing) == text {
			continue // make would take it for changed
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			log.Fatal(err)
		}
	}
}

// generate gives the text of each file by its path.
func generate() (map[string]string, error) {
	abi, err := readContract(filepath.Join(root, "hostabi"))
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for path, write := range map[string]func(*source, *contract){
		"guests/sdk/rust/src/abi.rs":      rustABI,
		"guests/sdk/rust/src/manifest.rs": rustManifest,
		"guests/sdk/c/abi.h":              cABI,
		"guests/sdk/c/manifest.h":         cManifest,
		"guests/script/prelude/abi.ts":    typeScriptABI,
		"guests/script/sdk/manifest.d.ts": typeScriptManifest,
	} {
		var text source
		write(&text, abi)
		files[filepath.Join(root, path)] = notice + text.String()
	}
	return files, nil
}

type source struct{ strings.Builder }

func (s *source) line(format string, arguments ...any) { fmt.Fprintf(s, format+"\n", arguments...) }
