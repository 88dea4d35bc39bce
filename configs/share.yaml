# One small MP4 to post or send: it plays while it loads, and does not tell where it was filmed.
outputs:
  - path: "{stem}_share.mp4"
    chain:
      - resize: {height: 1080, enlarge: false}
      - tonemap  # HDR would look grey on most screens
      - format: {pixel_format: yuv420p}  # 8 bits, which plays everywhere
    codec: h264
    crf: 23
    audio_codec: aac
    faststart: true
    drop: [location]  # for no sound too: --set outputs.0.drop=location,audio
