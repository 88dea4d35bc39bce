# Clears up hazy, dull or noisy footage, with no flicker, and leaves good footage nearly as it is.
chain:
  - denoise:  # first, since the other stages would bring the noise up
      strength: 1
  - dehaze:
      strength: 1
  - clahe:
      clip: 0.4  # higher gives more local contrast; from 2 up, clouds start to look stormy
      tiles: [4, 4]  # large tiles keep the sky brighter than the ground
      smooth: 5  # seconds; follows the light slowly, and jumps at a cut
  - adjust:
      brighten: 1  # stops, at most, and only if the footage is dim
      contrast: 1.06
      enrich: 1.4  # at most, and only if the colours are dull
      white_balance: auto
      balance_limit: 0.2  # enough for a faint cast, and too little to spoil a sunset
  - unsharp:
      sigma: 1.2
      amount: 0.3
