package terminal

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

// Tenants lists tenants.
func Tenants(tenants []workspace.TenantInfo) string {
	table := Table{{"TENANT", "STATE", "FLOWS", "MEMORY", "DISK", "CREATED"}}
	for _, t := range tenants {
		state := "active"
		if t.Suspended != nil {
			state = "suspended"
		}
		table.Add(t.Name, state, count(int64(t.Usage.Flows)), units.FormatSize(t.Usage.MemoryBytes), units.FormatSize(t.Usage.DiskBytes), Time(t.Created))
	}
	return table.String()
}

// jsonFields lists a struct's fields under their names in the API.
func jsonFields(record any) (names []string, values []any) {
	value := reflect.ValueOf(record)
	for _, field := range reflect.VisibleFields(value.Type()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names, values = append(names, name), append(values, value.FieldByIndex(field.Index).Interface())
		}
	}
	return names, values
}

// QuotaNames lists the quotas that a tenant has.
func QuotaNames() []string {
	names, _ := jsonFields(workspace.Quotas{})
	return names
}

// Tenant describes one tenant.
func Tenant(t workspace.TenantInfo) string {
	state := "active"
	if t.Suspended != nil {
		state = strings.TrimSuffix("suspended since "+Time(t.Suspended.Since)+": "+t.Suspended.Reason, ": ")
	}
	used := map[string]string{"memory": units.FormatSize(t.Usage.MemoryBytes), "disk": units.FormatSize(t.Usage.DiskBytes)}
	names, values := jsonFields(t.Usage)
	for i, name := range names {
		used[name] = fmt.Sprint(values[i])
	}
	quotas := Table{{"QUOTA", "LIMIT", "IN USE"}}
	names, values = jsonFields(t.Quotas)
	for i, name := range names {
		limit := fmt.Sprint(values[i])
		if size, isSize := values[i].(workspace.Size); isSize {
			limit = units.FormatSize(int64(size))
		} else if limit == "0" {
			limit = "none"
		}
		quotas.Add(name, limit, used[name])
	}
	grants := Table{{"GRANT", "REACHES"}}
	names, values = jsonFields(t.Grants)
	for i, name := range names {
		list, _ := values[i].([]string)
		grants.Add(name, ListOrNone(list))
	}
	return Line(t.Name+" is "+state) + "\n\n" + quotas.String() + "\n" + grants.String()
}

// ListOrNone joins names with commas.
func ListOrNone[T ~string](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = string(item)
	}
	return cmp.Or(strings.Join(texts, ", "), "none")
}

// Usage rounds usage reports for reading.
func Usage(reports []workspace.UsageReport) string {
	gibHours := func(byteSeconds float64) string {
		return fmt.Sprintf("%.3f", byteSeconds/units.GiB/time.Hour.Seconds())
	}
	table := Table{{"TENANT", "SINCE", "CPU SECONDS", "MEMORY GiB·h", "DISK GiB·h", "REQUESTS", "IN", "OUT"}}
	for _, r := range reports {
		table.Add(r.Tenant, Time(r.Since), fmt.Sprintf("%.3f", r.CPUSeconds), gibHours(r.MemoryByteSeconds), gibHours(r.DiskByteSeconds), count(r.Requests),
			traffic(engine.Traffic{Count: r.FlowFilesIn, Bytes: r.BytesIn}), traffic(engine.Traffic{Count: r.FlowFilesOut, Bytes: r.BytesOut}))
	}
	return table.String()
}

// UsageCSV writes usage reports in full. No tenant's name can start a formula.
func UsageCSV(out io.Writer, reports []workspace.UsageReport) error {
	header, _ := jsonFields(workspace.UsageReport{})
	rows := [][]string{header}
	for _, report := range reports {
		_, values := jsonFields(report)
		row := make([]string, len(values))
		for i, value := range values {
			switch value := value.(type) {
			case time.Time:
				row[i] = value.Format(time.RFC3339Nano)
			case float64:
				row[i] = strconv.FormatFloat(value, 'f', 3, 64)
			default:
				row[i] = Line(fmt.Sprint(value))
			}
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(out).WriteAll(rows)
}

// Audit lists entries of an audit log.
func Audit(entries []workspace.AuditEntry) string {
	table := Table{{"N", "TIME", "TENANT", "ACTOR", "FROM", "STATUS", "ACTION", "TARGET", "DETAIL"}}
	for _, e := range entries {
		status := "unfinished"
		if e.Status != 0 {
			status = strconv.Itoa(e.Status)
		}
		table.Add(fmt.Sprint(e.Number), Time(e.Time), e.Tenant, e.Actor, e.Address, status, e.Action, e.Target, e.Detail)
	}
	return table.String()
}

// Tokens lists tokens.
func Tokens(tokens ...workspace.TokenInfo) string {
	table := Table{{"ID", "TENANT", "ROLE", "NAME", "EXPIRES", "PORTS"}}
	for _, token := range tokens {
		expires := "never"
		if !token.Expires.IsZero() {
			expires = Time(token.Expires)
		}
		table.Add(token.ID, token.Tenant, string(token.Role), token.Name, expires, strings.Join(token.Ports, ", "))
	}
	return table.String()
}

// Modules lists modules.
func Modules(modules []workspace.ModuleInfo) string {
	table := Table{{"MODULE", "DIGEST", "SIZE", "ASKS FOR", "USED BY"}}
	for _, m := range modules {
		table.Add(m.Name, Digest(m.Digest), units.FormatSize(m.Size), ListOrNone(m.Needs), ListOrNone(m.UsedBy))
	}
	return table.String()
}

// Module describes one version, under the reference that pins it.
func Module(m workspace.ModuleInfo) string {
	components := Table{{"COMPONENT", "ASKS FOR"}}
	for _, component := range m.Components {
		components.Add(component.Type, ListOrNone(component.Needs))
	}
	versions := Table{{"VERSION", "SIZE", "UPLOADED", "SIGNATURE", "STATE"}}
	for i, version := range m.Versions {
		signature, state := "none", "earlier"
		if i == 0 {
			state = "current"
		} else if version.Staged {
			state = "staged"
		}
		if len(version.Signature) > 0 {
			signature = "attached"
		}
		versions.Add(Digest(version.Digest), units.FormatSize(version.Size), Time(version.Uploaded), signature, state)
	}
	return Line(m.Name+"@"+m.Digest) + "\n" + Line("Used by: "+ListOrNone(m.UsedBy)) + "\n\n" + components.String() + "\n" + versions.String()
}
