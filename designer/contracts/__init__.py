"""Plugin protocols, the hook that announces methods, and the registry."""
