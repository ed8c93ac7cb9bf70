package workloads;

import com.google.zxing.BarcodeFormat;
import com.google.zxing.BinaryBitmap;
import com.google.zxing.MultiFormatReader;
import com.google.zxing.MultiFormatWriter;
import com.google.zxing.NotFoundException;
import com.google.zxing.RGBLuminanceSource;
import com.google.zxing.Result;
import com.google.zxing.WriterException;
import com.google.zxing.common.BitMatrix;
import com.google.zxing.common.HybridBinarizer;

/** Encodes barcodes of five kinds, draws them as noisy pictures, then finds and decodes them. */
final class Zxing implements Workload {
    private static final BarcodeFormat[] FORMATS = {
        BarcodeFormat.QR_CODE, BarcodeFormat.DATA_MATRIX, BarcodeFormat.AZTEC, BarcodeFormat.PDF_417,
        BarcodeFormat.CODE_128,
    };
    private static final int SCALE = 4;
    private static final int MARGIN = 24;

    private final int codes;

    Zxing(Size size) {
        codes = size.pick(50, 750);
    }

    @Override
    public void iterate(Checksum checksum) throws NotFoundException, WriterException {
        Inputs inputs = new Inputs(8);
        for (int i = 0; i < codes; i++) {
            BarcodeFormat format = FORMATS[i % FORMATS.length];
            boolean linear = format == BarcodeFormat.CODE_128;
            BitMatrix code = new MultiFormatWriter().encode(inputs.words(linear ? 2 : 12), format, 0, linear ? 10 : 0);
            Result result = new MultiFormatReader().decode(photograph(code, inputs));
            checksum.add(result.getBarcodeFormat().name());
            checksum.add(result.getText());
        }
    }

    private static BinaryBitmap photograph(BitMatrix code, Inputs inputs) {
        int width = code.getWidth() * SCALE + 2 * MARGIN;
        int height = code.getHeight() * SCALE + 2 * MARGIN;
        int[] pixels = new int[width * height];
        for (int y = 0; y < height; y++) {
            int glare = inputs.below(16);
            for (int x = 0; x < width; x++) {
                boolean inside = x >= MARGIN && x < width - MARGIN && y >= MARGIN && y < height - MARGIN;
                boolean ink = inside && code.get((x - MARGIN) / SCALE, (y - MARGIN) / SCALE);
                pixels[y * width + x] = ((ink ? 30 : 200) + glare) * 0x010101;
            }
        }
        return new BinaryBitmap(new HybridBinarizer(new RGBLuminanceSource(width, height, pixels)));
    }
}
