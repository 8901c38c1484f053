"""Plays a timeline on rclpy publishers."""

import math
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import numpy as np

from mimic_ros.bag.writer import BagWriter
from mimic_ros.convert.timeline import Timeline
from mimic_ros.geometry.time import SECOND
from mimic_ros.live.lookahead import Lookahead, packed
from mimic_ros.live.pacing import Playhead, Stamps, WallStamps
from mimic_ros.nodes.controls import Controls
from mimic_ros.nodes.discovery import Discovery
from mimic_ros.nodes.lockstep import Lockstep
from mimic_ros.nodes.publishers import Publishers
from mimic_ros.nodes.reporter import Reporter
from mimic_ros.nodes.still import HEAD_START, Still
from mimic_ros.options import PlayOptions, split_names
from mimic_ros.stream.events import LONGEST_SILENCE
from mimic_ros.util.errors import MimicError, suggestion

_CLOCK_PERIOD = 0.025
_MOST_UNACKNOWLEDGED = 64, 8 << 20  # Messages and bytes, at rate 0.
_FARTHEST_BEHIND = 1.0  # Seconds. Beyond that, playback slips instead of bursting.
_LINGER = 0.3


class Player:
    """One thread sends everything, in the timeline's order."""

    def __init__(
        self,
        node: Any,
        discovery: Discovery,
        timeline: Timeline,
        options: PlayOptions,
        reporter: Reporter,
        capture: BagWriter | None = None,
    ) -> None:
        self._node, self._discovery = node, discovery
        self._timeline = timeline
        self._options = options
        self._reporter = reporter
        self._lockstep = Lockstep(timeline, split_names(options.lockstep), capture)
        self._first, self._last = timeline.due[[0, -1]].tolist()
        self._stamps = (WallStamps if options.wall_time else Stamps)(timeline.shift, timeline.due)
        self._head = Playhead(
            self._first, (0.0 if self._lockstep else 1.0) if options.rate is None else options.rate
        )
        self._paused, self._started = options.paused, False
        self._sent: int | None = None  # When the last event was due.
        self._clock, self._ticked, self._backlog = self._stamps(self._first), 0.0, (0, 0)
        self.publishers = Publishers(
            node, timeline.topics(), clock=not options.wall_time, warn=reporter.warn
        )
        self._ahead = Lookahead(timeline, self._stamps, self.publishers.is_wanted)
        self._still = Still(timeline, self._stamps, self.publishers)
        self._controls = Controls(node, self, reporter.warn)

    def run(self) -> None:
        """Play to the end, or for ever if looping."""
        with closing(self._ahead), self._controls.listening():
            # Latched, so that a recorder can tell from them what to subscribe to.
            self.publishers.publish(packed(self._timeline.sources[0], 0, self._stamps))
            self._wait_for_subscribers()
            self._still.announce_cameras(self._unsent)
            self._still.note_audience()
            self._started = True
            self._reporter.say(
                "Paused; press space or call ~/resume" if self._paused else "Playing"
            )
            self._go_on(self._head.now(), fresh=self._sent is None)
            while self._advance():
                pass
            self._await(self._lockstep.unanswered)
            with suppress(MimicError):
                self._await(self._unacknowledged, min(self._options.timeout, 5))
            time.sleep(_LINGER)

    def _wait_for_subscribers(self) -> None:
        names = split_names(self._options.wait_for)
        topics = [self.publishers.named(name) for name in names]
        for name, topic in zip(names, topics, strict=True):
            if topic is None:
                raise MimicError(
                    f"--wait-for: {name} is not played; {suggestion(name, self.publishers.names())}"
                )
        self._await(
            lambda: next(
                (
                    f"a subscriber on {each}"
                    for each in topics
                    if each and not self.publishers.subscribers(each)
                ),
                None,
            )
        )
        self._await(
            lambda: self._lockstep.missing(
                self._node, self.publishers.subscribers, self._controls.post
            )
        )
        if topics or self._lockstep:
            # The stack may be starting just now, and make its subscriptions one by one.
            self.publishers.settle(self._stand, 0.4, lambda: True)
        else:
            self.publishers.settle(self._stand, 0.15, self._discovery.is_complete)

    @property
    def _unsent(self) -> int:
        """All that is due before this instant has been sent."""
        return self._first if self._sent is None else self._sent + 1

    def _stand(self, seconds: float) -> None:
        """Wait, and repeat /clock. Nodes with use_sim_time may not even subscribe without it."""
        if time.monotonic() - self._ticked >= _CLOCK_PERIOD:
            self._ticked = time.monotonic()
            self.publishers.tick(self._clock)
        self._controls.wait(seconds)

    def _await(
        self,
        lacking: Callable[[], str | None],
        timeout: float | None = None,
        *,
        steerable: bool = True,
    ) -> None:
        started, told = time.monotonic(), False
        while what := lacking():
            waited = time.monotonic() - started
            if waited > (timeout or self._options.timeout):
                raise MimicError(
                    f"waited {waited:.0f} s for {what}; check that the stack runs, or raise --timeout"
                )
            if waited > 3 and not told:
                self._reporter.say(f"Waiting for {what}")
                told = True
            if steerable:
                self._stand(0.01)

    def _unacknowledged(self) -> str | None:
        topic = self.publishers.lagging(0.05)
        return topic and f"the subscribers of {topic} to acknowledge"

    def _advance(self) -> bool:
        """Do the next small thing. False at the end."""
        due = self._ahead.due
        if self._paused:
            self._still.greet(self._unsent)
            self._idle(_CLOCK_PERIOD * 4)
        elif due is None:
            if not self._options.loop:
                return False
            instant = self._stamps.next_lap()
            self._sent = None
            self._ahead.restart(0)
            self._go_on(instant, fresh=True)
        elif (slack := self._head.seconds_until(due)) > 0:
            if due - self._head.now() > LONGEST_SILENCE:
                self._go_on(due)
            elif not self._ahead.prepare(slack):
                self._idle(min(slack, _CLOCK_PERIOD))
        elif not self._controls.wait(0):
            if slack < -_FARTHEST_BEHIND:
                self._go_on(due)
            self._send_instant()
        return True

    def _idle(self, seconds: float) -> None:
        if time.monotonic() - self._ticked >= _CLOCK_PERIOD:
            self._tick(min(self._head.now(), self._ahead.due or self._last))
        self._controls.wait(seconds)

    def _tick(self, instant: int) -> None:
        self._clock, self._ticked = self._stamps(instant), time.monotonic()
        self.publishers.tick(self._clock)

    def _tick_before(self, due: int) -> None:
        stepwise = self._paused or not self._head.rate or self._lockstep
        if stepwise or due == self._last or time.monotonic() - self._ticked >= _CLOCK_PERIOD / 2:
            self._tick(due)

    def _send_instant(self) -> bool:
        """Send every event that is due next, wait for any answers, and say if one was a frame."""
        due, framed, held = self._ahead.due or 0, False, False
        self._tick_before(due)
        while self._ahead.due == due:
            ready = self._ahead.pop()
            feed = (
                None if ready.source.sensor is None else self._timeline.feeds[ready.source.sensor]
            )
            framed |= feed is not None
            if feed and self._lockstep.holds(feed):
                if not held:
                    self._await(self._unacknowledged, steerable=False)
                    time.sleep(HEAD_START)
                self._lockstep.expect(feed, ready.result())
                held = True
            self.publishers.publish(packets := ready.result())
            self._backlog = (
                self._backlog[0] + len(packets),
                self._backlog[1] + sum(len(data) for _, data in packets),
            )
        self._sent = due
        if not self._head.rate or self._paused:
            self._head.place(due, running=False)
        if not self._head.rate:
            while self._ahead.prepare(math.inf):
                pass
            if any(
                count > most
                for count, most in zip(self._backlog, _MOST_UNACKNOWLEDGED, strict=True)
            ):
                self._backlog = 0, 0
                self._await(self._unacknowledged)
        if held and not self._paused:
            self._await(self._lockstep.unanswered)
            if (
                self._sent == due
                and self._head.rate
                and self._head.now() > (self._ahead.due or due)
            ):
                self._go_on(due)
        return framed

    def _go_on(self, instant: int, *, fresh: bool = False) -> None:
        """Set the playhead. A `fresh` time map owes nothing to what was sent before."""
        self._stamps.follow(None if fresh else self._sent, instant, self._head.rate)
        if self._options.wall_time or fresh:
            self._ahead.restart(self._ahead.position)
        if not self._options.wall_time and self._sent is None:
            while self._ahead.prepare(math.inf):
                pass
        self._head.place(
            instant, running=self._started and not self._paused and self._head.rate > 0
        )

    def _position(self) -> int:
        return max(min(self._head.now(), self._ahead.due or self._last), self._sent or self._first)

    def pause(self) -> bool:
        """Hold the playhead."""
        if not self._paused:
            self._still.note_audience()
        self._paused = True
        self._head.place(self._position(), running=False)
        return True

    def resume(self) -> bool:
        """Go on."""
        if self._paused:
            self._paused = False
            self._go_on(self._position())
        return True

    def toggle_paused(self) -> bool:
        """Pause or resume."""
        self._reporter.say("Playing" if self._paused else "Paused")
        return self.resume() if self._paused else self.pause()

    def set_rate(self, rate: float) -> bool:
        """Change the speed. As in rosbag2, it must be above 0."""
        if not 0 < rate < math.inf:
            return False
        instant, self._head.rate = self._position(), rate
        self._go_on(instant)
        return True

    def seek(self, stamp: int) -> bool:
        """Jump, and send again whatever still holds there. While paused, that includes frames."""
        instant = min(max(self._stamps.instant_of(stamp), self._first), self._last + 1)
        position = int(np.searchsorted(self._timeline.due, instant))
        self._lockstep.forget()
        self._ahead.restart(position)
        self._go_on(instant, fresh=True)
        self._tick(instant)
        if self._sent is not None and instant < self._sent:
            time.sleep(HEAD_START * 5)  # TF buffers and RViz clear when time goes back.
        self._still.announce_cameras(instant)
        self._still.show(instant, frames=self._paused)
        self._sent = instant - 1
        self._go_on(instant)
        return True

    def play_next(self) -> bool:
        """While paused, send everything up to the next frame of any sensor."""
        if not self._paused or self._ahead.due is None:
            return False
        self._go_on(self._ahead.due)
        limit = self._ahead.due + SECOND
        while (
            (due := self._ahead.due) is not None
            and due <= limit
            and not self._send_instant()
            and self._timeline.feeds
        ):
            pass
        return True
