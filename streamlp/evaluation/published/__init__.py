"""The protocols under which temporal graph networks are published."""
