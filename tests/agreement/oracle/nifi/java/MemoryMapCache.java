import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.apache.nifi.annotation.lifecycle.OnEnabled;
import org.apache.nifi.components.PropertyDescriptor;
import org.apache.nifi.components.Validator;
import org.apache.nifi.controller.AbstractControllerService;
import org.apache.nifi.controller.ConfigurationContext;
import org.apache.nifi.distributed.cache.client.AtomicCacheEntry;
import org.apache.nifi.distributed.cache.client.AtomicDistributedMapCacheClient;
import org.apache.nifi.distributed.cache.client.Deserializer;
import org.apache.nifi.distributed.cache.client.Serializer;

/** Stands in for NiFi's cache client and server. One thread uses it, so no replacement can lose a race. */
public final class MemoryMapCache extends AbstractControllerService implements AtomicDistributedMapCacheClient<Long> {
    private final Map<ByteBuffer, ByteBuffer> entries = new HashMap<>();

    @Override
    protected PropertyDescriptor getSupportedDynamicPropertyDescriptor(String name) {
        return new PropertyDescriptor.Builder().name(name).dynamic(true).addValidator(Validator.VALID).build();
    }

    /** Its properties are the entries that it starts with. */
    @OnEnabled
    public void fill(ConfigurationContext context) {
        context.getAllProperties().forEach((key, value) -> entries.put(
                ByteBuffer.wrap(key.getBytes(StandardCharsets.UTF_8)), ByteBuffer.wrap(value.getBytes(StandardCharsets.UTF_8))));
    }

    private static <T> ByteBuffer bytes(T value, Serializer<T> serializer) throws IOException {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        serializer.serialize(value, out);
        return ByteBuffer.wrap(out.toByteArray());
    }

    // NiFi's client hands a miss to the deserializer as no bytes.
    private static <V> V value(ByteBuffer stored, Deserializer<V> deserializer) throws IOException {
        return deserializer.deserialize(stored == null ? new byte[0] : stored.array());
    }

    public <K, V> boolean putIfAbsent(K key, V value, Serializer<K> keys, Serializer<V> values) throws IOException {
        return entries.putIfAbsent(bytes(key, keys), bytes(value, values)) == null;
    }

    public <K, V> V getAndPutIfAbsent(K key, V value, Serializer<K> keys, Serializer<V> values, Deserializer<V> reader) throws IOException {
        return value(entries.putIfAbsent(bytes(key, keys), bytes(value, values)), reader);
    }

    public <K> boolean containsKey(K key, Serializer<K> keys) throws IOException {
        return entries.containsKey(bytes(key, keys));
    }

    public <K, V> void put(K key, V value, Serializer<K> keys, Serializer<V> values) throws IOException {
        entries.put(bytes(key, keys), bytes(value, values));
    }

    public <K, V> V get(K key, Serializer<K> keys, Deserializer<V> reader) throws IOException {
        return value(entries.get(bytes(key, keys)), reader);
    }

    public <K> boolean remove(K key, Serializer<K> keys) throws IOException {
        return entries.remove(bytes(key, keys)) != null;
    }

    public <K, V> AtomicCacheEntry<K, V, Long> fetch(K key, Serializer<K> keys, Deserializer<V> reader) throws IOException {
        return containsKey(key, keys) ? new AtomicCacheEntry<>(key, get(key, keys, reader), 0L) : null;
    }

    public <K, V> boolean replace(AtomicCacheEntry<K, V, Long> entry, Serializer<K> keys, Serializer<V> values) throws IOException {
        put(entry.getKey(), entry.getValue(), keys, values);
        return true;
    }

    public void close() {}
}
