#!/usr/bin/env python3
"""Runs the job jar on stock Flink clusters, one distribution after another, against one topic and one table.

On each it runs `ingest` as an application cluster that starts while Kafka is silent, takes a savepoint and is cancelled.
The next distribution goes on with the table, and from that savepoint unless it is older. Then come an application that
fails, and `sql`, `compact` and `publish` on a session cluster, the last with an OAuth login. Everything listens on loopback.

It needs a built checkout and kcat.
"""

from __future__ import annotations

import argparse
import base64
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path
from typing import Any, Iterator

from kill_taskmanagers import TOPIC, Feed
from local_cluster import OAUTH, ROOT, Processes, configure_flink, start_kafka
from local_servers import HTTP, free_ports, wait_until

JAR = ROOT / "jobs" / "target" / "varve-flink.jar"
COLUMNS = ["--columns", "id BIGINT NOT NULL, serial BIGINT, note STRING", "--key", "id"]


def require(holds: object, what: str) -> None:
    if not holds:
        raise SystemExit(f"wrong: {what}")
    print(f"  {what}", flush=True)


def write_oauth_login(processes: Processes) -> Path:
    """Writes a token, lets Flink's JVMs read it, and returns a --config file that logs in with it."""
    token = processes.folder / "token"
    parts = ['{"alg":"none"}', '{"sub":"varve","exp":4102444800}', "unsigned"]
    token.write_text(".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts))
    processes.environment["JVM_ARGS"] = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={token.as_uri()}"
    login = processes.folder / "login.yaml"
    login.write_text(json.dumps({"kafka": {
        "security.protocol": "SASL_PLAINTEXT", "sasl.mechanism": "OAUTHBEARER",
        "sasl.jaas.config": f"{OAUTH}.OAuthBearerLoginModule required;",
        "sasl.login.callback.handler.class": f"{OAUTH}.OAuthBearerLoginCallbackHandler",
        "sasl.oauthbearer.token.endpoint.url": token.as_uri()}}))
    return login


class Cluster:
    """A JobManager that `script` starts, and one TaskManager."""

    def __init__(self, processes: Processes, home: Path, script: str, arguments: list[object]) -> None:
        self.processes = processes
        self.home = home
        self.rest = configure_flink(home, processes)
        self.jobmanager = processes.start("jobmanager", [home / "bin" / script, "start-foreground", *arguments])
        processes.start("taskmanager", [home / "bin" / "taskmanager.sh", "start-foreground"])

    def ask(self, path: str, method: str = "GET", body: dict[str, str] | None = None) -> Any:
        if self.jobmanager.poll() is not None:
            raise SystemExit("the JobManager ended by itself")
        data = json.dumps(body).encode() if body else None
        with HTTP.open(urllib.request.Request(self.rest + path, data, method=method), timeout=60) as reply:
            return json.load(reply)

    def savepoint(self, job: str) -> str:
        path = f"/jobs/{job}/savepoints"
        path += "/" + self.ask(path, "POST", {"target-directory": self.processes.folder.as_uri()})["request-id"]
        wait_until(lambda: self.ask(path)["status"]["id"] == "COMPLETED", "the savepoint is taken")
        return str(self.ask(path)["operation"]["location"])

    def run(self, *command: object) -> str:
        words = [str(word) for word in (self.home / "bin" / "flink", "run", JAR, *command)]
        return subprocess.check_output(words, env=self.processes.environment, text=True)

    def log(self) -> str:
        return (self.processes.folder / "jobmanager.out").read_text()


class Trial:
    """The broker, the table and the last savepoint, which pass from one Flink to the next."""

    def __init__(self, processes: Processes) -> None:
        self.processes = processes
        self.oauth_address = f"127.0.0.1:{free_ports(1)[0]}"
        self.login = write_oauth_login(processes)
        brokers, self.broker = start_kafka(processes, self.oauth_address)
        self.feed = Feed(brokers, seed=1)
        self.feed.send_batch()
        self.lake = processes.folder / "lake"
        self.table = self.lake / "orders"
        processes.varve("create", self.table, *COLUMNS)
        self.savepoint = ""

    @contextlib.contextmanager
    def cluster(self, home: Path, script: str, *arguments: object) -> Iterator[Cluster]:
        folder = Path(tempfile.mkdtemp(prefix=home.name + "-", dir=self.processes.folder))
        with Processes(folder, dict(self.processes.environment)) as processes:
            yield Cluster(processes, home, script, list(arguments))

    def application(self, home: Path, *arguments: object) -> contextlib.AbstractContextManager[Cluster]:
        return self.cluster(home, "standalone-job.sh", "--jars", JAR.as_uri(), "--job-classname", "io.varve.jobs.Main",
                            "-Dexecution.attached=true", *arguments)

    def has_right_rows(self, table: Path) -> bool:
        rows = sorted(self.processes.varve("scan", table), key=lambda row: row["id"])
        return rows == [self.feed.rows[key] for key in sorted(self.feed.rows)]

    def counted(self) -> int:
        return sum(commit["messages"] or 0 for commit in self.processes.varve("history", self.table))

    def ingest_and_cancel(self, home: Path) -> None:
        """The cluster is set up as a managed service is: it passes no arguments, and lets the program change no setting."""
        settings = self.processes.folder / "ingest.yaml"
        settings.write_text(json.dumps({"brokers": self.feed.brokers, "topic": TOPIC, "table": str(self.table),
                                        "kafka": {"request.timeout.ms": 5000}}))
        options = ["-Dvarve.command=ingest", f"-Dvarve.config={settings.as_uri()}",
                   "-Dexecution.checkpointing.interval=1s", "-Dexecution.program-config.enabled=false",
                   # Flink itself rewrites 1s as 1 s, and would take that for a change.
                   "-Dexecution.program-config.wildcards=execution.checkpointing.interval",
                   *(["--fromSavepoint", self.savepoint] if self.savepoint else [])]
        self.feed.send_batch()
        self.broker.send_signal(signal.SIGSTOP)
        with self.application(home, *options) as cluster:
            wait_until(lambda: cluster.ask("/jobs")["jobs"], "the job is submitted")
            self.broker.send_signal(signal.SIGCONT)
            require("does not answer" in cluster.log(), "the application starts while Kafka is silent")
            job = cluster.ask("/jobs")["jobs"][0]["id"]
            wait_until(lambda: cluster.ask(f"/jobs/{job}/checkpoints")["counts"]["completed"], "a checkpoint completes")
            if self.savepoint:
                require(cluster.ask(f"/jobs/{job}/checkpoints")["counts"]["restored"], "it restores the last savepoint")
            self.savepoint = cluster.savepoint(job)
            self.feed.send_batch()
            wait_until(lambda: self.counted() >= self.feed.sent, "the job catches up")
            cluster.ask(f"/jobs/{job}?mode=cancel", "PATCH")
            require(cluster.jobmanager.wait(180) == 0 and "Fatal error" not in cluster.log(), "a cancel is no error")
        require(self.has_right_rows(self.table) and self.counted() == self.feed.sent,
                f"the table is right, and has counted each of {self.feed.sent:,} messages once")

    def fail(self, home: Path) -> None:
        subprocess.run(["kcat", "-P", "-b", self.feed.brokers, "-t", "bad"], input=b"{no JSON\n", check=True)
        with self.application(home, "ingest", "--brokers", self.feed.brokers, "--topic", "bad",
                              "--table", self.processes.folder / "bad") as cluster:
            status = cluster.jobmanager.wait(180)
            require(status != 0 and "Fatal error" not in cluster.log()
                    and "varve: Cannot take the message at topic bad" in cluster.log(),
                    "a failed job ends the application with its cause")

    def use_session(self, home: Path, name: str) -> None:
        with self.cluster(home, "jobmanager.sh") as cluster:
            wait_until(lambda: cluster.ask("/overview")["slots-total"], "the cluster has a slot")
            output = cluster.run("sql", "--warehouse", self.lake, "-e", f"""
                CREATE TABLE {name} (id BIGINT, serial BIGINT, note STRING, PRIMARY KEY (id) NOT ENFORCED);
                INSERT INTO {name} SELECT * FROM orders;
                CREATE CATALOG again WITH ('type' = 'varve', 'warehouse' = '{self.lake}');
                USE CATALOG again;
                SELECT COUNT(*) AS n FROM {name}""")
            require(f'{{"n":{len(self.feed.rows)}}}' in output, "SQL writes a table and counts its rows")
            cluster.run("compact", self.lake / name, "--major")
            require(self.has_right_rows(self.lake / name), "that table is right after a compaction")
            cluster.run("publish", self.lake / name, "--brokers", self.oauth_address, "--config", self.login,
                        "--topic", name, "--until-caught-up")
            published = subprocess.check_output(["kcat", "-C", "-e", "-q", "-b", self.feed.brokers, "-t", name])
            require(len(published.splitlines()) == len(self.feed.rows), "each of its rows is published, after an OAuth login")


def version(home: Path) -> tuple[int, ...]:
    jar = next(home.glob("lib/flink-dist-*.jar"), None)
    if jar is None:
        raise SystemExit(f"{home} is no Flink distribution")
    return tuple(int(part) for part in jar.stem.split("-")[2].split("."))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("homes", nargs="+", type=Path, metavar="FLINK_HOME")
    homes = [home.resolve() for home in parser.parse_args().homes]
    versions = [version(home) for home in homes]
    if not JAR.exists():
        parser.error("build first: mvn -DskipTests package")
    if not shutil.which("kcat"):
        parser.error("kcat is missing")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    folder = Path(tempfile.mkdtemp(prefix="varve-clusters-"))
    print(f"logs are in {folder}, which is removed if all goes well", flush=True)
    with Processes(folder, dict(os.environ)) as processes:
        trial = Trial(processes)
        for index, home in enumerate(homes):
            print("Flink " + ".".join(map(str, versions[index])), flush=True)
            if index and versions[index] < versions[index - 1]:
                trial.savepoint = ""
            trial.ingest_and_cancel(home)
            if home not in homes[:index]:
                trial.fail(home)
                trial.use_session(home, f"copy_{index}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
