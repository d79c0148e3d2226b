package main

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/hostabi"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/workspace"
)

// completionPatience keeps a silent server from freezing the shell.
const completionPatience = 2 * time.Second

// completing completes arguments by their words in a usage line, such as FLOW or [DIR|FILE].
func (r *remote) completing(placeholders ...string) cobra.CompletionFunc {
	return func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		at := len(args)
		if last := len(placeholders) - 1; at > last && last >= 0 && strings.Contains(placeholders[last], "...") {
			at = last
		}
		return r.complete(command, args, typed, optional(placeholders, at))
	}
}

func (r *remote) completeFlag(command *cobra.Command, flag, placeholder string) {
	// It fails only for a flag that is missing or has a completion.
	_ = command.RegisterFlagCompletionFunc(flag, func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		return r.complete(command, args, typed, placeholder)
	})
}

func (r *remote) complete(command *cobra.Command, args []string, typed, placeholder string) (names []string, _ cobra.ShellCompDirective) {
	directive := cobra.ShellCompDirectiveNoFileComp
	ctx, cancel := context.WithTimeout(command.Context(), completionPatience)
	defer cancel()
	for kind := range strings.SplitSeq(strings.Trim(placeholder, "[]."), "|") {
		if slices.Contains([]string{"FILE", "DIR", "KEY.pub"}, kind) {
			directive = cobra.ShellCompDirectiveDefault
		} else if api, err := r.connect(r.token); err == nil {
			c := r.newCall(command, api, args)
			c.ctx = ctx
			names = append(names, c.names(command, kind, typed)...)
		}
	}
	// A tab or a line break would be read as part of the protocol.
	return slices.DeleteFunc(names, func(name string) bool {
		return name == "" || !strings.HasPrefix(name, typed) || terminal.Line(name) != name
	}), directive
}

// named lists nothing after an error, for which a completion has no place.
func named[T any](list []T, err error) func(name func(T) string) []string {
	return func(name func(T) string) (names []string) {
		for i := 0; i < len(list) && err == nil; i++ {
			names = append(names, name(list[i]))
		}
		return names
	}
}

// names asks the server what a kind of argument could be.
func (c call) names(command *cobra.Command, kind, typed string) []string {
	if kind == "NAME" && command.Name() != "create" {
		kind = strings.ToUpper(command.Parent().Name())
	}
	switch kind {
	case "FLOW":
		return named(c.client.Flows(c.ctx))(func(f workspace.FlowInfo) string { return f.Name })
	case "MODULE":
		if name, _, isPinned := strings.Cut(typed, "@"); isPinned {
			module, err := c.client.Module(c.ctx, name)
			return named(module.Versions, err)(func(v workspace.ModuleVersion) string { return pinned(name, v.Digest) })
		}
		return named(c.client.Modules(c.ctx))(func(m workspace.ModuleInfo) string { return m.Name })
	case "TENANT":
		return named(c.client.Tenants(c.ctx))(func(t workspace.TenantInfo) string { return t.Name })
	case "CREDENTIAL":
		return named(c.client.Credentials(c.ctx))(func(info workspace.CredentialInfo) string { return info.Name })
	case "ID":
		return named(c.client.Tokens(c.ctx))(func(t workspace.TokenInfo) string { return t.ID })
	case "ROLE":
		return named(workspace.TenantRoles(), nil)(func(role workspace.Role) string { return string(role) })
	case "TYPE":
		return named(c.client.Components(c.ctx))(func(d hostabi.Descriptor) string { return d.Type })
	case "REVISION", "FROM", "TO":
		return named(c.flow().Revisions(c.ctx))(func(info workspace.RevisionInfo) string { return strconv.Itoa(info.Revision) })
	case "UUID":
		return c.uuids(command)
	case "CONNECTION", "SERVICE", "COMPONENT", "TARGET", "PROCESSOR", "PORT":
		status, _ := c.flow().Status(c.ctx)
		return partsOf(status, kind, command.Name() == "send")
	}
	return nil
}

func (c call) uuids(command *cobra.Command) []string {
	var page client.Page
	var err error
	if quarantine, _ := command.Flags().GetBool("quarantine"); len(c.args) == 2 {
		page, err = c.flow().Queue(c.args[1], quarantine).List(c.ctx, "", 0)
	} else if len(c.args) == 1 {
		status, _ := c.flow().Status(c.ctx)
		for _, connection := range quarantining(status) {
			more, _ := c.flow().Queue(connection, true).List(c.ctx, "", 0)
			page.FlowFiles = append(page.FlowFiles, more.FlowFiles...)
		}
	}
	return named(page.FlowFiles, err)(func(file engine.FlowFile) string { return file.UUID })
}

func partsOf(status engine.Status, kind string, sending bool) (names []string) {
	services := named(status.Services, nil)(func(s engine.ServiceStatus) string { return s.Path })
	switch kind {
	case "CONNECTION":
		return named(status.Connections, nil)(func(c engine.ConnectionStatus) string { return cmp.Or(c.Name, c.ID) })
	case "SERVICE":
		return services
	case "COMPONENT":
		names = services
	}
	port := map[bool]flow.NodeKind{true: flow.InputPort, false: flow.OutputPort}[sending]
	for _, node := range status.Nodes {
		isWantedPort := node.Kind == port && !strings.Contains(node.Path, "/")
		if kind == "TARGET" || kind == "PORT" && isWantedPort || kind != "PORT" && node.Kind == flow.Processor {
			names = append(names, node.Path)
		}
	}
	return names
}
