package io.varve.jobs.serve.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.varve.internal.encoding.Json;
import io.varve.internal.iceberg.IcebergView;
import io.varve.jobs.serve.http.Call;
import io.varve.jobs.serve.http.Refusal;
import io.varve.jobs.serve.http.Reply;
import io.varve.jobs.serve.http.Router;
import io.varve.jobs.serve.http.Routes;
import io.varve.jobs.serve.tables.ServedTables;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/**
 * The reading half of Iceberg's REST catalog, with one namespace. Clients choose their exceptions by an error's type. They
 * also add parameters from release to release, so unknown ones are ignored.
 */
public final class CatalogRoutes implements Routes {
    private static final String NAMESPACE = "default";

    /** A client that is given no such list assumes that it may write. The braces are meant literally. */
    private static final List<String> ENDPOINTS = List.of(
            "GET /v1/{prefix}/namespaces",
            "GET /v1/{prefix}/namespaces/{namespace}",
            "HEAD /v1/{prefix}/namespaces/{namespace}",
            "GET /v1/{prefix}/namespaces/{namespace}/tables",
            "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
            "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}");

    private final ViewedTables tables;

    public CatalogRoutes(ServedTables tables) {
        this.tables = new ViewedTables(tables);
    }

    @Override
    public void addTo(Router router) {
        Json config =
                new Json().put("defaults", Map.of()).put("overrides", Map.of()).put("endpoints", ENDPOINTS);
        router.get("/v1/config", call -> Reply.json(config));
        router.get("/v1/namespaces", CatalogRoutes::listNamespaces);
        router.get("/v1/namespaces/{namespace}", CatalogRoutes::loadNamespace);
        router.get("/v1/namespaces/{namespace}/tables", this::listTables);
        router.get("/v1/namespaces/{namespace}/tables/{table}", this::loadTable);

        // Clients from before the list of endpoints ask for SQL views, and send a report after each scan.
        router.get("/v1/namespaces/{namespace}/views", call -> {
            requireNamespace(call.path("namespace"));
            return Reply.json(new Json().put("identifiers", List.of()));
        });
        router.get("/v1/namespaces/{namespace}/views/{view}", call -> {
            throw new Refusal(404, "NoSuchViewException", "This catalog has no SQL views.");
        });
        router.post("/v1/namespaces/{namespace}/tables/{table}/metrics", call -> Reply.empty(204));

        router.post("/v1/oauth/tokens", call -> {
            throw Refusal.badRequest("This server issues no tokens. Give the client `token`, and no `credential`.");
        });
        router.anyMethod("/v1/**", CatalogRoutes::refuse);
    }

    private static Reply refuse(Call call) {
        throw List.of("GET", "HEAD").contains(call.method())
                ? Refusal.notFound(
                        "The catalog has no such route. A client's URI is the server's address, without /v1.")
                : new Refusal(
                        403,
                        "ForbiddenException",
                        "This catalog is read-only. Change the table's source, or use `varve sql`.");
    }

    private static void requireNamespace(String name) {
        if (!name.equals(NAMESPACE)) {
            throw new Refusal(404, "NoSuchNamespaceException", noNamespace(name));
        }
    }

    /** Clients join the levels of a namespace with the unit separator. */
    private static String noNamespace(String name) {
        return "There is no namespace '%s'. All tables are in '%s'.".formatted(name.replace('\u001f', '.'), NAMESPACE);
    }

    private static Reply listNamespaces(Call call) {
        String parent = call.text("parent");
        if (parent != null) {
            requireNamespace(parent);
        }
        return Reply.json(new Json().put("namespaces", parent == null ? List.of(List.of(NAMESPACE)) : List.of()));
    }

    private static Reply loadNamespace(Call call) {
        requireNamespace(call.path("namespace"));
        return call.method().equals("HEAD")
                ? Reply.empty(204)
                : Reply.json(new Json().put("namespace", List.of(NAMESPACE)).put("properties", Map.of()));
    }

    /**
     * A client asks for pages by sending a token, which is empty at first. A token is the last folder that was looked at, so
     * any server can go on from it, whatever tables have come or gone.
     */
    private Reply listTables(Call call) {
        requireNamespace(call.path("namespace"));
        long size = call.number("pageSize").orElse(Long.MAX_VALUE);
        if (size == 0) {
            throw Refusal.badRequest("The parameter 'pageSize' must be at least 1.");
        }
        String after = folderOf(call);
        List<String> rest = tables.folders().stream()
                .filter(folder -> folder.compareTo(after) > 0)
                .toList();
        List<String> page = call.all("pageToken").isEmpty()
                ? rest
                : rest.stream().limit(size).toList();
        List<Json> identifiers = tables.among(page).stream()
                .map(name -> new Json().put("namespace", List.of(NAMESPACE)).put("name", name))
                .toList();
        Object next = page.size() == rest.size()
                ? Json.NULL
                : HexFormat.of().formatHex(page.get(page.size() - 1).getBytes(UTF_8));
        return Reply.json(new Json().put("identifiers", identifiers).put("next-page-token", next));
    }

    private static String folderOf(Call call) {
        String token = call.text("pageToken");
        try {
            return token == null ? "" : new String(HexFormat.of().parseHex(token), UTF_8);
        } catch (IllegalArgumentException malformed) {
            throw Refusal.badRequest("The parameter 'pageToken' is not one that this server gave.");
        }
    }

    private Reply loadTable(Call call) {
        // A client first asks for a metadata table, such as default.orders.files, as if it were a table. It goes on to
        // the table itself only after this type of error.
        if (!call.path("namespace").equals(NAMESPACE)) {
            throw ViewedTables.noSuchTable(noNamespace(call.path("namespace")));
        }
        IcebergView.Publication view = tables.load(call.path("table"));
        if (call.method().equals("HEAD")) {
            return Reply.empty(204);
        }
        Json table = new Json()
                .put("metadata-location", view.metadataLocation())
                .put("metadata", view.content())
                .put("config", Map.of());
        return Reply.json(table).withETag(view.digest());
    }
}
