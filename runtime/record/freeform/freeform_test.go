package freeform_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/weirflow/weir/runtime/expr"
	"github.com/weirflow/weir/runtime/record/freeform"
	"github.com/weirflow/weir/runtime/record/recordtest"
)

func TestFieldsHideAttributesAndStayText(t *testing.T) {
	rig := recordtest.New(t, freeform.Writer(), recordtest.Properties{"Text": "${filename}: ${name:toUpper()} ${n} ${tags}"})
	rig.Attributes = expr.Attributes{"filename": "f", "name": "nobody"}
	got, summary, err := rig.Write(nil, recordtest.Records(t, `{"name":"é","n":1.50,"tags":[1,"a"]}`+"\n"+`{"name":null,"n":"${filename}"}`)...)
	require.NoError(t, err)
	assert.Equal(t, "f: É 1.50 [1,\"a\"]\nf: NOBODY ${filename} \n", got)
	assert.Equal(t, 2, summary.Count)
}

func TestCharacterSet(t *testing.T) {
	latin := func(text string) (string, error) {
		rig := recordtest.New(t, freeform.Writer(), recordtest.Properties{"Text": text, "Character Set": "ISO-8859-1"})
		got, _, err := rig.Write(nil, recordtest.Records(t, `{"a":"北"}`)...)
		return got, err
	}
	got, err := latin("é")
	require.NoError(t, err)
	assert.Equal(t, "\xe9\n", got)
	_, err = latin("${a}")
	assert.ErrorContains(t, err, `"Character Set" lacks`)
}
