"""Which live topics are recorded, without ROS."""

from collections import Counter

import cv2
import pytest

from helpers.drafts import some_pixels
from helpers.foreign import Foreign
from mimic_ros.live.topic_choice import TopicChoice
from mimic_ros.rig.model import Rig
from mimic_ros.ros import types
from mimic_ros.stream.findings import Outcome

RAW, PACKED = "/cam/image_raw", "/cam/image_raw/compressed"


class Graph:
    def __init__(self, offered, rig=None):
        self.recorded, self.now, self.maker = Counter(), 100.0, Foreign(None)
        self.choice = TopicChoice(
            rig or Rig(), None, (), lambda topic: self.recorded.update([topic])
        )
        self.choice.offer(offered, None)

    def run(self, seconds, **frames):
        """Each of the keyword's topics sends at 10 Hz, if it is listened to."""
        for _ in range(seconds * 10):
            for topic, frame in frames.items():
                if topic == PACKED:
                    self.maker.compressed(
                        topic, 1, cv2.imencode(".png", some_pixels())[1].tobytes(), frame=frame
                    )
                else:
                    (self.maker.image if "image" in topic else self.maker.cloud)(topic, frame=frame)
                if not self.choice.verdict(topic):
                    self.choice.arrive(topic, self.maker.messages[-1][3], topic, self.now)
            self.now += 0.1
            self.choice.review(self.now)
        return self.recorded


CAMERA = {RAW: types.IMAGE, PACKED: types.COMPRESSED_IMAGE}


def test_a_silent_raw_topic_gives_way_to_the_compressed_one_with_no_frame_lost():
    assert Graph(CAMERA).run(3, **{PACKED: "cam"}) == {PACKED: 30}


def test_of_two_forms_only_the_raw_one_is_recorded_even_if_it_comes_second():
    graph = Graph(CAMERA)
    assert graph.run(3, **{PACKED: "cam", RAW: "cam"}) == {RAW: 30}
    assert graph.choice.verdict(PACKED).detail == f"the same camera as {RAW}"


def test_the_other_form_takes_over_when_the_chosen_one_falls_silent():
    graph = Graph(CAMERA)
    graph.run(3, **{PACKED: "cam", RAW: "cam"})
    assert graph.run(6, **{PACKED: "cam"})[PACKED] > 30


@pytest.mark.parametrize(("frame", "count"), [("rear", 20), ("front", 0)])
def test_a_processed_cloud_is_a_lidar_unless_a_plainer_topic_has_its_frame(frame, count):
    topics = {"/points_undistorted": frame, "/velodyne_points": "front"}
    recorded = Graph(dict.fromkeys(topics, types.CLOUD)).run(2, **topics)
    assert (recorded["/points_undistorted"], recorded["/velodyne_points"]) == (count, 20)


def test_what_is_held_is_recorded_at_the_end():
    graph = Graph(CAMERA)
    graph.maker.compressed(PACKED, 1, cv2.imencode(".png", some_pixels())[1].tobytes())
    graph.choice.arrive(PACKED, graph.maker.messages[0][3], PACKED, graph.now)
    assert not graph.recorded
    graph.choice.review(graph.now, final=True)
    assert graph.recorded == {PACKED: 1}


def test_a_topic_that_is_not_recorded_has_a_reason():
    choice = Graph({"/lidar/points": types.CLOUD}, Rig(exclude=["/lidar/*"])).choice
    assert choice.verdict("/lidar/points").outcome is Outcome.EXCLUDED
