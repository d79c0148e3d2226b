package content

import (
	"errors"
	"strings"

	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/guests/standard/internal/kit"
)

const failWhenEmpty, hashAlgorithm, hashAttribute = "Fail When Content Empty", "Hash Algorithm", "Hash Attribute Name"

func cryptographicHashContent() sdk.Processor {
	return sdk.Processor{Start: startHashing, Descriptor: sdk.Descriptor{
		Type: "CryptographicHashContent", FormerTypes: kit.NiFiClass("CryptographicHashContent"),
		Summary: "Puts a hash of the content in an attribute.",
		Properties: []sdk.Property{
			kit.Flag(failWhenEmpty, false, "Sends empty content to failure instead of hashing it.", "fail_when_empty"),
			{
				Name: hashAlgorithm, FormerNames: []string{"hash_algorithm"}, Default: "SHA-256",
				Allowed: []string{
					"MD5", "SHA-1", "SHA-224", "SHA-256", "SHA-384", "SHA-512", "SHA-512/224", "SHA-512/256",
					"SHA3-224", "SHA3-256", "SHA3-384", "SHA3-512", "BLAKE2-160", "BLAKE2-256", "BLAKE2-384", "BLAKE2-512",
				},
				Description: "BLAKE2 is BLAKE2b. Collisions can be forged for MD5 and SHA-1.",
			},
		},
		Relationships: []sdk.Relationship{
			{Name: sdk.Success, Description: "FlowFiles with their hash."},
			{Name: sdk.Failure, Description: "Empty FlowFiles, if they are to fail."},
		},
		Writes: []sdk.Attribute{{Name: "content_ALGORITHM", Description: "The hash in lower-case hexadecimal, under a name such as content_SHA-256."}},
	}}
}

// javaAlgorithms are the names under which Java has the hashes.
const javaAlgorithms = "MD5 SHA SHA-1 SHA-224 SHA-256 SHA-384 SHA-512 SHA-512/224 SHA-512/256 SHA3-224 SHA3-256 SHA3-384 SHA3-512"

func hashContent() sdk.Processor {
	return sdk.Processor{
		Descriptor: sdk.Descriptor{
			Type: "HashContent", FormerTypes: kit.NiFiClass("HashContent"),
			Summary: "Puts a hash of the content in an attribute that you name, for flows from NiFi 1. CryptographicHashContent has more algorithms.",
			Properties: []sdk.Property{
				{Name: hashAttribute, Default: "hash.value", Description: "The attribute that gets the hash, in lower-case hexadecimal."},
				{Name: hashAlgorithm, Default: "MD5", Allowed: strings.Fields(javaAlgorithms), Description: "SHA is SHA-1. Collisions can be forged for that and MD5."},
			},
			Relationships: []sdk.Relationship{
				{Name: sdk.Success, Description: "FlowFiles with their hash."},
				{Name: sdk.Failure, Description: "FlowFiles that could not be hashed."},
			},
		},
		Validate: func(c sdk.Context) error {
			if strings.TrimSpace(c.Property(hashAttribute).Text) == "" {
				return errors.New("the " + hashAttribute + " is blank")
			}
			return nil
		},
		Start: func(c sdk.Context) (sdk.Trigger, error) {
			algorithm := c.Property(hashAlgorithm).Text
			if algorithm == "SHA" {
				algorithm = "SHA-1"
			}
			return hasher(algorithm, c.Property(hashAttribute).Text, false), nil
		},
	}
}

func startHashing(c sdk.Context) (sdk.Trigger, error) {
	algorithm := c.Property(hashAlgorithm).Text
	return hasher(algorithm, "content_"+algorithm, c.Property(failWhenEmpty).Bool()), nil
}

func hasher(algorithm, attribute string, needsContent bool) sdk.Trigger {
	return sdk.Each(func(_ sdk.Session, file sdk.FlowFile) (string, error) {
		if needsContent && file.Size() == 0 {
			return "", errors.New("its content is empty")
		}
		answer, err := sdk.Call("content.hash", sdk.Arguments().Int(int64(file)).Text(algorithm))
		if err == nil {
			file.SetAttributeBytes(attribute, answer.Bytes())
		}
		return sdk.Success, err
	})
}
