package io.varve.connectors.internal.decode;

import io.varve.connectors.internal.decode.avro.AvroReader;
import io.varve.connectors.internal.decode.avro.Registry;
import io.varve.connectors.internal.decode.format.PositionFields;
import io.varve.connectors.internal.decode.format.Reader;
import io.varve.connectors.internal.decode.format.SourcePosition;
import io.varve.connectors.internal.decode.scan.Cell;
import io.varve.connectors.internal.decode.scan.Input;
import io.varve.connectors.internal.decode.scan.Unreadable;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the source positions of single messages, apart from any decoder and any table. Not thread-safe. */
public final class PositionReader {
    private final Input input = new Input();
    private final Cell root = new Cell(input);
    private final Reader reader;
    private final @Nullable Registry registry;
    private final @Nullable PositionFields fields;

    public PositionReader(DecoderSettings settings) {
        PositionFields.Producer producer = MetadataKeys.producerOfPositions(settings.format());
        fields = producer == null ? null : new PositionFields(producer, root);
        registry = settings.format().isAvro() ? settings.newRegistry() : null;
        reader = registry == null ? Reader.ofJsonEnvelopes(root) : AvroReader.ofEnvelopes(registry)::read;
    }

    /**
     * Returns the message's position. A tombstone has none, and neither has a message that cannot be read, or whose
     * source gives none.
     *
     * @throws io.varve.error.StorageException if the registry failed
     */
    public Optional<SourcePosition> read(Message message) {
        if (fields == null || message.value.length() == 0) {
            return Optional.empty();
        }
        if (registry != null) {
            message.prepareFor(registry);
        }
        try {
            root.clear();
            reader.read(message.value, root);
            fields.read();
            return Optional.of(fields.position());
        } catch (Unreadable none) {
            return Optional.empty();
        } finally {
            input.clear();
        }
    }
}
