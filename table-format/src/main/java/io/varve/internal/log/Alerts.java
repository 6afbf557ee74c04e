package io.varve.internal.log;

import static java.util.Objects.requireNonNullElse;

import io.varve.internal.encoding.Json;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a table has to tell the people who look after it. */
public record Alerts(List<Notice> notices, List<Stop> stops) {
    public static final Alerts NONE = new Alerts(List.of(), List.of());

    public Alerts {
        notices = List.copyOf(notices);
        stops = List.copyOf(stops);
    }

    Alerts after(Edit edit) {
        Alerts start = requireNonNullElse(edit.alerts(), this);
        Map<String, Notice> byKind = new TreeMap<>();
        Stream.concat(start.notices.stream(), edit.notices().stream())
                .forEach(notice -> byKind.merge(notice.kind(), notice, Notice::plus));
        List<Stop> standing = edit.alerts() != null
                ? start.stops
                : stops.stream().filter(stop -> !stop.isEndedBy(edit)).toList();
        return new Alerts(List.copyOf(byKind.values()), standing);
    }

    Json toJson() {
        return new Json()
                .put("notices", notices.stream().map(Notice::toJson).toList())
                .put("stops", stops.stream().map(Stop::toJson).toList());
    }

    static Alerts fromJson(Json json) {
        return new Alerts(json.objects("notices", Notice::fromJson), json.objects("stops", Stop::fromJson));
    }
}
