package workloads.gc;

import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.Random;

/**
 * Equal pauses over a wide heap: many small trees, which any number of workers can share. In each round a random half
 * of the trees is replaced, a young pause copies the new ones, and a full collection squeezes out the old ones. The
 * young generation must hold half of the live data.
 */
public final class Wide {
    private static final int DEPTH = 7;
    private static final int TREE_BYTES = 32 << DEPTH;

    /** 32 bytes with a header of 8 bytes or of 12. */
    private record Node(Node left, Node right, long key, int value) {}

    static volatile Object garbage;

    private static Node tree(int depth) {
        return depth == 0 ? null : new Node(tree(depth - 1), tree(depth - 1), depth, 1);
    }

    private static long size(Node node) {
        return node == null ? 0 : node.value + size(node.left) + size(node.right);
    }

    private static long collections() {
        return ManagementFactory.getGarbageCollectorMXBeans().stream()
                .mapToLong(GarbageCollectorMXBean::getCollectionCount)
                .sum();
    }

    private static void fillEden() {
        for (long before = collections(); collections() == before; ) {
            for (int i = 0; i < 256; i++) garbage = new byte[8192];
        }
    }

    /** Arguments: live megabytes, rounds. */
    public static void main(String[] arguments) {
        Node[] trees = new Node[(int) ((Long.parseLong(arguments[0]) << 20) / TREE_BYTES)];
        for (int i = 0; i < trees.length; i++) trees[i] = tree(DEPTH);
        System.gc();
        Random random = new Random(1);
        for (int round = Integer.parseInt(arguments[1]); round > 0; round--) {
            for (int i = 0; i < trees.length; i++) {
                if (random.nextBoolean()) trees[i] = tree(DEPTH);
            }
            fillEden();
            System.gc();
        }
        for (Node tree : trees) {
            if (size(tree) != (1 << DEPTH) - 1) throw new AssertionError("a tree has lost nodes");
        }
    }
}
