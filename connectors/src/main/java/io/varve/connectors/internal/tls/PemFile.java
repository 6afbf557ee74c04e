package io.varve.connectors.internal.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A file of certificates, a private key, or both, in PEM form. Any text around its blocks is ignored. */
public final class PemFile {
    private static final Pattern BLOCK = Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END", Pattern.DOTALL);

    /** Tags of DER, the encoding of keys. */
    private static final int INTEGER = 0x02;

    private static final int OCTET_STRING = 0x04;
    private static final int SEQUENCE = 0x30;

    private final Path path;
    private final List<MatchResult> blocks;

    public PemFile(Path path) throws IOException {
        this.path = path;
        blocks = BLOCK.matcher(Files.readString(path, ISO_8859_1)).results().toList();
    }

    /** False for a file in any other form, such as PKCS #12. */
    public boolean hasBlocks() {
        return !blocks.isEmpty();
    }

    /** A key store that trusts each of the file's certificates. */
    public KeyStore asTrustStore() throws IOException, GeneralSecurityException {
        KeyStore store = emptyStore();
        for (Certificate authority : certificates()) {
            store.setCertificateEntry("authority-" + store.size(), authority);
        }
        return store;
    }

    /** A key store with this file's certificate chain and the private key in {@code key}, which may be the same file. */
    public KeyStore asKeyStore(PemFile key, char[] password) throws IOException, GeneralSecurityException {
        List<Certificate> chain = certificates();
        KeyStore store = emptyStore();
        store.setKeyEntry(
                "own", key.privateKey(chain.get(0).getPublicKey()), password, chain.toArray(Certificate[]::new));
        return store;
    }

    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("PKCS12");
        store.load(null, null);
        return store;
    }

    private List<Certificate> certificates() throws GeneralSecurityException {
        List<Certificate> certificates = new ArrayList<>();
        for (MatchResult block : blocks("CERTIFICATE")) {
            certificates.add(CertificateFactory.getInstance("X.509")
                    .generateCertificate(new ByteArrayInputStream(bytes(block))));
        }
        return certificates;
    }

    private PrivateKey privateKey(PublicKey certified) throws GeneralSecurityException {
        MatchResult block = blocks("PRIVATE KEY").get(0);
        if (block.group().contains("ENCRYPTED")) {
            throw new GeneralSecurityException("the key has a passphrase. Remove it with `openssl pkey`");
        }
        String algorithm = certified.getAlgorithm();
        byte[] encoded = block.group(1).equals("PRIVATE KEY") ? bytes(block) : asPkcs8(bytes(block), certified);
        PrivateKey found = KeyFactory.getInstance(algorithm).generatePrivate(new PKCS8EncodedKeySpec(encoded));

        // A key that is not the certificate's would otherwise show only as handshakes that fail.
        Signature proof = Signature.getInstance(
                algorithm.equals("RSA") ? "SHA256withRSA" : algorithm.equals("EC") ? "SHA256withECDSA" : algorithm);
        proof.initSign(found);
        byte[] signed = proof.sign();
        proof.initVerify(certified);
        if (!proof.verify(signed)) {
            throw new GeneralSecurityException("the key does not belong to the first certificate");
        }
        return found;
    }

    /**
     * Many tools, cert-manager among them, write a bare RSA or EC key, while Java reads only PKCS #8. That is a sequence of the
     * version 0, the algorithm and the bare key. The algorithm is copied from the start of the public key. The libraries that do
     * this conversion bring several megabytes of cryptography with them.
     */
    private static byte[] asPkcs8(byte[] bare, PublicKey certified) {
        byte[] info = certified.getEncoded();
        int start = 2 + (info[1] < 0 ? info[1] & 0x7f : 0);
        byte[] algorithm = Arrays.copyOfRange(info, start, start + 2 + info[start + 1]);
        return der(SEQUENCE, der(INTEGER, new byte[1]), algorithm, der(OCTET_STRING, bare));
    }

    private static byte[] der(int tag, byte[]... parts) {
        int length = Arrays.stream(parts).mapToInt(part -> part.length).sum();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (length > 0xff) {
            out.write(0x82);
            out.write(length >> 8);
        } else if (length > 0x7f) {
            out.write(0x81);
        }
        out.write(length);
        Arrays.stream(parts).forEach(out::writeBytes);
        return out.toByteArray();
    }

    private List<MatchResult> blocks(String kind) throws GeneralSecurityException {
        List<MatchResult> found =
                blocks.stream().filter(block -> block.group(1).endsWith(kind)).toList();
        if (found.isEmpty()) {
            throw new GeneralSecurityException("%s has no PEM block `BEGIN %s`".formatted(path, kind));
        }
        return found;
    }

    private static byte[] bytes(MatchResult block) {
        return Base64.getMimeDecoder().decode(block.group(2));
    }
}
