"""A small working plugin of each kind, which ``designer plugins new`` copies."""
