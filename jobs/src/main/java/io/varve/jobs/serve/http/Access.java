package io.varve.jobs.serve.http;

import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.HttpHeader;
import org.eclipse.jetty.server.Request;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may ask. With no token, the danger is a web page in the browser of someone who can reach the server. Such a
 * page either calls across origins, which its {@code Origin} shows, or points its own name at the server's address,
 * which its {@code Host} shows.
 */
final class Access {
    private static final String BEARER = "Bearer ";
    private static final Pattern ADDRESS = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}|\\[[0-9a-f:.]+]");

    private final @Nullable Token token;
    private final boolean loopback;
    private final Set<String> hosts = new HashSet<>();

    /** @param ownName the host in the address that the server announces */
    Access(Endpoint endpoint, boolean loopback, String ownName) {
        this.loopback = loopback;
        token = endpoint.token();
        hosts.add(ownName.toLowerCase(Locale.ROOT));
        endpoint.hosts().forEach(host -> hosts.add(withoutPort(host.toLowerCase(Locale.ROOT))));
    }

    /** @param open whether the route tells nothing of the warehouse */
    void check(Request request, boolean open) {
        if (token == null) {
            requireOwnSite(request);
        } else if (!open) {
            String shown = request.getHeaders().get(HttpHeader.AUTHORIZATION);
            if (shown == null || !shown.regionMatches(true, 0, BEARER, 0, BEARER.length())) {
                throw new Refusal(401, "This server wants its token, in the header `Authorization: Bearer TOKEN`.");
            }
            if (!token.matches(shown.substring(BEARER.length()))) {
                throw new Refusal(401, "The token is wrong.");
            }
        }
    }

    private void requireOwnSite(Request request) {
        String authority = header(request, HttpHeader.HOST);
        String host = authority == null ? null : withoutPort(authority);
        // An attacker can point a name at this server, but not an IP address. So any address is accepted when the
        // server listens beyond loopback, where proxies and port mappings may change it.
        if (host != null
                && !hosts.contains(host)
                && !Endpoint.isLoopback(host)
                && (loopback || !ADDRESS.matcher(host).matches())) {
            throw new Refusal(
                    403,
                    "This server has no token, so it does not answer to the name %s. Start it with --serve-token, or with --allow-host %s."
                            .formatted(host, host));
        }
        String origin = header(request, HttpHeader.ORIGIN);
        if (origin != null && !origin.equals("http://" + authority) && !origin.equals("https://" + authority)) {
            throw new Refusal(403, "This server has no token, so it does not answer the pages of " + origin + ".");
        }
    }

    private static @Nullable String header(Request request, HttpHeader name) {
        String value = request.getHeaders().get(name);
        return value == null ? null : value.toLowerCase(Locale.ROOT);
    }

    private static String withoutPort(String authority) {
        return authority.replaceFirst(":\\d*$", "");
    }
}
