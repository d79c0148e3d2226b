import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.nifi.annotation.lifecycle.OnEnabled;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.components.Validator;
import org.apache.nifi.controller.AbstractControllerService;
import org.apache.nifi.controller.ConfigurationContext;
import org.apache.nifi.lookup.StringLookupService;

/** Stands in for SimpleKeyValueLookupService, so that NiFi's processors have a service to ask. */
public final class MemoryLookup extends AbstractControllerService implements StringLookupService {
    private final Map<String, String> table = new HashMap<>();

    @Override
    protected PropertyDescriptor getSupportedDynamicPropertyDescriptor(String name) {
        return new PropertyDescriptor.Builder().name(name).dynamic(true).addValidator(Validator.VALID).build();
    }

    @OnEnabled
    public void fill(ConfigurationContext context) {
        table.putAll(context.getAllProperties());
    }

    public Optional<String> lookup(Map<String, Object> coordinates) {
        return Optional.ofNullable(coordinates.get("key")).map(Object::toString).map(table::get);
    }

    public Set<String> getRequiredKeys() {
        return Set.of("key");
    }
}
