"""`init`: what a project needs for its first story. Nothing that is there is replaced."""
