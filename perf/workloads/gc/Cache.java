package workloads.gc;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SplittableRandom;

/**
 * A full LRU cache under random keys, from a key space of twice its capacity. Half of the operations are hits, which
 * relink old entries. The rest insert an entry that will outlive many young collections, and evict an old one.
 */
public final class Cache implements Driver.Mutator {
    /**
     * With 12-byte headers and 4-byte references: table slots 8, map entry 40, key 24, value 24, name 24 + 32,
     * counters 80, the array of chunks 32, and its chunks 3 x 176.
     */
    private static final int ENTRY_BYTES = 792;
    private static final int COUNTERS = 8;
    private static final int CHUNKS = 3;
    private static final int CHUNK_LENGTH = 160;
    private static final int SHARD_CAPACITY = 8192;

    private record Value(String name, long[] counters, byte[][] chunks) {
        static Value of(long key) {
            long[] counters = new long[COUNTERS];
            Arrays.fill(counters, key);
            byte[][] chunks = new byte[CHUNKS][];
            for (int index = 0; index < CHUNKS; index++) {
                chunks[index] = new byte[CHUNK_LENGTH];
                chunks[index][0] = (byte) (key + index);
                chunks[index][CHUNK_LENGTH - 1] = (byte) (key >> 8);
            }
            return new Value("item-" + key, counters, chunks);
        }

        /** Reads both ends of every part, so that a lost, swapped or half-copied object shows. */
        boolean belongsTo(long key) {
            boolean intact = counters[0] == key && counters[COUNTERS - 1] == key;
            for (int index = 0; index < CHUNKS; index++) {
                byte[] chunk = chunks[index];
                intact &= chunk[0] == (byte) (key + index) && chunk[CHUNK_LENGTH - 1] == (byte) (key >> 8);
            }
            return intact && name.charAt(0) == 'i' && name.charAt(name.length() - 1) == '0' + key % 10;
        }
    }

    @SuppressWarnings("serial")
    private static final class Shard extends LinkedHashMap<Long, Value> {
        private final int capacity;

        Shard(int capacity) {
            super(capacity * 2, 0.75f, true);
            this.capacity = capacity;
        }

        @Override
        protected boolean removeEldestEntry(Map.Entry<Long, Value> eldest) {
            return size() > capacity;
        }
    }

    private final SplittableRandom random;
    private final Shard[] shards;
    private final long keysPerShard;

    private Cache(long liveBytes, SplittableRandom random) {
        this.random = random;
        long entries = liveBytes / ENTRY_BYTES;
        shards = new Shard[(int) Math.ceilDiv(entries, SHARD_CAPACITY)];
        int capacity = (int) (entries / shards.length);
        keysPerShard = 2L * capacity;
        Arrays.setAll(shards, _ -> new Shard(capacity));
        // The shards fill by turns, so that their entries are mingled in the heap as churn would leave them.
        for (long slot = 0; slot < keysPerShard; slot += 2) {
            for (int shard = 0; shard < shards.length; shard++) {
                long key = shard * keysPerShard + slot + random.nextInt(2);
                shards[shard].put(key, Value.of(key));
            }
        }
    }

    @Override
    public void operate() {
        long key = random.nextLong(shards.length * keysPerShard);
        Shard shard = shards[(int) (key / keysPerShard)];
        Long boxed = key;
        Value value = shard.get(boxed);
        if (value == null) {
            shard.put(boxed, Value.of(key));
        } else {
            Driver.check(value.belongsTo(key), "a key has a damaged value, or another key's");
        }
    }

    public static void main(String[] arguments) throws Exception {
        Driver.run(arguments, 1024, Cache::new);
    }
}
