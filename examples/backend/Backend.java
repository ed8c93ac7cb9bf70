import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executors;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * A small web backend that needs only the JDK. It keeps notes in memory and counts their words.
 *
 * <pre>
 * java Backend.java 8080
 * curl -X PUT -d 'to be or not to be' http://127.0.0.1:8080/notes/hamlet
 * curl http://127.0.0.1:8080/notes/hamlet
 * </pre>
 */
public final class Backend {
    private static final int MAX_NOTES = 10_000;
    private static final int MAX_NOTE_BYTES = 4096;
    private static final Pattern NOTE_PATH = Pattern.compile("/notes/[\\w-]{1,64}");
    private static final Pattern WORD = Pattern.compile("\\p{L}+");

    private record Response(int status, String json) {
        static Response error(int status, String message) {
            return new Response(status, "{\"error\":\"" + message + "\"}");
        }
    }

    /** Notes by path. The oldest goes when there are too many, so memory stays bounded. */
    private final Map<String, String> notes = Collections.synchronizedMap(new LinkedHashMap<>() {
        @Override
        protected boolean removeEldestEntry(Map.Entry<String, String> eldest) {
            return size() > MAX_NOTES;
        }
    });

    /** The optional argument is the port; without it the system picks a free one. */
    public static void main(String[] arguments) throws IOException {
        int port = arguments.length > 0 ? Integer.parseInt(arguments[0]) : 0;
        // Headers and body are sent apart, and Nagle's algorithm would hold the body back.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
        server.createContext("/", new Backend()::handle);
        server.setExecutor(Executors.newFixedThreadPool(Runtime.getRuntime().availableProcessors()));
        server.start();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> server.stop(0)));
        System.out.println("listening on http://127.0.0.1:" + server.getAddress().getPort());
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Response response = route(exchange);
            byte[] body = response.json().getBytes(StandardCharsets.UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(response.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private Response route(HttpExchange exchange) throws IOException {
        String path = exchange.getRequestURI().getPath();
        if (!NOTE_PATH.matcher(path).matches()) {
            return Response.error(404, "try /notes/NAME");
        }
        return switch (exchange.getRequestMethod()) {
            case "GET" -> get(path);
            case "PUT" -> put(path, exchange.getRequestBody().readNBytes(MAX_NOTE_BYTES + 1));
            default -> {
                exchange.getResponseHeaders().set("Allow", "GET, PUT");
                yield Response.error(405, "use GET or PUT");
            }
        };
    }

    private Response get(String path) {
        String text = notes.get(path);
        return text == null ? Response.error(404, "no such note") : wordCounts(text);
    }

    private Response put(String path, byte[] body) {
        if (body.length > MAX_NOTE_BYTES) {
            return Response.error(413, "a note holds at most " + MAX_NOTE_BYTES + " bytes");
        }
        String text = new String(body, StandardCharsets.UTF_8);
        notes.put(path, text);
        return wordCounts(text);
    }

    /** Words are letters only, so they need no escapes in JSON. */
    private static Response wordCounts(String text) {
        Map<String, Long> counts = WORD.matcher(text.toLowerCase(Locale.ROOT)).results()
                .collect(Collectors.groupingBy(word -> word.group(), TreeMap::new, Collectors.counting()));
        return new Response(200, counts.entrySet().stream()
                .map(count -> "\"" + count.getKey() + "\":" + count.getValue())
                .collect(Collectors.joining(",", "{", "}")));
    }
}
