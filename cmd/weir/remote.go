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
	in     io.Reader
	out    io.Writer
	// notes is for what is not the answer, such as progress.
	notes io.Writer
	json  bool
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
	flags.BoolVar(&r.json, "json", false, "print the answer as JSON")
	r.completeFlag(r.Command, "tenant", "TENANT")
	return r
}

// add makes a subcommand.
func (r *remote) add(usage, short string, run func(call) error) *cobra.Command {
	command := &cobra.Command{Short: short}
	r.define(command, usage, run)
	r.AddCommand(command)
	return command
}

// define takes a command's arguments, and how to complete them, from its usage
// line. Optional ones are in brackets, and "..." follows one that may be repeated.
func (r *remote) define(command *cobra.Command, usage string, run func(call) error) {
	most := strings.Count(usage, " ")
	least := most - strings.Count(usage, "[")
	if strings.Contains(usage, "...") {
		most = math.MaxInt
	}
	command.Use, command.Args, command.RunE = usage, arguments(least, most), r.calling(r.token, run)
	command.ValidArgsFunction = r.completing(strings.Fields(usage)[1:]...)
}

// orLocally lets a command do without a server where its arguments name something on this machine.
func (r *remote) orLocally(isLocal func(args []string) bool, run func(call) error) {
	remotely := r.RunE
	r.RunE = func(command *cobra.Command, args []string) error {
		if isLocal(args) {
			return run(r.newCall(command, nil, args))
		}
		return remotely(command, args)
	}
}

func (r *remote) newCall(command *cobra.Command, api *client.Client, args []string) call {
	return call{
		ctx: command.Context(), client: api, args: args, in: command.InOrStdin(), out: command.OutOrStdout(), notes: command.ErrOrStderr(),
		json: r.json, tenantGiven: command.Flags().Changed("tenant"),
	}
}

func noToken(string) (string, error) { return "", nil }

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
		err = run(r.newCall(command, api, args))
		if refusal, ok := errors.AsType[*client.Error](err); ok {
			refusal.Detail = strings.Replace(refusal.Detail, "with ?force=true", "with --force", 1)
			if r.json {
				_ = terminal.JSON(command.OutOrStdout(), refusal) // the refusal is the error to report
			}
		}
		if failure, ok := errors.AsType[*url.Error](err); ok {
			return fmt.Errorf("no answer from the server at %s: %w", r.server, failure.Err)
		}
		return err
	}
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
	return c.confirmWith(map[string]string{"message": fmt.Sprintf(format, values...)}, err, format, values...)
}

// confirmWith is confirm for a request that has an answer.
func (c call) confirmWith(answer any, err error, format string, values ...any) error {
	if err != nil {
		return err
	}
	return c.report(answer, terminal.Line(fmt.Sprintf(format, values...))+"\n")
}

// prose is where text for people goes that must not mix with JSON.
func (c call) prose() io.Writer {
	if c.json {
		return c.notes
	}
	return c.out
}
