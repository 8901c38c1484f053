# Autoware's topics, frames and message layouts: `--config autoware`.
# To change it, copy it and pass your copy. Remove a topic to leave it to the stack.

# Autoware's base_link is the centre of the rear axle, on the ground.
# Give that point in the scene's own vehicle frame, in metres.
rear_axle: [0, 0, 0]

topics:
  odometry: /localization/kinematic_state
  acceleration: /localization/acceleration
  velocity_report: /vehicle/status/velocity_status
  twist: /sensing/vehicle_velocity_converter/twist_with_covariance
  # The scene's own IMU if it has one, and else one that is derived from its trajectory.
  imu_data: /sensing/imu/imu_data
  merged_cloud: /sensing/lidar/concatenated/pointcloud
  detected_objects: /perception/object_recognition/detection/objects
  tracked_objects: /perception/object_recognition/tracking/objects
  traffic_signals: /perception/traffic_light_recognition/traffic_signals

# For every sensor that has no entry of its own. {index} counts the sensors of a kind from 0.
defaults:
  camera:
    topic: /sensing/camera/camera{index}/image_raw
    rectified_topic: /sensing/camera/camera{index}/image_rect_color
    frame: camera{index}/camera_optical_link
    rigid: true
  lidar:
    topic: /sensing/lidar/{name}/pointcloud_raw_ex
    message: autoware
    rigid: true
  radar:
    topic: /sensing/radar/{name}/scan_raw
    message: radar_scan
    rigid: true

# To feed traffic light recognition, give it one of your cameras:
# cameras:
#   front:
#     topic: /sensing/camera/traffic_light/image_raw
#     frame: traffic_light_left_camera/camera_optical_link

traffic_signals:
  # False for a bag that autoware_msgs before 1.8 will read. `play` follows what is installed.
  predictions: true
  # Each bulb's OSI tracking id, and the Lanelet2 traffic light group or groups that it belongs to.
  groups: {}  # such as {1: 1234, 2: 1234, 3: [1234, 1240]}
