# Every parameter of scene_to_bag, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # a scene, a bag (folder, .mcap, .db3, ROS 1 .bag), a KITTI drive, nuScenes or an OSI trace. Required.
    source: ""
    # a rosbag2 folder to make, or one file if it ends in .mcap or .db3. Required.
    bag: ""
    # sensors, localization, all: sensors only, also the vehicle's pose, or also actors and lights.
    publish: "all"
    # S: skip S seconds from the first instant.
    start: 0.0
    # S: take only S seconds. 0 leaves it unset.
    duration: 0.0
    # A,B: take only these sensors.
    sensors: ""
    # PATTERN, ...: also keep these topics as they are, and let `play` publish them; '*' for all.
    extra: ""
    # give true pinhole images.
    rectify: false
    # compensate each sweep for the vehicle's motion.
    deskew: false
    # drop points nearer than min_cut_off_range.
    cut_ego: false
    # FILE|NAME: a rig file, or the name of a shipped one: topics, frames, and what a source lacks.
    config: ""
    # DIR: let the scene's paths lead anywhere under DIR.
    root: ""
    # NAME: which scene of a nuScenes folder.
    scene_name: ""
    # compressed, raw: the files as they are, unless the rig says raw; or decoded pixels.
    images: ""
    # replace an output that an earlier run wrote.
    force: false
    # mcap, sqlite3: mcap, unless the bag's name ends in .db3.
    storage: ""
    # none, zstd, lz4: lz4 needs MCAP.
    compression: "none"
