// Helpful NullPointerException messages in code without variable names, and at the limits of their detail.
// javac: -g:none
import java.util.concurrent.Callable;
import java.util.function.Supplier;

public class NullMessages {
    NullMessages next;
    NullMessages[] many;
    int[] numbers = {0, 0};
    long wide;
    static Object[][][][][][][] deep = new Object[1][1][1][1][1][1][];

    static int parameter(long pad, double more, String text) { return text.length(); }
    static int assigned(String text) { text = null; return text.length(); }
    static int assignedLater(String text) { int n = 0; while (n < 9) { n += text.length(); text = "x"; } return n; }
    static int assignedOnOnePath(boolean flag, String text) { if (flag) text = "x"; return text.length(); }
    static int inHandler(String text) { try { text = null; throw new Error(); } catch (Error e) { return text.length(); } }
    static int afterLoop(String text) { for (int i = 0; i < 0; i++) text = "x"; return text.length(); }
    static int localInHandler() { String text = null; try { throw new Error(); } catch (Error e) { return text.length(); } }
    int instance(NullMessages other) { return other.next.numbers.length; }
    int own() { return next.next.numbers[0]; }
    int index() { return 0; }
    static String none(StringBuilder a, Object[] b, String[][] c, Integer d, char e) { return null; }

    static void show(Callable<?> action) {
        try { System.out.println(action.call()); } catch (Exception e) { System.out.println(e); }
    }

    public static void main(String[] args) {
        NullMessages chain = new NullMessages(), end = chain;
        for (int i = 0; i < 6; i++) end = end.next = new NullMessages();
        chain.many = new NullMessages[300];
        show(() -> parameter(1, 2, null));
        show(() -> assigned("x"));
        show(() -> assignedLater(null));
        show(() -> assignedOnOnePath(false, null));
        show(() -> inHandler("x"));
        show(() -> afterLoop(null));
        show(() -> localInHandler());
        show(() -> chain.instance(null));
        show(() -> new NullMessages().own());
        show(() -> chain.next.next.next.next.next.next.next.wide);
        show(() -> deep[0][0][0][0][0][0][0]);
        show(() -> chain.many[chain.numbers[chain.numbers[1]]].wide = 3);
        show(() -> chain.many[chain.index()].wide++);
        show(() -> chain.many[chain.index() + 1].next);
        show(() -> chain.many[100].next);
        show(() -> chain.many[299].next);
        show(() -> chain.many[(int) chain.wide].many[0] = null);
        show(() -> (chain.wide == 0 ? chain.many : null)[0].next);
        show(() -> (new String[1])[0].length());
        show(() -> new NullMessages().next.next);
        show(() -> ((String) null).length());
        show(() -> none(null, null, null, null, 'c').regionMatches(0, "", 0, 0));
        show(() -> ((Supplier<StringBuffer>) () -> null).get().append(1L));
        show(() -> chain.next.many.clone());
        show(() -> { long[] longs = null; return longs[1] += 2; });
        show(() -> { String text = null; return ((Supplier<Integer>) text::length).get(); });
    }
}
