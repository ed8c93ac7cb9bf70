package workloads;

/** The two inputs of a workload. */
enum Size {
    SMALL,
    LARGE;

    int pick(int small, int large) {
        return this == SMALL ? small : large;
    }
}
