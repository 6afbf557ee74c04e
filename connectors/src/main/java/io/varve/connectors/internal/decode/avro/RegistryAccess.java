package io.varve.connectors.internal.decode.avro;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.connectors.internal.tls.PemFile;
import io.varve.error.InvalidInputException;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** The credentials and certificates that a schema registry wants. None of these settings is ever stored or shown. */
public final class RegistryAccess {
    private static final String AUTH = "registry-auth";
    private static final String TOKEN = "registry-token";
    private static final String CA = "registry-ca";
    private static final String CERTIFICATE = "registry-cert";
    private static final String CERTIFICATE_PASSWORD = "registry-cert-password";

    /** The names of the settings. */
    public static final Set<String> NAMES = Set.of(AUTH, TOKEN, CA, CERTIFICATE, CERTIFICATE_PASSWORD);

    private final Map<String, String> settings;

    /** Takes the settings that {@link #NAMES} lists, and ignores any others. */
    public RegistryAccess(Map<String, String> settings) {
        this.settings = settings;
        String token = settings.get(TOKEN);
        if (token != null && settings.containsKey(AUTH)) {
            throw new InvalidInputException("Give either --registry-auth or --registry-token, and not both.");
        }
        if (token != null && !token.strip().matches("[!-~]+")) {
            throw new InvalidInputException(
                    "--registry-token is empty, or has spaces or characters outside ASCII. Give the token alone, without `Bearer`.");
        }
    }

    /** The value of the Authorization header. {@code inUrl} is the {@code user:password} that the URL holds, if any. */
    @Nullable
    String authorization(@Nullable String inUrl) {
        String token = settings.get(TOKEN);
        String pair = settings.getOrDefault(AUTH, inUrl);
        if (token != null) {
            return "Bearer " + token.strip();
        }
        return pair == null ? null : "Basic " + Base64.getEncoder().encodeToString(pair.getBytes(UTF_8));
    }

    boolean hasCertificates() {
        return settings.containsKey(CA) || settings.containsKey(CERTIFICATE);
    }

    /** Reads the certificates' files. Where one is not given, Java's default applies. */
    SSLSocketFactory sockets() {
        String setting = CA;
        try {
            String authorities = settings.get(CA);
            TrustManager[] trust = authorities == null ? null : trusting(Path.of(authorities));
            setting = CERTIFICATE;
            String own = settings.get(CERTIFICATE);
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(own == null ? null : presenting(Path.of(own)), trust, null);
            return context.getSocketFactory();
        } catch (IOException | GeneralSecurityException | IllegalArgumentException unusable) {
            String reason = unusable instanceof NoSuchFileException
                    ? "there is no such file. Every machine that runs the job needs it"
                    : unusable.getMessage();
            throw new InvalidInputException(
                    "Cannot use --%s %s: %s.".formatted(setting, settings.get(setting), reason), unusable);
        }
    }

    private static TrustManager[] trusting(Path file) throws IOException, GeneralSecurityException {
        TrustManagerFactory managers = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        managers.init(new PemFile(file).asTrustStore());
        return managers.getTrustManagers();
    }

    private KeyManager[] presenting(Path file) throws IOException, GeneralSecurityException {
        char[] password = settings.getOrDefault(CERTIFICATE_PASSWORD, "").toCharArray();
        PemFile pem = new PemFile(file);
        KeyStore store =
                pem.hasBlocks() ? pem.asKeyStore(pem, password) : KeyStore.getInstance(file.toFile(), password);
        KeyManagerFactory managers = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        managers.init(store, password);
        return managers.getKeyManagers();
    }
}
