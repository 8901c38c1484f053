# Every parameter of scene_to_bag, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # A scene, a bag, a KITTI drive or a nuScenes folder. Required.
    source: ""
    # The folder to make, or one file if it ends in .mcap. Required.
    bag: ""
    # Which scene of a nuScenes folder.
    scene_name: ""
    # A folder outside the scene that its paths may lead to.
    root: ""
    # A rig file, or the name of a shipped one.
    config: ""
    # Seconds to skip from the first instant.
    start: 0.0
    # Seconds to take; 0 for all.
    duration: 0.0
    # Names, with commas between; empty for all.
    sensors: ""
    # Give true pinhole images.
    rectify: false
    # Compensate each sweep for the vehicle's motion.
    deskew: false
    # Drop points nearer than min_cut_off_range.
    cut_ego: false
    # compressed or raw; empty for what the rig says, or compressed.
    images: ""
    # sensors, localization or all.
    publish: "all"
    # mcap or sqlite3.
    storage: "mcap"
    # none, zstd or lz4.
    compression: "none"
    # Replace what is there, if it is of the same kind.
    force: false
