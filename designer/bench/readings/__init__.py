"""From a file of any kind to the values of a plate's wells; `plate.read_passages` is the way in."""
