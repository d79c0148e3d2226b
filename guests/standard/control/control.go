// Package control has the processors that copy, count, spread and watch
// FlowFiles, whatever they hold.
package control

import "github.com/weirflow/weir/guests/sdk"

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{distributeLoad(), duplicateFlowFile(), monitorActivity(), updateCounter()}
}
