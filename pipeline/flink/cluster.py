"""Beam's job server, and a Flink cluster on this machine when there is no other."""

import json
import os
import socket
import sys
import tempfile
from contextlib import ExitStack
from ipaddress import IPv4Address
from pathlib import Path

from .processes import LOOPBACK, Server, free_ports
from .requirements import fetch_jars, java

_LAUNCHER = Path(__file__).with_name("Launch.java")
_WORKER_HOST = "python-worker"
_RESTARTS = 3
_OPENED = ("lang", "net", "io", "nio", "util", "util.concurrent", "util.concurrent.atomic")
_WARN_OF_NOTHING = ("flink.metrics", "beam.runners.fnexecution.control")
_JAVA_OPTIONS = (
    *(f"--add-opens=java.base/java.{package}=ALL-UNNAMED" for package in _OPENED),
    "-Djava.net.preferIPv4Stack=true",
    "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
    *(f"-Dorg.slf4j.simpleLogger.log.org.apache.{name}=error" for name in _WARN_OF_NOTHING),
    # Java only passes bytes on, so its optimising compiler costs more than it saves.
    "-XX:TieredStopAtLevel=1",
    "-XX:+UseSerialGC",
    "-Xms128m",
    "-Xmx2g",
)
# Beam's own options for retries reach only streaming jobs.
_RETRIES = {
    "restart-strategy.type": "exponential-delay",  # which counts failures at one moment as one
    "restart-strategy.exponential-delay.initial-backoff": "3 s",
    "restart-strategy.exponential-delay.attempts-before-reset-backoff": 5,
    "restart-strategy.exponential-delay.reset-backoff-threshold": "30 d",
    "heartbeat.interval": "2 s",  # so that a lost task manager is noticed before they are spent
}
# Flink's start scripts would work these out.
_TASK_MANAGER_MEMORY = {
    "task.heap.size": "1920m",
    "task.off-heap.size": "1g",
    "framework.heap.size": "128m",
    "framework.off-heap.size": "128m",
    "managed.size": "256m",
    "network.min": "256m",
    "network.max": "256m",
    "jvm-metaspace.size": "256m",
    "jvm-overhead.min": "256m",
    "jvm-overhead.max": "256m",
}


class Cluster(ExitStack):
    """Leaving it ends all that it started."""

    def __init__(self) -> None:
        super().__init__()
        self._jars = fetch_jars()
        self._folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="flink-")))

    def start_job_server(self, job_manager: str) -> str:
        """Give its address. It turns Beam's pipelines into Flink's jobs."""
        [port] = free_ports(1)
        options = {
            "flink-master": job_manager,
            "job-host": LOOPBACK,
            "job-port": port,
            "artifact-port": 0,
            "expansion-port": -1,
            "artifacts-dir": self._folder / "artifacts",
        }
        # Apart, as its parser refuses --name=value if the value has a space.
        arguments = [part for name, value in options.items() for part in (f"--{name}", str(value))]
        self._keep(Server("job server", self._java("job-server", *arguments))).wait_for(
            LOOPBACK, port
        )
        return f"{LOOPBACK}:{port}"

    def start_flink(self, task_managers: int) -> tuple[str, str]:
        """Give the job manager's address, and the one at which a task manager finds its worker."""
        web, rpc, workers = free_ports(3)
        (self._folder / "config.yaml").write_text(json.dumps(_configuration(web, rpc)))
        configured = f"--configDir={self._folder}"
        command = self._java("job-manager", configured, hosts=self._hosts(LOOPBACK))
        starting = [(self._keep(Server("job manager", command)), LOOPBACK, web)]
        cores = sorted(os.sched_getaffinity(0))
        for number in range(task_managers):
            # A job names one address for all workers, so each task manager reads it as its own.
            host = str(IPv4Address(LOOPBACK) + 1 + number)
            command = self._java("task-manager", configured, hosts=self._hosts(host))
            self._keep(Server(f"task manager {number + 1}", command, restarts=_RESTARTS))
            worker = Server(
                f"Python worker {number + 1}",
                [sys.executable, "-m", f"{__package__}.worker", f"{host}:{workers}"],
                {"PYTHONPATH": os.pathsep.join(sys.path), "CUDA_VISIBLE_DEVICES": ""},
                cores=cores[number % len(cores) :: task_managers],
                restarts=_RESTARTS,
            )
            starting.append((self._keep(worker), host, workers))
        for server, host, port in starting:
            server.wait_for(host, port)
        return f"{LOOPBACK}:{web}", f"{_WORKER_HOST}:{workers}"

    def _keep(self, server: Server) -> Server:
        self.callback(server.stop)
        return server

    def _java(self, *arguments: str, hosts: Path | None = None) -> list[str]:
        return [
            java(),
            *_JAVA_OPTIONS,
            f"-Djava.io.tmpdir={self._folder}",
            *([f"-Djdk.net.hosts.file={hosts}"] if hosts else []),
            f"--class-path={self._jars}/*",
            str(_LAUNCHER),
            *arguments,
        ]

    def _hosts(self, worker: str) -> Path:
        path = self._folder / f"hosts-{worker}"
        path.write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n{worker} {_WORKER_HOST}\n")
        return path


def _configuration(web: int, rpc: int) -> dict[str, object]:
    hosts = ["rest.address", "rest.bind-address", "jobmanager.rpc.address"]
    hosts += ["jobmanager.bind-host", "taskmanager.host", "taskmanager.bind-host"]
    return {
        **dict.fromkeys(hosts, LOOPBACK),
        **_RETRIES,
        "rest.port": web,
        "jobmanager.rpc.port": rpc,
        "web.submit.enable": False,
        "classloader.resolve-order": "parent-first",  # Beam is loaded once, not for each job
        # With the default of 512 for each, the results of StatisticsGen's stages take them all.
        "taskmanager.network.sort-shuffle.min-buffers": 32,
        "taskmanager.cpu.cores": 1,
        "taskmanager.numberOfTaskSlots": 1,
        **{f"taskmanager.memory.{name}": size for name, size in _TASK_MANAGER_MEMORY.items()},
    }
