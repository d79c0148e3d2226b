// Package demo sets up the flow that `make run` greets a newcomer with.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

//go:embed shout.yaml
var shout []byte

// Install starts the flow "shout" on the Upper module at wasmPath. It keeps
// any edits made to the flow since an earlier start. It returns the shell
// lines that try the flow on the server at url.
func Install(ctx context.Context, space *workspace.Workspace, wasmPath, url string) (string, error) {
	wasmPath, err := filepath.Abs(wasmPath)
	if err != nil {
		return "", err
	}
	wasm, err := os.ReadFile(wasmPath)
	if err != nil {
		return "", err
	}
	tenant, err := space.Tenant(workspace.DefaultTenant)
	if err != nil {
		return "", err
	}
	if _, _, err := tenant.PutModule(ctx, "upper", wasm, nil); err != nil {
		return "", err
	}
	if _, err := tenant.Flow("shout"); errors.Is(err, engine.ErrNotFound) {
		if _, _, err := tenant.PutFlow(ctx, "shout", shout, workspace.Edit{Author: "demo"}); err != nil {
			return "", err
		}
	}
	flow, err := tenant.Flow("shout")
	if err != nil {
		return "", err
	}
	token := "$WEIR_ADMIN_TOKEN"
	if file := space.AdminToken().File; file != "" {
		token = "$(cat " + quote(file) + ")"
	}
	return fmt.Sprintf(tour, token, quote(url+"/api/v1/tenants/"+workspace.DefaultTenant), quote(wasmPath)), flow.Start("")
}

// tour has no shell comments, which an interactive zsh would not accept.
const tour = `
The demo flow "shout" is running: in -> Upper -> out. Paste these lines into another
terminal to upload the processor, post data, read the result and acknowledge it.

  AUTH="Authorization: Bearer %s"
  WEIR=%s
  curl -sS -H "$AUTH" -T %s "$WEIR/modules/upper"; echo
  curl -sS -H "$AUTH" -d 'hello, weir' "$WEIR/flows/shout/ports/in"; echo
  TAKEN=$(curl -sS -H "$AUTH" -X POST "$WEIR/flows/shout/ports/out/leases?max=1&wait=10s")
  echo "$TAKEN" | sed 's/.*"content":"\([^"]*\)".*/\1/' | base64 -d; echo
  curl -sS -H "$AUTH" -X DELETE "$WEIR/flows/shout/ports/out/leases/$(echo "$TAKEN" | sed 's/.*"lease":"\([^"]*\)".*/\1/')"

`

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
