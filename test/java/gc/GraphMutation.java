// Threads rewire object graphs, hiding subgraphs in locals, while marking runs; int arrays shadow every edge.
// flags: -Xmx96m -Xmn8m
// flags: -Xmx96m -Xmn8m -XX:-UseTLAB -XX:MaxTenuringThreshold=1 -XX:ParallelGCThreads=4

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Semaphore;

public class GraphMutation {
    static final int THREADS = 4, CHAINS = 4096, NODES = 40_000, ROUNDS = 8, STEPS = 15_000;

    static final class Node {
        final int id, version;
        final long[] payload;
        Node next, link;

        Node(int id, int version) {
            this.id = id;
            this.version = version;
            payload = new long[1 + (id + version) % 7];
            Arrays.fill(payload, id * 31L + version);
        }
    }

    /** Every node is on exactly one chain. The first CHAINS nodes are the heads and stay in place. */
    static final class Graph {
        final Node[] heads = new Node[CHAINS];
        final int[] next = new int[NODES], link = new int[NODES], version = new int[NODES];
        final Random random;
        long errors, checksum;
        Object sink;

        Graph(int seed) {
            random = new Random(seed);
            Arrays.fill(next, -1);
            Arrays.fill(link, -1);
            for (int id = 0; id < NODES; id++) {
                Node node = new Node(id, 0);
                if (id < CHAINS) {
                    heads[id] = node;
                } else {
                    setNext(node, heads[id % CHAINS].next);
                    setNext(heads[id % CHAINS], node);
                }
            }
        }

        void setNext(Node from, Node to) {
            from.next = to;
            next[from.id] = to == null ? -1 : to.id;
        }

        Node pick() {
            Node node = heads[random.nextInt(CHAINS)];
            for (int hops = random.nextInt(8); hops > 0 && node.next != null; hops--) node = node.next;
            return node;
        }

        void mutate() {
            Node hidden = null; // a chain tail that only this frame refers to
            for (int step = 0; step < STEPS; step++) {
                Node node = pick(), old = node.next;
                int choice = random.nextInt(4);
                if (choice == 0) {
                    setNext(node, hidden);
                    hidden = old;
                } else if (choice == 1) {
                    node.link = pick();
                    link[node.id] = node.link.id;
                } else if (old != null) {
                    Node fresh = new Node(old.id, ++version[old.id]);
                    fresh.next = old.next;
                    fresh.link = old.link;
                    node.next = fresh;
                    old.next = old.link = null;
                }
                sink = new byte[300];
                if (step == STEPS / 3) CYCLE_WANTED.release();
            }
            Node last = pick();
            while (last.next != null) last = last.next;
            setNext(last, hidden);
        }

        void verify() {
            int seen = 0;
            for (Node head : heads) {
                for (Node n = head; n != null && seen <= NODES; n = n.next, seen++) {
                    if (n.version != version[n.id] || !intact(n)) errors++;
                    if ((n.next == null ? -1 : n.next.id) != next[n.id]) errors++;
                    if ((n.link == null ? -1 : n.link.id) != link[n.id] || (n.link != null && !intact(n.link))) errors++;
                    checksum = checksum * 31 + n.payload[0];
                }
            }
            if (seen != NODES) errors++;
        }
    }

    static boolean intact(Node n) {
        return n.payload.length == 1 + (n.id + n.version) % 7 && n.payload[n.payload.length - 1] == n.id * 31L + n.version;
    }

    public static void main(String[] args) throws Exception {
        Graph[] graphs = new Graph[THREADS];
        for (int i = 0; i < THREADS; i++) graphs[i] = new Graph(i);
        startCycleThread();
        CyclicBarrier barrier = new CyclicBarrier(THREADS);
        inParallel(THREADS, index -> {
            for (int round = 0; round < ROUNDS; round++) {
                Graph graph = graphs[(index + round) % THREADS];
                graph.mutate();
                graph.verify();
                barrier.await();
            }
        });
        for (int i = 0; i < THREADS; i++) {
            System.out.println("graph " + i + " errors: " + graphs[i].errors);
            System.out.println("graph " + i + " checksum: " + graphs[i].checksum);
        }
    }

    static final Semaphore CYCLE_WANTED = new Semaphore(0);

    /** Starts a daemon that runs a whole-heap collection, concurrent where possible, whenever CYCLE_WANTED is released. */
    static void startCycleThread() {
        Thread thread = new Thread(() -> {
            while (true) {
                CYCLE_WANTED.acquireUninterruptibly();
                CYCLE_WANTED.drainPermits();
                System.gc();
            }
        }, "cycles");
        thread.setDaemon(true);
        thread.start();
    }

    interface Task {
        void run(int index) throws Throwable;
    }

    /** Runs the task on that many threads and waits for them; any failure ends the process. */
    static void inParallel(int count, Task task) throws InterruptedException {
        Thread[] threads = new Thread[count];
        for (int i = 0; i < count; i++) {
            int index = i;
            threads[i] = new Thread(() -> {
                try {
                    task.run(index);
                } catch (Throwable t) {
                    t.printStackTrace();
                    System.exit(1);
                }
            });
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
    }
}
