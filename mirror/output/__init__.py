"""Text, JSON and files, as the commands, the site and the exports all write them."""
