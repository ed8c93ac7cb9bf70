// Digests, ciphers, checksums, BigInteger and strings on seeded inputs of many lengths and offsets. Each line is a hash
// of one kind's results. Inputs past the kernels' limit, and those that must throw, take the library's own code.
// flags:
// flags: -Xint -Drounds=40
import module java.base;

public class Kernels {
    static final Random random = new Random(1);
    static final Map<String, Long> results = new TreeMap<>();

    static void note(String kind, long value) {
        results.merge(kind, value, (hash, next) -> hash * 0x9e3779b97f4a7c15L + next);
    }

    static void note(String kind, byte[] bytes) {
        long hash = bytes.length;
        for (byte one : bytes) hash = hash * 1000003 + one;
        note(kind, hash);
    }

    static byte[] bytes(int count) {
        byte[] bytes = new byte[count];
        random.nextBytes(bytes);
        return bytes;
    }

    static void digests(int length) throws Exception {
        byte[] input = bytes(length);
        int cut = random.nextInt(length + 1);
        for (String name : List.of("SHA-1", "SHA-224", "SHA-256")) {
            MessageDigest digest = MessageDigest.getInstance(name);
            digest.update(input, 0, cut);
            digest.update(input, cut, length - cut);
            note(name, digest.digest());
        }
        checksums(input, cut);
    }

    static void checksums(byte[] input, int cut) {
        for (Checksum checksum : List.of(new CRC32(), new CRC32C())) {
            checksum.update(input, 0, cut);
            checksum.update(input, cut, input.length - cut);
            note(checksum.getClass().getSimpleName(), checksum.getValue());
        }
    }

    static void cipher(String name, byte[] key, AlgorithmParameterSpec parameters, byte[] input) throws Exception {
        Cipher cipher = Cipher.getInstance(name);
        SecretKeySpec secret = new SecretKeySpec(key, name.substring(0, name.indexOf('/')));
        cipher.init(Cipher.ENCRYPT_MODE, secret, parameters);
        int cut = random.nextInt(input.length + 1);
        byte[] output = new byte[input.length + 32];
        int size = cipher.update(input, 0, cut, output);
        size += cipher.doFinal(input, cut, input.length - cut, output, size);
        note(name, output);
        cipher.init(Cipher.DECRYPT_MODE, secret, parameters);
        if (!Arrays.equals(cipher.doFinal(output, 0, size), input)) throw new AssertionError(name);
    }

    static void ciphers(int length) throws Exception {
        byte[] key = bytes(16 + 8 * random.nextInt(3));
        byte[] counter = bytes(16);
        Arrays.fill(counter, random.nextInt(16), 15, (byte) -1); // So that carries run far.
        cipher("AES/GCM/NoPadding", key, new GCMParameterSpec(128, bytes(12)), bytes(length));
        cipher("AES/CTR/NoPadding", key, new IvParameterSpec(counter), bytes(length));
        cipher("AES/CBC/PKCS5Padding", key, new IvParameterSpec(bytes(16)), bytes(length));
        cipher("DES/CTR/NoPadding", bytes(8), new IvParameterSpec(bytes(8)), bytes(length % 50));
    }

    static BigInteger number(int mostBits) {
        int bits = 1 + random.nextInt(mostBits);
        return random.nextInt(4) == 0 ? BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE)
                                      : new BigInteger(bits, random);
    }

    static void numbers() {
        note("multiply", number(20_000).multiply(number(2500)).toByteArray());
        note("square", number(4500).pow(2).toByteArray());
        note("modPow", number(2200).modPow(number(64), number(2100).setBit(0)).toByteArray());
    }

    static String text(int length) {
        char[] chars = new char[length];
        for (int i = 0; i < length; i++) chars[i] = (char) ('a' + random.nextInt(3));
        if (length > 0) chars[random.nextInt(length)] = "a\u007f\u0080\u00ff\u0100\u8061\uffff".charAt(random.nextInt(7));
        return new String(chars);
    }

    static void strings(String text) {
        int from = random.nextInt(text.length() + 1);
        String other = text.substring(0, from) + text(random.nextInt(3));
        for (char wanted : "c\u00ff\u0161\u8061z".toCharArray()) note("indexOf char", text.indexOf(wanted, from));
        note("indexOf string", text.indexOf(text(1 + random.nextInt(4)), from));
        note("compareTo", text.compareTo(other));
        note("equals", text.equals(other) ? 1 : 0);
        note("hashCode", text.hashCode());
        note("mismatch", Arrays.mismatch(text.toCharArray(), other.toCharArray()));
        note("widen", (text + '\u20ac').substring(from, text.length()).hashCode());
        for (Charset charset : List.of(StandardCharsets.UTF_8, StandardCharsets.ISO_8859_1, StandardCharsets.US_ASCII)) {
            note("encode", text.getBytes(charset));
            note("encoder", charset.encode(CharBuffer.wrap(text.toCharArray())).hashCode());
            note("decode", new String(text.getBytes(charset), charset).hashCode());
        }
    }

    static void declined(int round) {
        note("null", Arrays.equals(null, round % 2 == 0 ? null : new byte[0]) ? 1 : 0);
        try {
            note("range", "\u20ac".indexOf('x', 1, round % 3));
        } catch (IndexOutOfBoundsException e) {
            note("range", 7);
        }
    }

    public static void main(String[] args) throws Exception {
        for (int round = 0; round < Integer.getInteger("rounds", 600); round++) {
            digests(round);
            ciphers(round % 7 == 0 ? 20 * round : round);
            numbers();
            strings(text(round % 70));
            declined(round);
        }
        if (Integer.getInteger("rounds") == null) {
            checksums(bytes(9 << 20), 3 << 20);
            strings("ab".repeat(5 << 19) + "c\u00ff");
            strings("ab".repeat(5 << 19) + "c\u8061");
        }
        results.forEach((kind, hash) -> System.out.printf("%s %016x%n", kind, hash));
    }
}
