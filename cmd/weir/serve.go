package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/weirflow/weir/cmd/weir/internal/local"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/workspace"
	"github.com/weirflow/weir/server"
)

const (
	defaultAddress   = "127.0.0.1:8080"
	defaultServerDir = local.DataRoot + "/server"
	// shutdownGrace is how long requests in progress get to finish.
	shutdownGrace = 10 * time.Second
)

type serveOptions struct {
	address            string
	chainFile, keyFile string
	printsLink         bool
	workspace          workspace.Options
	server             server.Options
}

func newServeCommand() *cobra.Command {
	var settings workspace.Settings
	var options serveOptions
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server. Flows that were running when it last ended resume.

The admin token is WEIR_ADMIN_TOKEN, and the key that encrypts sensitive values is
WEIR_SECRET_KEY. Either is generated in DIR/keys if it is not set.`,
		Args: arguments(0, 0),
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.StringVar(&settings.DataDir, "data", defaultServerDir, "keep everything in `DIR`")
	flags.StringVar(&options.address, "listen", defaultAddress, "listen on `HOST:PORT`; port 0 picks a free one")
	addAccessFlags(flags, &options)
	logging := addLogFlags(flags)
	addRuntimeFlags(flags, &settings)
	largestFlow := units.FormatSize(flow.MaxFileBytes)
	flags.Var(size(&options.workspace.FlowBytes, largestFlow), "max-flow-size", "a lower limit on a flow file")
	flags.Var(size(&options.workspace.DefaultQuotas.Memory, "1 GiB"), "tenant-memory", "memory of a tenant that has no quota of its own")
	flags.Var(size(&options.workspace.DefaultQuotas.Disk, "10 GiB"), "tenant-disk", "disk of a tenant that has no quota of its own")
	addQuotaFlags(flags, &options.workspace.DefaultQuotas)
	flags.Var(number(&options.workspace.AuditEntries, "10000"), "audit-entries", "how many entries an audit log keeps at any age, and a role may add in a day")
	flags.Var(number(&options.server.MaxConnections, "4096"), "max-connections", "limit on open connections")
	flags.Var(duration(&options.server.StallTimeout, "30s"), "stall-timeout", "cut a request or an answer that makes no progress for this long")
	flags.Var(duration(&options.server.IdleTimeout, "2m"), "idle-timeout", "close a connection that is unused for this long")

	command.RunE = func(command *cobra.Command, _ []string) error {
		if settings.DataDir == "" {
			return usageError(command, errors.New("--data is empty"))
		}
		if options.workspace.FlowBytes > flow.MaxFileBytes {
			return usageError(command, errors.New("--max-flow-size can be at most "+largestFlow))
		}
		if (options.chainFile == "") != (options.keyFile == "") {
			return usageError(command, errors.New("--tls-cert and --tls-key go together"))
		}
		if err := options.server.OIDC.Check(); err != nil {
			return usageError(command, err)
		}
		options.server.OIDC.ClientSecret = os.Getenv(workspace.ClientSecretVariable)
		settings.Logger = logging.structured(command.ErrOrStderr())
		options.server.Logger, options.server.Version = settings.Logger, version()
		options.workspace.AdminToken, options.workspace.SecretKey = os.Getenv("WEIR_ADMIN_TOKEN"), os.Getenv("WEIR_SECRET_KEY")
		return withTracedRuntime(command.Context(), settings, func(runtime *workspace.Runtime) error { return serve(command, runtime, options) })
	}
	return command
}

func addAccessFlags(flags *pflag.FlagSet, options *serveOptions) {
	flags.StringVar(&options.chainFile, "tls-cert", "", "serve HTTPS with the certificate chain in `FILE`, which is read again when it changes")
	flags.StringVar(&options.keyFile, "tls-key", "", "its private key, in `FILE`")
	flags.BoolVar(&options.printsLink, "sign-in-link", false, "print a link that opens the canvas as the operator, once")
	oidc := &options.server.OIDC
	flags.StringVar(&oidc.Issuer, "oidc-issuer", "", "let tenants' members sign in through the OIDC provider at `URL`")
	flags.StringVar(&oidc.ClientID, "oidc-client-id", "", "the server's `ID` there; any secret is "+workspace.ClientSecretVariable)
	flags.StringSliceVar(&oidc.Scopes, "oidc-scopes", nil, "the `SCOPES` to ask for besides openid (default email)")
	flags.Var(duration(&oidc.SessionTime, "12h"), "session-time", "how long a sign-in lasts")
}

func addQuotaFlags(flags *pflag.FlagSet, quotas *workspace.Quotas) {
	defaults := workspace.DefaultQuotas()
	add := func(name string, target *int, fallback int, what string) {
		flags.Var(number(target, strconv.Itoa(fallback)), "tenant-"+name, what+" of a tenant that has no quota of its own")
	}
	add("request-rate", &quotas.RequestRate, defaults.RequestRate, "requests a second")
	add("http-connections", &quotas.HTTPConnections, defaults.HTTPConnections, "open HTTP connections")
	add("flows", &quotas.Flows, defaults.Flows, "flows")
	add("modules", &quotas.Modules, defaults.Modules, "modules")
	add("components", &quotas.Components, defaults.Components, "processors, ports, funnels and services")
	add("connections", &quotas.Connections, defaults.Connections, "connections in the flows")
}

// secure turns on TLS if it was asked for, and gives the scheme.
func (o *serveOptions) secure(runtime *workspace.Runtime) (scheme string, err error) {
	if o.keyFile == "" {
		return "http", nil
	}
	keyFile, err := filepath.Abs(o.keyFile)
	if err != nil {
		return "", err
	}
	runtime.Forbidden = append(runtime.Forbidden, keyFile)
	o.server.TLS, err = server.LoadTLS(o.chainFile, keyFile, runtime.Settings.Clock, runtime.Settings.Logger)
	return "https", err
}

func serve(command *cobra.Command, runtime *workspace.Runtime, options serveOptions) error {
	ctx, out := command.Context(), command.OutOrStdout()
	scheme, err := options.secure(runtime)
	if err != nil {
		return err
	}
	// Listening comes first, so that no flow resumes in a server that cannot start.
	listener, err := listen(options.address)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	space, err := workspace.Open(ctx, runtime, options.workspace)
	if err != nil {
		return err
	}
	url := scheme + "://" + listener.Addr().String()
	if options.server.TLS == nil && !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		runtime.Settings.Logger.Warn("other machines can reach this server over plain HTTP; use --tls-cert or a TLS proxy to protect tokens and data")
	}
	api := server.New(space, options.server)
	ended := make(chan error, 1)
	go func() { ended <- api.Serve(listener) }()
	terminal.Printf(out, "Weir is listening on %s", url)
	if file := space.AdminToken().File; file != "" {
		terminal.Printf(out, "The admin token is in %s", file)
	}
	if options.printsLink {
		terminal.Printf(out, "Open the canvas within %.0f minutes: %s/#link=%s", workspace.LinkTime.Minutes(), url, space.NewLink())
	}

	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), shutdownGrace)
	defer cancel()
	return errors.Join(err, api.Shutdown(grace))
}

// listen refuses an empty address, which net.Listen would take for every interface.
func listen(address string) (net.Listener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		return nil, err
	}
	return net.Listen("tcp", address)
}
