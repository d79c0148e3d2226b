package server

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/gofiber/fiber/v2"

	"github.com/weirflow/weir/runtime/workspace"
)

const zipType = "application/zip"

func listTenants(r *request) error {
	tenants := []workspace.TenantInfo{}
	for _, tenant := range r.visibleTenants() {
		tenants = append(tenants, tenant.Info())
	}
	return r.result(tenants, nil)
}

func readTenant(r *request) error { return r.result(r.tenant.Info(), nil) }

func putTenant(r *request) error {
	// The whole of what GET gives is accepted, so that it can be edited and sent back.
	var given workspace.TenantInfo
	if err := r.readJSON(&given); err != nil {
		return err
	}
	name, settings := r.param("tenant"), workspace.TenantSettings{Quotas: given.Quotas, Grants: given.Grants}
	existing, _ := r.server.workspace.Tenant(name)
	if given.Suspended != nil && (existing == nil || existing.CheckActive() == nil) {
		return refuse(http.StatusBadRequest, `"suspended" is not a setting; POST to the tenant's /suspend`)
	}
	onlyCreate, err := r.onlyCreates()
	if err != nil {
		return err
	}
	r.noteJSON(settings)
	if existing == nil || onlyCreate {
		created, err := r.server.workspace.CreateTenant(name, settings)
		if err == nil {
			return r.json(http.StatusCreated, created.Info())
		}
		if existing, _ = r.server.workspace.Tenant(name); onlyCreate || existing == nil || !errors.Is(err, workspace.ErrStale) {
			return err
		}
	} else if r.body.read == 0 {
		return refuse(http.StatusBadRequest, "the body is empty; to take the tenant back to the default quotas and no grants, send {}")
	}
	err = existing.ChangeSettings(r.context(), func(current *workspace.TenantSettings) error {
		*current = settings
		return nil
	})
	return r.result(existing.Info(), err)
}

// onlyCreates reads If-None-Match.
func (r *request) onlyCreates() (bool, error) {
	tags := r.c.Get(fiber.HeaderIfNoneMatch)
	if tags != "" && tags != "*" {
		return false, refuse(http.StatusBadRequest, "If-None-Match can only be *, not %s", tags)
	}
	return tags == "*", nil
}

func patchTenant(r *request) error {
	patch, err := r.readAll("the JSON", settingsLimit)
	if err != nil {
		return err
	}
	err = r.tenant.ChangeSettings(r.context(), func(settings *workspace.TenantSettings) error {
		defer r.noteJSON(settings)
		return decodeJSON(patch, settings)
	})
	return r.result(r.tenant.Info(), err)
}

func (r *request) noteJSON(value any) {
	encoded, _ := json.Marshal(value) // only the API's own types, which always encode
	r.note("%s", encoded)
}

// deleteTenant leaves the last usage in the operator's audit log, for a final bill.
func deleteTenant(r *request) error {
	last, err := r.tenant.Delete(r.context(), r.flag(force))
	if r.noteJSON(last); err == nil {
		r.server.turns.Delete(r.tenant.Name())
	}
	return r.done(err)
}

type suspensionRequest struct {
	// Reason is shown to the tenant.
	Reason string `json:"reason,omitempty"`
}

func suspendTenant(r *request) error {
	var wanted suspensionRequest
	if err := r.readJSON(&wanted); err != nil {
		return err
	}
	r.note("%s", wanted.Reason)
	err := r.tenant.Suspend(wanted.Reason)
	return r.result(r.tenant.Info(), err)
}

func resumeTenant(r *request) error {
	err := r.tenant.Resume(r.context())
	return r.result(r.tenant.Info(), err)
}

func exportTenant(r *request) error {
	r.attachAs(r.tenant.Name() + ".zip")
	return r.stream(zipType, unknownLength, &stream{produce: r.tenant.Export, takesMemory: true})
}

func readUsage(r *request) error { return r.result(r.tenant.Usage()) }
func listUsage(r *request) error { return r.result(r.server.workspace.Usage(r.visibleTenants()...)) }
