package main

import (
	"fmt"
	"os"
	"path/filepath"

	translate "github.com/weirflow/weir/runtime/nifi"
	"github.com/weirflow/weir/tests/agreement/oracle/nifi"
)

// checkExports has NiFi's model read the export of each example, and of each
// public flow if WEIR_CORPUS names some.
func (o *oracle) checkExports() error {
	jvm, err := o.jvm(nifi.Current)
	if err != nil {
		return err
	}
	paths, _ := filepath.Glob("examples/*/flow.yaml") // the pattern is well formed
	if corpus := os.Getenv("WEIR_CORPUS"); corpus != "" {
		flows, err := filepath.Glob(filepath.Join(corpus, "flows", "*", "*"))
		if err != nil {
			return err
		}
		paths = append(paths, flows...)
	}
	read := 0
	for _, path := range paths {
		definition, err := o.export(path)
		if err == nil {
			err = jvm.Parse(definition)
		}
		if err != nil {
			o.fault("the export of "+path, err.Error())
			continue
		}
		read++
	}
	report("ok  ", fmt.Sprintf("NiFi's model reads %d of %d exported flows", read, len(paths)))
	return nil
}

func (o *oracle) export(path string) ([]byte, error) {
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if translate.Detect(source) {
		imported, err := translate.Import(source, o.catalog)
		if err != nil {
			return nil, err
		}
		source = imported.YAML
	}
	definition, _, err := translate.Export(source, o.catalog)
	return definition, err
}
