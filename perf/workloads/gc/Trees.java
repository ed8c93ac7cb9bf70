package workloads.gc;

import java.util.SplittableRandom;

/** Builds, counts and drops binary trees beside a forest that never changes. Nearly everything dies young. */
public final class Trees implements Driver.Mutator {
    private static final int NODE_BYTES = 24;
    private static final int SMALLEST_DEPTH = 4;
    private static final int LARGEST_DEPTH = 14;
    private static final int LASTING_DEPTH = 8;

    private record Node(Node left, Node right) {
        static Node tree(int depth) {
            return depth == 0 ? new Node(null, null) : new Node(tree(depth - 1), tree(depth - 1));
        }

        int count() {
            return left == null ? 1 : 1 + left.count() + right.count();
        }
    }

    private final SplittableRandom random;
    private final Node[] forest;

    private Trees(long liveBytes, SplittableRandom random) {
        this.random = random;
        forest = new Node[(int) (liveBytes / NODE_BYTES / nodes(LASTING_DEPTH))];
        for (int index = 0; index < forest.length; index++) {
            forest[index] = Node.tree(LASTING_DEPTH);
        }
    }

    private static int nodes(int depth) {
        return (2 << depth) - 1;
    }

    @Override
    public void operate() {
        int depth = random.nextInt(SMALLEST_DEPTH, LARGEST_DEPTH + 1);
        Driver.check(Node.tree(depth).count() == nodes(depth), "a new tree has the wrong size");
        Node lasting = forest[random.nextInt(forest.length)];
        Driver.check(lasting.count() == nodes(LASTING_DEPTH), "an old tree has the wrong size");
    }

    public static void main(String[] arguments) throws Exception {
        Driver.run(arguments, 64, Trees::new);
    }
}
