# Clears up hazy, flat or noisy footage, with no flicker.
chain:
  - denoise:  # first, since the next two stages would bring the noise up
      strength: 1
  - clahe:
      clip: 1.5  # higher gives more contrast; from 2 up, clouds start to look stormy
      tiles: [4, 4]  # large tiles keep the sky brighter than the ground
      smooth: 1  # seconds; follows the light slowly, and jumps at a cut
  - unsharp:
      sigma: 1.2
      amount: 0.3
