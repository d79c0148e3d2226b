package project

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/builtin"
)

func folderWith(t *testing.T, content files) string {
	t.Setenv("WEIR_CACHE_DIR", t.TempDir())
	dir := t.TempDir()
	require.NoError(t, content.write(dir))
	return dir
}

func TestAFolderNamesItsTypeAndItsPackage(t *testing.T) {
	for folder, want := range map[string][2]string{
		"reverse-geo": {"ReverseGeo", "reverse-geo"}, `a "b" $c`: {"ABC", "a-b-c"}, "größeHTTP": {"GrößeHTTP", "gr-ehttp"},
		"日本": {"日本", "module"}, "---": {"Module", "module"},
	} {
		filled, err := fillTemplate(folder, "rust", "processor")
		require.NoError(t, err)
		assert.Contains(t, string(filled["src/lib.rs"]), `Descriptor::new("`+want[0]+`")`)
		assert.Contains(t, string(filled["Cargo.toml"]), `name = "module-`+want[1]+`"`)
		assert.Contains(t, filled, want[1]+".test.yaml")
	}
}

func TestNewOverwritesNothing(t *testing.T) {
	dir := folderWith(t, files{".git/HEAD": nil, ".gitignore": []byte("mine")})
	_, err := New(dir, "go", "processor")
	require.NoError(t, err)
	ignored, err := os.ReadFile(filepath.Join(dir, ".gitignore"))
	require.NoError(t, err)
	assert.Equal(t, "mine", string(ignored))

	_, err = New(dir, "c", "lookup")
	assert.ErrorContains(t, err, "is not empty")
	assert.NoFileExists(t, filepath.Join(dir, "main.c"))
}

func TestAMissingToolchainIsNamedWithHowToGetIt(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("CLANG", "")
	for file, want := range map[string]string{"main.go": "go is not installed.*go.dev", "Cargo.toml": "cargo is not.*rustup", "a.c": "clang is not.*apt install clang lld"} {
		_, err := Build(t.Context(), folderWith(t, files{file: nil}))
		require.Error(t, err)
		assert.Regexp(t, want, err.Error())
	}
	_, err := Build(t.Context(), folderWith(t, files{"notes.txt": nil}))
	assert.ErrorContains(t, err, "is not the source of a module")
}

func TestSourcesLeavesOutWhatNoBuildReads(t *testing.T) {
	dir := folderWith(t, files{"Cargo.toml": nil, "src/lib.rs": nil, "src/target/mod.rs": nil, "src/.lib.rs": nil, "target/out.rs": nil, "a.test.yaml": nil})
	sources, err := Sources(dir)
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(dir, "Cargo.toml"), filepath.Join(dir, "src/lib.rs"), filepath.Join(dir, "src/target/mod.rs")}, sources)
}

func TestAJavaScriptModuleHoldsOnlyWhatItImports(t *testing.T) {
	if _, err := builtin.NewScripts().Wasm(); err != nil {
		t.Skip(err)
	}
	dir := folderWith(t, files{
		"main.js": []byte(`import {a} from "./lib/a.js"`), "lib/a.js": []byte(`export * from '../b.mjs'`),
		"b.mjs": []byte(`import "./main.js" // reached at last`), "deploy.js": []byte("a private token"),
	})
	built, err := Build(t.Context(), dir)
	require.NoError(t, err)
	wasm, err := os.ReadFile(built)
	require.NoError(t, err)
	assert.True(t, strings.Contains(string(wasm), "reached at last"))
	assert.False(t, strings.Contains(string(wasm), "a private token"))
}

func TestOldBuildsAreRemoved(t *testing.T) {
	old, err := buildFolder(folderWith(t, nil))
	require.NoError(t, err)
	recent, err := buildFolder(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*buildAge)))
	_, err = buildFolder(t.TempDir())
	require.NoError(t, err)
	assert.NoDirExists(t, old)
	assert.DirExists(t, recent)
}

func TestSaveFollowsNoLinkOutOfAProject(t *testing.T) {
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	for _, name := range []string{"m.wasm", "m.wasm.part"} {
		require.NoError(t, os.Symlink(outside, filepath.Join(dir, name)))
	}
	_, err := Save(filepath.Join(dir, "m.wasm"), []byte("module"))
	require.NoError(t, err)
	assert.NoFileExists(t, outside)
}

func TestAProjectsFlagsKeepClangToCompiling(t *testing.T) {
	arguments, err := clangArguments(folderWith(t, files{
		"main.c": nil, clangFlagsFile: []byte("-I\r\n../include\r\n\r\n-DTO=\"a@b c\"\n-Wno-error=shadow\n-std=c11\n-fno-builtin\nlib/a.c"),
	}))
	require.NoError(t, err)
	assert.Equal(t, []string{"-I", "../include", `-DTO="a@b c"`, "-Wno-error=shadow", "-std=c11", "-fno-builtin", "lib/a.c", "main.c"}, arguments[6:])

	for _, flags := range []string{
		"-MF../out", "-Wp,-MD,../out", "-Wl,-Map=../out", "-o\n../out.c", "-fplugin=./a.so", "-fuse-ld=./run", "-B.", "-Xclang", "--config=a.c",
		"@more.c", "lib/@more.c", "-I@more", "-I\n@more", "-I\n-I\n../out", "-module-dependency-dir",
	} {
		_, err := Build(t.Context(), folderWith(t, files{"main.c": nil, clangFlagsFile: []byte(flags)}))
		assert.ErrorContains(t, err, "is not passed to clang", flags)
	}
	_, err = Build(t.Context(), folderWith(t, files{"@main.c": nil}))
	assert.ErrorContains(t, err, "rename it")
}

func TestImportsReachBeyondTheFolder(t *testing.T) {
	const crate = "[package]\nversion = '0.1.0'\nname = "
	for program, c := range map[string]struct {
		tree files
		want []string
	}{
		"go": {files{
			"go.mod": []byte("module m\ngo 1.26\n"), "lib/a.go": []byte("package lib"), "other/a.go": []byte("package other"), "main/table.csv": nil,
			"main/main.go": []byte("package main\nimport (_ \"m/lib\"; _ \"embed\")\n//go:embed table.csv\nvar table string"),
		}, []string{"lib", "main/table.csv"}},
		"cargo": {files{
			"main/Cargo.toml": []byte(crate + "'m'\n[dependencies]\nlib.path = '../lib'"), "main/src/lib.rs": nil,
			"lib/Cargo.toml": []byte(crate + "'lib'"), "lib/src/lib.rs": nil,
		}, []string{"lib"}},
		"clang": {files{"main/a.c": []byte(`#include "../é.h"`), "é.h": nil}, []string{"é.h"}},
		"sh":    {files{"main/main.js": []byte(`import "../a.js"`), "a.js": nil}, []string{"a.js"}},
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil {
				t.Skip(err)
			}
			root, err := filepath.EvalSymlinks(folderWith(t, c.tree))
			require.NoError(t, err)
			for i, name := range c.want {
				c.want[i] = filepath.Join(root, name)
			}
			assert.ElementsMatch(t, c.want, Imports(t.Context(), filepath.Join(root, "main")))
		})
	}
}
