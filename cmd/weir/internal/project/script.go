package project

import (
	"context"
	"errors"
)

// mainScript is where a JavaScript project starts.
const mainScript = "main.js"

func buildJS(context.Context, string, string) error {
	return errors.New("this weir cannot build JavaScript")
}
