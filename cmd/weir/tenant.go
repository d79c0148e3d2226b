package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weirflow/weir/client"
	"github.com/weirflow/weir/cmd/weir/internal/terminal"
	"github.com/weirflow/weir/runtime/workspace"
)

func newTenantCommand() *cobra.Command {
	r := newRemote("tenant", "Create, limit, suspend, export and delete tenants")
	var reason, output string
	var force, asCSV bool
	settings := tenantSettings{Quotas: map[string]any{}, Grants: map[string][]string{}}

	r.add("list", "List the tenants", func(c call) error {
		tenants, err := c.client.Tenants(c.ctx)
		if err != nil {
			return err
		}
		return c.report(tenants, terminal.Tenants(tenants))
	})
	r.add("show [NAME]", "Show a tenant's quotas, its use of them, and its grants", func(c call) error {
		return c.reportTenant(c.tenant().Info(c.ctx))
	})
	settings.addFlags(r.add("create NAME", "Create a tenant", func(c call) error {
		return c.reportTenant(c.tenant().Create(c.ctx, settings))
	}))
	settings.addFlags(r.add("set NAME", "Change some of a tenant's quotas and grants", func(c call) error {
		if len(settings.Quotas)+len(settings.Grants) == 0 {
			return errors.New("there is nothing to set; give --quota or --grant")
		}
		return c.reportTenant(c.tenant().Change(c.ctx, settings))
	}))
	r.add("suspend NAME", "Refuse a tenant's tokens and stop its flows, keeping its data", func(c call) error {
		return c.confirm(c.tenant().Suspend(c.ctx, reason), "%s is suspended", c.args[0])
	}).Flags().StringVar(&reason, "reason", "", "tell the tenant this `TEXT`")
	r.add("resume NAME", "End a suspension", func(c call) error {
		return c.confirm(c.tenant().Resume(c.ctx), "%s is active", c.args[0])
	})
	r.add("export NAME", "Save all that a tenant has, but its secrets, as a ZIP archive", func(c call) error {
		archive, err := c.tenant().Export(c.ctx)
		if err != nil {
			return err
		}
		return c.download(archive, cmp.Or(output, c.args[0]+".zip"), 0o600)
	}).Flags().StringVarP(&output, "output", "o", "", "save to `FILE`, which must not exist yet, or - for standard output (default: NAME.zip)")
	r.add("delete NAME", "Delete a tenant and all that it has", func(c call) error {
		return c.confirm(c.tenant().Delete(c.ctx, force), "%s is deleted", c.args[0])
	}).Flags().BoolVar(&force, "force", false, "go ahead even if it has queued FlowFiles or files")
	usage := r.add("usage [NAME]", "Report what one tenant, or each, has used since its creation", func(c call) error {
		reports, err := c.usage()
		if err != nil {
			return err
		} else if asCSV {
			return terminal.UsageCSV(c.out, reports)
		}
		return c.report(reports, terminal.Usage(reports))
	})
	usage.Flags().BoolVar(&asCSV, "csv", false, "print the exact figures as CSV")
	usage.MarkFlagsMutuallyExclusive("csv", "json")
	addAuditCommand(r)
	return r.Command
}

// tenant is the one that the first argument names, or else --tenant.
func (c call) tenant() *client.Client {
	if len(c.args) == 0 {
		return c.client
	}
	return c.client.Tenant(c.args[0])
}

func (c call) reportTenant(info workspace.TenantInfo, err error) error {
	if err != nil {
		return err
	}
	return c.report(info, terminal.Tenant(info))
}

func (c call) usage() ([]workspace.UsageReport, error) {
	if len(c.args) == 0 && !c.tenantGiven {
		return c.client.AllUsage(c.ctx)
	}
	report, err := c.tenant().Usage(c.ctx)
	return []workspace.UsageReport{report}, err
}

// tenantSettings holds only what flags named. The server knows which names there are.
type tenantSettings struct {
	Quotas map[string]any      `json:"quotas"`
	Grants map[string][]string `json:"grants"`
}

func (s tenantSettings) addFlags(command *cobra.Command) {
	command.Example = "  weir tenant " + command.Name() + " acme --quota memory=512MiB --quota requestRate=200 --grant http=api.example.com:443"
	command.Flags().Var(pairs("NAME=VALUE", func(name, value string) {
		if s.Quotas[name] = value; json.Valid([]byte(value)) {
			s.Quotas[name] = json.RawMessage(value)
		}
	}), "quota", "set "+strings.Join(terminal.QuotaNames(), ", ")+"; 0 is the server's default; may be repeated")
	command.Flags().Var(pairs("KIND=VALUE", func(kind, value string) {
		if s.Grants[kind] = append([]string{}, s.Grants[kind]...); value != "" {
			s.Grants[kind] = append(s.Grants[kind], value)
		}
	}), "grant", "replace the grants of files, sockets, http, listen or env; repeat it for more than one, or leave the value empty for none")
}

func addAuditCommand(r *remote) {
	page := client.AuditPage{After: workspace.Newest}
	flags := r.add("audit [NAME]", "List the latest changes in a tenant", func(c call) error {
		if page.Operator && len(c.args) > 0 {
			return errors.New("the operator's log covers every tenant; leave out the name or --operator")
		}
		entries, err := c.tenant().Audit(c.ctx, page)
		if err != nil {
			return err
		}
		return c.report(entries, terminal.Audit(entries))
	}).Flags()
	flags.BoolVar(&page.Operator, "operator", false, "list the operator's changes, in all tenants")
	flags.Var(number(&page.Max, "100"), "max", "list at most this many")
	flags.Var(value{kind: "N", set: func(text string) (err error) {
		if page.After, err = strconv.ParseInt(text, 10, 64); err != nil || page.After < 0 {
			return fmt.Errorf("%q is not the number of an entry", text)
		}
		return nil
	}}, "after", "list those that follow this entry; 0 starts at the oldest")
}
