# From one decode: a graded master, a 1080p proxy and stills.
chain:
  - lut  # changes nothing until it has a file: --set lut.file=grade.cube
outputs:
  - path: "{stem}_master.mp4"  # at the input's size and depth
    crf: 16
  - path: "{stem}_proxy.mp4"
    chain:
      - resize: {height: 1080, enlarge: false}
      - tonemap  # only HDR changes; the master stays HDR
      - format: {pixel_format: yuv420p}  # 8 bits, which plays everywhere
    codec: h264
    crf: 23
  - path: "{stem}_stills/{stem}_{frame}.jpg"
    chain:
      - select: {every: 5}
      - tonemap
    quality: 95
