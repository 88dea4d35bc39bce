# Clears up hazy, flat or noisy footage, with no flicker.
chain:
  - denoise:  # first, since the next two stages would bring the noise up
      strength: 1
  - clahe:
      clip: 2  # higher gives more local contrast
      smooth: 1  # seconds; follows the light slowly, and jumps at a cut
  - unsharp:
      sigma: 1.2
      amount: 0.4
