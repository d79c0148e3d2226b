package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/examples"
	"github.com/weirflow/weir/runtime/host/ftp/ftptest"
	"github.com/weirflow/weir/runtime/workspace"
)

// The stand-ins take free ports. The flows read those from the environment, so that they last across runs.
const (
	geocoderVariable = "DEMO_GEOCODER"
	ftpPortVariable  = "DEMO_FTP_PORT"
	loopback         = "127.0.0.1:*"
	// deadHost is on loopback, where nothing listens on it.
	deadHost = "127.0.0.2"
)

// adaptations point each example at an uploaded module and the stand-ins, and make it quick enough to watch.
var adaptations = map[string]map[string]string{
	"shout": {"module: ../../guests/examples/upper": "module: upper"},
	"reverse-geo": {
		"module: ../../guests/examples/reverse-geo": "module: reverse-geo",
		"geocoder: http://127.0.0.1:8089":           "geocoder: {env: " + geocoderVariable + "}",
		`, "maps.googleapis.com:443"`:               "",
		"period: 1 min":                             "period: 2 sec",
	},
	"penalize-and-yield": {
		`port: "2121"`:               "port: {env: " + ftpPortVariable + "}",
		"user: anonymous":            "user: " + ftptest.User,
		"value: guest":               "value: " + ftptest.Password,
		"wrongHost: unknown.invalid": "wrongHost: " + deadHost,
		"period: 1 min":              "period: 5 sec",
		"period: 1 hour":             "period: 1 min",
		"yieldDuration: 5 min":       "yieldDuration: 10 sec",
		"[failure], to: upload":      "[failure], to: upload, expiration: 45 sec",
	},
}

type demo struct{ bin, data string }

// install starts the examples. It keeps any edits that were made to them since an earlier run.
func (d demo) install(ctx context.Context, url string) error {
	token := os.Getenv("WEIR_ADMIN_TOKEN")
	if token == "" {
		stored, err := os.ReadFile(workspace.AdminTokenFile(d.data))
		if err != nil {
			return err
		}
		token = strings.TrimSpace(string(stored))
	}
	server := client.New(url, workspace.DefaultTenant, token)
	if err := grantStandIns(ctx, server); err != nil {
		return err
	}
	for _, name := range []string{"upper", "reverse-geo"} {
		wasm, err := os.ReadFile(d.module(name))
		if err != nil {
			return err
		}
		if _, err := server.PutModule(ctx, name, wasm); err != nil {
			return err
		}
	}
	existing, err := server.Flows(ctx)
	if err != nil {
		return err
	}
	for name := range adaptations {
		if !slices.ContainsFunc(existing, func(flow workspace.FlowInfo) bool { return flow.Name == name }) {
			if err := deploy(ctx, server, name); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		if _, err := server.Flow(name).Start(ctx, ""); err != nil {
			return err
		}
	}
	return nil
}

func (d demo) module(name string) string { return filepath.Join(d.bin, name+".wasm") }

func grantStandIns(ctx context.Context, server *client.Client) error {
	tenant, err := server.Info(ctx)
	if err != nil {
		return err
	}
	with := func(granted []string, more ...string) []string {
		return slices.Compact(slices.Sorted(slices.Values(append(granted, more...))))
	}
	grants := tenant.Grants
	grants.HTTP, grants.Sockets = with(grants.HTTP, loopback), with(grants.Sockets, loopback, deadHost+":*")
	grants.Env = with(grants.Env, geocoderVariable, ftpPortVariable)
	_, err = server.Change(ctx, map[string]any{"grants": grants})
	return err
}

func deploy(ctx context.Context, server *client.Client, name string) error {
	original, err := examples.Flows.ReadFile(name + "/flow.yaml")
	if err != nil {
		return err
	}
	var pairs []string
	for from, to := range adaptations[name] {
		if !strings.Contains(string(original), from) {
			return fmt.Errorf("the example no longer has %q", from)
		}
		pairs = append(pairs, from, to)
	}
	_, err = server.Flow(name).Deploy(ctx, []byte(strings.NewReplacer(pairs...).Replace(string(original))), client.DeployOptions{})
	return err
}

// tour has no shell comments, which an interactive zsh would not accept.
func (d demo) tour(url string) string {
	token := "$WEIR_ADMIN_TOKEN"
	if os.Getenv("WEIR_ADMIN_TOKEN") == "" {
		file, _ := filepath.Abs(workspace.AdminTokenFile(d.data)) // install has just read it
		token = "$(cat " + quote(file) + ")"
	}
	return fmt.Sprintf(`
The examples reverse-geo, penalize-and-yield and shout are running. To try the API, paste these
lines into another terminal. They upload a processor, post data, read the result and acknowledge it.

  AUTH="Authorization: Bearer %s"
  WEIR=%s
  curl -sS -H "$AUTH" -T %s "$WEIR/modules/upper"; echo
  curl -sS -H "$AUTH" -d 'hello, weir' "$WEIR/flows/shout/ports/in"; echo
  TAKEN=$(curl -sS -H "$AUTH" -X POST "$WEIR/flows/shout/ports/out/leases?max=1&wait=10s")
  echo "$TAKEN" | sed 's/.*"content":"\([^"]*\)".*/\1/' | base64 -d; echo
  curl -sS -H "$AUTH" -X DELETE "$WEIR/flows/shout/ports/out/leases/$(echo "$TAKEN" | sed 's/.*"lease":"\([^"]*\)".*/\1/')"

`, token, quote(url+"/api/v1/tenants/"+workspace.DefaultTenant), quote(d.module("upper")))
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
