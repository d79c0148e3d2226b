package main

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"math"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/server"
)

// remote is a family of commands that call a server.
type remote struct {
	*cobra.Command
	server, tenant, tokenFile, caFile string
	json                              bool
}

// call is one run of such a command.
type call struct {
	ctx    context.Context
	client *client.Client
	args   []string
	out    io.Writer
	json   bool
	// tenantGiven is false if the client has the default tenant for want of another.
	tenantGiven bool
}

// newFamily makes a command that only has subcommands.
func newFamily(name, short string) *cobra.Command {
	return &cobra.Command{
		Use:   name + " COMMAND",
		Short: short,
		Args:  arguments(0, 0),
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}
}

func newRemote(name, short string) *remote {
	r := &remote{Command: newFamily(name, short)}
	flags := r.PersistentFlags()
	flags.StringVar(&r.server, "server", cmp.Or(os.Getenv("WEIR_SERVER"), "http://"+defaultAddress), "the server's `URL`, or WEIR_SERVER")
	flags.StringVar(&r.tenant, "tenant", cmp.Or(os.Getenv("WEIR_TENANT"), workspace.DefaultTenant), "the tenant's `NAME`, or WEIR_TENANT")
	flags.StringVar(&r.tokenFile, "token-file", "", "read the token from `FILE` instead of WEIR_TOKEN")
	flags.StringVar(&r.caFile, "ca-file", os.Getenv("WEIR_CA_FILE"), "trust the certificates in `FILE`, or WEIR_CA_FILE, instead of the system's")
	return r
}

// add makes a subcommand. Its usage line gives its arguments, with the
// optional ones in brackets and "..." after one that may be repeated.
func (r *remote) add(usage, short string, run func(call) error) *cobra.Command {
	most := strings.Count(usage, " ")
	least := most - strings.Count(usage, "[")
	if strings.Contains(usage, "...") {
		most = math.MaxInt
	}
	command := &cobra.Command{Use: usage, Short: short, Args: arguments(least, most), RunE: r.calling(r.token, run)}
	r.AddCommand(command)
	return command
}

// runWith makes r a single command, which has a token of its own choosing.
func (r *remote) runWith(token func(host string) (string, error), run func(call) error) {
	r.Use, r.RunE = r.Name(), r.calling(token, run)
	r.PersistentFlags().Lookup("token-file").Hidden = true
}

func (r *remote) calling(token func(host string) (string, error), run func(call) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		api, err := r.connect(token)
		if err != nil {
			return err
		}
		err = run(call{command.Context(), api, args, command.OutOrStdout(), r.json, command.Flags().Changed("tenant")})
		if refusal, ok := errors.AsType[*client.Error](err); ok {
			refusal.Detail = strings.Replace(refusal.Detail, "with ?force=true", "with --force", 1)
		}
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("no answer from the server at %s: %w", r.server, failure.Err)
		}
		return err
	}
}

// addReport is add for a command whose answer can be had as JSON.
func (r *remote) addReport(usage, short string, run func(call) error) *cobra.Command {
	command := r.add(usage, short, run)
	command.Flags().BoolVar(&r.json, "json", false, "print the answer as JSON")
	return command
}

func (r *remote) connect(findToken func(host string) (string, error)) (*client.Client, error) {
	address, err := url.Parse(r.server)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a server's URL, such as http://%s", r.server, defaultAddress)
	}
	token, err := findToken(address.Hostname())
	api := client.New(r.server, r.tenant, strings.TrimSpace(token))
	if err != nil || r.caFile == "" {
		return api, err
	}
	certificates, err := os.ReadFile(r.caFile)
	roots := x509.NewCertPool()
	if err == nil && !roots.AppendCertsFromPEM(certificates) {
		err = fmt.Errorf("%s has no certificate in PEM form", r.caFile)
	}
	api.TrustOnly(roots)
	return api, err
}

// token falls back to a session, and then to the admin token of a server started from this directory,
// which it never sends to another machine.
func (r *remote) token(host string) (string, error) {
	if r.tokenFile != "" {
		token, err := os.ReadFile(r.tokenFile)
		return string(token), err
	}
	token := cmp.Or(os.Getenv("WEIR_TOKEN"), r.session())
	if token == "" && server.IsLoopback(host) {
		generated, _ := os.ReadFile(workspace.AdminTokenFile(defaultServerDir))
		token = cmp.Or(os.Getenv("WEIR_ADMIN_TOKEN"), string(generated))
	}
	if token == "" {
		return "", errors.New("there is no token; set WEIR_TOKEN, give --token-file or run `weir login`")
	}
	return token, nil
}

// flow is the one that the first argument names.
func (c call) flow() client.Flow { return c.client.Flow(c.args[0]) }

// report prints an answer as JSON if that was asked for, and else as text.
func (c call) report(answer any, text string) error {
	if c.json {
		return terminal.JSON(c.out, answer)
	}
	_, err := io.WriteString(c.out, text)
	return err
}

// confirm says what was done, unless it failed.
func (c call) confirm(err error, format string, values ...any) error {
	if err == nil {
		terminal.Printf(c.out, format, values...)
	}
	return err
}

// stream prints an answer that is a document.
func (c call) stream(body io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer body.Close()
	return terminal.Copy(c.out, body)
}
