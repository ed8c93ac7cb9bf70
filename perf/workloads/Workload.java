package workloads;

/**
 * One benchmark. An implementation has a constructor that takes a {@link Size} and builds the input
 * from a fixed seed. Every iteration does the same work and leaves nothing behind for the next.
 */
interface Workload {
    /** Runs one iteration and adds its results to the checksum. */
    void iterate(Checksum checksum) throws Exception;
}
