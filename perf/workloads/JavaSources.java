package workloads;

import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The compilers' input: Java 8 classes that call each other, made from a template with seeded method bodies. */
final class JavaSources {
    static final String PACKAGE = "generated";

    private static final Pattern PLACEHOLDER = Pattern.compile("\\$([A-Z]+)\\$");

    private final Inputs inputs = new Inputs(10);

    private JavaSources() {}

    /** Gives the sources by simple class name. */
    static Map<String, String> generate(int count) throws IOException {
        String template = Inputs.resource("Unit.java.template");
        JavaSources generator = new JavaSources();
        Map<String, String> sources = new TreeMap<>();
        for (int i = 0; i < count; i++) {
            String name = "Unit" + i;
            sources.put(name, PLACEHOLDER.matcher(template).replaceAll(match -> switch (match.group(1)) {
                case "PACKAGE" -> PACKAGE;
                case "SELF" -> name;
                case "OTHER" -> "Unit" + generator.inputs.below(count);
                case "WORDS" -> generator.inputs.words(2);
                case "EXPRESSION" -> generator.expression(3);
                case "STATEMENT" -> generator.statement(4);
                default -> throw new IllegalArgumentException("unknown placeholder " + match.group());
            }));
        }
        return sources;
    }

    private String expression(int depth) {
        if (depth == 0) {
            return inputs.oneOf("a", "b", "name.length()", "Math.max(a, b)", String.valueOf(inputs.below(1000)));
        }
        String form = inputs.oneOf("(%s + %s)", "(%s * %s)", "(%s ^ %s)", "(%s >> %s)", "(a < b ? %s : %s)");
        return form.formatted(expression(depth - 1), expression(inputs.below(depth)));
    }

    private String statement(int depth) {
        if (depth == 0) {
            return inputs.oneOf("a += %s;", "b = %s;", "name += %s;").formatted(expression(2));
        }
        String form = inputs.oneOf(
                "if (%s > b) { %s } else { %s }",
                "while (a++ < %s) { %s %s }",
                "switch (%s) { case 1: %s break; default: %s }",
                "try { b /= a + %s; %s } finally { %s }");
        return form.formatted(expression(1), statement(depth - 1), statement(inputs.below(depth)));
    }
}
