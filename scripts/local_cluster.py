"""The processes of a long check, all on loopback: a Kafka broker, a standalone Flink cluster and Varve's commands."""

from __future__ import annotations

import contextlib
import json
import shutil
import subprocess
from pathlib import Path
from typing import Any, Sequence

from local_servers import free_ports, wait_until

ROOT = Path(__file__).resolve().parent.parent
PARTITIONS = 3
OPENED = ("lang", "lang.reflect", "io", "net", "nio", "time", "util", "util.concurrent", "util.concurrent.atomic")
OAUTH = "org.apache.kafka.common.security.oauthbearer"
OAUTH_LISTENER = [
    "listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT",
    "sasl.enabled.mechanisms=OAUTHBEARER", f"sasl.oauthbearer.jwt.validator.class={OAUTH}.ClientJwtValidator",
    f"listener.name.sasl_plaintext.oauthbearer.sasl.jaas.config={OAUTH}.OAuthBearerLoginModule required;",
    "listener.name.sasl_plaintext.oauthbearer.sasl.server.callback.handler.class="
    f"{OAUTH}.OAuthBearerValidatorCallbackHandler"]


class Processes(contextlib.ExitStack):
    """Starts programs, each with a log of its own, and kills what is left of them at the end."""

    def __init__(self, folder: Path, environment: dict[str, str]) -> None:
        super().__init__()
        self.folder = folder
        self.environment = environment

    def start(self, name: str, command: Sequence[object]) -> subprocess.Popen[bytes]:
        with (self.folder / f"{name}.out").open("ab") as log:
            process = subprocess.Popen([str(word) for word in command], stdin=subprocess.DEVNULL, stdout=log,
                                       stderr=log, env=self.environment)
        self.callback(process.wait)
        self.callback(process.kill)
        return process

    def varve(self, *args: object) -> list[dict[str, Any]]:
        output = subprocess.check_output([ROOT / "bin" / "varve", *map(str, args)], env=self.environment)
        return [json.loads(line) for line in output.splitlines()]


def start_kafka(processes: Processes, oauth_address: str = "") -> tuple[str, subprocess.Popen[bytes]]:
    """Returns the broker's address and its process. At `oauth_address` it also takes any well-formed OAuth token."""
    address, controller = (f"127.0.0.1:{port}" for port in free_ports(2))
    listeners = f"PLAINTEXT://{address}" + (f",SASL_PLAINTEXT://{oauth_address}" if oauth_address else "")
    settings = processes.folder / "kafka.properties"
    settings.write_text("\n".join([
        "process.roles=broker,controller", "node.id=1", f"controller.quorum.voters=1@{controller}",
        f"listeners={listeners},CONTROLLER://{controller}", "controller.listener.names=CONTROLLER",
        f"advertised.listeners={listeners}", f"log.dirs={processes.folder / 'kafka'}",
        f"num.partitions={PARTITIONS}", "offsets.topic.replication.factor=1", "offsets.topic.num.partitions=1",
        "transaction.state.log.replication.factor=1", "transaction.state.log.min.isr=1",
        "transaction.state.log.num.partitions=1", *(OAUTH_LISTENER if oauth_address else [])]))
    java = ["java", "-Xmx1g", "-cp", f"{ROOT}/jobs/target/lib/*"]
    if processes.start("kafka", [*java, "kafka.tools.StorageTool", "format", "-t", "a2lsbC10YXNrbWFuYWdlcg",
                                 "-c", settings]).wait():
        raise SystemExit("Kafka's folder could not be formatted")
    broker = processes.start("kafka", [*java, "kafka.Kafka", settings])
    wait_until(lambda: subprocess.run(["kcat", "-L", "-m", "2", "-b", address], capture_output=True).returncode == 0,
               "the broker answers")
    return address, broker


def configure_flink(home: Path, processes: Processes) -> str:
    """Writes a configuration of our own, so that the distribution's is neither used nor changed. Returns the REST URL."""
    rpc, rest = free_ports(2)
    folder = processes.folder / "flink"
    folder.mkdir()
    for logging in (home / "conf").glob("log4j*"):
        shutil.copy(logging, folder)
    settings = {
        **dict.fromkeys(["jobmanager.rpc.address", "jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host",
                         "rest.address", "rest.bind-address"], "127.0.0.1"),
        "jobmanager.rpc.port": rpc, "rest.port": rest, "env.pid.dir": folder, "io.tmp.dirs": folder,
        "user.artifacts.base-dir": folder,
        "jobmanager.memory.process.size": "1g", "taskmanager.memory.process.size": "2g",
        "taskmanager.numberOfTaskSlots": 1, "heartbeat.interval": "1s", "heartbeat.timeout": "60s",
        # On a busy machine a TaskManager would give up starting, and a run of failures would back off for minutes.
        "pekko.startup-timeout": "5min", "pekko.ask.timeout": "60s",
        "restart-strategy.type": "exponential-delay", "restart-strategy.exponential-delay.max-backoff": "3s",
        "env.java.opts.all": " ".join(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in OPENED)}
    (folder / "config.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
    processes.environment |= {"FLINK_CONF_DIR": str(folder), "FLINK_LOG_DIR": str(folder)}
    return f"http://127.0.0.1:{rest}"
