package testing;

import java.util.Arrays;

/** Prints what an action returns or throws, without the addresses and hashes that differ from run to run. */
public final class Outcomes {
    public interface Action { Object get() throws Throwable; }

    public static void show(String label, Action action) {
        String outcome;
        try {
            Object value = action.get();
            outcome = value instanceof Object[] array ? Arrays.deepToString(array) : String.valueOf(value);
        } catch (Throwable e) {
            outcome = e + (e.getCause() == null ? "" : " caused by " + e.getCause());
        }
        System.out.println(label + ": " + outcome.replaceAll("0x[0-9a-f]+|@[0-9a-f]{5,}", "#"));
    }
}
