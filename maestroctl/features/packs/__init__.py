"""Packs: folders of workflows, skills, roles and commands. `manifest` reads the file that describes one."""
