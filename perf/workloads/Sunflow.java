package workloads;

import org.sunflow.SunflowAPI;
import org.sunflow.core.Display;
import org.sunflow.image.Color;
import org.sunflow.math.Matrix4;
import org.sunflow.math.Point3;
import org.sunflow.math.Vector3;
import org.sunflow.system.UI;

/** Traces rays through glass, mirrors and teapots in a lit box, on several threads. */
final class Sunflow implements Workload {
    private static final String[] SHADERS = {"diffuse", "mirror", "glass", "shiny_diffuse"};

    private final int extent;

    Sunflow(Size size) {
        extent = size.pick(112, 448);
        UI.set(null);
    }

    @Override
    public void iterate(Checksum checksum) {
        SunflowAPI api = new SunflowAPI();
        addRoom(api);
        addObjects(api);
        api.parameter("camera", "camera");
        api.parameter("resolutionX", extent);
        api.parameter("resolutionY", extent);
        api.parameter("bucket.size", 16);
        api.parameter("aa.min", 0);
        api.parameter("aa.max", 1);
        api.parameter("threads", Parallel.THREADS);
        api.parameter("threads.lowPriority", false);
        api.options(SunflowAPI.DEFAULT_OPTIONS);
        Frame frame = new Frame();
        api.render(SunflowAPI.DEFAULT_OPTIONS, frame);
        for (Color pixel : frame.pixels) {
            checksum.add(pixel.toRGB());
        }
    }

    private static void addRoom(SunflowAPI api) {
        api.parameter("transform",
                Matrix4.lookAt(new Point3(0, -190, 50), new Point3(0, 0, 50), new Vector3(0, 0, 1)));
        api.parameter("fov", 45f);
        api.camera("camera", "pinhole");
        api.parameter("corner0", new Point3(-60, -60, 0));
        api.parameter("corner1", new Point3(60, 60, 100));
        api.parameter("radiance", null, 12f, 12f, 12f);
        api.parameter("samples", 4);
        api.light("room", "cornell_box");
    }

    private static void addObjects(SunflowAPI api) {
        for (String shader : SHADERS) {
            api.shader(shader, shader);
        }
        api.geometry("sphere", "sphere");
        api.parameter("subdivs", 4);
        api.geometry("teapot", "teapot");
        Inputs inputs = new Inputs(7);
        for (int i = 0; i < 16; i++) {
            boolean teapot = i % 3 == 0;
            Matrix4 place = Matrix4.translation(inputs.below(90) - 45, inputs.below(90) - 45, 10 + inputs.below(60));
            api.parameter("transform", place.multiply(Matrix4.scale(teapot ? 0.15f : 10f)));
            api.parameter("shaders", SHADERS[i % SHADERS.length]);
            api.instance("object" + i, teapot ? "teapot" : "sphere");
        }
    }

    /** Collects the buckets, which arrive in any order. */
    private final class Frame implements Display {
        final Color[] pixels = new Color[extent * extent];

        @Override
        public void imageUpdate(int x, int y, int width, int height, Color[] colors, float[] alpha) {
            for (int row = 0; row < height; row++) {
                System.arraycopy(colors, row * width, pixels, (y + row) * extent + x, width);
            }
        }

        @Override
        public void imageFill(int x, int y, int width, int height, Color color, float alpha) {
            throw new UnsupportedOperationException("the bucket renderer does not fill areas");
        }

        @Override
        public void imageBegin(int width, int height, int bucketSize) {}

        @Override
        public void imagePrepare(int x, int y, int width, int height, int thread) {}

        @Override
        public void imageEnd() {}
    }
}
