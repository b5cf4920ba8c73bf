"""Learn a microbial community landscape from your plates, and propose the next one."""

__version__ = "0.1.0"
