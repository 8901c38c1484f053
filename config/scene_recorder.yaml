# Every parameter of scene_recorder, with its default. Copy this file, and pass it as params_file:=FILE.
/**:
  ros__parameters:
    # the folder to make. Required.
    scene: ""
    # also demand all that MIMIC itself requires.
    strict: false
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
    # replace an output that an earlier run wrote.
    force: false
    # png, jpeg: how to store pixels; by default, raw images as lossless png and video as jpeg.
    images: ""
    # S: write a numbered scene for every S seconds. 0 leaves it unset.
    split: 0.0
    # FILE|lidar|gnss: ego poses in place of the source's: a file, or an estimate from the lidar or the fix.
    poses: ""
    # wait for the ~/resume or ~/start service.
    paused: false
    # only listen, and say what a recording would hold.
    dry_run: false
