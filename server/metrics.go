package server

import (
	"bytes"
	"net/http"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/weirflow/weir/runtime/engine"
	"github.com/weirflow/weir/runtime/workspace"
)

func health(r *request) error { return r.bytes(textType, []byte("ok\n")) }

// readiness needs no check of start-up, since a Server is made from a workspace that is open.
func readiness(r *request) error {
	if r.server.accepting.Err() != nil {
		return refuse(http.StatusServiceUnavailable, "the server is shutting down")
	}
	return r.bytes(textType, []byte("ready\n"))
}

// answerCounts counts answers by status.
type answerCounts [600]atomic.Int64

func (counts *answerCounts) add(status int) { counts[status].Add(1) }

// metrics reads everything at the time of the scrape, so nothing is counted twice.
func metrics(r *request) error {
	registry := prometheus.NewRegistry()
	var samples samples
	for _, tenant := range r.visibleTenants() {
		samples.addTenant(tenant, r.server.now())
	}
	// The server's totals would tell a tenant about the others.
	if r.token.Role == workspace.RoleOperator {
		samples.addServer(r.server)
		registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	}
	registry.MustRegister(samples)
	families, err := registry.Gather()
	if err != nil {
		return err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return err
		}
	}
	return r.bytes(string(expfmt.FmtText), text.Bytes())
}

// metric declares a family of samples.
type metric struct {
	description *prometheus.Desc
	kind        prometheus.ValueType
}

func gauge(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("weir_"+name, help, labels, nil), prometheus.GaugeValue}
}

func counter(name, help string, labels ...string) metric {
	return metric{prometheus.NewDesc("weir_"+name+"_total", help, labels, nil), prometheus.CounterValue}
}

var (
	buildInfo     = gauge("build_info", "The version and the WebAssembly engine.", "version", "engine")
	httpResponses = counter("http_responses", "Answers by status.", "status")
	storeLive     = gauge("store_live_bytes", "Data that the store still needs.")
	storeOnDisk   = gauge("store_disk_bytes", "Size of the store's files.")
	storeFree     = gauge("store_free_bytes", "Room that is left for the store.")
	compilations  = counter("sandbox_compilations", "Modules compiled, rather than read from the cache.")
	instances     = gauge("sandbox_instances", "Live WebAssembly instances.")

	tenantMemory      = gauge("tenant_memory_bytes", "Memory in use.", "tenant")
	tenantMemoryQuota = gauge("tenant_memory_quota_bytes", "The memory quota.", "tenant")
	tenantDisk        = gauge("tenant_disk_bytes", "Disk in use.", "tenant")
	tenantDiskQuota   = gauge("tenant_disk_quota_bytes", "The disk quota.", "tenant")
	tenantCPU         = counter("tenant_cpu_seconds", "Time spent in components.", "tenant")

	flowRunning = gauge("flow_running", "1 if the flow was last started.", "tenant", "flow")
	flowInvalid = gauge("flow_invalid", "1 if the flow, or a part of it, could not be loaded.", "tenant", "flow")

	nodeState     = gauge("node_state", "1 for the state that a node is in.", "tenant", "flow", "node", "state")
	nodeTasks     = gauge("node_active_tasks", "Tasks that are running.", "tenant", "flow", "node")
	nodeTriggers  = counter("node_triggers", "Triggers.", "tenant", "flow", "node")
	nodeFailures  = counter("node_failures", "Triggers that failed.", "tenant", "flow", "node")
	nodeYields    = counter("node_yields", "Times that a node yielded.", "tenant", "flow", "node")
	nodePenalties = counter("node_penalties", "FlowFiles that a node penalized.", "tenant", "flow", "node")
	nodeIn        = counter("node_in_flowfiles", "FlowFiles taken.", "tenant", "flow", "node")
	nodeInBytes   = counter("node_in_bytes", "Content taken.", "tenant", "flow", "node")
	nodeOut       = counter("node_out_flowfiles", "FlowFiles passed on.", "tenant", "flow", "node")
	nodeOutBytes  = counter("node_out_bytes", "Content passed on.", "tenant", "flow", "node")
	nodeCounter   = gauge("node_counter", "A processor's own counters.", "tenant", "flow", "node", "name")

	nodeConsumption    = consumptionOf("node")
	serviceConsumption = consumptionOf("service")
	serviceState       = gauge("service_state", "1 for the state that a service is in.", "tenant", "flow", "service", "state")

	queued        = gauge("connection_queued_flowfiles", "FlowFiles in the queue.", "tenant", "flow", "connection")
	queuedBytes   = gauge("connection_queued_bytes", "Content in the queue.", "tenant", "flow", "connection")
	penalized     = gauge("connection_penalized_flowfiles", "Queued FlowFiles that are penalized.", "tenant", "flow", "connection")
	quarantined   = gauge("connection_quarantined_flowfiles", "FlowFiles in the quarantine.", "tenant", "flow", "connection")
	full          = gauge("connection_full", "1 if the connection exerts back pressure.", "tenant", "flow", "connection")
	oldestAge     = gauge("connection_oldest_age_seconds", "How long the oldest FlowFile has been in the queue.", "tenant", "flow", "connection")
	enqueued      = counter("connection_in_flowfiles", "FlowFiles that the source added.", "tenant", "flow", "connection")
	enqueuedBytes = counter("connection_in_bytes", "Content that the source added.", "tenant", "flow", "connection")
	dequeued      = counter("connection_out_flowfiles", "FlowFiles that the destination took.", "tenant", "flow", "connection")
	dequeuedBytes = counter("connection_out_bytes", "Content that the destination took.", "tenant", "flow", "connection")
)

