package io.varve.jobs.serve.http;

import io.varve.connectors.internal.tls.PemFile;
import io.varve.error.InvalidInputException;
import java.io.IOException;
import java.io.Serializable;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** The paths of a certificate chain and of its private key, as PEM files on the machine that runs the server. */
public record Tls(String certificate, String key) implements Serializable {
    SslContextFactory.Server load() {
        try {
            KeyStore store = read(certificate).asKeyStore(read(key), new char[0]);
            SslContextFactory.Server factory = new SslContextFactory.Server();
            factory.setKeyStore(store);
            factory.setKeyStorePassword("");
            return factory;
        } catch (GeneralSecurityException | IOException | IllegalArgumentException failure) {
            throw new InvalidInputException(
                    "Cannot use the certificate %s with the key %s: %s."
                            .formatted(certificate, key, failure.getMessage()),
                    failure);
        }
    }

    private static PemFile read(String file) {
        try {
            return new PemFile(Path.of(file));
        } catch (IOException unreadable) {
            throw new InvalidInputException(
                    "Cannot read %s. It must be a file that the server's user can read.".formatted(file), unreadable);
        }
    }
}
