package lookup

import (
	"errors"
	"strconv"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	lookupService = "Lookup Service"
	includeEmpty  = "Include Empty Values"

	matched   = "matched"
	unmatched = "unmatched"
)

func lookupAttribute() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type:        "LookupAttribute",
			FormerTypes: kit.NiFiClass("LookupAttribute"),
			Summary:     "Sets attributes to what a lookup service finds.",
			Properties: []sdk.Property{
				{Name: lookupService, FormerNames: []string{"lookup-service"}, Service: hostabi.LookupService, Required: true, Description: "A service that takes one coordinate."},
				{
					Name: includeEmpty, FormerNames: []string{"include-empty-values"}, Kind: hostabi.KindBoolean, Default: "false", NiFiDefault: "true",
					Description: "Whether a miss sets the attribute to null, a blank value sets it to empty text, and both count as a match.",
				},
			},
			Dynamic: &sdk.Dynamic{Description: "An attribute to set, and the key to look up for it.", Expressions: hostabi.ScopeFlowFile},
			Relationships: []sdk.Relationship{
				{Name: matched, Description: "At least one attribute was set."},
				{Name: unmatched, Description: "None was."},
				{Name: sdk.Failure, Description: "The service or an expression failed. The FlowFile is unchanged."},
			},
		},
		Validate: func(c sdk.Context) error {
			_, err := soleKey(c)
			if len(c.DynamicProperties()) == 0 {
				err = errors.Join(err, errors.New("it needs a user-named property: an attribute to set, with the key to look up as its value"))
			}
			return err
		},
		Start: startLookupAttribute,
	}
}

func soleKey(c sdk.Context) (string, error) {
	switch keys := c.LookupKeys(lookupService); len(keys) {
	case 0:
		return key, nil
	case 1:
		return keys[0], nil
	default:
		return "", errors.New("property " + strconv.Quote(lookupService) + " must name a service with one coordinate, but this one needs " + strings.Join(keys, " and "))
	}
}

func startLookupAttribute(c sdk.Context) (sdk.Trigger, error) {
	coordinate, err := soleKey(c)
	names, keepsEmpty := c.DynamicProperties(), c.Property(includeEmpty).Bool()
	batch := make([]map[string]string, len(names))
	for i := range batch {
		batch[i] = map[string]string{}
	}
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		for i, name := range names {
			value := file.Property(name)
			if value.Err != nil {
				return "", kit.About(name, value.Err)
			}
			batch[i][coordinate] = value.Text
		}
		results, err := file.Lookup(lookupService, batch...)
		relationship := unmatched
		for i, found := range results {
			if strings.TrimSpace(found.Value) == "" || found.Kind == hostabi.ValueMissing {
				if !keepsEmpty {
					continue
				}
				if found.Value = ""; found.Kind == hostabi.ValueMissing {
					found.Value = "null"
				}
			}
			file.SetAttribute(names[i], found.Value)
			relationship = matched
		}
		return relationship, err
	}), err
}
