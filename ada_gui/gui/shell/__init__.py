"""What surrounds the workspaces: the main window, its menus, the welcome screen and the status bar."""
