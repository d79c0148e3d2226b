package cache

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
	"github.com/weirflow/weir/hostabi"
)

const (
	inAttribute  = "Put Cache Value In Attribute"
	maxLength    = "Max Length To Put In Attribute"
	characterSet = "Character Set"
	notFound     = "not-found"
)

var errSeveralKeys = errors.New("the " + entryID + " lists several keys, which needs " + inAttribute)

func fetchCache() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "FetchDistributedMapCache", FormerTypes: kit.NiFiClass("FetchDistributedMapCache"),
			Summary: "Puts a value from a map cache in each FlowFile's content, or in an attribute.",
			Properties: []sdk.Property{
				{
					Name: entryID, Default: "${hash.value}", Expressions: hostabi.ScopeFlowFile,
					Description: "The key. For attributes, it may be several with commas between them.",
				},
				serviceProperty(),
				{
					Name: inAttribute, Expressions: hostabi.ScopeFlowFile,
					Description: "The attribute for the value, in place of the content. With several keys, a dot and the key are added to it.",
				},
				{Name: maxLength, Kind: hostabi.KindPositive, Default: "256", Description: "The characters after which an attribute is cut off."},
				{Name: characterSet, Kind: hostabi.KindCharset, Default: "UTF-8", Description: "That of a value that goes into an attribute."},
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "Every key has a value."},
				{Name: notFound, Description: "A key has none. The attributes of the others are set."},
				{Name: sdk.Failure, Description: "A key is empty or too long. The FlowFile is penalized."},
			},
		},
		Validate: func(c sdk.Context) error {
			if c.IsConstant(entryID) && strings.Contains(c.Property(entryID).Text, ",") && !c.Property(inAttribute).IsSet {
				return errSeveralKeys
			}
			return nil
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			f := fetcher{c.Property(inAttribute).IsSet, int(c.Property(maxLength).Int()), c.Property(characterSet).Text}
			return func(s sdk.Session) error {
				for file, ok := s.Get(); ok; file, ok = s.Get() {
					relationship := notFound
					found, err := f.fetch(file)
					if err != nil {
						file.Revert()
					} else if found {
						relationship = sdk.Success
					}
					if err := settle(s, file, relationship, err); err != nil {
						return err
					}
				}
				return nil
			}, nil
		},
	}
}

type fetcher struct {
	toAttribute bool
	maxLength   int
	charset     string
}

func (f fetcher) fetch(file sdk.FlowFile) (found bool, err error) {
	list, err := keyOf(file, entryID)
	if err != nil {
		return false, err
	}
	var keys []string
	if strings.Contains(list, ",") {
		keys = strings.FieldsFunc(list, func(c rune) bool { return c == ',' })
	}
	if !f.toAttribute {
		if len(keys) > 1 {
			return false, errSeveralKeys
		}
		return cache.GetInto(list, file)
	}
	attribute, err := keyOf(file, inAttribute)
	if err != nil {
		return false, err
	}
	if len(keys) <= 1 {
		return f.setAttribute(file, attribute, list)
	}
	all := true
	for _, key := range keys {
		if key = strings.TrimSpace(key); key == "" {
			return false, errors.New("one of the keys in the " + entryID + " is empty")
		}
		if found, err = f.setAttribute(file, attribute+"."+key, key); err != nil {
			return false, err
		}
		all = all && found
	}
	return all, nil
}

func (f fetcher) setAttribute(file sdk.FlowFile, attribute, key string) (found bool, err error) {
	value, err := cache.Get(key)
	if len(value) == 0 {
		return false, err
	}
	const widestCharacter = 8
	if len(value)/widestCharacter > f.maxLength {
		value = value[:(f.maxLength+1)*widestCharacter]
	}
	text, err := convert("text.decode", f.charset, value)
	characters := 0
	for at := range text {
		if characters++; characters > f.maxLength {
			text = text[:at]
			break
		}
	}
	file.SetAttribute(attribute, text)
	return true, err
}

func convert(operation, charset string, text []byte) (string, error) {
	answer, err := sdk.Call(operation, sdk.Arguments().Text(charset).Bytes(text))
	return answer.Text(), err
}
