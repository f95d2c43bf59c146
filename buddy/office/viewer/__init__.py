"""The page that draws documents in a browser: for the user to look at, and for pictures of them."""
