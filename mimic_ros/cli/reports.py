"""The results of jobs, as lines to print."""

from __future__ import annotations

import json
import shlex
from collections import defaultdict
from typing import TYPE_CHECKING

import msgspec

from mimic_ros.cli.terminal import size_text, table
from mimic_ros.util.errors import Fault, counted, listed

if TYPE_CHECKING:
    from mimic_ros.jobs.check import CheckReport
    from mimic_ros.jobs.demo import Demo
    from mimic_ros.jobs.info import SourceInfo
    from mimic_ros.jobs.scene_writer import SceneSummary
    from mimic_ros.jobs.to_bag import BagSummary
    from mimic_ros.stream.findings import TopicFinding


_MOST_NAMED = 6
_MOST_REASONS = 12


def json_lines(result: object) -> list[str]:
    """Any result as JSON."""
    return json.dumps(msgspec.to_builtins(result, enc_hook=str), indent=2).splitlines()


def _note_lines(notes: list[str]) -> list[str]:
    return [f"  note: {note}" for note in notes]


def error_lines(errors: list[Fault]) -> list[str]:
    """One line for each."""
    return [f"error: {fault}" for fault in errors]


def bag_lines(bag: BagSummary) -> list[str]:
    """What `to-bag` wrote."""
    messages = counted(sum(bag.topics.values()), "message")
    totals = f"{bag.duration:.1f} s, {messages} on {counted(len(bag.topics), 'topic')}"
    return [
        f"Wrote {bag.path}: {totals}, {size_text(bag.size)}",
        *_note_lines(bag.notes),
        *error_lines(bag.errors),
    ]


def demo_lines(demo: Demo) -> list[str]:
    """What `demo` made, and what to try next."""
    return [
        *info_lines(f"Wrote {demo.scene}", demo.info),
        *bag_lines(demo.bag),
        f"Wrote {demo.preview}",
        f"With ROS 2: ros2 launch mimic_ros view.launch.py scene:={shlex.quote(str(demo.scene))}",
    ]


def info_lines(title: str, info: SourceInfo, *, every_topic: bool = False) -> list[str]:
    """What a source holds. The warnings come last, where they are seen."""
    rows = [
        (
            sensor.kind,
            sensor.name,
            counted(sensor.frames, "frame"),
            f"{sensor.rate:.1f} Hz" if sensor.rate else "",
            " ".join(filter(None, [sensor.size and "{}x{}".format(*sensor.size), sensor.model])),
            sensor.topic,
        )
        for sensor in info.sensors
    ]
    lines = [
        f"{title}: {info.duration:.1f} s, {counted(info.poses, 'pose')} over {info.distance:,.1f} m"
    ]
    lines += table(rows)
    if info.actors:
        lines.append(
            f"  actors: {', '.join(f'{count} {kind}' for kind, count in info.actors.items())}"
        )
    if info.traffic_light_messages:
        lines.append(f"  traffic lights: {counted(info.traffic_light_messages, 'OSI message')}")
    if origin := info.geodetic_origin:
        lines.append(
            f"  origin: {origin.latitude:.7f}, {origin.longitude:.7f}, {origin.altitude:.1f} m"
        )
    lines += [f"  poses: {info.poses_from}"] if info.poses_from else []
    lines += _topic_table(info.topics) if every_topic else _topic_counts(info)
    lines += [*(f"  missing: {line}" for line in info.missing), *_note_lines(info.notes)]
    return [*lines, *(f"  warning: {fault}" for fault in info.warnings)]


def _fate(topic: TopicFinding) -> str:
    if topic.outcome == "kept":
        return "took, kept" if topic.taken else "kept"
    return "took" if topic.taken else "skipped"


def _topic_table(topics: list[TopicFinding]) -> list[str]:
    ordered = sorted(
        topics, key=lambda each: (not each.taken, each.outcome != "kept", not each.messages)
    )
    return table(
        [
            (_fate(each), each.topic, each.type, f"{each.messages:,}", each.detail)
            for each in ordered
        ]
    )


def _topic_counts(info: SourceInfo) -> list[str]:
    lines = []
    if kept := [each for each in info.topics if each.outcome == "kept"]:
        names = listed(sorted({each.topic for each in kept}), _MOST_NAMED)
        lines.append(f"  kept {counted(len(kept), 'extra topic')}: {names}")
    skipped = [
        each for each in info.topics if _fate(each) == "skipped" and each.outcome != "repeated"
    ]
    reasons = defaultdict(list)
    for each in skipped:
        if each.messages:
            reasons[each.detail].append(each.topic)
    if skipped:
        empty = sum(not each.messages for each in skipped)
        of_them = f", {empty} of them empty" if empty else ""
        lines.append(
            f"  skipped {counted(len(skipped), 'topic')}{of_them}; `mimic-ros info` lists all"
        )
    lines += [
        f"    {listed(names, _MOST_NAMED)}: {reason}"
        for reason, names in list(reasons.items())[:_MOST_REASONS]
    ]
    return lines


def scene_lines(summary: SceneSummary) -> list[str]:
    """What `to-scene` wrote."""
    pieces = (
        f" ({counted(len(summary.scenes), 'scene')})" if summary.scenes != [summary.path] else ""
    )
    lines = info_lines(f"Wrote {summary.path}{pieces}", summary.info)
    if summary.info.missing:
        lines.insert(
            len(lines) - len(summary.info.warnings),
            f"To supply what is missing, edit {summary.scenes[0] / 'rig.yaml'} and pass it as --config.",
        )
    return lines + error_lines(summary.errors)


def check_lines(name: str, report: CheckReport) -> list[str]:
    """Every fault, then the verdict."""
    verdict = counted(len(report.errors), "error") if report.errors else "ok"
    warned = f", {counted(len(report.warnings), 'warning')}" if report.warnings else ""
    return [
        *error_lines(report.errors),
        *(f"warning: {fault}" for fault in report.warnings),
        f"{name}: {verdict}{warned}",
    ]


def check_json(report: CheckReport) -> list[str]:
    """The same for programs."""
    faults = {name: [each._asdict() for each in found] for name, found in vars(report).items()}
    return json_lines({"ok": not report.errors, **faults})
