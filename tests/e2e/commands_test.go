package e2e

import (
	"encoding/json"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/hostabi"
)

func TestValidateGivesEveryProblemWithItsLine(t *testing.T) {
	sh := newShell(t)
	sh.write("broken/main.go", "package main\nfunc main() { undeclared() }\n")
	sh.write("broken/go.mod", "module broken\n")
	sh.write("good.yaml", through(passOn))
	sh.write("bad.yaml", `processors:
  - {name: a, type: PutFlie}
  - {name: b, type: Upper, module: missing.wasm}
  - {name: c, type: Upper, module: broken}
  - {name: d, type: Upper, module: good.yaml}
`)
	output := sh.fails("validate", "bad.yaml", "absent.yaml", "good.yaml")
	for _, line := range []string{`bad.yaml:2: .*PutFile`, `bad.yaml:3: .*missing.wasm`, `bad.yaml:4: (?s:.*)undeclared`, `bad.yaml:5: .*WebAssembly`, `good.yaml is valid`} {
		assert.Regexp(t, "(?m)^"+line, output)
	}
	assert.Contains(t, output, "absent.yaml: no such file")
	assert.NoDirExists(t, sh.path("weir-data"))
	assert.Contains(t, sh.fails("run", "bad.yaml"), "bad.yaml:2: ")
}

func TestComponents(t *testing.T) {
	sh := newShell(t)
	var descriptors []hostabi.Descriptor
	require.NoError(t, json.Unmarshal([]byte(sh.weir("components", "--json")), &descriptors))
	require.NotEmpty(t, descriptors)
	list := sh.weir("components")
	for _, descriptor := range descriptors {
		assert.Contains(t, list, "\n"+descriptor.Type+" ")
	}
	assertContainsAll(t, sh.weir("components", "putfile"), "PutFile (processor)", "Directory (required", "failure")
	assert.Contains(t, sh.fails("components", "Nope"), `no component type "Nope"`)
}

func readDoc(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(root, "docs", name))
	require.NoError(t, err)
	return string(text)
}

func TestTheManualHasEveryCommandAndFlag(t *testing.T) {
	sh, manual := newShell(t), readDoc(t, "cli.md")
	flags, subcommands := regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`), regexp.MustCompile(`(?m)^  ([a-z-]+)  +[A-Z]`)
	var check func(command ...string)
	check = func(command ...string) {
		assert.Contains(t, manual, strings.Join(append([]string{"weir"}, command...), " "))
		help := sh.weir(append(command, "--help")...)
		for _, flag := range flags.FindAllStringSubmatch(help, -1) {
			assert.Contains(t, manual, flag[1])
		}
		for _, sub := range subcommands.FindAllStringSubmatch(help, -1) {
			if sub[1] != "completion" && sub[1] != "help" {
				check(append(command, sub[1])...)
			}
		}
	}
	check()
}

func TestMistakesOnTheCommandLineAreNamed(t *testing.T) {
	sh := newShell(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer taken.Close()
	for want, args := range map[string][]string{
		"an argument is missing":    {"run"},
		"an argument is empty":      {"queue", "empty", "flow", "connection", ""},
		`unexpected argument "sop"`: {"flow", "sop"},
		"Did you mean":              {"serv"},
		"NAME=VALUE":                {"run", "flow.yaml", "--param", "out"},
		`"50" is not a size`:        {"serve", "--disk-budget", "50"},
		"at most 32 MiB":            {"serve", "--max-flow-size", "1 GB"},
		"above zero":                {"serve", "--max-traps", "0"},
		"one of server, edge":       {"serve", "--profile", "tiny"},
		"missing port":              {"serve", "--listen", ""},
		"address already in use":    {"serve", "--listen", taken.Addr().String()},
		"there is no token":         {"flow", "list", "--server", "http://" + taken.Addr().String()},
		"is not a server's URL":     {"flow", "list", "--server", taken.Addr().String()},
	} {
		assert.Contains(t, sh.fails(args...), want)
	}
}

func TestVersionAndProfiles(t *testing.T) {
	sh := newShell(t)
	assert.Regexp(t, `^weir \S+ go1`, sh.weir("version", "--cpuprofile", "cpu", "--memprofile", "heap"))
	assert.NotEmpty(t, sh.read("cpu"))
	assert.NotEmpty(t, sh.read("heap"))
}
