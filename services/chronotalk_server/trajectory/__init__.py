"""The trajectory service: imports the user's trajectory, or learns one."""