// consumption has the families that nodes and services both report.
type consumption struct{ cpu, memory, sharedMemory, traps metric }

func consumptionOf(kind string) consumption {
	return consumption{
		cpu:          counter(kind+"_cpu_seconds", "Time on a core, in the guest or in the host for it.", "tenant", "flow", kind),
		memory:       gauge(kind+"_memory_bytes", "Its own instances, and the host's caches for it.", "tenant", "flow", kind),
		sharedMemory: gauge(kind+"_shared_memory_bytes", "Instances that it shares. Each sharer reports the whole, so do not sum.", "tenant", "flow", kind),
		traps:        counter(kind+"_traps", "Calls that ended in a trap.", "tenant", "flow", kind, "cause"),
	}
}

// samples is a prometheus.Collector of values that were already read.
type samples []prometheus.Metric

func (samples) Describe(chan<- *prometheus.Desc) {}

func (s samples) Collect(out chan<- prometheus.Metric) {
	for _, sample := range s {
		out <- sample
	}
}

// add skips a label that is not UTF-8, since one guest's counter must not fail everyone's scrape.
func (s *samples) add(m metric, value float64, labels ...string) {
	if sample, err := prometheus.NewConstMetric(m.description, m.kind, value, labels...); err == nil {
		*s = append(*s, sample)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

func (s *samples) addServer(server *Server) {
	runtime := server.workspace.Runtime()
	usage, stats := runtime.Store.Usage(), runtime.Sandbox.Stats()
	s.add(buildInfo, 1, server.options.Version, stats.Engine)
	s.add(storeLive, float64(usage.Live))
	s.add(storeOnDisk, float64(usage.OnDisk))
	s.add(storeFree, float64(usage.Free))
	s.add(compilations, float64(stats.Compilations))
	s.add(instances, float64(stats.Instances))
	for status := range server.answers {
		if count := server.answers[status].Load(); count > 0 {
			s.add(httpResponses, float64(count), strconv.Itoa(status))
		}
	}
}

func (s *samples) addTenant(tenant *workspace.Tenant, now time.Time) {
	info := tenant.Info()
	s.add(tenantMemory, float64(info.Usage.MemoryBytes), info.Name)
	s.add(tenantMemoryQuota, float64(info.Quotas.Memory), info.Name)
	s.add(tenantDisk, float64(info.Usage.DiskBytes), info.Name)
	s.add(tenantDiskQuota, float64(info.Quotas.Disk), info.Name)
	s.add(tenantCPU, info.Usage.CPUSeconds, info.Name)
	for _, flow := range tenant.Flows() {
		s.add(flowRunning, oneIf(flow.Running), info.Name, flow.Name)
		s.add(flowInvalid, oneIf(flow.Problems.Invalid()), info.Name, flow.Name)
		if deployed, err := tenant.Flow(flow.Name); err == nil {
			s.addFlow(info.Name, flow.Name, deployed.Status(), now)
		}
	}
}

func (s *samples) addFlow(tenant, flow string, status engine.Status, now time.Time) {
	for _, node := range status.Nodes {
		s.add(nodeState, 1, tenant, flow, node.ID, string(node.State))
		s.add(nodeTasks, float64(node.ActiveTasks), tenant, flow, node.ID)
		s.add(nodeTriggers, float64(node.Triggers), tenant, flow, node.ID)
		s.add(nodeFailures, float64(node.Failures), tenant, flow, node.ID)
		s.add(nodeYields, float64(node.Yields), tenant, flow, node.ID)
		s.add(nodePenalties, float64(node.Penalties), tenant, flow, node.ID)
		s.addConsumption(nodeConsumption, node.Consumption, tenant, flow, node.ID)
		s.add(nodeIn, float64(node.In.Count), tenant, flow, node.ID)
		s.add(nodeInBytes, float64(node.In.Bytes), tenant, flow, node.ID)
		s.add(nodeOut, float64(node.Out.Count), tenant, flow, node.ID)
		s.add(nodeOutBytes, float64(node.Out.Bytes), tenant, flow, node.ID)
		for name, value := range node.Counters {
			s.add(nodeCounter, float64(value), tenant, flow, node.ID, name)
		}
	}
	for _, service := range status.Services {
		s.add(serviceState, 1, tenant, flow, service.ID, string(service.State))
		s.addConsumption(serviceConsumption, service.Consumption, tenant, flow, service.ID)
	}
	for _, connection := range status.Connections {
		var age time.Duration
		if !connection.WaitingSince.IsZero() {
			age = max(now.Sub(connection.WaitingSince), 0)
		}
		s.add(oldestAge, age.Seconds(), tenant, flow, connection.ID)
		s.add(enqueued, float64(connection.In.Count), tenant, flow, connection.ID)
		s.add(enqueuedBytes, float64(connection.In.Bytes), tenant, flow, connection.ID)
		s.add(dequeued, float64(connection.Out.Count), tenant, flow, connection.ID)
		s.add(dequeuedBytes, float64(connection.Out.Bytes), tenant, flow, connection.ID)
		s.add(queued, float64(connection.Queued.Count), tenant, flow, connection.ID)
		s.add(queuedBytes, float64(connection.Queued.Bytes), tenant, flow, connection.ID)
		s.add(penalized, float64(connection.Penalized), tenant, flow, connection.ID)
		s.add(quarantined, float64(connection.Quarantined.Count), tenant, flow, connection.ID)
		s.add(full, oneIf(connection.Full), tenant, flow, connection.ID)
	}
}

func (s *samples) addConsumption(families consumption, used engine.Consumption, tenant, flow, id string) {
	s.add(families.cpu, used.CPUSeconds, tenant, flow, id)
	s.add(families.memory, float64(used.MemoryBytes), tenant, flow, id)
	if used.SharedMemoryBytes > 0 {
		s.add(families.sharedMemory, float64(used.SharedMemoryBytes), tenant, flow, id)
	}
	for cause, count := range used.Traps {
		s.add(families.traps, float64(count), tenant, flow, id, string(cause))
	}
}
