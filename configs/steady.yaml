# Takes the shake out of a clip, in one pass and with no gyro data.
chain:
  - stabilize:
      smooth: 1  # seconds; longer floats more, and holds more frames in memory
      zoom: 1.14  # raise it for very shaky footage, or lower it to keep more of the picture
