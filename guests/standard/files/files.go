// Package files has the processors that read and write local files.
package files

import "github.com/weirflow/weir/guests/sdk"

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{getFile(), putFile(), listFile(), fetchFile(), tailFile()}
}
