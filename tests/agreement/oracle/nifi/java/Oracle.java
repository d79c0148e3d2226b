import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.nifi.components.AllowableValue;
import org.apache.nifi.components.ConfigurableComponent;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.components.ValidationResult;
import org.apache.nifi.controller.ControllerService;
import org.apache.nifi.processor.Processor;
import org.apache.nifi.processor.Relationship;
import org.apache.nifi.registry.flow.RegisteredFlowSnapshot;
import org.apache.nifi.util.MockFlowFile;
import org.apache.nifi.util.MockProcessContext;
import org.apache.nifi.util.NoOpProcessor;
import org.apache.nifi.util.TestRunner;
import org.apache.nifi.util.TestRunners;

/** Runs NiFi's components. It answers each line of JSON on its input with one on its output. */
public final class Oracle {
    record Component(String name, String type, Map<String, String> properties) {}

    record File(byte[] content, Map<String, String> attributes, boolean penalized) {}

    record Request(String op, Component component, List<Component> services, boolean connected,
            List<File> input, boolean once, boolean restart, List<String> counters, String definition) {}

    record Property(String name, String displayName, String defaultValue, List<String> allowed, String expressions) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final int MAX_TRIGGERS = 1000;

    private final Map<String, String> classes = new HashMap<>(
            Map.of("MapCacheClientService", "MemoryMapCache", "SimpleKeyValueLookupService", "MemoryLookup"));
    private final List<ControllerService> enabled = new ArrayList<>();
    private TestRunner runner;
    private boolean scheduled;

