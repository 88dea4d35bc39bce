# Histogram equalization: spreads each frame's brightness over the whole range.
chain:
  - equalize  # --set equalize.smooth=1 steadies it over a second
