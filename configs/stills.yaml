# The sharpest frame of each second, as geotagged JPEGs with a CSV, for mapping or a search.
chain:
  - select:
      every: 1  # seconds; try --set select.every=2
      by: sharpness
outputs:
  - path: "{stem}_stills/{stem}_{frame}.jpg"
    chain:
      - tonemap  # only HDR changes, which would look grey as a JPEG
    quality: 95