    public static void main(String[] args) throws Exception {
        PrintStream replies = new PrintStream(System.out, true, StandardCharsets.UTF_8);
        System.setOut(System.err);
        Oracle oracle = new Oracle();
        oracle.index(Processor.class);
        oracle.index(ControllerService.class);
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = requests.readLine()) != null; ) {
            Object reply;
            try {
                reply = oracle.answer(JSON.readValue(line, Request.class));
            } catch (Throwable thrown) {
                reply = Map.of("fault", explain(thrown));
            }
            replies.println(JSON.writeValueAsString(reply));
        }
        System.exit(0);
    }

    private Object answer(Request request) throws Exception {
        return switch (request.op) {
            case "describe" -> describe(request.component.type);
            case "start" -> Map.of("invalid", start(request));
            case "step" -> step(request);
            case "stop" -> stop();
            case "parse" -> parse(request.definition);
            default -> throw new IllegalArgumentException(request.op);
        };
    }

    // ServiceLoader would load every class, which is slow, and fails for some.
    private void index(Class<?> kind) throws Exception {
        for (var list : Collections.list(ClassLoader.getSystemResources("META-INF/services/" + kind.getName()))) {
            try (var in = list.openStream()) {
                new String(in.readAllBytes(), StandardCharsets.UTF_8).lines().map(String::strip)
                        .filter(name -> name.startsWith("org."))
                        .forEach(name -> classes.put(name.substring(name.lastIndexOf('.') + 1), name));
            }
        }
    }

    private ConfigurableComponent create(String type) throws Exception {
        return (ConfigurableComponent) Class.forName(classes.get(type)).getConstructor().newInstance();
    }

    private Object describe(String type) throws Exception {
        if (!classes.containsKey(type)) {
            return Map.of();
        }
        ConfigurableComponent component = create(type);
        List<String> relationships = List.of();
        if (component instanceof Processor processor) {
            TestRunners.newTestRunner(processor);
            relationships = processor.getRelationships().stream().map(Relationship::getName).toList();
        } else {
            TestRunners.newTestRunner(new NoOpProcessor()).addControllerService(type, (ControllerService) component);
        }
        List<Property> properties = new ArrayList<>();
        for (PropertyDescriptor p : component.getPropertyDescriptors()) {
            List<AllowableValue> allowed = p.getAllowableValues() == null ? List.of() : p.getAllowableValues();
            properties.add(new Property(p.getName(), p.getDisplayName(), p.getDefaultValue(),
                    allowed.stream().map(AllowableValue::getValue).toList(), String.valueOf(p.getExpressionLanguageScope())));
        }
        return Map.of("class", classes.get(type), "properties", properties, "relationships", relationships);
    }

    /** Sets a processor up, and lists what is wrong with its settings. Services come in the order of their use. */
    private List<String> start(Request request) throws Exception {
        runner = TestRunners.newTestRunner((Processor) create(request.component.type));
        runner.setValidateExpressionUsage(false);
        runner.setAllowSynchronousSessionCommits(true);
        runner.enforceReadStreamsClosed(false);
        runner.setIncomingConnection(request.connected);
        runner.setNonLoopConnection(request.connected);
        for (Component entry : request.services) {
            ControllerService service = (ControllerService) create(entry.type);
            runner.addControllerService(entry.name, service);
            entry.properties.forEach((name, value) -> runner.setProperty(service, name, value));
            try {
                runner.enableControllerService(service);
            } catch (IllegalStateException invalid) {
                return List.of(invalid.getMessage());
            }
            enabled.addFirst(service);
        }
        // What a dynamic property may be can depend on the others.
        Map<String, String> dynamic = new HashMap<>(request.component.properties);
        for (PropertyDescriptor declared : runner.getProcessor().getPropertyDescriptors()) {
            if (dynamic.containsKey(declared.getName())) {
                runner.setProperty(declared, dynamic.remove(declared.getName()));
            }
        }
        dynamic.forEach(runner::setProperty);
        runner.getProcessor().getRelationships().forEach(runner::addConnection);
        Collection<ValidationResult> results = ((MockProcessContext) runner.getProcessContext()).validate();
        return results.stream().filter(result -> !result.isValid()).map(ValidationResult::toString).toList();
    }

    /** Queues the input, and triggers the processor until nothing moves. */
    private Object step(Request request) {
        if (request.restart) {
            unschedule();
        }
        for (File file : request.input) {
            // The mock's own defaults are not those of a real NiFi.
            MockFlowFile queued = runner.enqueue(file.content);
            queued.putAttributes(Map.of("filename", queued.getAttribute("uuid"), "path", "./"));
            queued.putAttributes(file.attributes);
        }
        String error = "";
        for (int triggers = 0, idle = 0; triggers < (request.once ? 1 : MAX_TRIGGERS) && idle < queued() + 2; triggers++) {
            List<Integer> before = progress();
            try {
                runner.run(1, false, !scheduled);
            } catch (AssertionError thrown) {
                error = explain(thrown);
            }
            scheduled = true;
            idle = before.equals(progress()) ? idle + 1 : 0;
        }
        Map<String, List<File>> routed = routed();
        runner.clearTransferState();
        Map<String, Long> counters = new HashMap<>();
        request.counters.forEach(name -> counters.put(name, runner.getCounterValue(name)));
        return Map.of("routed", routed, "error", error, "queued", queued(), "counters", counters);
    }

    private int queued() {
        return runner.getQueueSize().getObjectCount();
    }

    private List<Integer> progress() {
        return List.of(queued(), routed().values().stream().mapToInt(List::size).sum());
    }

    private Map<String, List<File>> routed() {
        Map<String, List<File>> routed = new HashMap<>();
        for (Relationship relationship : runner.getProcessor().getRelationships()) {
            for (MockFlowFile file : runner.getFlowFilesForRelationship(relationship)) {
                routed.computeIfAbsent(relationship.getName(), name -> new ArrayList<>())
                        .add(new File(file.toByteArray(), file.getAttributes(), file.isPenalized()));
            }
        }
        return routed;
    }

    private void unschedule() {
        if (scheduled) {
            scheduled = false;
            runner.run(0, true, false);
        }
    }

    private Object stop() {
        try {
            unschedule();
            enabled.forEach(runner::disableControllerService);
        } finally {
            enabled.clear();
        }
        return Map.of();
    }

    /** Reads a flow definition into NiFi's model, refusing any field that the model lacks. */
    private Object parse(String definition) throws Exception {
        JSON.readValue(definition, RegisteredFlowSnapshot.class);
        return Map.of();
    }

    private static String explain(Throwable thrown) {
        return thrown.getCause() == null ? thrown.toString() : explain(thrown.getCause());
    }
}
