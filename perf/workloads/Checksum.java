package workloads;

import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.zip.CRC32;

/** A digest of results that depends on their order. As a stream, it takes a library's output directly. */
final class Checksum extends OutputStream {
    private final CRC32 crc = new CRC32();
    private long mixed;

    void add(long value) {
        mixed = Long.rotateLeft(mixed + value, 23) * 0x9e3779b97f4a7c15L + 1;
    }

    void add(String text) {
        add(text.length());
        crc.update(text.getBytes(StandardCharsets.UTF_8));
    }

    @Override
    public void write(int value) {
        crc.update(value);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) {
        crc.update(bytes, offset, length);
    }

    long value() {
        return mixed ^ crc.getValue();
    }
}
