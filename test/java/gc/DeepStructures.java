// Lists a million nodes deep, in shapes that defeat recursive marking and overflow a bounded mark stack.
// flags: -Xmx192m

public class DeepStructures {
    static final int LENGTH = 1_000_000;

    static final class Node {
        Node left, right;
        int value;

        Node(Node left, Node right, int value) {
            this.left = left;
            this.right = right;
            this.value = value;
        }
    }

    static Object root;
    static volatile Object sink;

    static void collect() {
        System.gc();
        for (int i = 0; i < 20_000; i++) sink = new byte[1000];
    }

    static long list() {
        for (int i = 0; i < LENGTH; i++) root = new Node((Node) root, null, i);
        collect();
        long sum = 0;
        for (Node n = (Node) root; n != null; n = n.left) sum += n.value;
        return sum;
    }

    /** The spine alternates sides, so either scanning order leaves half of the teeth pending. */
    static long comb() {
        for (int i = 0; i < LENGTH / 2; i++) {
            Node tooth = new Node(null, null, i);
            root = i % 2 == 0 ? new Node((Node) root, tooth, i) : new Node(tooth, (Node) root, i);
        }
        collect();
        long sum = 0;
        for (Node n = (Node) root; n != null; n = n.value % 2 == 0 ? n.left : n.right) {
            sum += (n.value % 2 == 0 ? n.right : n.left).value;
        }
        return sum;
    }

    static long nestedArrays() {
        for (int i = 0; i < LENGTH / 4; i++) root = new Object[] {new int[] {i}, root, new int[] {1}};
        collect();
        long sum = 0;
        for (Object[] a = (Object[]) root; a != null; a = (Object[]) a[1]) sum += ((int[]) a[0])[0] + ((int[]) a[2])[0];
        return sum;
    }

    /** Doubly linked rings, together twice the heap: unreachable cycles must be reclaimed. */
    static int deadRings() {
        int rings = 0;
        for (; rings < 400; rings++) {
            Object[] first = new Object[3], last = first;
            for (int i = 0; i < 1000; i++) {
                Object[] link = {last, first, new byte[1000]};
                last[1] = link;
                last = link;
            }
            root = first[0] = last;
        }
        return rings;
    }

    public static void main(String[] args) {
        System.out.println("list sum: " + list());
        root = null;
        System.out.println("comb sum: " + comb());
        root = null;
        System.out.println("nested array sum: " + nestedArrays());
        System.out.println("dead rings: " + deadRings());
    }
}
