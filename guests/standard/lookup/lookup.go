// Package lookup has the lookup services that hold a table, and LookupAttribute.
package lookup

import (
	"strconv"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

// Components lists them.
func Components() []sdk.Component {
	return []sdk.Component{keyValueService(), csvValueService(), csvRecordService(), lookupAttribute()}
}

// key is the one coordinate of a table.
const key = "key"

func tableService(name, summary string) sdk.Descriptor {
	return sdk.Descriptor{Type: name, FormerTypes: []string{"org.apache.nifi.lookup." + name}, Summary: summary, RequiredKeys: []string{key}}
}

func keyValueService() sdk.LookupService {
	descriptor := tableService("SimpleKeyValueLookupService", "Looks up the coordinate key among its own properties.")
	descriptor.Dynamic = &sdk.Dynamic{Description: "A key and its value.", Expressions: hostabi.ScopeEnvironment}
	return sdk.LookupService{Descriptor: descriptor, Start: func(c sdk.Context) (sdk.Lookup, error) {
		table := map[string]sdk.Found{}
		for _, name := range c.DynamicProperties() {
			value := c.Property(name)
			if value.Err != nil {
				return nil, kit.About("property "+strconv.Quote(name), value.Err)
			}
			table[name] = sdk.Text(value.Text)
		}
		return func(_ sdk.Context, coordinates map[string]string) (sdk.Found, error) {
			return table[coordinates[key]], nil
		}, nil
	}}
}
