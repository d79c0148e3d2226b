package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/host"
	"github.com/weirflow/weir/runtime/workspace"
)

func newTokenCommand() *cobra.Command {
	r := newRemote("token", "Mint, list and revoke a tenant's tokens")
	var wanted workspace.TokenRequest
	create := r.add("create ROLE", "Mint a token and print it, this once", func(c call) error {
		wanted.Role = workspace.Role(c.args[0])
		token, err := c.client.CreateToken(c.ctx, wanted)
		if err != nil {
			return err
		}
		return c.report(token, terminal.Line(token.Token)+"\n")
	})
	create.Long = fmt.Sprintf("%s.\n\nROLE is one of %v.", create.Short, workspace.TenantRoles())
	create.Flags().StringVar(&wanted.Name, "name", "", "record changes under this `NAME`")
	create.Flags().StringVar(&wanted.ExpiresIn, "expires-in", "", "end it after this `TIME`, such as '90 days' (default: never)")
	create.Flags().StringArrayVar(&wanted.Ports, "port", nil, "hold a sender, a receiver or data to `FLOW/PORT`; may be repeated")

	r.add("list", "List tokens and sessions, without their values", func(c call) error {
		tokens, err := c.client.Tokens(c.ctx)
		if err != nil {
			return err
		}
		return c.report(tokens, terminal.Tokens(tokens...))
	})
	r.add("show ID", "Describe a token or a session", func(c call) error {
		token, err := c.client.Token(c.ctx, c.args[0])
		if err != nil {
			return err
		}
		return c.report(token, terminal.Tokens(token))
	})
	r.add("revoke ID", "End a token or a session", func(c call) error {
		return c.confirm(c.client.RevokeToken(c.ctx, c.args[0]), "%s is revoked", c.args[0])
	})
	r.add("whoami", "Describe the token in use", func(c call) error {
		token, err := c.client.WhoAmI(c.ctx)
		if err != nil {
			return err
		}
		return c.report(token, terminal.Tokens(token))
	})
	return r.Command
}

func newMemberCommand() *cobra.Command {
	r := newRemote("member", "Say who may sign in to a tenant")
	r.Long = r.Short + ".\n\nA member is everyone whose ID token has a value in a claim, as in email=kim@example.com or groups=data."
	r.add("list", "List the members", func(c call) error {
		members, err := c.client.Members(c.ctx)
		if err != nil {
			return err
		}
		table := terminal.Table{{"MEMBER", "ROLE"}}
		for _, member := range members {
			table.Add(member.Claim+"="+member.Value, string(member.Role))
		}
		return c.report(members, table.String())
	})
	r.add("set CLAIM=VALUE ROLE", "Add a member as viewer, editor or admin, or change its role", setMember)
	r.add("remove CLAIM=VALUE", "Remove a member and end its sessions", setMember)
	return r.Command
}

// setMember removes the member if no role is given.
func setMember(c call) error {
	claim, value, found := strings.Cut(c.args[0], "=")
	if !found {
		return fmt.Errorf("write the member as CLAIM=VALUE, such as email=%s", c.args[0])
	}
	members, err := c.client.Members(c.ctx)
	if err != nil {
		return err
	}
	others := slices.DeleteFunc(slices.Clone(members), func(m workspace.Member) bool {
		return m.Claim == claim && (m.Value == value || claim == "email" && strings.EqualFold(m.Value, value))
	})
	if role := optional(c.args, 1); role != "" {
		member := workspace.Member{Claim: claim, Value: value, Role: workspace.Role(role)}
		return c.confirm(c.client.SetMembers(c.ctx, append(others, member)), "%s has the role %s", c.args[0], role)
	} else if len(others) == len(members) {
		return fmt.Errorf("there is no member %s", c.args[0])
	}
	return c.confirm(c.client.SetMembers(c.ctx, others), "%s is removed", c.args[0])
}

func newCredentialCommand() *cobra.Command {
	r := newRemote("credential", "Keep secrets that the host adds to requests, unseen by any module")
	var header string
	set := r.add("set NAME ORIGIN", "Store or replace a credential, whose value is read from standard input", func(c call) error {
		value, err := readSecret()
		if err != nil {
			return err
		}
		info, err := c.client.PutCredential(c.ctx, c.args[0], host.Credential{Origin: c.args[1], Header: header, Value: value})
		return c.confirmWith(info, err, "Components with grants: {credentials: [%s]} send it as %s to %s", info.Name, info.Header, info.Origin)
	})
	set.Example = `  echo "Bearer $KEY" | weir credential set billing https://api.example.com`
	set.Flags().StringVar(&header, "header", "Authorization", "the header's `NAME`")
	r.add("list", "List credentials, without their values", func(c call) error {
		credentials, err := c.client.Credentials(c.ctx)
		if err != nil {
			return err
		}
		table := terminal.Table{{"CREDENTIAL", "ORIGIN", "HEADER", "SAVED"}}
		for _, info := range credentials {
			table.Add(info.Name, info.Origin, info.Header, terminal.Time(info.Saved))
		}
		return c.report(credentials, table.String())
	})
	r.add("delete NAME", "Delete a credential; components that were granted it stop", func(c call) error {
		return c.confirm(c.client.DeleteCredential(c.ctx, c.args[0]), "%s is deleted", c.args[0])
	})
	return r.Command
}

// readSecret takes standard input, since other users can see a command's arguments.
func readSecret() (string, error) {
	read := func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, 32<<10)) }
	if terminal.Is(os.Stdin) {
		fmt.Fprint(os.Stderr, "Value: ")
		defer fmt.Fprintln(os.Stderr)
		read = func() ([]byte, error) { return term.ReadPassword(int(os.Stdin.Fd())) }
	}
	value, err := read()
	if err == nil && len(value) == 0 {
		err = errors.New("give the value on standard input")
	}
	return string(value), err
}
