package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
)

// remote is a family of commands that call a server.
type remote struct {
	*cobra.Command
	server, tenant, tokenFile string
	json                      bool
}

// call is one run of such a command.
type call struct {
	ctx    context.Context
	client *client.Client
	args   []string
	out    io.Writer
	json   bool
}

func newRemote(name, short string) *remote {
	r := &remote{Command: &cobra.Command{
		Use:   name + " COMMAND",
		Short: short,
		Args:  arguments(0, 0),
		RunE:  func(command *cobra.Command, _ []string) error { return command.Help() },
	}}
	flags := r.PersistentFlags()
	flags.StringVar(&r.server, "server", cmp.Or(os.Getenv("WEIR_SERVER"), "http://"+defaultAddress), "the server's `URL`, or WEIR_SERVER")
	flags.StringVar(&r.tenant, "tenant", cmp.Or(os.Getenv("WEIR_TENANT"), workspace.DefaultTenant), "the tenant's `NAME`, or WEIR_TENANT")
	flags.StringVar(&r.tokenFile, "token-file", "", "read the token from `FILE` instead of WEIR_TOKEN")
	return r
}

// add makes a subcommand. Its usage line gives its arguments, with the
// optional ones in brackets.
func (r *remote) add(usage, short string, run func(call) error) *cobra.Command {
	most := strings.Count(usage, " ")
	command := &cobra.Command{
		Use:   usage,
		Short: short,
		Args:  arguments(most-strings.Count(usage, "["), most),
		RunE: func(command *cobra.Command, args []string) error {
			api, err := r.connect()
			if err != nil {
				return err
			}
			err = run(call{command.Context(), api, args, command.OutOrStdout(), r.json})
			if failure, ok := errors.AsType[*url.Error](err); ok {
				return fmt.Errorf("no answer from the server at %s: %w", r.server, failure.Err)
			}
			return err
		},
	}
	r.AddCommand(command)
	return command
}

// addReport is add for a command whose answer can be had as JSON.
func (r *remote) addReport(usage, short string, run func(call) error) *cobra.Command {
	command := r.add(usage, short, run)
	command.Flags().BoolVar(&r.json, "json", false, "print the answer as JSON")
	return command
}

func (r *remote) connect() (*client.Client, error) {
	address, err := url.Parse(r.server)
	if err != nil || address.Host == "" || (address.Scheme != "http" && address.Scheme != "https") {
		return nil, fmt.Errorf("%q is not a server's URL, such as http://%s", r.server, defaultAddress)
	}
	token, err := r.token(address.Hostname())
	return client.New(r.server, r.tenant, strings.TrimSpace(token)), err
}

// token falls back to the admin token of a server started from this directory,
// which it never sends to another machine.
func (r *remote) token(host string) (string, error) {
	if r.tokenFile != "" {
		token, err := os.ReadFile(r.tokenFile)
		return string(token), err
	}
	token := os.Getenv("WEIR_TOKEN")
	if token == "" && (host == "localhost" || net.ParseIP(host).IsLoopback()) {
		generated, _ := os.ReadFile(workspace.AdminTokenFile(defaultServerDir))
		token = cmp.Or(os.Getenv("WEIR_ADMIN_TOKEN"), string(generated))
	}
	if token == "" {
		return "", errors.New("there is no token; set WEIR_TOKEN or give --token-file")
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

// stream prints an answer that is a document.
func (c call) stream(body io.ReadCloser, err error) error {
	if err != nil {
		return err
	}
	defer body.Close()
	return terminal.Copy(c.out, body)
}
