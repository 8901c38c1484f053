"""A test's own node on real rclpy, and the processes that it talks to."""

import os
import re
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions

from mimic_ros.nodes.interfaces import interface
from mimic_ros.nodes.runtime import profile_loaded, qos


class Process:
    def __init__(self, command, log, **options):
        self.log = log
        with log.open("w") as file:
            self.popen = subprocess.Popen(
                [str(each) for each in command],
                stdout=file,
                stderr=file,
                **{"stdin": subprocess.DEVNULL} | options,
            )

    @property
    def output(self):
        return self.log.read_text()


class Graph:
    def __init__(self, folder, domain):
        self.folder, self.processes, self.heard = folder, [], defaultdict(list)
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
        self.context = rclpy.Context()
        with profile_loaded():
            rclpy.init(
                context=self.context,
                domain_id=domain,
                signal_handler_options=SignalHandlerOptions.NO,
            )
            self.node = rclpy.create_node("test", context=self.context)
        self.executor = SingleThreadedExecutor(context=self.context)
        self.executor.add_node(self.node)

    def close(self):
        for process in self.processes:
            process.popen.kill()
            process.popen.wait()
            print(process.output)
        self.executor.shutdown()
        self.node.destroy_node()
        self.context.shutdown()

    def start(self, *command, **options):
        self.processes.append(
            Process(
                command, self.folder / f"log_{len(self.processes)}", env=self.environment, **options
            )
        )
        return self.processes[-1]

    def cli(self, *arguments, **options):
        return self.start(sys.executable, "-m", "mimic_ros", *arguments, **options)

    def run_node(self, name, *arguments, **parameters):
        pairs = [word for key, value in parameters.items() for word in ("-p", f"{key}:={value}")]
        return self.start(Path(sys.executable).with_name(name), "--ros-args", *arguments, *pairs)

    def until(self, condition, seconds=40):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.executor.spin_once(timeout_sec=0.005)

    def spin(self, seconds):
        deadline = time.monotonic() + seconds
        self.until(lambda: time.monotonic() > deadline)

    def said(self, process, pattern):
        self.until(lambda: re.search(pattern, process.output))

    def finish(self, process, status=0):
        self.until(lambda: process.popen.poll() is not None, 90)
        assert process.popen.returncode == status
        assert "Traceback" not in process.output
        return process.output

    def listen(self, topic, kind, callback=None, **profile):
        """Subscribe with an ordinary typed subscription. Messages gather in the list returned."""
        self.node.create_subscription(
            interface(kind),
            topic,
            callback or (lambda message: self.heard[topic].append(message)),
            qos(400, **profile),
        )
        return self.heard[topic]

    def publisher(self, topic, kind, **profile):
        return self.node.create_publisher(interface(kind), topic, qos(100, **profile))

    def call(self, service, kind, **fields):
        client = self.node.create_client(interface(kind), service)
        self.until(client.service_is_ready)
        self.spin(0.1)  # The server must also have found the client before it can answer.
        future = client.call_async(interface(kind).Request(**fields))
        self.until(future.done)
        return future.result()
