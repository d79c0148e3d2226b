package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weirflow/weir/hostabi/units"
	"github.com/weirflow/weir/runtime/flow"
	"github.com/weirflow/weir/runtime/host"
)

const maxParameterFile = units.MiB

// errNoKey tells the server's own failure to seal from a fault in the flow.
var errNoKey = errors.New("cannot make the secret key")

// place binds a sealed value to its tenant, flow and setting.
func (c *compiler) place(where string) string {
	return c.tenant.name + "\x00" + c.flow + "\x00" + where
}

// currentSource gives the flow's stored text and its sealed values by place, if they can be read.
func (c *compiler) currentSource() (source []byte, sealed map[string]string) {
	stored, _ := c.tenant.storedFlow(c.flow)
	source, _ = c.tenant.read(revisionDocument(c.flow, stored.current().Revision))
	_, sealed, _ = mask(source)
	// An edit may write an alias out, or remove its anchor.
	for where, origin := range flow.SharedSecrets(source) {
		if plain, err := c.open(origin, sealed[origin]); err == nil {
			if own, err := c.sealValue(where, plain); err == nil {
				sealed[where] = own
			}
		}
	}
	return source, sealed
}

// seal encrypts the sensitive values of a source. previous has those of the
// current revision by place; one stays if the source masks or repeats it.
func (c *compiler) seal(source []byte, previous map[string]string) ([]byte, error) {
	return flow.Seal(source, c.catalog, func(where, text string) (string, error) {
		stored, exists := previous[where]
		switch {
		case text == flow.Masked && exists:
			return stored, nil
		case text == flow.Masked || flow.IsSealed(text):
			// Validation reports a mask that stands for nothing, with its line.
			return text, nil
		case exists:
			if plain, err := c.open(where, stored); err == nil && plain == text {
				return stored, nil
			}
		}
		return c.sealValue(where, text)
	})
}

func (c *compiler) sealValue(where, text string) (string, error) {
	sealed, err := c.tenant.workspace.keys.seal(c.place(where), text)
	if err != nil {
		return "", fmt.Errorf("%w: %w", errNoKey, err)
	}
	return flow.SealedPrefix + sealed, nil
}

// sealEarlier adds to documents the revisions that show, in the clear, a secret
// which the current source hides. The diff of that very edit would quote it.
func (c *compiler) sealEarlier(revisions []RevisionInfo, current []byte, secrets []string, documents changes) error {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return bytes.Contains(current, []byte(secret)) })
	if len(secrets) == 0 {
		return nil
	}
	for _, revision := range revisions {
		document := revisionDocument(c.flow, revision.Revision)
		source, err := c.tenant.read(document)
		// YAML spells some characters in more than one way.
		mayShow := func(secret string) bool {
			return bytes.Contains(source, []byte(secret)) || strings.ContainsAny(secret, "\"'\\\n")
		}
		// A revision that cannot be read shows nothing, and must not block the edit.
		if err != nil || !slices.ContainsFunc(secrets, mayShow) {
			continue
		}
		if sealed, err := flow.SealKnown(source, secrets, c.sealValue); errors.Is(err, errNoKey) {
			return err
		} else if err == nil && !bytes.Equal(sealed, source) {
			documents[document] = sealed
		}
	}
	return nil
}

func (c *compiler) open(where, sealed string) (string, error) {
	return c.tenant.workspace.keys.open(c.place(where), strings.TrimPrefix(sealed, flow.SealedPrefix))
}

// resolve fetches a value that the flow does not hold in the clear, from no
// further than the tenant's grants reach.
func (c *compiler) resolve(source flow.ParameterSource) (string, error) {
	switch {
	case source.Sealed != "":
		return c.open(source.Where, source.Sealed)
	case source.File != "":
		return c.tenant.readParameterFile(source.File)
	case !slices.Contains(c.tenant.settings().Grants.Env, source.Env):
		return "", fmt.Errorf("the environment variable %s is not among the tenant's grants; the operator can add it to grants.env", source.Env)
	}
	value, set := c.tenant.workspace.options.LookupEnv(source.Env)
	if !set {
		return "", fmt.Errorf("the environment variable %s is not set", source.Env)
	}
	return value, nil
}

func (t *Tenant) readParameterFile(path string) (string, error) {
	access := host.Access{Policy: t.policy(), Grants: flow.Grants{Files: []string{path}}}
	file, err := access.OpenFile(path)
	if err != nil {
		return "", err
	}
	data, err := io.ReadAll(io.LimitReader(file, maxParameterFile+1))
	if len(data) > maxParameterFile {
		err = fmt.Errorf("%s is larger than the limit of %s for a parameter", path, units.FormatSize(maxParameterFile))
	}
	return string(data), errors.Join(err, file.Close())
}

// mask hides the sealed values of a stored source, and returns them by place.
// It needs no catalog, so a flow can be read even if its modules cannot be loaded.
func mask(source []byte) (masked []byte, sealed map[string]string, err error) {
	sealed = map[string]string{}
	masked, err = flow.Seal(source, nil, func(where, text string) (string, error) {
		if !flow.IsSealed(text) {
			return text, nil
		}
		sealed[where] = text
		return flow.Masked, nil
	})
	return masked, sealed, err
}
