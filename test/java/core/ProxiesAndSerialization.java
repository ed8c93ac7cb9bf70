// Dynamic proxies and object streams, which stand on reflection, method handles and the search for a user's loader.
import module java.base;
import static testing.Outcomes.*;
import java.lang.reflect.Proxy;

public class ProxiesAndSerialization {
    public interface Service {
        long mix(byte b, char c, float f, double d, long l, int[] array) throws IOException;
        default String greet(String name) { return "hello " + name; }
    }
    interface Hidden { int value(); }
    static class Plain { int initialised = 7; }
    static class Node extends Plain implements Serializable {
        final String name;
        transient int skipped = 3;
        Node next;
        double[] weights = {1.5, -0.0};
        Node(String name) { this.name = name; initialised = 8; }
        private void readObject(ObjectInputStream in) throws Exception { in.defaultReadObject(); skipped += 10; }
    }
    record Point(int x, List<String> tags) implements Serializable {
        Point { if (x < 0) throw new IllegalArgumentException("negative"); }
    }
    enum Colour { RED { @Override public String toString() { return "red"; } } }
    record Constant(Object value) implements InvocationHandler, Serializable {
        public Object invoke(Object proxy, Method method, Object[] args) { return value; }
    }

    static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }
    @SuppressWarnings("unchecked")
    static <T> T copy(T value) throws Exception {
        var bytes = new ByteArrayOutputStream();
        try (var out = new ObjectOutputStream(bytes)) { out.writeObject(value); }
        return (T) new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] args) {
        Service service = proxy(Service.class, (self, method, arguments) -> method.isDefault()
                ? InvocationHandler.invokeDefault(self, method, arguments) : (long) Arrays.deepHashCode(arguments));
        show("arguments", () -> service.mix((byte) -1, 'c', 1.5f, -2.5, 1L << 40, new int[] {1, 2}));
        show("default method", () -> service.greet("proxy"));
        show("declared", () -> proxy(Service.class, (p, m, a) -> { throw new IOException("io"); }).mix((byte) 0, 'c', 0, 0, 0, null));
        show("undeclared", () -> proxy(Service.class, (p, m, a) -> { throw new IOException("io"); }).greet(""));
        show("package-private", () -> proxy(Hidden.class, new Constant(5)).value());
        show("null for a primitive", () -> proxy(Hidden.class, new Constant(null)).value());
        show("handle as an interface", () -> MethodHandleProxies
                .asInterfaceInstance(IntSupplier.class, MethodHandles.constant(int.class, 9)).getAsInt());

        Node ring = new Node("a");
        (ring.next = new Node("b")).next = ring;
        show("cycle", () -> {
            Node n = copy(ring);
            return List.of(n.name, n.next.name, n.next.next == n, n.skipped, n.initialised, Arrays.toString(n.weights));
        });
        show("record", () -> copy(new Point(1, List.of("t"))));
        show("enum", () -> copy(Colour.RED) == Colour.RED);
        show("collections", () -> copy(new TreeMap<>(Map.of("k", new ConcurrentHashMap<>(Map.of(1, 2L))))));
        show("proxy", () -> copy(proxy(Hidden.class, new Constant(6))).value());
        int captured = args.length + 4;
        show("lambda", () -> copy((IntUnaryOperator & Serializable) x -> x * captured).applyAsInt(5));
        show("exception", () -> copy(new IOException("m", new Error("cause"))).getStackTrace());
        show("not serializable", () -> copy(new Plain()));
        show("default serial versions", () -> Stream.of(Node.class, int[].class, Node[][].class)
                .map(c -> ObjectStreamClass.lookup(c).getSerialVersionUID()).toList());
    }
}
