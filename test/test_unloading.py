"""The options that decide which collections unload classes."""

from subject import SubjectTest

PROGRAM = """
import java.lang.ref.WeakReference;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;

public class Subject {
    static WeakReference<Class<?>> loadAgain() throws Exception {
        try (var loader = new URLClassLoader(new URL[] {Path.of("").toUri().toURL()}, null)) {
            return new WeakReference<>(loader.loadClass("Subject"));
        }
    }

    public static void main(String[] args) throws Exception {
        var copy = loadAgain();
        System.gc();
        System.out.print(copy.refersTo(null) ? "unloaded" : "kept");
    }
}
"""

G1_CYCLE = ["-XX:+UseG1GC", "-XX:+ExplicitGCInvokesConcurrent"]
CMS_CYCLE = ["-XX:+UseConcMarkSweepGC", "-XX:+ExplicitGCInvokesConcurrent"]


class UnloadingTest(SubjectTest):
    program = PROGRAM

    def fates(self, flag):
        """After a full collection, a cycle of G1 and one of CMS."""
        return [
            self.java(*collection, flag).stdout for collection in (["-XX:+UseConcMarkSweepGC"], G1_CYCLE, CMS_CYCLE)
        ]

    def test_every_collection_of_the_old_generation_unloads(self):
        self.assertEqual(self.fates("-XX:+ClassUnloading"), ["unloaded"] * 3)

    def test_unloading_can_be_switched_off(self):
        self.assertEqual(self.fates("-XX:-ClassUnloading"), ["kept"] * 3)

    def test_unloading_can_be_left_to_full_collections(self):
        self.assertEqual(self.fates("-XX:-ClassUnloadingWithConcurrentMark"), ["unloaded", "kept", "kept"])

    def test_the_option_of_cms_concerns_its_cycles_alone(self):
        self.assertEqual(self.fates("-XX:-CMSClassUnloadingEnabled"), ["unloaded", "unloaded", "kept"])
