package workloads;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Writes records as JSON and reads them back as records, trees and maps. */
final class Jackson implements Workload {
    public enum State { OPEN, PAID, SHIPPED }

    public record Line(String product, int quantity, BigDecimal price, double weight) {}

    public record Order(long id, State state, String note, Map<String, String> labels, List<Line> lines) {}

    private final ObjectMapper mapper = new ObjectMapper();
    private final List<Order> orders;

    Jackson(Size size) {
        Inputs inputs = new Inputs(9);
        orders = Stream.generate(() -> order(inputs)).limit(size.pick(4_500, 70_000)).toList();
    }

    private static Order order(Inputs inputs) {
        return new Order(inputs.below(Integer.MAX_VALUE), State.values()[inputs.below(3)],
                inputs.words(8) + " \"caf\u00e9\"\n", Map.of(inputs.word(), inputs.word()),
                Stream.generate(() -> line(inputs)).limit(1 + inputs.below(8)).toList());
    }

    private static Line line(Inputs inputs) {
        BigDecimal price = BigDecimal.valueOf(inputs.below(100_000), 2);
        return new Line(inputs.words(2), 1 + inputs.below(9), price, inputs.below(5_000) / 100.0);
    }

    @Override
    public void iterate(Checksum checksum) throws IOException {
        for (Order order : orders) {
            byte[] json = mapper.writeValueAsBytes(order);
            if (!mapper.readValue(json, Order.class).equals(order)) {
                throw new AssertionError("JSON changed " + order);
            }
            checksum.add(mapper.readTree(json).toPrettyString());
            checksum.add(mapper.readValue(json, Map.class).hashCode());
        }
    }
}
