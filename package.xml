<?xml version="1.0"?>
<package format="3">
  <name>mimic_ros</name>
  <version>0.1.0</version>
  <description>Converts, replays and records MIMIC driving scenes with ROS 2.</description>
  <maintainer email="maintainers@users.noreply.mimicros.example">mimic_ros maintainers</maintainer>
  <license>Apache-2.0</license>

  <!-- msgspec, mcap and osi-python have no rosdep key: see docs/install.md. -->
  <exec_depend>python3-lz4</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-tqdm</exec_depend>
  <exec_depend>python3-transforms3d</exec_depend>
  <exec_depend>python3-yaml</exec_depend>

  <test_depend>python3-pytest</test_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
