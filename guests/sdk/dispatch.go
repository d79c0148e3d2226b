package sdk

import "github.com/weirflow/weir/hostabi"

// entryPoints are the module's exports, apart from how a platform names them.
type entryPoints struct{}

func (entryPoints) Describe() {
	manifest := hostabi.Manifest{Shareable: module.shareable, Components: module.described}
	host.Reply(manifest.JSON())
}

func (entryPoints) Validate(kind, _ int32) int32 {
	return status(module.components[kind].validate(Context{}))
}

func (entryPoints) Start(kind, component int32) int32 {
	started, err := module.components[kind].start(Context{})
	if err == nil {
		module.started[component] = started
	}
	return status(err)
}

func (entryPoints) Trigger(kind, component int32) int32 {
	module.current = &module.described[kind]
	return status(module.started[component].trigger(Session{}))
}

func (entryPoints) Lookup(_, component int32) int32 {
	return status(answerLookups(module.started[component].lookup))
}

func (entryPoints) Stop(_, component int32) int32 {
	delete(module.started, component)
	return 0
}

func status(err error) int32 {
	if err == nil {
		return 0
	}
	host.Reply(view(err.Error()))
	return 1
}
