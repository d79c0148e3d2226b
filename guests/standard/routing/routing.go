// Package routing has the processors that decide where and when a FlowFile goes on.
package routing

import "github.com/weirflow/weir/guests/sdk"

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{controlRate(), retryFlowFile(), routeOnAttribute()}
}
