"""What a shortcut starts: Buddy in the browser, with no terminal. Run it as `python -m buddy.launcher [FOLDER]`."""
