package workloads;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Random;
import java.util.StringJoiner;

/** Seeded numbers and prose. As in a real language, a few words are common and most are rare. */
final class Inputs {
    private static final String[] SYLLABLES =
            "ka ri mo ta len sur vi do ne pal ing ter us bo che ly an ques for ed".split(" ");
    private static final int VOCABULARY = 20_000;

    private final Random random;

    Inputs(long seed) {
        random = new Random(seed);
    }

    /** Reads a file of the resources directory. */
    static String resource(String name) throws IOException {
        try (InputStream stream = Objects.requireNonNull(Inputs.class.getResourceAsStream("/" + name), name)) {
            return new String(stream.readAllBytes(), StandardCharsets.UTF_8);
        }
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    String oneOf(String... choices) {
        return choices[below(choices.length)];
    }

    String word() {
        int rank = below(1 + below(1 + below(1 + below(VOCABULARY))));
        StringBuilder word = new StringBuilder();
        for (int rest = rank + SYLLABLES.length; rest > 0; rest /= SYLLABLES.length) {
            word.append(SYLLABLES[rest % SYLLABLES.length]);
        }
        return word.toString();
    }

    String words(int count) {
        StringJoiner text = new StringJoiner(" ");
        for (int i = 0; i < count; i++) {
            text.add(word());
        }
        return text.toString();
    }
}
