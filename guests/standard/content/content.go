// Package content has the processors that treat content as plain bytes. None of
// it enters the module: they choose, and the host does the work.
package content

import (
	"github.com/weirflow/weir/guests/sdk"
	"github.com/weirflow/weir/hostabi"
)

// Components lists the package's processors.
func Components() []sdk.Component {
	return []sdk.Component{
		base64EncodeContent(), compressContent(), convertCharacterSet(), cryptographicHashContent(), encodeContent(),
		hashContent(), identifyMimeType(), modifyBytes(),
	}
}

const mode = "Mode"

// rewrite starts the arguments of an operation that replaces a FlowFile's content.
func rewrite(file sdk.FlowFile) hostabi.Fields {
	return sdk.Arguments().Int(int64(file)).Int(int64(file))
}
