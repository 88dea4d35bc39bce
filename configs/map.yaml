# Sharp, evenly overlapping JPEGs with position and camera tags, for COLMAP or OpenDroneMap.
chain:
  - select:
      overlap: 0.8  # of each picture with the next; or try --set select.distance=10, in metres
      by: sharpness
outputs:
  - path: "{stem}_map/{stem}_{frame}.jpg"
    chain:
      - tonemap  # only HDR changes, which would look grey as a JPEG
    quality: 95
