import sys

from framepipe.ray.cli import main

sys.exit(main())
